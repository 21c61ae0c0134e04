import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { defineFlow } from "../../src/index.js";
import { cli, startCli } from "../support/cli.js";
import { openHub, tempFolder } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

const PACKAGE = new URL("../../dist/index.js", import.meta.url).href;
const SLOW = `import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { defineFlow } from ${JSON.stringify(PACKAGE)};
export default defineFlow("slow").start("work", async ({ runId, idempotencyKey }) => {
  appendFileSync(runId + ".began", idempotencyKey + "\\n");
  while (!existsSync("go")) await delay(20);
  return "done";
});`;
/** Makes a process look as if it ran on another machine, so that only its lease speaks for it. */
const ELSEWHERE = `--import=data:text/javascript,${encodeURIComponent(
  'import os from "node:os"; import m from "node:module"; os.hostname = () => "host" + process.pid; m.syncBuiltinESMExports();',
)}`;

async function setUp(store: string) {
  const cwd = tempFolder();
  writeFileSync(join(cwd, "slow.mjs"), SLOW);
  const hub = await openHub({ store, jobs: "none" });
  return {
    hub,
    go: () => writeFileSync(join(cwd, "go"), ""),
    begun: () => readdirSync(cwd).filter((name) => name.endsWith(".began")).length,
    keysOf: (id: string) =>
      existsSync(join(cwd, `${id}.began`))
        ? readFileSync(join(cwd, `${id}.began`), "utf8")
            .trim()
            .split("\n")
        : [],
    submit: (name: string) =>
      hub.start(
        defineFlow(name).start("work", () => "not here"),
        {},
        { wait: false },
      ),
    async startWorker(...flags: string[]) {
      const worker = startCli(["worker", ".", "--store", store, ...flags], { cwd, env: { NODE_OPTIONS: ELSEWHERE } });
      await worker.printed(/worker started/);
      return worker;
    },
  };
}

describeStores("a new store", ({ newStore }) => {
  test("is set up once by several processes that start together", async () => {
    const [cwd, store] = [tempFolder(), newStore()];
    const asked = await Promise.all(
      [1, 2, 3].map(() => cli(["ask", "Ready?", "--no-wait", "--store", store], { cwd })),
    );
    expect(asked).toMatchObject([{ code: 3 }, { code: 3 }, { code: 3 }]);
    expect((await (await openHub({ store })).questions.list()).items).toHaveLength(3);
  });
});

describeStores("handraise worker", ({ newStore }) => {
  test("takes only its own flows, a bounded number at once, and drains on SIGTERM with JSON logs", async () => {
    const { hub, go, begun, submit, startWorker } = await setUp(newStore());
    const other = await submit("other");
    for (let count = 0; count < 4; count++) await submit("slow");
    const worker = await startWorker("--concurrency", "2");
    await expect.poll(begun).toBe(2);
    worker.child.kill("SIGTERM");
    await worker.printed(/worker draining/);
    go();
    const { code, stdout, stderr } = await worker.done;

    expect([code, stdout, begun()]).toEqual([0, "", 2]);
    expect((await hub.runs.list({ status: "completed" })).items.map(({ output }) => output)).toEqual(["done", "done"]);
    expect((await hub.runs.get(other.id)).status).toBe("running");
    const logged = stderr
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(logged.map(({ msg }) => msg)).toEqual([
      "worker started",
      "worker draining",
      "run.completed",
      "run.completed",
      "worker stopped",
    ]);
    expect(logged[0]).toMatchObject({ level: "info", flows: ["slow"] });
    expect(stderr).not.toContain("throwaway-password");
  });

  test("a killed worker's step runs on another machine within 15 s, with the same key", async () => {
    const { hub, go, keysOf, submit, startWorker } = await setUp(newStore());
    const run = await submit("slow");
    const first = await startWorker();
    await expect.poll(() => keysOf(run.id)).toHaveLength(1);
    const second = await startWorker("--drain-timeout", "0s");
    expect(keysOf(run.id)).toHaveLength(1);
    first.child.kill("SIGKILL");
    await expect.poll(() => keysOf(run.id), { timeout: 15_000 }).toHaveLength(2);

    // A step that outlasts the drain is handed on too.
    second.child.kill("SIGTERM");
    expect((await second.done).code).toBe(0);
    go();
    await startWorker();
    await expect.poll(async () => (await hub.runs.get(run.id)).status).toBe("completed");
    expect(new Set(keysOf(run.id)).size).toBe(1);
  });
});

test("a worker does not start on a broken flow or a missing folder", async () => {
  const cwd = tempFolder();
  writeFileSync(join(cwd, "broken.yaml"), "methods:\n  a: [\n");
  expect(await cli(["worker"], { cwd })).toMatchObject({ code: 2, stderr: expect.stringContaining("broken.yaml") });
  expect(await cli(["worker", "absent"], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("absent"),
  });
});
