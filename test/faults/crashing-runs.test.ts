import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { defineFlow } from "../../src/index.js";
import { BIN, cli, startNode } from "../support/cli.js";
import { openHub, tempFolder } from "../support/hubs.js";

const PACKAGE = new URL("../../dist/index.js", import.meta.url).href;
const FLOW = `import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { defineFlow } from ${JSON.stringify(PACKAGE)};
const BODIES = {
  forgets: () => void Promise.reject(new Error("not awaited")),
  throws: () => new Promise(() => setTimeout(() => { throw new Error("from a timer"); })),
  late: () => void delay(50).then(() => Promise.reject(new Error("too late"))),
  kills: () => existsSync("mended") || process.kill(process.pid, "SIGKILL"),
  innocent: () => delay(100),
  waits: async () => { while (!existsSync("mended")) await delay(50); },
};
export default defineFlow("job").start("work", async ({ state }) => {
  appendFileSync("began", state.body + "\\n");
  await BODIES[state.body]();
  return "done";
});`;

/** Node's arguments for a process whose clock is this many minutes ahead. */
function minutesAhead(minutes: number) {
  return ["--import", `data:text/javascript,const { now } = Date; Date.now = () => now() + ${minutes * 60_000};`];
}

async function setUp() {
  const cwd = tempFolder();
  const store = join(cwd, "store.db");
  writeFileSync(join(cwd, "job.mjs"), FLOW);
  const hub = await openHub({ store, jobs: "none" });
  const standIn = defineFlow("job").start("work", () => "not here");
  let restarts = 0;
  return {
    cwd,
    store,
    hub,
    submit: async (body: string) => (await hub.start(standIn, { body }, { wait: false })).id,
    // Each starts a minute after the last, so that every run is due at once, however far the last one got with it.
    startWorker: () => startNode([...minutesAhead(restarts++), BIN, "worker", ".", "--store", store], { cwd }),
  };
}

test("an error that a step leaves uncaught fails that step, and the process goes on", async () => {
  const { hub, submit, startWorker } = await setUp();
  const ids = await Promise.all(["forgets", "throws", "late", "innocent"].map(submit));
  const worker = startWorker();
  await worker.printed(new RegExp(`run ${ids[2]} left an error that nothing caught.*too late`));
  expect(await Promise.all([...ids, await submit("innocent")].map((id) => hub.runs.wait(id)))).toMatchObject([
    { status: "failed", error: { code: "step_failed", step: "work", message: "not awaited" } },
    { status: "failed", error: { message: "from a timer" } },
    { status: "completed" },
    { status: "completed" },
    { status: "completed" },
  ]);
  expect(worker.child.exitCode).toBeNull();
});

test("a run that keeps killing its process is failed by name, and its neighbours finish", {
  timeout: 120_000,
}, async () => {
  const { cwd, store, hub, submit, startWorker } = await setUp();
  const poison = await submit("kills");
  const neighbours = await Promise.all(["innocent", "innocent", "innocent"].map(submit));
  const isUnderWay = async () => (await hub.runs.list({ status: "running" })).items.length > 0;
  for (let deaths = 1; deaths <= 8; deaths++) {
    await startWorker().done;
    if (deaths === 4) expect((await cli(["doctor", "--store", store], { cwd })).stdout).toMatch(`first: ${poison}`);
  }
  // They do not have to wait until it has been failed. Which of its trials they get ahead of depends on the machine.
  for (const id of neighbours) expect((await hub.runs.get(id)).status).toBe("completed");
  const survivor = startWorker();
  await survivor.printed(new RegExp(`Run ${poison} of .{1,2}job.{1,2} keeps killing its process`));
  await expect.poll(isUnderWay).toBe(false);
  expect((await hub.runs.get(poison)).error).toMatchObject({ code: "run_crashed", step: "work" });
  expect(readFileSync(join(cwd, "began"), "utf8").match(/kills/g)).toHaveLength(8);

  writeFileSync(join(cwd, "mended"), "");
  expect(await hub.runs.retry(poison)).toMatchObject({ status: "completed" });
});

test("many runs that were cut off together go on in groups, and not one at a time", async () => {
  const { cwd, hub, submit, startWorker } = await setUp();
  const ids = await Promise.all(Array.from({ length: 17 }, () => submit("waits")));
  const begun = () =>
    existsSync(join(cwd, "began")) ? readFileSync(join(cwd, "began"), "utf8").split("\n").length - 1 : 0;
  for (const total of [17, 34]) {
    const { child, done } = startWorker();
    await expect.poll(begun).toBe(total);
    child.kill("SIGKILL");
    await done;
  }
  startWorker();
  // No step ends, so each trial lasts its two seconds. Taken singly, they would need over half a minute.
  await expect.poll(begun).toBe(51);
  writeFileSync(join(cwd, "mended"), "");
  for (const id of ids) expect((await hub.runs.wait(id)).status).toBe("completed");
});
