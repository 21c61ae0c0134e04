import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { deferred } from "../../src/base/deferred.js";
import { defineFlow, defineTool, solve } from "../../src/index.js";
import { scriptedModel } from "../../src/testing/index.js";
import { openTeam } from "../people/team.js";
import { tempFolder } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

const ROSTER = [
  { id: "p1", skills: { shipping: 0.9 } },
  { id: "p2", skills: { invoice: 0.9 } },
];
const TASK = "I was charged twice for invoice 1042";
const needsGuidance = ({ guidance }) => (guidance.length > 0 ? { result: guidance.join("|") } : { stuck: "No policy" });

async function desk(options, hubOptions = {}) {
  const flow = defineFlow("support").start(
    "reply",
    solve({ task: ({ state }) => state.task, context: ({ state }) => state.context, ...options }),
  );
  const team = await openTeam(ROSTER, { flows: [flow], ...hubOptions });
  const { hub } = team;
  return {
    ...team,
    start: (task = TASK, context = undefined) => hub.start(flow, { task, context }),
    async reply({ id, questions: [question] }, outcome, text = undefined) {
      await hub.answer(question.id, { by: question.assignees[0], outcome, text });
      return hub.runs.wait(id);
    },
  };
}

function inTurn(...attempts) {
  return () => {
    const next = attempts.shift();
    if (next instanceof Error) throw next;
    return next;
  };
}

describe("a challenge", () => {
  const boom = new Error("The ledger is down");
  test.each([
    ["stuck", "No policy", { attempt: needsGuidance }],
    ["low_confidence", "0.4, and 0.7", { attempt: () => ({ result: "A", confidence: 0.4 }) }],
    ["disagreement", "different results", { agree: 2, attempt: inTurn({ result: "A" }, { result: "B" }) }],
    ["failed_check", "too short", { attempt: () => ({ result: "A" }), check: () => "too short" }],
    ["failed_check", "did not pass", { attempt: () => ({ result: "A" }), check: () => undefined }],
    ["failed_check", "ledger is down", { attempt: () => ({ result: "A" }), check: () => Promise.reject(boom) }],
    ["errors", "ledger is down", { attempt: inTurn(boom, boom) }],
    ["budget", "1 attempt", { budget: { attempts: 1 }, attempt: inTurn(boom) }],
    ["risk", '"charged twice"', { risks: ["delete", "charged twice"], attempt: inTurn() }],
    ["risk", "Over the limit", { risks: [() => false, () => "Over the limit"], attempt: inTurn() }],
    ["no_agent", "No model", {}],
  ])("of %s (%s) goes to the best person", async (challenge, why, options) => {
    const { start, reply } = await desk(options);
    const run = await start();
    expect(run.questions).toMatchObject([
      { assignees: ["p2"], topic: "invoice", content: { task: TASK, whyItStopped: expect.stringContaining(why) } },
    ]);
    expect((await reply(run, "take_over", "Refunded")).output).toMatchObject({
      ...{ status: "solved", result: "Refunded", by: "person" },
      help: [{ challenge, by: "p2", outcome: "take_over" }],
    });
  });

  test("is not raised by one failure, or by attempts that differ only in spacing", async () => {
    const problems = [];
    const next = inTurn(boom, { result: "Refund it" }, { result: " refund  it" });
    const attempt = ({ problem }) => problems.push(problem) && next();
    const { output } = await (await desk({ agree: 2, attempt })).start();
    expect(output).toMatchObject({ status: "solved", by: "agent", attempts: 3, help: [] });
    expect(problems).toEqual([null, "The ledger is down", null]);
  });

  test("is raised when time runs out, and the attempt is told to stop", async () => {
    const { promise: begun, resolve: begin } = deferred<AbortSignal>();
    const { start, clock } = await desk({
      budget: { time: "5m" },
      attempt: ({ step }) => new Promise(() => begin(step.signal)),
    });
    const running = start();
    const signal = await begun;
    await clock.advance("5m");
    expect((await running).questions[0].content.whyItStopped).toContain("time is up");
    expect(signal.aborted).toBe(true);
  });
});

describe("help", () => {
  test("a decision ends doubt, where guidance does not", async () => {
    const { start, reply } = await desk({
      attempt: ({ guidance }) => ({ result: guidance.at(-1) ?? "?", confidence: 0.2 }),
    });
    const guided = await reply(await start(), "guide", "Look at the dates");
    expect(guided.questions[0].content).toMatchObject({
      proposal: "Look at the dates",
      guidanceSoFar: ["Look at the dates"],
    });
    expect((await reply(guided, "decide", "Refund one")).output.result).toContain("it is final: Refund one");
  });

  test("approving takes the proposal that was shown, with no further attempt", async () => {
    const { start, reply } = await desk({
      attempt: inTurn({ result: "Refund 40", confidence: 0.5 }, { result: "Refund 400" }),
    });
    expect((await reply(await start(), "approve")).output).toMatchObject({ result: "Refund 40", attempts: 1 });
  });

  test("a part is taken over and the agent does the rest; the part is no lesson", async () => {
    const attempt = (input) =>
      input.guidance.length > 0 ? needsGuidance(input) : { stuck: "No rates", part: "the tax" };
    const { hub, start, reply } = await desk({ attempt });
    const { output } = await reply(await start(), "take_over_part", "Tax is 8.40");
    expect(output.result).toBe('A person has done the part "the tax". Use their result as it is: Tax is 8.40');
    await hub.idle();
    expect((await hub.lessons.list()).items).toEqual([]);
  });

  test("only approval lifts a risk, and it is needed again for the next task", async () => {
    const { hub, start, reply } = await desk({ risks: [/invoice \d+/], attempt: () => ({ result: "Done" }) });
    const run = await start();
    expect(run.questions[0].outcomes).toEqual(["approve", "take_over", "stop"]);
    expect((await hub.answer(run.questions[0].id, { by: "p2", text: "only if legal agrees" })).status).toBe("unclear");
    expect((await reply(run, "approve")).output.result).toBe("Done");
    expect((await start()).status).toBe("waiting");
  });

  test("guidance without words is refused, and rounds are capped", async () => {
    const { hub, start, reply } = await desk({ maxRounds: 1, attempt: () => ({ stuck: "Still lost" }) });
    const run = await start();
    for (const blank of [{ outcome: "guide" }, { outcome: "take_over", text: " " }, { text: "guide" }]) {
      await expect(hub.answer(run.questions[0].id, { by: "p2", ...blank })).rejects.toThrow("needs some text");
    }
    expect((await reply(run, "guide", "Read the ledger")).questions[0].outcomes).toEqual(["take_over", "stop"]);
  });

  test.each([
    ["guide: Refund the later one", "Refund the later one"],
    ["Take over\nRefunded: 40\nSorry", "Refunded: 40\nSorry"],
  ])("the reply %j, as an email would bring it, gives the outcome and its words", async (text, result) => {
    const { start, reply } = await desk({ attempt: needsGuidance });
    expect((await reply(await start(), undefined, text)).output.result).toBe(result);
  });

  test("a supplied result must fit the output schema", async () => {
    const { start, reply } = await desk({ output: z.object({ refund: z.number() }), attempt: needsGuidance });
    const again = await reply(await start(), "take_over", "forty");
    expect(again.questions[0].content.yourResultDidNotFit).toContain("object");
    expect((await reply(again, "take_over", '{"refund": 40}')).output.result).toEqual({ refund: 40 });
  });

  test("a stop or a passed deadline fails the step, unless the author allows it", async () => {
    const strict = await desk({ attempt: () => ({ result: "Guess", confidence: 0 }), deadline: "1h" });
    expect((await strict.reply(await strict.start(), "stop", "Fraud")).error.message).toContain(
      "p2 stopped the task (Fraud)",
    );
    const { id } = await strict.start();
    await strict.news("1h");
    expect((await strict.hub.runs.wait(id)).error.code).toBe("question_expired");
    const lenient = await desk({ attempt: needsGuidance, allowUnsolved: true });
    expect((await lenient.reply(await lenient.start(), "stop")).output).toMatchObject({
      status: "stopped",
      result: null,
    });
  });

  test("failed attempts are not made again after a restart", async () => {
    const store = join(tempFolder(), "store.db");
    const before = await desk({ attempt: inTurn(new Error("One"), new Error("Two")) }, { store });
    const run = await before.start();
    await before.hub.close();
    const after = await desk({ attempt: inTurn({ result: "Third" }) }, { store });
    expect((await after.reply(run, "guide", "The ledger is back")).output).toMatchObject({
      result: "Third",
      attempts: 3,
    });
  });
});

describeStores("learning from help", ({ newStore }) => {
  test("a like task is tried with the guidance, an unlike one is not, and a retired lesson stays out", async () => {
    const { hub, start, reply } = await desk({ attempt: needsGuidance, check: () => true }, { store: newStore() });
    await reply(await start(), "guide", "Refund the later charge");
    expect(await hub.people.trackRecord("p2")).toMatchObject({ topics: { invoice: { answered: 1, right: 1 } } });
    const like = "Invoice 2210 was charged to my card twice";
    expect((await start(like)).output).toMatchObject({ result: "Refund the later charge", help: [] });
    expect((await start("Shipping to the islands is slow")).questions).toMatchObject([{ assignees: ["p1"] }]);
    expect((await hub.stats()).total).toMatchObject({ questions: 2, solvedAlone: 1, interventionRate: 2 / 3 });

    await hub.lessons.retire((await hub.lessons.list()).items[0].id);
    expect((await start(like)).questions[0].content.similarCases).toMatchObject([
      { task: TASK, help: [{ by: "p2", outcome: "guide", text: "Refund the later charge" }] },
    ]);
  });
});

describe("with a model", () => {
  const report = (fields) => ({ json: { result: null, confidence: 0.9, stuck: "", part: "", ...fields } });
  const analysis = { json: { skills: ["Shipping"], complexity: "high", risks: ["loss of money"] } };

  test("it analyses, attempts and draws a rule, and no secret reaches it or the person", async () => {
    const model = scriptedModel(({ schema, text }) => {
      if ("complexity" in schema.properties) return analysis;
      if ("lessons" in schema.properties)
        return { json: { lessons: [{ rule: "Refund duplicates.", repeats: 0, contradicts: [] }] } };
      return /Refund (duplicates|card)/.test(text)
        ? report({ result: "Refunded", stuck: "None" })
        : report({ stuck: "No policy" });
    });
    const { hub, start, reply } = await desk({ sensitive: ["card"] }, { model });
    const run = await start("Card 4111-2222 was charged twice", { card: "4111-2222" });
    expect(run.questions).toMatchObject([{ assignees: ["p1"], content: { analysis: { complexity: "high" } } }]);
    expect((await reply(run, "guide", "Refund card 4111-2222 once")).output.result).toBe("Refunded");
    const next = await start("A second payment was taken");
    expect(next.output).toMatchObject({
      result: "Refunded",
      help: [],
      lessons: ["Refund duplicates."],
      analysis: { by: "model" },
    });
    const { questions } = await start("Card was charged twice, again");
    expect(
      JSON.stringify([model.requests, run.questions, questions, await hub.lessons.list(), await hub.audit.list()]),
    ).not.toContain("4111-2222");
  });

  test("prose may be read as guidance, but never as the result", async () => {
    const model = scriptedModel([analysis, { json: { outcome: "take_over" } }, { json: { outcome: "guide" } }]);
    const { hub, start, reply } = await desk({ attempt: needsGuidance, learn: false, model });
    const run = await start();
    const { status, reading } = await hub.answer(run.questions[0].id, { by: "p1", text: "Leave this one to me" });
    expect([status, reading.reason]).toEqual(["unclear", expect.stringContaining("take_over: YOUR TEXT")]);
    expect((await reply(run, undefined, "Our ledger has the dates")).output.result).toBe("Our ledger has the dates");
  });

  test("a risk that the model names meets a rule", async () => {
    const { start } = await desk({ risks: ["money"] }, { model: scriptedModel([analysis]) });
    expect((await start()).questions[0].content.whyItStopped).toContain('"money"');
  });

  test("when it is down, the roster analyses and a person is asked", async () => {
    const { start } = await desk({}, { model: scriptedModel(() => new Error("overloaded")) });
    expect((await start()).questions).toMatchObject([
      { assignees: ["p2"], content: { whyItStopped: expect.stringContaining("keeps failing") } },
    ]);
  });

  test("a tool's approval pauses an attempt, and the tool runs once", async () => {
    const paid = [];
    const refund = defineTool({ name: "refund", approval: true, execute: (args) => paid.push(args) });
    const model = scriptedModel([
      analysis,
      { calls: [{ name: "refund", args: { amount: 40 } }] },
      report({ result: "Paid" }),
    ]);
    const { hub, start } = await desk({ agent: { role: "Support", tools: [refund] } }, { model });
    const run = await start();
    await hub.answer(run.questions[0].id, { by: "p1", outcome: "approved" });
    expect((await hub.runs.wait(run.id)).output).toMatchObject({ result: "Paid", attempts: 1 });
    expect(paid).toEqual([{ amount: 40 }]);
  });

  test("tokens count against the budget", async () => {
    const scripted = scriptedModel([analysis, report({ result: "A" })]);
    const usage = { inputTokens: { total: 70 }, outputTokens: { total: 40 } };
    const model = { ...scripted, doGenerate: async (options) => ({ ...(await scripted.doGenerate(options)), usage }) };
    const { start } = await desk({ agree: 2, budget: { tokens: 100 } }, { model });
    expect((await start()).questions[0].content.whyItStopped).toBe("It has spent its budget: 110 tokens.");
  });
});

test.each([
  [{ minConfidance: 0.5 }, 'Did you mean "minConfidence"?'],
  [{ minConfidence: 70 }, "from 0 to 1"],
  [{ agree: 3, budget: { attempts: 2 } }, "budget.attempts"],
  [{ agent: {}, attempt: needsGuidance }, "not both"],
  [{ risks: [""] }, "risks"],
  [{ escalate: "later" }, "not a duration"],
])("the options %j are refused when the flow is defined", (options, cause) => {
  expect(() => solve({ task: TASK, ...options })).toThrow(cause);
});
