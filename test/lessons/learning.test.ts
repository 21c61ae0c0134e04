import { describe, expect, it, vi } from "vitest";
import { agent, defineFlow } from "../../src/index.js";
import { fakeClock, scriptedModel } from "../../src/testing/index.js";
import { openHub } from "../support/hubs.js";
import { startModelServer } from "../support/model-server.js";
import { call, openRestartable } from "../support/restartable.js";
import { describeStores } from "../support/stores.js";

const KIND = "article/draft";
const RULE = "Give distances in kilometres.";
const draws = (...lessons) => ({
  json: { lessons: lessons.map((rule) => ({ repeats: 0, contradicts: [], ...(rule.rule ? rule : { rule }) })) },
});
const revises = (revised, applied = [1]) => ({ json: { revised, applied } });

async function article(replies, { draft = "It is 3 miles.", gate = {}, ...options } = {}) {
  vi.stubEnv("OPENAI_API_KEY", "");
  const server = await startModelServer(replies ?? []);
  const published = vi.fn(({ input }) => input.output);
  const humanFeedback = { message: "Publish?", outcomes: ["approved", "rejected"], learn: true, ...gate };
  const flow = defineFlow("article")
    .start("draft", () => draft, { humanFeedback })
    .listen("publish", "approved", published);
  const desk = await openRestartable({ flows: [flow], model: replies && server.model, ...options });
  const ask = async () => (await desk.hub.start(flow)).questions[0];
  /** The lessons once background work has ended. */
  const lessons = async (status = "current") => {
    await desk.restart();
    return (await desk.hub.lessons.list({ status })).items;
  };
  const review = async (answer) => desk.answer(await ask(), { outcome: "approved", ...answer });
  return Object.assign(desk, {
    server,
    flow,
    published,
    ask,
    lessons,
    review,
    teach: (text = RULE) => desk.hub.lessons.add({ text, kind: KIND }),
  });
}

describe("drawing lessons", () => {
  it("stores a rule with its origin, and applies it before the next review", async () => {
    const desk = await article([draws(RULE), revises("It is 5 km.")]);
    const first = await desk.ask();
    expect(first.preReview).toBeNull();
    await desk.restart({ flows: [] });
    await desk.hub.answer(first.id, { by: "p1", outcome: "rejected", text: "We use kilometres here" });
    const [lesson] = await desk.lessons();
    expect(lesson).toMatchObject({
      text: RULE,
      kind: KIND,
      source: "hitl",
      origins: [{ questionId: first.id, by: "p1" }],
    });
    const second = await desk.ask();
    expect(second).toMatchObject({
      content: "It is 5 km.",
      preReview: { status: "revised", original: "It is 3 miles.", lessons: [{ id: lesson.id, text: RULE }] },
    });
    await desk.restart();
    expect((await desk.answer(second, { outcome: "approved" })).output).toBe("It is 5 km.");
    expect(desk.server.requests).toHaveLength(2);
  });

  it("learns from an edit, in plain text where the model has no structured output", async () => {
    const desk = await article([{ status: 400 }, `Here you are:\n- ${RULE}`]);
    await desk.review({ edited: "It is 5 kilometres." });
    expect(await desk.lessons()).toMatchObject([{ text: RULE, status: "active" }]);
    expect(desk.server.requests[0].text).toMatch(/3 miles.*5 kilometres/);
  });

  it("keeps the reviewer's words in place of an invented rule", async () => {
    const desk = await article([draws("Include a relevant example.", "Stay under 40 kilometres.")]);
    await desk.review({ text: "Our readers think in kilometres" });
    expect(await desk.lessons("all")).toMatchObject([{ form: "note", text: "Our readers think in kilometres" }]);
    expect(await desk.events("lesson.failed")).toHaveLength(1);
  });

  it("only proposes a rule that the words of an edit do not bear out", async () => {
    const desk = await article([draws("Be brief.")]);
    await desk.review({ edited: "3 miles." });
    expect(await desk.lessons()).toMatchObject([{ text: "Be brief.", status: "proposed" }]);
  });

  it("counts one comment once, however often the model repeats itself", async () => {
    const desk = await article([draws(...Array(5).fill(RULE))]);
    await desk.review({ text: "Our readers think in kilometres" });
    expect(await desk.lessons()).toMatchObject([{ text: RULE, origins: [{ by: "p1" }] }]);
    expect(await desk.events("lesson.repeated")).toEqual([]);
  });

  it("does not delay the run", async () => {
    let release: (reply: unknown) => void;
    const desk = await article([() => new Promise((resolve) => (release = resolve))]);
    expect((await desk.review({ text: "Kilometres next time" })).status).toBe("completed");
    await expect.poll(() => release).toBeDefined();
    release(draws(RULE));
    expect(await desk.lessons()).toHaveLength(1);
  });

  it("calls no model after a bare verdict or a deadline", async () => {
    const clock = fakeClock();
    const desk = await article([], {
      clock,
      gate: { deadline: "1h", onExpiry: "approved", defaultOutcome: "rejected" },
    });
    for (const text of [undefined, "Looks good to me, thanks! 👍", "LGTM"]) await desk.review({ text });
    await desk.review({ outcome: undefined, text: "" });
    await desk.ask();
    await clock.advance("2h");
    expect([await desk.lessons(), desk.server.requests]).toEqual([[], []]);
  });

  it("learns from a comment that follows an outcome's name", async () => {
    const desk = await article([draws(RULE)]);
    await desk.review({ outcome: undefined, text: "rejected: we use kilometres here" });
    expect(await desk.lessons()).toHaveLength(1);
  });

  it("merges a repeat, and supersedes what a newer lesson contradicts", async () => {
    const same = revises("It is 3 miles.", []);
    const desk = await article([
      same,
      draws({ rule: "Use km.", repeats: 1 }),
      same,
      draws({ rule: "Use miles.", contradicts: [1] }),
    ]);
    await desk.teach();
    await desk.review({ text: "Kilometres again, or km" });
    expect(await desk.lessons()).toMatchObject([{ text: RULE, origins: [{}, {}] }]);
    await desk.review({ text: "Our readers now want miles" });
    const [older, newer] = await desk.lessons("all");
    expect([older, newer]).toMatchObject([
      { status: "superseded", supersededBy: newer.id },
      { text: "Use miles.", status: "active" },
    ]);
  });

  it("does not bring a retired lesson back", async () => {
    const desk = await article([draws(RULE)]);
    await desk.hub.lessons.retire((await desk.teach()).id);
    await desk.review({ text: "Kilometres again, or km" });
    expect(await desk.lessons("all")).toMatchObject([{ status: "retired" }]);
  });

  it("uses a lesson only once it is accepted, where that is required", async () => {
    const desk = await article([revises("It is 3 miles."), draws({ rule: "Use miles.", contradicts: [1] })], {
      lessons: { requireAcceptance: true },
    });
    await desk.teach();
    const question = await desk.ask();
    await desk.restart({ lessons: {} });
    await desk.answer(question, { outcome: "rejected", text: "Miles from now on" });
    const [proposed] = await desk.lessons("proposed");
    expect(await desk.hub.lessons.recall({ kind: KIND })).toMatchObject([{ text: RULE }]);
    await desk.hub.lessons.accept(proposed.id, { by: "p2" });
    expect(await desk.hub.lessons.recall({ kind: KIND })).toMatchObject([{ text: "Use miles." }]);
  });

  it("keeps the reviewer's words while the model is down, and draws the rule later", async () => {
    const clock = fakeClock();
    const desk = await article([{ status: 401 }, draws(RULE)], { clock });
    await desk.review({ text: "Kilometres next time" });
    expect(await desk.lessons()).toMatchObject([{ form: "note", text: "Kilometres next time" }]);
    expect(await desk.events("lesson.failed")).toHaveLength(1);
    await clock.advance("2m");
    expect(await desk.lessons()).toMatchObject([{ form: "rule", text: RULE }]);
  });

  it("does not let feedback that is distilled late overturn a newer lesson", async () => {
    const clock = fakeClock();
    const desk = await article([{ status: 401 }, draws({ rule: "Use miles.", contradicts: [1] })], { clock });
    await desk.review({ text: "Miles from now on" });
    await desk.restart();
    await clock.advance("10s");
    await desk.teach();
    await clock.advance("2m");
    expect(await desk.lessons()).toMatchObject([{ text: RULE }]);
    expect(await desk.lessons("superseded")).toMatchObject([{ form: "note" }, { text: "Use miles." }]);
  });

  it("shows the reviewer's own words as notes when there is no model", async () => {
    const desk = await article(undefined);
    await desk.review({ text: "Kilometres next time" });
    await desk.restart();
    expect(await desk.ask()).toMatchObject({
      content: "It is 3 miles.",
      preReview: { status: "notes", lessons: [{ text: "Kilometres next time" }] },
    });
  });

  it("learns from a question outside a flow, which needs a kind", async () => {
    const desk = await article([draws(RULE)]);
    await expect(desk.hub.ask({ message: "Fine?", learn: true })).rejects.toThrow(/learn needs a kind/);
    const { id } = await desk.hub.ask({ message: "Fine?", kind: "maps", learn: { source: "editors" } });
    await desk.hub.answer(id, { by: "p1", text: "Kilometres next time" });
    expect(await desk.lessons()).toMatchObject([{ kind: "maps", source: "editors" }]);
  });
});

describe("applying lessons", () => {
  const draft = { when: new Date(0), total: 3n, iban: "XX00-SECRET", legs: [{ length: "3 miles", stops: 1 }] };
  const shown = { when: draft.when.toISOString(), total: "3", iban: "••••••", legs: draft.legs };
  const gate = { sensitive: ["iban"] };

  it("keeps structure, types and masked values, which no model sees", async () => {
    const legs = [{ length: "5 km", stops: 1 }];
    const desk = await article([revises({ ...shown, legs }), draws("Never pay ••••••.")], { draft, gate });
    await desk.teach();
    expect((await desk.review({ text: "XX00-SECRET is closing soon" })).output).toEqual({ ...draft, legs });
    expect(await desk.lessons()).toHaveLength(1);
    expect(desk.server.requests.map(({ text }) => text.includes("SECRET"))).toEqual([false, false]);
  });

  it.each([
    ["is down", { status: 500 }],
    ["changes a type", revises({ ...shown, legs: [{ length: "5 km", stops: "1" }] })],
    ["drops a field", revises({ ...shown, legs: [{ length: "5 km" }] })],
    ["adds a field", revises({ ...shown, note: "Revised" })],
    ["makes up a masked value", revises({ ...shown, iban: "YY11" })],
    ["turns it into text", revises("5 km")],
  ])("shows the original, marked, when the model %s", async (_, reply) => {
    const desk = await article(() => reply, { draft, gate });
    await desk.teach();
    const question = await desk.ask();
    expect(question).toMatchObject({
      content: { legs: draft.legs },
      preReview: { status: "failed", error: expect.any(String) },
    });
    expect(await desk.events("lesson.failed")).toHaveLength(1);
  });

  it("shows the original, and says why, when a lesson's text replaces the draft", async () => {
    const desk = await article([revises(RULE)]);
    await desk.teach();
    expect(await desk.ask()).toMatchObject({
      content: "It is 3 miles.",
      preReview: { status: "failed", error: expect.stringContaining("copied a lesson into the draft") },
    });
    expect(await desk.lessons()).toMatchObject([{ effect: { checked: 0, applied: 0 } }]);
  });

  it("credits only the lessons that a plain-text answer names", async () => {
    const desk = await article([{ status: 400 }, "It is 5 km.\n\nApplied: 2"]);
    await desk.teach("Do not use exclamation marks.");
    await desk.teach();
    expect(await desk.ask()).toMatchObject({ content: "It is 5 km.", preReview: { lessons: [{ text: RULE }] } });
    expect((await desk.hub.lessons.list()).items.map(({ effect }) => effect.applied)).toEqual([0, 1]);
  });

  it("takes only the lessons of its kind and source", async () => {
    const desk = await article([revises("It is 5 km.", [2])]);
    await desk.hub.lessons.add({ text: "Other kind", kind: "other" });
    await desk.hub.lessons.add({ text: "Other source", kind: KIND, source: "legal" });
    await desk.hub.lessons.add({ text: "Everywhere" });
    await desk.teach();
    expect((await desk.ask()).preReview.lessons).toMatchObject([{ text: RULE }]);
    expect(desk.server.requests[0].text).toContain("Everywhere");
    expect(desk.server.requests[0].text).not.toContain("Other");
  });

  it("gives an agent what was learned from its tool's reviews", async () => {
    const desk = await article([
      call("pay", { amount: 9 }),
      ...Array(2).fill(({ schema }) => (schema ? draws("Pay at most 5.") : "Sorry")),
      "Done",
    ]);
    const tools = [{ name: "pay", approval: { learn: true }, execute() {} }];
    const flow = defineFlow("shop").start("work", agent({ input: "Pay them", tools, lessons: true }));
    await desk.answer((await desk.hub.start(flow)).questions[0], { outcome: "rejected", text: "The limit is 5" });
    await desk.restart();
    await desk.hub.start(flow);
    expect(desk.server.requests[3].messages[0].content).toContain("- Pay at most 5.");
  });
});

describe("strict learning", () => {
  const gate = { learn: { strict: true } };

  it("fails the step, and asks nobody, when a draft cannot be revised", async () => {
    const desk = await article(() => ({ status: 401 }), { gate });
    await desk.teach();
    expect(await desk.hub.start(desk.flow)).toMatchObject({
      status: "failed",
      questions: [],
      error: { code: "model_failed" },
    });
  });

  it("distils before the listeners, and keeps the answer when that fails", async () => {
    const desk = await article([{ status: 401 }, draws(RULE)], { gate });
    const run = await desk.review({ text: "Kilometres next time" });
    expect(run.status).toBe("failed");
    expect(desk.published).not.toHaveBeenCalled();
    desk.published.mockImplementation(async () => (await desk.hub.lessons.list()).items.map(({ text }) => text));
    expect((await desk.hub.runs.retry(run.id)).output).toEqual([RULE]);
    expect(await desk.events("question.asked")).toHaveLength(1);
  });
});

describeStores("a lesson's effect", ({ newStore }) => {
  it("is how often it was applied, and how often a reviewer had to give it again", async () => {
    const replies = [draws(RULE), revises("It is 5 km."), revises("It is 3 miles.", []), draws(RULE)];
    const hub = await openHub({ store: newStore(), model: scriptedModel(replies) });
    const flow = defineFlow("article").start("draft", () => "It is 3 miles.", {
      humanFeedback: { message: "Publish?", outcomes: ["approved", "rejected"], learn: true },
    });
    const effects = [];
    for (const text of ["Kilometres, please", undefined, "I said kilometres"]) {
      const [{ id }] = (await hub.start(flow)).questions;
      await hub.answer(id, { by: "p1", outcome: "approved", text });
      await hub.idle();
      effects.push(...(await hub.lessons.list()).items.map(({ effect }) => effect));
    }
    expect(effects).toEqual([
      { checked: 0, applied: 0, correctedAgain: 0 },
      { checked: 1, applied: 1, correctedAgain: 0 },
      { checked: 2, applied: 1, correctedAgain: 1 },
    ]);
  });
});
