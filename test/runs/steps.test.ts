import { expect, test } from "vitest";
import { z } from "zod";
import { deferred } from "../../src/base/deferred.js";
import { and, defineFlow, or } from "../../src/index.js";
import { fakeClock, scriptedReviewer } from "../../src/testing/index.js";
import { failure, openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

const outcomes = ["approved", "rejected"] as const;

describeStores("inside a step", ({ newStore }) => {
  test("once and askAndWait are replayed after a restart, and a catch cannot swallow the wait", async () => {
    const effects: string[] = [];
    const flow = defineFlow("notice").start("all", async ({ once, askAndWait }) => {
      const draft = await once("draft", () => effects.push("draft") && { n: Math.random(), at: new Date(0) });
      await once("notify", () => effects.push("notify"));
      try {
        const { decision } = await askAndWait({ message: "Send?", content: draft, outcomes });
        return { draft, outcome: decision?.outcome };
      } catch {
        return "swallowed";
      }
    });
    const store = newStore();
    const first = await openHub({ store });
    const { id, questions, status } = await first.start(flow);
    await first.close();
    expect(status).toBe("waiting");
    const second = await openHub({ store, flows: [flow] });
    await second.answer(questions[0].id, { by: "p1", outcome: "approved" });
    expect((await second.runs.wait(id)).output).toEqual({ draft: questions[0].content, outcome: "approved" });
    expect(effects).toEqual(["draft", "notify"]);
  });

  test("three questions with one wording get their own answers, and each branch goes on alone", async () => {
    const paid: number[] = [];
    const flow = defineFlow("refunds").start("all", ({ askAndWait, once }) =>
      Promise.all(
        [1, 2, 3].map((order) =>
          once(`order ${order}`, async () => {
            const { decision } = await askAndWait({ message: "Refund?", outcomes, metadata: { order } });
            if (decision?.outcome === "approved") await once("pay", () => paid.push(order));
            return decision?.outcome;
          }),
        ),
      ),
    );
    const hub = await openHub({ store: newStore() });
    const { id, questions } = await hub.start(flow);
    const answer = async (order: number, outcome: string) => {
      await hub.answer(questions.find(({ metadata }) => metadata.order === order)?.id ?? "", { by: "p1", outcome });
      return hub.runs.wait(id);
    };
    expect([(await answer(3, "approved")).questions.length, paid]).toEqual([2, [3]]);
    await answer(2, "rejected");
    expect([(await answer(1, "approved")).output, paid]).toEqual([
      ["approved", "rejected", "approved"],
      [3, 1],
    ]);
  });

  test("a sleep survives a restart, and a timeout leaves it out", async () => {
    const clock = fakeClock();
    const flow = defineFlow("nap").start("rest", ({ sleep }) => sleep("2d").then(() => "awake"), { timeout: "1s" });
    const store = newStore();
    const first = await openHub({ store, clock });
    const run = await first.start(flow);
    expect(run).toMatchObject({ status: "waiting", wakesAt: "2030-01-09T09:00:00.000Z" });
    await first.close();
    const second = await openHub({ store, clock, flows: [flow] });
    await second.idle();
    await clock.advance("47h");
    expect((await second.runs.get(run.id)).status).toBe("waiting");
    await clock.advance("1h");
    expect((await second.runs.get(run.id)).output).toBe("awake");
  });

  test("a parent gets its child's result, as the reviewer edited it, after a restart", async () => {
    const child = defineFlow("quote", { state: z.object({ amount: z.number() }) }).start(
      "price",
      ({ state }) => state.amount,
      {
        humanFeedback: { message: "This much?", outcomes },
      },
    );
    const parent = defineFlow("order", { children: [child] }).start("total", async ({ runFlow }) => ({
      got: await runFlow(child, { amount: 500 }),
    }));
    const store = newStore();
    const { id, questions } = await (await openHub({ store })).start(parent);
    const hub = await openHub({ store, flows: [parent] });
    await hub.answer(questions[0].id, { by: "p1", outcome: "approved", edited: 300 });
    expect((await hub.runs.wait(id)).output).toEqual({ got: 300 });
  });

  test("a child's failure fails the parent, and one retry mends both", async () => {
    let tries = 0;
    const child = defineFlow("inner").start("work", () =>
      ++tries === 1 ? Promise.reject(new Error("flaky")) : "done",
    );
    const parent = defineFlow("outer", { children: [child] }).start("call", ({ runFlow }) => runFlow(child));
    const hub = await openHub({ store: newStore() });
    const run = await hub.start(parent);
    expect(run.error?.message).toContain("flaky");
    expect((await hub.runs.retry(run.id)).output).toBe("done");
  });

  test("cancelling from another hub aborts the step, ends the children and withdraws the questions", async () => {
    const [started, aborted, asked] = [deferred(), deferred(), deferred()];
    const child = defineFlow("inner").start("gate", () => 1, { humanFeedback: { message: "?", outcomes } });
    const parent = defineFlow("outer", { children: [child] })
      .start("call", ({ runFlow }) => runFlow(child))
      .start("busy", ({ signal }) => {
        started.resolve();
        signal.addEventListener("abort", () => aborted.resolve());
        return aborted.promise;
      })
      .listen("after", "busy", () => expect.unreachable());
    const store = newStore();
    const [hub, other] = [await openHub({ store }), await openHub({ store })];
    hub.on("question.asked", () => asked.resolve());
    const { id } = await hub.start(parent, {}, { wait: false });
    await Promise.all([started.promise, asked.promise]);
    expect(await other.runs.cancel(id, { by: "p1", reason: "customer left" })).toMatchObject({
      status: "cancelled",
      questions: [],
    });
    await aborted.promise;
    expect((await hub.runs.list()).items.map(({ status }) => status)).toEqual(["cancelled", "cancelled"]);
    expect((await hub.questions.list({ status: "all" })).items).toMatchObject([
      { status: "withdrawn", withdrawal: { reason: "customer left" } },
    ]);
    expect((await failure(other.runs.cancel(id))).code).toBe("wrong_status");
  });

  test("an answer from another hub reaches a run that is busy with another branch", async () => {
    const [asked, published] = [deferred<string>(), deferred()];
    const flow = defineFlow("both")
      .start("slow", () => published.promise)
      .start("gate", () => 1, { humanFeedback: { message: "?", outcomes } })
      .listen("publish", "approved", () => published.resolve());
    const store = newStore();
    const [hub, other] = [await openHub({ store }), await openHub({ store, flows: [flow] })];
    hub.on("question.asked", ({ question }) => asked.resolve(question.id));
    const running = hub.start(flow);
    await other.answer(await asked.promise, { by: "p1", outcome: "approved" });
    expect((await running).status).toBe("completed");
  });

  test("a replayed step sees the state that it first saw, whatever other branches wrote since", async () => {
    const flow = defineFlow("pinned", { state: z.object({ price: z.number() }) })
      .start("ask", async ({ state, askAndWait }) => (await askAndWait({ message: `Pay ${state.price}?` })).message)
      .start("raise", ({ state }) => {
        state.price *= 10;
      });
    const store = newStore();
    const { id, questions } = await (await openHub({ store })).start(flow, { price: 40 });
    const hub = await openHub({ store, flows: [flow] });
    await hub.answer(questions[0].id, { by: "p1", text: "ok" });
    expect([(await hub.runs.wait(id)).output, await hub.runs.state(id)]).toEqual(["Pay 40?", { price: 400 }]);
  });

  test("a key gives the same run, and `from` starts a new one on a copy of its state", async () => {
    const flow = defineFlow("count", { state: z.object({ count: z.number(), note: z.string().default("") }) }).start(
      "add",
      ({ state }) => ++state.count,
    );
    const hub = await openHub({ store: newStore() });
    const [run, again] = await Promise.all([1, 2].map(() => hub.start(flow, { count: 1 }, { key: "k" })));
    expect([again.id, again.output]).toEqual([run.id, 2]);
    expect((await failure(hub.start(flow, { count: 5 }, { key: "k" }))).code).toBe("key_conflict");
    const fork = await hub.start(flow, { note: "fork" } as never, { from: run.id });
    expect([await hub.runs.state(fork.id), await hub.runs.state(run.id)]).toEqual([
      { count: 3, note: "fork" },
      { count: 2, note: "" },
    ]);
    expect((await failure(hub.start(flow, { count: 0 }, { from: "r0000" }))).code).toBe("not_found");
  });
});

test("an approval of 40 does not cover 400: a replayed question that differs fails the run", async () => {
  let amount = 40;
  const flow = defineFlow("drift").start("pay", ({ askAndWait }) =>
    askAndWait({ message: "Pay?", content: amount, outcomes }),
  );
  const hub = await openHub();
  const { id, questions } = await hub.start(flow);
  amount = 400;
  await hub.answer(questions[0].id, { by: "p1", outcome: "approved" });
  expect((await hub.runs.wait(id)).error).toMatchObject({
    code: "key_conflict",
    message: expect.stringContaining("once()"),
  });
});

test("askAndWait past its deadline gives no decision, and keeps both sides' metadata when answered", async () => {
  const clock = fakeClock();
  const flow = defineFlow("f").start("ask", async ({ askAndWait }) => {
    const late = await askAndWait({ message: "First?", deadline: "1m" });
    const { metadata, decision } = await askAndWait({ message: "Second?", metadata: { mine: 1 } });
    return [late.status, late.decision, metadata, decision?.answers[0].metadata];
  });
  const hub = await openHub({ clock, channels: [scriptedReviewer([null, { text: "hi", metadata: { theirs: 2 } }])] });
  const { id } = await hub.start(flow);
  await clock.advance("1m");
  expect((await hub.runs.wait(id)).output).toEqual(["expired", null, { mine: 1 }, { theirs: 2 }]);
});

test("a question that its step no longer waits for is withdrawn", async () => {
  const clock = fakeClock();
  const flow = defineFlow("f").start("race", ({ askAndWait, sleep }) =>
    Promise.race([askAndWait({ message: "?" }), sleep("1h")]),
  );
  const hub = await openHub({ clock });
  const { questions } = await hub.start(flow);
  await clock.advance("1h");
  expect((await hub.questions.get(questions[0].id)).status).toBe("withdrawn");
});

test("retries back off, keep the key and the journal, and discard a failed attempt's state", async () => {
  const clock = fakeClock();
  const seen: unknown[] = [];
  const work = async ({ attempt, once, state, idempotencyKey }) => {
    state.tries = (state.tries ?? 0) + 1;
    seen.push([attempt, clock.now() % 3_600_000, idempotencyKey, await once("token", () => attempt)]);
    if (attempt < 3) throw new Error("busy");
    return state.tries;
  };
  const hub = await openHub({ clock });
  const { id } = await hub.start(defineFlow("f").start("work", work, { retry: { attempts: 3, backoff: "1m" } }));
  await clock.advance("10m");
  expect(seen).toEqual([0, 60_000, 180_000].map((time, index) => [index + 1, time, `${id}-1`, 1]));
  expect((await hub.runs.get(id)).output).toBe(1);
});

test("a short backoff is seen through by start", async () => {
  const work = ({ attempt }) => (attempt < 3 ? Promise.reject(new Error("busy")) : attempt);
  const run = await (await openHub()).start(
    defineFlow("f").start("work", work, { retry: { attempts: 3, backoff: 1 } }),
  );
  expect(run.output).toBe(3);
});

test("a timeout aborts the step, and what it does afterwards is ignored", async () => {
  const clock = fakeClock();
  const started = deferred();
  const hang = ({ signal }) =>
    new Promise((resolve) => started.resolve(signal.addEventListener("abort", () => resolve("late"))));
  const hub = await openHub({ clock });
  const running = hub.start(defineFlow("f").start("hang", hang, { timeout: "5s" }));
  await started.promise;
  await clock.advance("5s");
  expect(await running).toMatchObject({ status: "failed", output: null, error: { code: "timeout", step: "hang" } });
});

test("each round of a loop has its own journal and key", async () => {
  const keys = new Set<string>();
  const flow = defineFlow("f")
    .start("begin", () => {})
    .router("round", or("begin", "more"), async ({ once }) =>
      (await once("k", ({ idempotencyKey }) => keys.add(idempotencyKey).size)) < 3 ? "more" : "end",
    );
  await (await openHub()).start(flow);
  expect(keys.size).toBe(3);
});

test("parallel steps that write one key fail the run, unless the key has a reducer", async () => {
  const state = z.object({
    total: z.number().default(1),
    notes: z.array(z.string()).default(["0"]),
    top: z.number().default(0),
  });
  const write =
    (n: number) =>
    ({ state }) =>
      void Object.assign(state, { total: state.total + n, notes: [...state.notes, `${n}`], top: n });
  const flowWith = (reducers) =>
    defineFlow("f", { state, reducers })
      .start("a", write(5))
      .start("b", write(2))
      .listen("read", and("a", "b"), ({ state }) => state);
  const hub = await openHub();
  expect((await hub.start(flowWith({}))).error).toMatchObject({
    code: "state_conflict",
    message: expect.stringContaining('"total"'),
  });
  const merged = await hub.start(
    flowWith({ total: "sum", notes: "append", top: (current, mine) => Math.max(current, mine) }),
  );
  expect(merged.output).toEqual({ total: 8, notes: ["0", "5", "2"], top: 5 });
});

test("inputs are checked against the state's schema before a run exists", async () => {
  const hub = await openHub();
  const flow = defineFlow("f", { state: z.object({ topic: z.string() }) }).start("a", () => {});
  expect(await failure(hub.start(flow, { topic: 5 } as never))).toMatchObject({
    code: "invalid_input",
    message: expect.stringContaining("topic"),
  });
  expect((await hub.runs.list()).items).toEqual([]);
});

test("events report progress, and a listener that throws harms nothing", async () => {
  const hub = await openHub();
  const events: string[] = [];
  const types = [
    "run.started",
    "step.started",
    "question.asked",
    "run.waiting",
    "question.settled",
    "step.completed",
    "run.completed",
  ] as const;
  for (const type of types) hub.on(type, () => events.push(type));
  hub.on("step.started", () => Promise.reject(new Error("oops")));
  const { id, questions } = await hub.start(
    defineFlow("f").start("a", () => 1, { humanFeedback: { message: "?", outcomes } }),
  );
  await hub.answer(questions[0].id, { by: "p1", outcome: "approved" });
  await hub.runs.wait(id);
  expect([...events].sort()).toEqual([...types].sort());
  expect(hub.logged).toEqual(["A listener for step.started failed: oops"]);
});

test("close finishes the run that an answer set going", async () => {
  const done: string[] = [];
  const flow = defineFlow("f")
    .start("a", () => 1, { humanFeedback: { message: "?", outcomes } })
    .listen("b", "approved", () => new Promise<void>((resolve) => setImmediate(resolve)))
    .listen("c", "b", () => done.push("c"));
  const hub = await openHub();
  await hub.answer((await hub.start(flow)).questions[0].id, { by: "p1", outcome: "approved" });
  await hub.close();
  expect(done).toEqual(["c"]);
});
