import { expect, onTestFinished, test } from "vitest";
import { deferred } from "../../src/base/deferred.js";
import { LOOK_AHEAD } from "../../src/store/shares.js";
import { fakeClock } from "../../src/testing/index.js";
import { describeStores } from "../support/stores.js";
import { enqueue, opened, takeJobs } from "./support.js";

const HOUR = 3_600_000;

describeStores("jobs", ({ newStore }) => {
  test("a job runs once, when the store's clock reaches its time", async () => {
    const clock = fakeClock();
    const store = await opened(newStore(), clock);
    const { runner, begun, errors } = takeJobs(store);
    const job = { payload: ["\0", { a: "\ud800" }], runAt: clock.now() + 4 * HOUR, failures: 2 };
    await enqueue(store, "k", job);
    await clock.advance(4 * HOUR - 1);
    await runner.runDue();
    expect(begun).toEqual([]);
    await clock.advance(1);
    expect(begun).toEqual([{ task: "work", key: "k", ...job }]);
    await clock.advance(9 * HOUR);
    await runner.runDue();
    expect([begun.length, errors]).toEqual([1, []]);
  });

  test("a key replaces its job, and a job that is dequeued or rolled back never runs", async () => {
    const store = await opened(newStore(), fakeClock());
    await enqueue(store, "replaced", { payload: [1] });
    await enqueue(store, "replaced", { payload: [2] });
    await enqueue(store, "dequeued");
    await store.transaction(async (tx) => tx.dequeue("dequeued"));
    const failing = store.transaction(async (tx) => {
      tx.enqueue({ task: "work", key: "rolled back", payload: null, runAt: 0, failures: 0 });
      throw new Error("no");
    });
    await expect(failing).rejects.toThrow("no");
    const { runner, begun } = takeJobs(store);
    await runner.runDue();
    expect(begun).toMatchObject([{ key: "replaced", payload: [2] }]);
  });

  test("only known tasks are taken, and tasks of any length may be added later", async () => {
    const store = await opened(newStore(), fakeClock());
    const [tasks, long] = [["work"], "long".repeat(200)];
    await enqueue(store, long, { task: long });
    await enqueue(store, "mine");
    const { runner, keys } = takeJobs(store, { tasks });
    await runner.runDue();
    expect(keys()).toEqual(["mine"]);
    tasks.push(long);
    await runner.runDue();
    expect(keys()).toEqual(["mine", long]);
  });

  test("a key that is enqueued while its job runs is run again", async () => {
    const clock = fakeClock();
    const store = await opened(newStore(), clock);
    const run = async ({ payload }) =>
      payload === null && enqueue(store, "k", { payload: "again", runAt: clock.now() + HOUR });
    const { runner, begun } = takeJobs(store, { run });
    await enqueue(store, "k");
    await runner.runDue();
    await clock.advance(HOUR);
    expect(begun.map(({ payload }) => payload)).toEqual([null, "again"]);
  });

  test("several runners share the jobs, each within its bound", async () => {
    const location = newStore();
    const stores = [await opened(location), await opened(location)];
    const gate = deferred();
    const takers = stores.map((store) => takeJobs(store, { concurrency: 3, run: () => gate.promise }));
    const all = Array.from({ length: 40 }, (_, index) => `job ${index}`);
    await Promise.all(all.map((key) => enqueue(stores[0], key)));
    await expect.poll(() => takers.map(({ begun }) => begun.length)).toEqual([3, 3]);
    gate.resolve();
    await Promise.all(takers.map(({ runner }) => runner.runDue()));
    expect(takers.flatMap(({ keys }) => keys()).sort()).toEqual(all.sort());
  });

  test("a full share holds up neither another task nor another scope of its own task", async () => {
    const store = await opened(newStore());
    const gate = deferred();
    const run = ({ key }) => (key.startsWith("stuck") ? gate.promise : Promise.resolve());
    const stuck = (name, share) => Array.from({ length: 12 }, (_, n) => enqueue(store, `stuck ${name} ${n}`, share));
    await Promise.all([...stuck("plain", {}), ...stuck("scoped", { scope: "busy" })]);
    await enqueue(store, "other task", { task: "timer" });
    await enqueue(store, "other scope", { scope: "quiet" });
    await enqueue(store, "unknown task", { task: "unknown", scope: "quiet" });
    const { runner, begun } = takeJobs(store, { tasks: ["work", "timer"], concurrency: 2, run });
    const shares = () => begun.map(({ task, scope }) => `${task}/${scope ?? ""}`).sort();
    await expect.poll(shares).toEqual(["timer/", "work/", "work/", "work/busy", "work/busy", "work/quiet"]);
    gate.resolve();
    await runner.runDue();
    expect(begun).toHaveLength(26);
  });

  test.for([
    ["a full share", { task: "work" }],
    ["a full share of a tenant", { task: "work", scope: "busy" }],
    ["a task that nobody takes", { task: "unknown" }],
  ])("jobs behind a long backlog of %s begin once they are due", async ([, share]) => {
    const clock = fakeClock();
    const store = await opened(newStore(), clock);
    const gate = deferred();
    const overdue = { ...share, runAt: clock.now() - HOUR };
    await Promise.all(Array.from({ length: LOOK_AHEAD + 10 }, (_, n) => enqueue(store, `stuck ${n}`, overdue)));
    await enqueue(store, "amid", { scope: "early", runAt: clock.now() - 2 * HOUR });
    for (const key of ["due 1", "due 2"]) await enqueue(store, key, { scope: "quiet" });
    await enqueue(store, "due 3", { task: "timer" });
    await enqueue(store, "later", { scope: "another", runAt: clock.now() + HOUR });
    const { keys } = takeJobs(store, { tasks: ["work", "timer"], concurrency: 2, run: () => gate.promise });
    onTestFinished(() => gate.resolve());
    const others = () => keys().filter((key) => !key.startsWith("stuck"));
    await expect.poll(() => others().sort()).toEqual(["amid", "due 1", "due 2", "due 3"]);
  });

  test("a job does not wait until the older backlogs of other shares have been worked off", async () => {
    const store = await opened(newStore());
    const runAt = store.clock.now() - HOUR;
    const backlog = Array.from({ length: LOOK_AHEAD * 3 }, (_, n) => ({ scope: `busy ${n % 6}`, runAt: runAt + n }));
    await Promise.all(backlog.map((job, n) => enqueue(store, `old ${n}`, job)));
    await enqueue(store, "other task", { task: "timer" });
    await enqueue(store, "other scope", { scope: "quiet" });
    const { runner, keys } = takeJobs(store, { tasks: ["work", "timer"], concurrency: 2 });
    await runner.runDue();
    expect(keys().slice(0, backlog.length / 2)).toEqual(expect.arrayContaining(["other task", "other scope"]));
  });

  test("a silent runner's job is taken over, and its late end does not delete what followed", async () => {
    const location = newStore();
    // A runner whose clock stands still renews nothing, as if it were frozen.
    const [stuck, moving] = [fakeClock(), fakeClock()];
    const [frozenStore, store] = [await opened(location, stuck), await opened(location, moving)];
    const thaw = deferred();
    const frozen = takeJobs(frozenStore, { run: () => thaw.promise });
    await enqueue(frozenStore, "k");
    await expect.poll(frozen.keys).toEqual(["k"]);

    const run = async ({ payload }) =>
      payload === null && enqueue(store, "k", { payload: "next", runAt: moving.now() + HOUR });
    const other = takeJobs(store, { run });
    await other.runner.runDue();
    expect(other.keys()).toEqual([]);
    await moving.advance(store.leaseMs);
    await other.runner.runDue();
    expect(other.keys()).toEqual(["k"]);

    thaw.resolve();
    await frozen.runner.stop();
    await moving.advance(2 * HOUR);
    expect(other.begun.map(({ payload }) => payload)).toEqual([null, "next"]);
  });

  test("stopping waits for the job in hand and takes no other", async () => {
    const store = await opened(newStore(), fakeClock());
    const gate = deferred();
    const first = takeJobs(store, { concurrency: 1, run: () => gate.promise });
    await Promise.all([enqueue(store, "a"), enqueue(store, "b")]);
    await expect.poll(() => first.begun.length).toBe(1);
    const stopping = first.runner.stop();
    gate.resolve();
    await stopping;
    const second = takeJobs(store);
    await second.runner.runDue();
    expect([first.begun.length, [...first.keys(), ...second.keys()].sort()]).toEqual([1, ["a", "b"]]);
  });
});
