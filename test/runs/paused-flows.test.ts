import { join } from "node:path";
import { expect, test } from "vitest";
import { deferred } from "../../src/base/deferred.js";
import { connect } from "../../src/client/connect.js";
import { partsOf } from "../../src/hub/parts.js";
import { defineFlow } from "../../src/index.js";
import { fakeClock } from "../../src/testing/index.js";
import { ADMIN_TOKEN, startServer } from "../server/support.js";
import { cli } from "../support/cli.js";
import { failure, openHub, tempFolder } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

const humanFeedback = { message: "Pay?", outcomes: ["approved", "rejected"] };

function payments(ran: string[], draft = async () => {}) {
  return defineFlow("pay")
    .start("draft", () => ran.push("draft") && draft(), { humanFeedback })
    .listen("send", "approved", async ({ sleep, once }) => {
      await once("note", () => ran.push("send"));
      await sleep("1h");
      return ran.push("sent") && "sent";
    });
}

describeStores("a paused flow", ({ newStore }) => {
  test("starts no step for a new run, an answer or a timer, and loses none of them", async () => {
    const [ran, clock, store] = [[] as string[], fakeClock(), newStore()];
    const flow = payments(ran);
    const first = await openHub({ store, clock });
    const [answered, asleep] = [await first.start(flow), await first.start(flow)];
    await first.answer(asleep.questions[0].id, { by: "p1", outcome: "approved" });
    await first.idle();
    const pause = await first.flows.pause("pay", { by: "ops", reason: "A bad deploy." });
    expect(await first.flows.pause("pay")).toEqual(pause);
    await first.close();

    const hub = await openHub({ store, clock, flows: [flow] });
    expect(await hub.flows.paused()).toMatchObject([{ flow: "pay", by: "ops", reason: "A bad deploy." }]);
    ran.length = 0;
    const fresh = await hub.start(flow);
    await hub.answer(answered.questions[0].id, { by: "p1", outcome: "approved" });
    await clock.advance("2h");
    await hub.idle();
    const ids = [fresh.id, answered.id, asleep.id];
    for (const id of ids)
      expect(await hub.runs.get(id)).toMatchObject({ status: "waiting", paused: true, wakesAt: null });
    expect(ran).toEqual([]);
    expect((await hub.start(defineFlow("other").start("work", () => 1))).status).toBe("completed");

    expect((await failure(hub.flows.resume("pai"))).message).toContain('not paused. Did you mean "pay"?');
    expect(await hub.flows.resume("pay", { by: "ops" })).toEqual({ flow: "pay", runs: 3 });
    await hub.idle();
    expect(ran.sort()).toEqual(["draft", "send", "sent"]);
    expect(await hub.runs.get(fresh.id)).not.toHaveProperty("paused");
    const events = (await hub.audit.list({ actor: "ops" })).items.map(({ type }) => type);
    expect(events).toEqual(["flow.paused", "flow.resumed"]);
  });

  test("lets a step under way finish, and holds the next", async () => {
    const [ran, began, finish] = [[] as string[], deferred(), deferred()];
    const flow = defineFlow("pay")
      .start("first", () => began.resolve() ?? finish.promise)
      .listen("second", "first", () => ran.push("second"));
    const hub = await openHub({ store: newStore() });
    const started = hub.start(flow);
    await began.promise;
    await hub.flows.pause("pay");
    finish.resolve();
    expect([await started, ran]).toMatchObject([{ paused: true, steps: [{ step: "second" }] }, []]);
  });

  test("holds no run that another process has just resumed it for", async () => {
    const store = newStore();
    const [hub, other] = [await openHub({ store }), await openHub({ store, jobs: "none" })];
    const { pausedFlows } = partsOf(hub);
    await other.flows.pause("pay");
    expect(await pausedFlows.isPaused("pay")).toBe(true);
    await other.flows.resume("pay");
    expect((await hub.start(payments([]))).questions).toHaveLength(1);
  });
});

test("the client and the command pause and resume a server's flow", async () => {
  const cwd = tempFolder();
  const store = join(cwd, "store.db");
  const { url, as } = await startServer({ store, flows: [payments([])] });
  const client = connect(url, { token: ADMIN_TOKEN });
  expect((await (await as("bot", "agent")).post("/v1/flows/pay/pause")).status).toBe(403);
  expect(await client.flows.pause("pay", { reason: "Audit." })).toMatchObject({ flow: "pay", by: "admin" });
  const run = await client.start("pay");
  expect([run.paused, await client.flows.paused()]).toMatchObject([true, [{ reason: "Audit." }]]);
  expect((await cli(["flows", "--store", store], { cwd })).stdout).toMatch(/^pay .* admin +Audit\.$/m);
  expect((await cli(["flows", "resume", "pay", "--store", store], { cwd })).stdout).toContain("held: 1");
  await expect.poll(async () => (await client.runs.get(run.id)).questions).toHaveLength(1);
  expect((await cli(["flows", "pause", "pai", "--store", store], { cwd })).stderr).toContain("Check the spelling");
});
