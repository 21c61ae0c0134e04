import { expect, onTestFinished, test } from "vitest";
import { deferred } from "../../src/base/deferred.js";
import { defineFlow } from "../../src/index.js";
import { fakeClock } from "../../src/testing/index.js";
import { openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

const times = (count, work) => Promise.all(Array.from({ length: count }, (_, index) => work(index)));

function hanging() {
  const gate = deferred();
  onTestFinished(() => gate.resolve());
  const hang = {
    begun: 0,
    call() {
      hang.begun++;
      return gate.promise;
    },
  };
  return hang;
}

describeStores("shares of capacity", ({ newStore }) => {
  test("a hanging channel and slow steps delay no deadline, other channel or other flow", async () => {
    const [endpoint, step] = [hanging(), hanging()];
    const closed: string[] = [];
    const channels = [
      { name: "hanging", deliver: endpoint.call },
      { name: "healthy", deliver() {}, settled: ({ question }) => void closed.push(question.status) },
    ];
    const slow = defineFlow("slow").start("work", step.call);
    const quick = defineFlow("quick").start("work", () => "done");
    const store = newStore();
    const clock = fakeClock();
    const caller = await openHub({ store, clock, jobs: "none" });
    const hub = await openHub({ store, clock, channels, flows: [slow, quick], concurrency: 2 });
    await times(10, () => hub.ask({ message: "Stuck?", channels: ["hanging"] }));
    await times(10, () => caller.start(slow, {}, { wait: false }));
    await expect.poll(() => [endpoint.begun >= 2, step.begun]).toEqual([true, 2]);

    const { id, deadline } = await hub.ask({ message: "On time?", channels: ["healthy"], deadline: "2s" });
    expect(await caller.start(quick)).toMatchObject({ status: "completed", output: "done" });
    // The clock stops at the deadline, so no time-out or lease can make room. Advancing waits for the jobs that hang.
    void clock.advance("2s");
    await expect.poll(() => closed).toEqual(["expired"]);
    expect((await hub.questions.get(id)).settledAt).toBe(deadline);
    expect(step.begun).toBe(2);
  });

  test("a hanging receiver holds only a few large outputs of runs, and still gets the small ones", async () => {
    const back = deferred();
    onTestFinished(() => back.resolve());
    const sent: number[] = [];
    const publish = ({ data }) => sent.push(data.output.length) && back.promise;
    const hub = await openHub({ store: newStore(), channels: [{ name: "hanging", events: ["run.ended"], publish }] });
    const flow = defineFlow("write").start("draft", ({ state }) => "x".repeat(state.size));
    await times(5, () => hub.start(flow, { size: 3_000_000 }));
    await hub.start(flow, { size: 1 });
    await expect.poll(() => sent.toSorted()).toEqual([1, 3_000_000, 3_000_000]);
    back.resolve();
    await expect.poll(() => sent).toHaveLength(6);
  });

  test("a hanging channel holds only a few large questions, and still gets the small ones", async () => {
    const back = deferred();
    onTestFinished(() => back.resolve());
    const sent: string[] = [];
    const deliver = ({ question }) => sent.push(question.message) && back.promise;
    const hub = await openHub({ store: newStore(), channels: [{ name: "hanging", deliver }] });
    await times(5, () => hub.ask({ message: "large", content: "x".repeat(3_000_000) }));
    await hub.ask({ message: "small" });
    await expect.poll(() => sent.toSorted()).toEqual(["large", "large", "small"]);
    back.resolve();
    await hub.idle();
    expect(sent).toHaveLength(6);
  });
});

test("a channel that is down is tried with one message at a time, and gets them all once it is back", async () => {
  const clock = fakeClock();
  const endpoint = { isUp: false, calls: 0, got: new Set() };
  const deliver = ({ question }) => {
    endpoint.calls++;
    if (!endpoint.isUp) throw new Error("connection refused");
    endpoint.got.add(question.id);
  };
  const hub = await openHub({ clock, channels: [{ name: "flaky", deliver }] });
  await times(60, () => hub.ask({ message: "Ship?" }));
  await hub.idle();
  expect(hub.logged.filter((line) => line.includes('"flaky" is down, and is tried'))).toHaveLength(1);
  endpoint.calls = 0;
  await clock.advance("10s");
  expect(endpoint.calls).toBeLessThanOrEqual(10);
  endpoint.isUp = true;
  await clock.advance("2m");
  expect(endpoint.got.size).toBe(60);
});
