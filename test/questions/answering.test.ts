import { expect, test } from "vitest";
import { z } from "zod";
import { defineFlow } from "../../src/index.js";
import { fakeClock } from "../../src/testing/index.js";
import { failure, openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

const refund = { message: "Refund?", content: { order: "A-1", amount: 180 }, outcomes: ["approved", "rejected"] };

describeStores("answering", ({ newStore }) => {
  test("of racing answers and withdrawals one wins, and each loser is told which", async () => {
    const store = newStore();
    const [one, two] = [await openHub({ store }), await openHub({ store })];
    const race = async () => {
      const { id } = await one.ask(refund);
      const results = await Promise.allSettled([
        one.answer(id, { by: "p1", outcome: "approved" }),
        two.answer(id, { by: "p2", outcome: "rejected" }),
        two.withdraw(id, { by: "p3" }),
      ]);
      const final = await one.questions.get(id);
      const losers = results.flatMap((result) => (result.status === "rejected" ? [result.reason] : []));
      expect(losers).toHaveLength(2);
      for (const error of losers) {
        expect(error).toMatchObject({ code: "already_settled", details: { question: final } });
        expect(error.message).toContain(final.decision?.by ?? "p3");
      }
    };
    await Promise.all(Array.from({ length: 30 }, race));
  });

  test("an answer at the very deadline has one result, and is told truthfully whether it counted", async () => {
    const clock = fakeClock();
    const hub = await openHub({ store: newStore(), clock });
    const { id } = await hub.ask({ ...refund, deadline: "1h", onExpiry: "rejected" });
    await clock.advance(3_599_999);
    const [answer] = await Promise.allSettled([hub.answer(id, { by: "p1", outcome: "approved" }), clock.advance(1)]);
    const { decision } = await hub.questions.get(id);
    expect(decision?.source).toBe(answer.status === "fulfilled" ? "person" : "default");
    expect((await hub.questions.history(id)).filter(({ type }) => type === "question.decided")).toHaveLength(1);
  });

  test("a gate that is answered while its timer fires runs one branch, the one that counted", async () => {
    const ran: string[] = [];
    const flow = defineFlow("refund")
      .start("draft", () => 40, {
        humanFeedback: { message: "Refund?", outcomes: refund.outcomes, deadline: "1h", onExpiry: "rejected" },
      })
      .listen("pay", "approved", () => void ran.push("pay"))
      .listen("decline", "rejected", () => void ran.push("decline"));
    const clock = fakeClock();
    const hub = await openHub({ store: newStore(), clock });
    const { id, questions } = await hub.start(flow);
    await clock.advance(3_599_999);
    const [, answer] = await Promise.allSettled([
      clock.advance(1),
      hub.answer(questions[0].id, { by: "p1", outcome: "approved" }),
    ]);
    expect((await hub.runs.wait(id)).status).toBe("completed");
    expect(ran).toEqual([answer.status === "fulfilled" ? "pay" : "decline"]);
    if (answer.status === "rejected") expect(answer.reason).toMatchObject({ code: "already_settled" });
  });

  test("an unclear reply is kept and decides nothing; the history has it all", async () => {
    const hub = await openHub({ store: newStore() });
    const { id } = await hub.ask(refund);
    const unclear = await hub.answer(id, { by: "p1", text: "yes if legal agrees" });
    expect(unclear).toMatchObject({
      status: "unclear",
      question: { status: "open", answers: [{ text: "yes if legal agrees", counted: false }] },
    });
    const { question } = await hub.answer(id, { by: "p2", outcome: "REJECTED", text: "too late", channel: "phone" });
    expect(question.decision).toMatchObject({
      outcome: "rejected",
      text: "too late",
      by: "p2",
      channel: "phone",
      answers: [{ by: "p2" }],
    });
    await failure(hub.answer(id, { by: "p3", text: "approve" }));
    expect((await hub.questions.history(id)).map(({ type, actor }) => [type, actor])).toEqual([
      ["question.asked", null],
      ["answer.unclear", "p1"],
      ["question.decided", "p2"],
      ["answer.refused", "p3"],
    ]);
  });

  test("a channel hears of a question only once it is stored, and may answer before its call returns", async () => {
    const store = newStore();
    const observer = await openHub({ store, jobs: "none" });
    const deliver = async ({ question, answer }) => {
      await answer({ by: "p1", text: (await observer.questions.get(question.id)).status === "open" ? "yes" : "no" });
    };
    const hub = await openHub({ store, channels: [{ name: "eager", deliver }] });
    const { decision } = await hub.waitFor((await hub.ask(refund)).id);
    expect(decision).toMatchObject({ outcome: "approved", channel: "eager" });
  });
});

test("a blank takes the written default and is recorded as such; without one it is unclear", async () => {
  const hub = await openHub();
  const withDefault = await hub.ask({ ...refund, outcomes: ["ship", "hold"], defaultOutcome: "hold" });
  expect((await failure(hub.answer(withDefault.id, { by: "p1" }))).code).toBe("invalid_answer");
  expect((await hub.answer(withDefault.id, { by: "p1", text: "  " })).question.decision).toMatchObject({
    outcome: "hold",
    source: "default",
    by: "p1",
  });
  expect((await hub.answer((await hub.ask(refund)).id, { by: "p1", text: "" })).status).toBe("unclear");
});

test.each([
  ["not approved", "approved"],
  ["I can't okay this", "approved"],
  ["disallow", "approved"],
  ["yes if legal agrees", "approved"],
  ["nothing wrong, approve", "rejected"],
])("a keyword does not turn %j into %s", async (text, wrong) => {
  const hub = await openHub();
  const { question } = await hub.answer((await hub.ask(refund)).id, { by: "p1", text });
  expect(question.answers).toMatchObject([{ text }]);
  expect(question.decision?.outcome).not.toBe(wrong);
});

test("an invalid answer is refused with its field named, and a valid one then works", async () => {
  const hub = await openHub();
  const { id } = await hub.ask({ ...refund, form: z.object({ amount: z.number().max(200) }) });
  const refusals = [
    [{ outcome: "" }, "outcome"],
    [{ outcome: "aproved" }, 'Did you mean "approved"'],
    [{ outcom: "rejected", text: "yes" }, 'Did you mean "outcome"'],
    [{ outcome: "approved" }, "data.amount is required"],
    [{ text: "yes", data: { amount: "lots" } }, "data.amount must be number"],
    [{ outcome: "approved", data: { amount: 201 } }, "data.amount must be <= 200"],
    [
      { outcome: "approved", data: { amount: 1 }, edited: { order: "A-1", amount: "120" } },
      "edited.amount must stay a number",
    ],
    [{ outcome: "approved", data: { amount: 1 }, edited: { order: "A-1", amonut: 120 } }, 'Did you mean "amount"'],
    [{ by: "", outcome: "rejected" }, "by"],
  ] as const;
  for (const [answer, message] of refusals) {
    expect(await failure(hub.answer(id, { by: "p1", ...answer }))).toMatchObject({
      code: "invalid_answer",
      message: expect.stringContaining(message),
    });
  }
  expect((await failure(hub.answer(id, { by: "p1", text: "x".repeat(262_145) }))).code).toBe("too_large");
  const { question } = await hub.answer(id, { by: "p1", outcome: "approved", data: { amount: 120 } });
  expect(question.decision?.data).toEqual({ amount: 120 });
});

test("a person who rejects need not fill in the form", async () => {
  const hub = await openHub();
  const { id } = await hub.ask({ ...refund, form: { type: "object", required: ["iban"] } });
  expect((await hub.answer(id, { by: "p1", text: "no" })).question.decision?.outcome).toBe("rejected");
});

test("an edit made as JSON keeps dates and bigints, and a schema or `edit: false` restrains it", async () => {
  const hub = await openHub();
  const answer = async (options: object, edited: unknown) =>
    (await hub.answer((await hub.ask({ ...refund, ...options })).id, { by: "p1", outcome: "approved", edited }))
      .question.decision?.edited;
  const content = { due: new Date("2030-01-01"), cents: 5n };
  expect(await answer({ content }, { due: "2030-02-01T00:00:00Z", cents: "7" })).toEqual({
    due: new Date("2030-02-01"),
    cents: 7n,
  });
  expect(await answer({ content }, { due: "2030-01-01T00:00:00.000Z", cents: "5" })).toBeNull();
  const edit = z.object({ order: z.literal("A-1"), amount: z.number().max(180) });
  expect(await answer({ edit }, { order: "A-1", amount: 120 })).toEqual({ order: "A-1", amount: 120 });
  expect((await failure(answer({ edit }, { order: "A-1", amount: 999 }))).message).toContain(
    "edited.amount must be <= 180",
  );
  expect((await failure(answer({ edit: false }, { order: "A-1", amount: 1 }))).code).toBe("invalid_answer");
});

test("without outcomes any text is the answer, a blank too", async () => {
  const hub = await openHub();
  const { question } = await hub.answer((await hub.ask({ message: "Any notes?" })).id, { by: "p1", text: "" });
  expect(question.decision).toMatchObject({ outcome: null, text: "", source: "person" });
});
