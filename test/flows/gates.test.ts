import { expect, test } from "vitest";
import { z } from "zod";
import { flowOf, humanFeedback, listen, router, start } from "../../src/flows/decorators.js";
import { and, defineFlow, or } from "../../src/index.js";
import { fakeClock, scriptedReviewer } from "../../src/testing/index.js";
import { failure, openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

const review = { message: "Publish?", outcomes: ["approved", "revise", "rejected"] } as const;

describeStores("gates", ({ newStore }) => {
  /** Answers in a hub of its own, as another process would, and gives the run afterwards. */
  const answerAnew = async (options, question, answer) => {
    const hub = await openHub(options);
    await hub.answer(question.id, { by: "p1", ...answer });
    const run = await hub.runs.wait(question.runId);
    await hub.close();
    return run;
  };

  test("a revise loop keeps outputs, state and history across restarts, and publishes the edit once", async () => {
    const ran: string[] = [];
    const flow = defineFlow("article", { state: z.object({ topic: z.string(), drafts: z.number().default(0) }) })
      .start("outline", ({ state }) => ran.push("outline") && `on ${state.topic}`)
      .listen(
        "draft",
        or("outline", "revise"),
        ({ state, outputs, lastFeedback }) => `${++state.drafts} ${outputs.outline} ${lastFeedback?.feedback ?? ""}`,
        {
          humanFeedback: { ...review, metadata: { desk: "news" } },
        },
      )
      .listen("publish", "approved", async ({ input, outputs, feedbackHistory }) => {
        ran.push("publish");
        return { input, approved: outputs.draft, history: (await feedbackHistory()).map(({ outcome }) => outcome) };
      });
    const options = { store: newStore(), flows: [flow] };
    let run = await (await openHub(options)).start(flow, { topic: "tides" });
    const [first] = run.questions;
    expect(first).toMatchObject({ content: "1 on tides ", kind: "article/draft", step: "draft", runId: run.id });
    for (const text of ["shorter", "warmer"])
      run = await answerAnew(options, run.questions[0], { outcome: "revise", text });
    const [third] = run.questions;
    expect(third.content).toBe("3 on tides warmer");
    expect((await failure(answerAnew(options, first, { outcome: "approved" }))).code).toBe("already_settled");
    run = await answerAnew(options, third, { text: "ship it", edited: "Final." });
    const input = {
      output: "Final.",
      feedback: "ship it",
      outcome: "approved",
      step: "draft",
      metadata: { desk: "news" },
      by: "p1",
      edited: true,
    };
    expect(run.output).toMatchObject({ input, approved: "Final.", history: ["revise", "revise", "approved"] });
    expect(ran).toEqual(["outline", "publish"]);
  });

  test("parallel gates are open together, a sibling runs meanwhile, and the join waits for both", async () => {
    const ran: string[] = [];
    const flow = defineFlow("contract")
      .start("draft", () => "terms")
      .listen("legal", "draft", () => "law", { humanFeedback: review })
      .listen("finance", "draft", () => "money", { humanFeedback: review })
      .listen("sibling", "draft", () => ran.push("sibling"))
      .listen(
        "sign",
        and("draft", "legal.approved", "finance.approved"),
        ({ outputs }) => ran.push("sign") && outputs.draft,
      );
    const options = { store: newStore(), flows: [flow] };
    const { questions } = await (await openHub(options)).start(flow);
    expect(questions.map(({ step }) => step).sort()).toEqual(["finance", "legal"]);
    expect(await answerAnew(options, questions[1], { outcome: "approved" })).toMatchObject({
      status: "waiting",
      questions: [{ id: questions[0].id }],
    });
    expect(ran).toEqual(["sibling"]);
    expect(await answerAnew(options, questions[0], { outcome: "approved" })).toMatchObject({
      status: "completed",
      output: "terms",
    });
  });

  test("a failure after the answer is retried with the same answer and key, and nobody is asked again", async () => {
    const keys: string[] = [];
    const flow = defineFlow("pay")
      .start("quote", () => 40, { humanFeedback: review })
      .listen("send", "approved", ({ input, idempotencyKey }) => {
        if (keys.push(idempotencyKey) === 1) throw new Error("bank is down");
        return input.output;
      });
    const options = { store: newStore(), flows: [flow] };
    const hub = await openHub(options);
    const { id, questions } = await hub.start(flow);
    expect((await answerAnew(options, questions[0], { outcome: "approved" })).error).toMatchObject({ step: "send" });
    expect(await hub.runs.retry(id)).toMatchObject({ status: "completed", output: 40, error: null });
    expect(keys).toEqual([keys[0], keys[0]]);
    expect((await hub.questions.list({ status: "all" })).items).toHaveLength(1);
  });

  test("a hub without the flow stores the decision and says so; one that has it goes on", async () => {
    const flow = defineFlow("later")
      .start("draft", () => 1, { humanFeedback: review })
      .listen("done", "approved", () => "sent");
    const store = newStore();
    const starter = await openHub({ store });
    const { id, questions } = await starter.start(flow);
    await starter.close();
    const bare = await openHub({ store });
    expect((await bare.answer(questions[0].id, { by: "p1", outcome: "approved" })).status).toBe("decided");
    expect(bare.logged.join()).toContain('does not have the flow "later"');
    expect((await failure(bare.runs.resume(id))).code).toBe("flow_unavailable");
    await (await openHub({ store, flows: [flow] })).idle();
    expect((await bare.runs.wait(id)).output).toBe("sent");
  });

  test("a step that has gone fails the run by name, and the answer is there when it is back", async () => {
    const original = defineFlow("moved")
      .start("draft", () => 1, { humanFeedback: review })
      .listen("done", "approved", () => "sent");
    const changed = defineFlow("moved")
      .start("write", () => 1, { humanFeedback: review })
      .listen("done", "approved", () => "wrong");
    const store = newStore();
    const hub = await openHub({ store, jobs: "caused" });
    const { id, questions } = await hub.start(original);
    const failed = await answerAnew({ store, flows: [changed] }, questions[0], { outcome: "approved" });
    expect(failed.error).toMatchObject({ code: "step_missing", message: expect.stringContaining('"draft"') });
    expect((await hub.runs.retry(id)).output).toBe("sent");
  });

  test("an expired gate fires no listener of its name: it signals `expired`, or fails the run and asks anew on retry", async () => {
    const clock = fakeClock();
    let drafts = 0;
    const unheard = (name: string) =>
      defineFlow(name)
        .start("draft", () => ++drafts, { humanFeedback: { ...review, deadline: "1h", defaultOutcome: "approved" } })
        .listen("publish", "draft", () => "published");
    const heard = unheard("heard").listen("remind", "expired", ({ input }) => input.status);
    const hub = await openHub({ store: newStore(), clock });
    const [one, two] = [await hub.start(heard), await hub.start(unheard("unheard"))];
    await clock.advance("1h");
    expect((await hub.runs.wait(one.id)).output).toBe("expired");
    expect((await hub.runs.wait(two.id)).error?.code).toBe("question_expired");
    expect((await hub.runs.retry(two.id)).questions).toMatchObject([{ content: 2, previousId: two.questions[0].id }]);
    expect(drafts).toBe(2);
  });
});

test("a withdrawn gate signals `withdrawn`", async () => {
  const flow = defineFlow("f")
    .start("draft", () => 1, { humanFeedback: review })
    .listen("undo", "withdrawn", () => "undone");
  const hub = await openHub();
  const { id, questions } = await hub.start(flow);
  await hub.withdraw(questions[0].id);
  expect((await hub.runs.wait(id)).output).toBe("undone");
});

test("a last gate gives the reviewed value if it has outcomes, and its whole result if not", async () => {
  const hub = await openHub({ channels: [scriptedReviewer(["rejected", "approved", "a note", "a note"])] });
  const routed = (value: unknown) => defineFlow("routed").start("only", () => value, { humanFeedback: review });
  expect((await hub.start(routed({ a: 1 }))).output).toEqual({ a: 1 });
  expect(await hub.start(routed(null))).toMatchObject({ status: "completed", output: null });
  const plain = defineFlow("plain").start("only", () => "text", {
    humanFeedback: { message: "Notes?", metadata: { m: 1 } },
  });
  expect((await hub.start(plain)).output).toMatchObject({
    output: "text",
    feedback: "a note",
    outcome: null,
    metadata: { m: 1 },
  });
  expect(
    (await hub.start(plain.listen("next", "only", ({ input }) => `${input.output}: ${input.feedback}`))).output,
  ).toBe("text: a note");
});

test("gates chain by their labels; a name listener gets the label, and a later router's listener its own", async () => {
  const seen: unknown[] = [];
  const flow = defineFlow("chain")
    .start("first", () => "v1", { humanFeedback: { message: "1?", outcomes: ["pass", "fail"] } })
    .listen("second", "pass", () => "v2", { humanFeedback: { message: "2?", outcomes: ["ship", "hold"] } })
    .listen("beside", "pass", ({ input }) => seen.push(input.output))
    .listen("byName", "first", ({ input }) => seen.push(input))
    .router("route", "ship", () => "web")
    .listen("publish", "web", async ({ input, feedbackHistory }) => [
      input,
      ...(await feedbackHistory()).map(({ outcome }) => outcome),
    ]);
  const run = await (await openHub({ channels: [scriptedReviewer(["pass", "ship"])] })).start(flow);
  expect([run.output, seen]).toEqual([
    ["web", "pass", "ship"],
    ["v1", "pass"],
  ]);
});

test("three rounds of changes run the gate four times, and what is before and after it once", async () => {
  const ran: string[] = [];
  const flow = defineFlow("rounds")
    .start("draft", () => ran.push("draft"))
    .listen("check", or("draft", "revise"), () => ran.push("check"), { humanFeedback: review })
    .listen("publish", "approved", async ({ feedbackHistory }) => ran.push("publish") && feedbackHistory());
  const hub = await openHub({ channels: [scriptedReviewer(["revise", "revise", "revise", "approved"])] });
  expect((await hub.start(flow)).output).toHaveLength(4);
  expect(ran).toEqual(["draft", "check", "check", "check", "check", "publish"]);
});

test("a blank takes the gate's default, and without one it does not take the first outcome", async () => {
  const hub = await openHub();
  const afterBlank = async (defaultOutcome?: "hold") => {
    const flow = defineFlow("blank")
      .start("draft", () => 1, { humanFeedback: { message: "Go?", outcomes: ["ship", "hold"], defaultOutcome } })
      .listen("held", "hold", ({ input }) => [input.outcome, input.feedback.trim(), input.source]);
    const { id, questions } = await hub.start(flow);
    await hub.answer(questions[0].id, { by: "p1", text: "  " });
    return hub.runs.wait(id);
  };
  expect((await afterBlank("hold")).output).toEqual(["hold", "", "default"]);
  expect((await afterBlank()).status).toBe("waiting");
});

test("a late reply to one round does not answer the next, and resuming an ended run repeats nothing", async () => {
  let rounds = 0;
  const flow = defineFlow("late").start("draft", () => ++rounds, { when: "revise", humanFeedback: review });
  const hub = await openHub();
  const { id, questions } = await hub.start(flow);
  await hub.answer(questions[0].id, { by: "p1", outcome: "revise" });
  const [second] = (await hub.runs.wait(id)).questions;
  expect((await failure(hub.answer(questions[0].id, { by: "p2", outcome: "approved" }))).code).toBe("already_settled");
  expect((await hub.answer(second.id, { by: "p1", outcome: "rejected" })).status).toBe("decided");
  await hub.runs.wait(id);
  expect([(await hub.runs.resume(id)).status, rounds]).toEqual(["completed", 2]);
  expect((await failure(hub.runs.resume("r0000"))).code).toBe("not_found");
});

test("a gate's outcome starts a conditional start", async () => {
  let rounds = 0;
  const flow = defineFlow("again").start("draft", () => ++rounds, { when: "revise", humanFeedback: review });
  const run = await (await openHub({ channels: [scriptedReviewer(["revise", "approved"])] })).start(flow);
  expect(run.output).toBe(2);
});

test("a provider answers at once or leaves the question pending with its data, and is the only one told", async () => {
  const others = scriptedReviewer([]);
  const hub = await openHub({ channels: [others] });
  const gated = (provider) =>
    defineFlow("provided")
      .start("draft", () => 1, { humanFeedback: { ...review, provider } })
      .listen("go", "approved", ({ input }) => input.by);
  expect((await hub.start(gated(() => ({ by: "p7", text: "lgtm" })))).output).toBe("p7");
  const { id, questions, status } = await hub.start(gated(({ question }) => ({ pending: { ticket: question.step } })));
  expect(status).toBe("waiting");
  expect(await hub.questions.deliveries(questions[0].id)).toMatchObject([
    { status: "sent", receipt: { ticket: "draft" } },
  ]);
  await hub.answer(questions[0].id, { by: "p8", outcome: "approved" });
  expect([(await hub.runs.wait(id)).output, others.seen]).toEqual(["p8", []]);
});

test.each([
  ["throws", () => Promise.reject(new Error("down"))],
  ["returns nothing", () => null],
  ["is unclear", () => "hmm"],
])("a provider that %s approves nothing", async (_, provider) => {
  const flow = defineFlow("f").start("draft", () => 1, {
    humanFeedback: { ...review, defaultOutcome: "approved", provider },
  });
  expect(await (await openHub()).start(flow)).toMatchObject({ status: "waiting", questions: [{ status: "open" }] });
});

test("options may depend on the draft", async () => {
  const dynamic = (amount: number) => ({ message: `Pay ${amount}?`, quorum: amount > 1000 ? 2 : undefined });
  const flow = defineFlow("f").start("quote", () => 5000, { humanFeedback: { ...review, dynamic } });
  expect((await (await openHub()).start(flow)).questions).toMatchObject([
    { message: "Pay 5000?", quorum: { approvals: 2 } },
  ]);
});

test("a draft that cannot be stored fails the step before anyone is asked", async () => {
  const reviewer = scriptedReviewer([]);
  const flow = defineFlow("f").start("draft", () => ({ pay: Symbol() }), { humanFeedback: review });
  const run = await (await openHub({ channels: [reviewer] })).start(flow);
  expect([run.error?.code, reviewer.seen]).toEqual(["unstorable_value", []]);
});

test.each([
  [{ message: "?", defaultOutcome: "ship" }, "there are no outcomes"],
  [{ message: "?", outcomes: ["ship"], defaultOutcome: "hold" }, "not among the outcomes"],
])("a default outside the outcomes is refused when the flow is defined", (gate, message) => {
  expect(() => defineFlow("f").start("a", () => 1, { humanFeedback: gate as never })).toThrow(message);
  expect(() => humanFeedback(gate as never)).toThrow(message);
});

test("decorators describe the same flows, inherited steps included", async () => {
  class Drafting {
    @start()
    outline({ state }) {
      return `on ${state.topic}`;
    }

    @humanFeedback(review)
    @listen(or("outline", "revise"))
    draft({ outputs, lastFeedback }) {
      return this.join(outputs.outline, lastFeedback?.feedback);
    }

    join(...parts: unknown[]) {
      return parts.filter(Boolean).join(", ");
    }
  }
  class Article extends Drafting {
    @router("approved", { emit: ["web"] })
    where() {
      return "web";
    }

    @listen("web")
    publish({ outputs }) {
      return outputs.draft;
    }
  }
  const hub = await openHub({ channels: [scriptedReviewer([{ outcome: "revise", text: "shorter" }, "yes"])] });
  expect(await hub.start(flowOf(Article), { topic: "tides" })).toMatchObject({
    flow: "Article",
    output: "on tides, shorter",
  });
});
