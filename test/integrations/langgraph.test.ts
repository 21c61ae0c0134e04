import { Annotation, entrypoint, interrupt, MemorySaver, Send, START, StateGraph, task } from "@langchain/langgraph";
import { expect, it } from "vitest";
import { z } from "zod";
import { askHuman, withQuestions } from "../../src/integrations/langgraph/index.js";
import { fakeClock, scriptedReviewer } from "../../src/testing/index.js";
import { failure, openHub } from "../support/hubs.js";
import { allQuestions, approve, describeHubAndClient, opened, REFUSALS, reject } from "./support.js";

const State = Annotation.Root({
  input: Annotation(),
  got: Annotation({ reducer: (a, b) => a.concat(b), default: () => [] }),
});
const outcomes = ["approved", "revise", "rejected"];
const thread = (thread_id = "t1", wait = false) => ({ configurable: { thread_id }, wait });

/** What each node returns is added to `got`. */
function chain(nodes, compile = { checkpointer: new MemorySaver() }) {
  const builder = new StateGraph(State);
  let previous = START;
  for (const [name, work] of Object.entries(nodes)) {
    builder.addNode(name, work.invoke ? work : async (state) => ({ got: [await work(state)] })).addEdge(previous, name);
    previous = name;
  }
  return builder.compile(compile);
}
const reviewed = (hub, nodes, options = {}) => withQuestions(hub, chain(nodes), { name: "g", ...options });

describeHubAndClient("LangGraph", (start) => {
  it("asks about parallel interrupts together, and resumes once for two callers when all are answered", async () => {
    const { hub, asker } = await start();
    const paid = [];
    const graph = new StateGraph(State)
      .addNode("check", async (order) => {
        const { approved } = await askHuman({ message: "Refund?", outcomes, metadata: order });
        if (approved) paid.push(order.number);
        return {};
      })
      .addNode("report", () => ({ got: paid.push("report") }))
      .addConditionalEdges(START, () => [1, 2, 3].map((number) => new Send("check", { number })))
      .addEdge("check", "report")
      .compile({ checkpointer: new MemorySaver() });
    const [one, other] = [1, 2].map(() => withQuestions(asker, graph, { name: "refunds" }));
    const first = one.invoke({ input: 1 }, thread("t1", true));
    const questions = (await opened(hub, 3)).sort((a, b) => b.metadata.number - a.metadata.number);
    expect(questions[0]).toMatchObject({ kind: "refunds/check", edit: false, metadata: { conversation: "t1" } });
    const second = other.resume(thread("t1", true));
    await approve(hub, questions[0]);
    expect([(await one.resume(thread())).questions.length, paid]).toEqual([2, []]);
    await Promise.all([reject(hub, questions[1]), approve(hub, questions[2])]);
    expect(await Promise.all([first, second])).toMatchObject([{ status: "completed" }, { status: "completed" }]);
    expect(paid.sort()).toEqual([1, 3, "report"]);
  });

  it("hands the node an edit, and asks anew in each round of a thread", async () => {
    const { hub, asker } = await start();
    const graph = reviewed(asker, {
      review: () => askHuman({ message: "Publish?", content: "tides", outcomes, edit: true }),
    });
    const paused = await graph.invoke({ input: 1 }, thread());
    await approve(hub, paused.questions[0], { edited: "Tides", text: "Capital" });
    const { values } = await graph.resume(thread());
    expect(values.got).toMatchObject([{ approved: true, content: "Tides", text: "Capital", by: "p1" }]);
    expect((await graph.invoke({ input: 1 }, thread())).status).toBe("waiting");
    expect((await graph.invoke({ input: 1 }, thread("t2"))).status).toBe("waiting");
    expect(await allQuestions(hub)).toHaveLength(3);
  });
});

it.each(REFUSALS)("gives both kinds of interrupt a no after %s", async (_, end) => {
  const clock = fakeClock();
  const hub = await openHub({ clock });
  const nodes = {
    plain: () => interrupt("Pay?"),
    own: async () => (await askHuman({ message: "Pay?", outcomes })).approved,
  };
  const graph = reviewed(hub, nodes, { ask: { deadline: "1h" } });
  await end({ hub, clock }, (await graph.invoke({ input: 1 }, thread())).questions[0]);
  await end({ hub, clock }, (await graph.resume(thread())).questions[0]);
  expect((await graph.resume(thread())).values.got).toEqual([false, false]);
});

const AGE = z.object({ age: z.number() });
it.each([
  ["a boolean by default", {}, undefined, { outcome: "approved" }, true],
  ["the outcome", { outcomes: ["red", "blue"] }, undefined, { text: "blue" }, "blue"],
  ["free text", { freeText: true }, undefined, { text: "Lisbon" }, "Lisbon"],
  ["a form's data", { form: AGE }, undefined, { data: { age: 3 } }, { age: 3 }],
  [
    "no data from a form that is turned down",
    { form: AGE, outcomes },
    undefined,
    { outcome: "rejected", data: { age: 3 } },
    null,
  ],
  ["what its object schema takes", {}, AGE, { data: { age: 3 } }, { age: 3 }],
  ["what its number schema takes", {}, z.number(), { data: { answer: 3 } }, 3],
  [
    "what resume makes of an edit",
    { resume: ({ content }) => content },
    undefined,
    { outcome: "approved", edited: { n: 2 } },
    { n: 2 },
  ],
])("gives a plain interrupt %s", async (_, ask, responseSchema, answer, expected) => {
  const hub = await openHub();
  const graph = reviewed(hub, { ask: () => interrupt({ n: 1 }, { responseSchema }) }, { perNode: { ask } });
  const [question] = (await graph.invoke({ input: 1 }, thread())).questions;
  expect(question).toMatchObject({ content: { n: 1 }, edit: "resume" in ask });
  await hub.answer(question.id, { by: "p1", ...answer });
  expect((await graph.resume(thread())).values.got).toEqual([expected]);
});

it("goes no further when an interrupt's schema cannot take an expiry, and then takes new input", async () => {
  const clock = fakeClock();
  const hub = await openHub({ clock });
  const ask = (responseSchema) => () => interrupt("Age?", { responseSchema });
  const graph = reviewed(hub, { lax: ask(AGE.nullable()), strict: ask(AGE) }, { ask: { deadline: "1h" } });
  await graph.invoke({ input: 1 }, thread());
  await clock.advance("2h");
  expect(await graph.resume(thread())).toMatchObject({ status: "waiting", values: { got: [null] } });
  await clock.advance("2h");
  const errors = [await failure(graph.resume(thread())), await failure(graph.resume(thread()))];
  expect(errors.map(({ code }) => code)).toEqual(["question_expired", "question_expired"]);
  expect((await graph.invoke({ input: 2 }, thread())).status).toBe("waiting");
});

it("runs nothing of a graph that would go round the hold", async () => {
  const ran = [];
  const graph = chain({ pay: () => ran.push("pay") });
  const own = ({ configurable: { thread_id } }) => ({ configurable: { thread_id } });
  const deaf = {
    checkpointer: graph.checkpointer,
    invoke: (input, config) => graph.invoke(input, own(config)),
    getState: (config) => graph.getState(own(config)),
  };
  const error = await failure(withQuestions(await openHub(), deaf, { name: "g" }).invoke({ input: 1 }, thread()));
  expect([error.code, ran]).toEqual(["unsupported", []]);
});

it("asks again when the content is different on resuming, and gives up when it always is", async () => {
  const reviewer = scriptedReviewer(() => ({ by: "p1", outcome: "approved" }));
  const hub = await openHub({ channels: [reviewer] });
  const pay = (next) => ({ pay: async () => (await askHuman({ message: "Pay?", content: next(), outcomes })).content });
  const amounts = [40];
  const raised = await reviewed(
    hub,
    pay(() => amounts.shift() ?? 400),
  ).invoke({ input: 1 }, thread("t1", true));
  expect([raised.values.got, reviewer.seen.map(({ content }) => content)]).toEqual([[400], [40, 400]]);
  let amount = 0;
  const error = await failure(
    reviewed(
      hub,
      pay(() => amount++),
    ).invoke({ input: 1 }, thread("t2", true)),
  );
  expect(error.code).toBe("key_conflict");
});

it.each(["a node", "a subgraph"])(
  "keeps an answer when %s fails, and does not give it to the next interrupt",
  async (where) => {
    const hub = await openHub();
    let isBroken = true;
    const twice = () => {
      const first = interrupt("Draft?");
      if (isBroken) throw new Error("The printer is down");
      return [first, interrupt("Publish?")];
    };
    const graph = reviewed(hub, { review: where === "a node" ? twice : chain({ twice }, {}) });
    await approve(hub, (await graph.invoke({ input: 1 }, thread())).questions[0]);
    expect((await failure(graph.resume(thread()))).message).toBe("The printer is down");
    expect(await graph.resumeAll()).toMatchObject([{ thread: "t1", status: "failed" }]);
    isBroken = false;
    const next = await graph.resume(thread());
    expect(next.questions).toMatchObject([{ message: "Publish?" }]);
    await reject(hub, next.questions[0]);
    expect((await graph.resume(thread())).values.got).toEqual([[true, false]]);
    expect(await allQuestions(hub)).toHaveLength(2);
  },
);

it("does not repeat a finished branch while its neighbour asks a second question", async () => {
  const hub = await openHub({ channels: [scriptedReviewer(() => ({ by: "p1", outcome: "approved" }))] });
  const ran = [];
  const graph = new StateGraph(State)
    .addNode("legal", () => void ran.push(["legal", interrupt("Legal?")]))
    .addNode("finance", () => void ran.push(["finance", interrupt("Budget?"), interrupt("Tax?")]))
    .addEdge(START, "legal")
    .addEdge(START, "finance")
    .compile({ checkpointer: new MemorySaver() });
  await withQuestions(hub, graph, { name: "g" }).invoke({ input: 1 }, thread("t1", true));
  expect(ran).toEqual([
    ["legal", true],
    ["finance", true, true],
  ]);
  expect(await allQuestions(hub)).toHaveLength(3);
});

it("works with an entrypoint's parallel tasks", async () => {
  const hub = await openHub({
    channels: [scriptedReviewer(({ content }) => ({ by: "p1", text: content === 1 ? "yes" : "no" }))],
  });
  const check = task("check", async (content) => (await askHuman({ message: "Pay?", content, outcomes })).approved);
  const graph = entrypoint({ name: "pay", checkpointer: new MemorySaver() }, (all) =>
    Promise.all(all.map((n) => check(n))),
  );
  expect((await withQuestions(hub, graph, { name: "g" }).invoke([1, 2], thread("t1", true))).values).toEqual([
    true,
    false,
  ]);
});

it("takes over a thread that was started without it, and leaves the thread's history alone", async () => {
  const hub = await openHub();
  const plain = chain({ ask: () => interrupt("Pay?") });
  await plain.invoke({ input: 1 }, { configurable: { thread_id: "t1" } });
  const graph = withQuestions(hub, plain, { name: "g" });
  await approve(hub, (await graph.resume(thread())).questions[0]);
  expect(await withQuestions(hub, plain, { name: "other" }).resumeAll()).toEqual([]);
  expect(await graph.resumeAll()).toMatchObject([{ status: "completed", values: { got: [true] } }]);
  expect(await graph.resumeAll()).toEqual([]);
  const steps = [];
  for await (const { metadata } of plain.getStateHistory(thread())) steps.push(metadata.step);
  expect(steps).toEqual([1, 0, -1]);
});

it("refuses what would lose an answer or pass a stop unasked", async () => {
  const hub = await openHub();
  const nodes = { ask: () => interrupt("Pay?") };
  const graph = reviewed(hub, nodes);
  await graph.invoke({ input: 1 }, thread());
  const codeOf = async (work) => (await failure((async () => work())())).code;
  const stopping = { interruptBefore: ["ask"] };
  class LastWriteWins extends MemorySaver {
    putWrites(...args) {
      this.writes = {};
      return super.putWrites(...args);
    }
  }
  const on = (given) => withQuestions(hub, given, { name: "g" });
  expect({
    newInput: await codeOf(() => graph.invoke({ input: 2 }, thread())),
    unknown: await codeOf(() => graph.resume(thread("t2"))),
    noThread: await codeOf(() => graph.resume({})),
    noCheckpointer: await codeOf(() => on(chain(nodes, {}))),
    editWithoutResume: await codeOf(() => reviewed(hub, nodes, { perNode: { ask: { edit: true } } })),
    breakpoint: await codeOf(() => on(chain(nodes, { checkpointer: new MemorySaver(), ...stopping }))),
    nestedBreakpoint: await codeOf(() => on(chain({ inner: chain(nodes, stopping) }))),
    checkpointer: await codeOf(() => on(chain(nodes, { checkpointer: new LastWriteWins() })).invoke({}, thread())),
  }).toEqual({
    newInput: "wrong_status",
    unknown: "not_found",
    noThread: "invalid_config",
    noCheckpointer: "invalid_config",
    editWithoutResume: "invalid_config",
    breakpoint: "unsupported",
    nestedBreakpoint: "unsupported",
    checkpointer: "unsupported",
  });
});
