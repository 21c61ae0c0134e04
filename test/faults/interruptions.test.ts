import { setTimeout as delay } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { deferred } from "../../src/base/deferred.js";
import { partsOf } from "../../src/hub/parts.js";
import { defineFlow, HandraiseError } from "../../src/index.js";
import { storedJobs } from "../../src/store/catalog.js";
import { Jobs } from "../../src/store/jobs.js";
import { fakeClock } from "../../src/testing/index.js";
import { GATE, storeOf } from "../operations/support.js";
import { opened } from "../store/support.js";
import { failure, openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

const away = () => new HandraiseError("store_unavailable", "The store is away.");
const QUIET = { info() {}, warn() {}, error() {} };

describeStores("an interruption at an awkward moment", ({ newStore }) => {
  test("a run's commit that was saved, though its reply was lost, is not made again", async () => {
    const hub = await openHub({ store: newStore(), jobs: "caused" });
    const store = storeOf(hub);
    const transaction = store.transaction.bind(store);
    const began: string[] = [];
    const step = (name: string) => () => {
      began.push(name);
      vi.spyOn(store, "transaction").mockImplementationOnce((work) =>
        transaction(work).then(() => Promise.reject(away())),
      );
    };
    const flow = defineFlow("order")
      .start("prepare", step("prepare"))
      .listen("review", "prepare", step("review"), GATE)
      .listen("pay", "approved", step("pay"));
    const { id, questions } = await hub.start(flow);
    await hub.answer(questions[0].id, { by: "p1", outcome: "approved" });

    expect((await hub.runs.wait(id)).status).toBe("completed");
    expect([began, hub.logged]).toEqual([["prepare", "review", "pay"], []]);
    const { items } = await hub.audit.list({ runId: id });
    expect(items.map(({ type }) => type)).toEqual([
      "run.started",
      "question.asked",
      "question.decided",
      "run.completed",
    ]);
  });

  test("an outage while a step replays its calls delays it, and does not fail it", async () => {
    const hub = await openHub({ store: newStore(), jobs: "caused" });
    const store = storeOf(hub);
    let [passes, charges] = [0, 0];
    const flow = defineFlow("order").start("pay", async ({ once, askAndWait }) => {
      if (++passes === 2)
        for (const read of ["all", "get"] as const) vi.spyOn(store, read).mockRejectedValueOnce(away());
      await once("charge", () => ++charges);
      return (await askAndWait(GATE.humanFeedback)).decision?.outcome;
    });
    const { id, questions } = await hub.start(flow);
    await hub.answer(questions[0].id, { by: "p1", outcome: "approved" });
    await hub.idle();
    expect([await hub.runs.get(id), passes, charges]).toMatchObject([
      { status: "completed", output: "approved" },
      2,
      1,
    ]);
  });

  test("a run that is claimed as its hub closes is left free for others", async () => {
    const location = newStore();
    const hub = await openHub({ store: location });
    let payments = 0;
    const flow = defineFlow("order")
      .start("review", () => 1, GATE)
      .listen("pay", "approved", () => ++payments);
    const { id, questions } = await hub.start(flow);
    const { engine } = partsOf(hub);
    const stopped = deferred();
    const stop = engine.stop.bind(engine);
    vi.spyOn(engine, "stop").mockImplementation(() => stop().then(stopped.resolve));
    const observe = engine.observe.bind(engine);
    vi.spyOn(engine, "observe").mockImplementation(async (tx, change) => {
      await observe(tx, change);
      if (change.type !== "settled") return;
      void hub.close();
      await stopped.promise;
    });
    await hub.answer(questions[0].id, { by: "p1", outcome: "approved" });
    await hub.close();

    const next = await openHub({ store: location, flows: [flow] });
    expect(await next.runs.wait(id, { timeout: "20s" })).toMatchObject({ status: "completed", output: 1 });
  });

  test("a run that a living process could neither save nor let go of is freed when the store is back", async () => {
    const location = newStore();
    const hub = await openHub({ store: location, jobs: "caused" });
    let passes = 0;
    const flow = defineFlow("order").start("pay", () => {
      // Not an outage, during which the result would be held and saved later.
      const fault = new HandraiseError("store_too_new", "The store was upgraded meanwhile.");
      if (++passes === 1)
        vi.spyOn(storeOf(hub), "transaction").mockRejectedValueOnce(fault).mockRejectedValueOnce(fault);
      return passes;
    });
    expect(await failure(hub.start(flow))).toMatchObject({ code: "store_too_new" });
    const [{ id }] = (await hub.runs.list()).items;
    const next = await openHub({ store: location, flows: [flow] });
    expect(await next.runs.wait(id, { timeout: "20s" })).toMatchObject({ status: "completed", output: 2 });
  });

  test("a process that freezes just after renewing its lease does not begin a once of a run that it has lost", async () => {
    const [location, clock] = [newStore(), fakeClock()];
    const hub = await openHub({ store: location, clock, jobs: "caused" });
    const other = await openHub({ store: location, clock, jobs: "none" });
    const store = storeOf(hub);
    const transaction = store.transaction.bind(store);
    const freezing = (meanwhile?: () => Promise<unknown>) => async (work) => {
      const value = await transaction(work);
      await clock.advance("6s");
      await meanwhile?.();
      return value;
    };
    let payments = 0;
    const flow = defineFlow("order").start("pay", async ({ once, runId }) => {
      vi.spyOn(store, "transaction")
        .mockImplementationOnce(freezing())
        .mockImplementationOnce(freezing(() => other.runs.cancel(runId)));
      await once("quote", () => 1);
      await once("pay", () => ++payments);
    });
    expect([(await hub.start(flow)).status, payments]).toEqual(["cancelled", 0]);
  });

  async function jobsOn(location: string, mode: "all" | "caused" | "none") {
    const store = await opened(location, fakeClock());
    const jobs = new Jobs(store, QUIET, mode, 4);
    onTestFinished(() => jobs.stopTaking().then(() => jobs.stop()));
    const add = (payload: string) =>
      store.transaction(async (tx) => jobs.enqueue(tx, { task: "work", key: "k", payload }));
    return { store, jobs, add };
  }

  test("a job that fails while its hub is closing is kept", async () => {
    const { store, jobs, add } = await jobsOn(newStore(), "all");
    await add("first");
    jobs.handle("work", async () => {
      jobs.stop();
      throw new Error("Aborted.");
    });
    jobs.start();
    await jobs.runDue();
    expect(await storedJobs(store)).toMatchObject([{ key: "k", failures: 1 }]);
  });

  test("a job that ends does not take with it one that another process has enqueued under its key", async () => {
    const location = newStore();
    const [here, there] = [await jobsOn(location, "caused"), await jobsOn(location, "none")];
    here.jobs.handle("work", async () => void (await there.add("second")));
    await here.add("first");
    await here.jobs.finishCaused();
    expect(await storedJobs(here.store)).toMatchObject([{ key: "k", payload: "second" }]);
  });
});

test.each([
  ["a heartbeat", 1100],
  ["half a lease", 1900],
])("a run goes on when every commit takes longer than %s", async (_, latency) => {
  const hub = await openHub({ jobs: "caused" });
  const store = storeOf(hub);
  const transaction = store.transaction.bind(store);
  const slow = (work) => transaction(work).then((value) => delay(latency, value));
  const flow = defineFlow("order")
    .start("prepare", () => void vi.spyOn(store, "transaction").mockImplementation(slow))
    .listen("pay", "prepare", () => void vi.mocked(store.transaction).mockRestore());
  expect((await hub.start(flow)).status).toBe("completed");
});
