import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { Annotation, interrupt, MemorySaver, START, StateGraph } from "@langchain/langgraph";
import { Agent, tool as openAiTool, Runner, Usage } from "@openai/agents";
import { generateText, stepCountIs, tool } from "ai";
import { AIMessage, createAgent, humanInTheLoopMiddleware, tool as langChainTool } from "langchain";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { agent as agentStep, defineFlow } from "../../src/index.js";
import { runWithApprovals } from "../../src/integrations/ai-sdk/index.js";
import { askHuman, withQuestions } from "../../src/integrations/langgraph/index.js";
import { runWithApprovals as runOpenAi } from "../../src/integrations/openai-agents/index.js";
import { allQuestions, approve, opened } from "../integrations/support.js";
import { failure, openHub } from "../support/hubs.js";
import { modelWriting } from "./ran-support.js";

const REFUND = z.object({ amount: z.number().positive() });
const AT_MOST_500 = { type: "object", properties: { amount: { type: "number", maximum: 500 } } };
const config = { configurable: { thread_id: "t1" }, wait: false };

class Calling extends BaseChatModel {
  constructor(private text) {
    super({});
  }
  _llmType() {
    return "calling";
  }
  bindTools = () => this;
  async _generate(messages) {
    const tool_calls = messages.length > 1 ? [] : [{ id: "c1", name: "refund", args: JSON.parse(this.text) }];
    return { generations: [{ text: "", message: new AIMessage({ content: "Done", tool_calls }) }] };
  }
}

/** Each gives a function that goes on as far as it can. The model calls `refund` with `text`, and `pay` is the tool. */
const AGENTS = {
  "our agent"(hub, text, pay, approval) {
    const tools = [{ name: "refund", parameters: REFUND, approval, execute: pay }];
    const flow = defineFlow("shop").start("help", agentStep({ input: "Refund me", model: modelWriting(text), tools }));
    let run: { id: string };
    return async () => {
      run = await (run ? hub.runs.wait(run.id) : hub.start(flow));
    };
  },
  "the AI SDK"(hub, text, pay, refund) {
    const model = modelWriting(text);
    const tools = { refund: tool({ inputSchema: REFUND, needsApproval: true, execute: pay }) };
    let messages = [{ role: "user", content: "Refund me" }];
    return async () => {
      const options = { conversation: "c1", messages, tools, wait: false, perTool: { refund } };
      const generate = (prompt) => generateText({ model, stopWhen: stepCountIs(5), ...prompt });
      ({ messages } = await runWithApprovals(hub, options, generate));
    };
  },
  LangGraph(hub, text, pay, refund) {
    const agent = createAgent({
      model: new Calling(text),
      tools: [langChainTool(pay, { name: "refund", description: "Pays", schema: REFUND })],
      middleware: [humanInTheLoopMiddleware({ interruptOn: { refund: true } })],
      checkpointer: new MemorySaver(),
    });
    const graph = withQuestions(hub, agent, { name: "shop", perTool: { refund } });
    let turn = 0;
    return () => (turn++ ? graph.resume(config) : graph.invoke({ messages: "Refund me" }, config));
  },
  "OpenAI Agents"(hub, text, pay, refund) {
    const turns = [
      { type: "function_call", callId: "c1", name: "refund", arguments: text },
      { type: "message", role: "assistant", status: "completed", content: [{ type: "output_text", text: "Done" }] },
    ];
    const model = { getResponse: async () => ({ usage: new Usage(), output: [turns.shift()] }) };
    const tools = [
      openAiTool({ name: "refund", description: "", parameters: REFUND, needsApproval: true, execute: pay }),
    ];
    const agent = new Agent({ name: "Shop", model, tools });
    let input = "Refund me";
    return async () => {
      const options = { conversation: "c1", input, wait: false, perTool: { refund } };
      input = (await runOpenAi(hub, options, (next) => new Runner({ tracingDisabled: true }).run(agent, next))).state;
    };
  },
};

async function start(name, text, options = {}) {
  const hub = await openHub();
  const paid = [];
  const goOn = AGENTS[name](hub, text, (args) => `Receipt ${paid.push(args)}`, options);
  await goOn();
  return { hub, paid, goOn };
}

describe.each(Object.keys(AGENTS))("%s", (name) => {
  it("neither asks about nor runs a number whose digits would change", async () => {
    const { hub, paid } = await start(name, '{"amount": 9007199254740993}');
    expect([await allQuestions(hub), paid]).toEqual([[], []]);
  });

  it("runs what was shown", async () => {
    const { hub, paid, goOn } = await start(name, '{"amount": 9007199254740991}');
    const [question] = await opened(hub);
    await approve(hub, question);
    await goOn();
    expect([question.content, ...paid]).toEqual([{ amount: 9007199254740991 }, { amount: 9007199254740991 }]);
  });

  it("refuses an edit option that is neither a boolean nor a schema", async () => {
    const error = await failure(start(name, '{"amount": 100}', { edit: "false" }));
    expect(error.message).toContain("must be true, false or a schema");
  });
});

describe.each(["our agent", "the AI SDK", "LangGraph"])("an edit schema in %s", (name) => {
  it.each([
    ["JSON Schema", AT_MOST_500],
    ["zod", z.object({ amount: z.number().max(500) })],
  ])("holds, as %s", async (_, edit) => {
    const { hub, paid, goOn } = await start(name, '{"amount": 100}', { edit });
    const [question] = await opened(hub);
    expect((await failure(approve(hub, question, { edited: { amount: 90_000 } }))).message).toContain("<= 500");
    await approve(hub, question, { edited: { amount: 500 } });
    await goOn();
    expect(paid).toEqual([{ amount: 500 }]);
  });

  it("holds where only code can check it, by asking again", async () => {
    const edit = REFUND.refine(({ amount }) => amount <= 500, "Too much");
    const { hub, paid, goOn } = await start(name, '{"amount": 100}', { edit });
    await approve(hub, (await opened(hub))[0], { edited: { amount: 90_000 } });
    await goOn();
    expect(await opened(hub)).toMatchObject([
      { content: { amount: 100 }, message: expect.stringContaining("Too much") },
    ]);
    expect(paid).toEqual([]);
  });

  it("does not take the place of the tool's own", async () => {
    const { hub, paid, goOn } = await start(name, '{"amount": 100}', { edit: AT_MOST_500 });
    await approve(hub, (await opened(hub))[0], { edited: { amount: -5 } });
    await goOn();
    expect(paid).toEqual([]);
  });
});

it("OpenAI Agents, which cannot take an edit, offers none under a schema", async () => {
  const { hub } = await start("OpenAI Agents", '{"amount": 100}', { edit: AT_MOST_500 });
  expect(await opened(hub)).toMatchObject([{ edit: false }]);
});

describe("a LangGraph node", () => {
  async function questionOf(node, options) {
    const graph = new StateGraph(Annotation.Root({ done: Annotation() }))
      .addNode("pay", async () => ({ done: await node() }))
      .addEdge(START, "pay")
      .compile({ checkpointer: new MemorySaver() });
    const paused = await withQuestions(await openHub(), graph, { name: "shop", ...options }).invoke(
      { done: 0 },
      config,
    );
    return paused.questions[0];
  }
  const resume = ({ content }) => content;

  it("keeps the edit schema that was set for it when it only says that it takes edits", async () => {
    const node = () => askHuman({ message: "Pay?", content: { amount: 100 }, edit: true });
    expect((await questionOf(node, { perNode: { pay: { edit: AT_MOST_500, resume } } })).edit).toEqual(AT_MOST_500);
  });

  it("offers no edit when every question forbids them", async () => {
    const node = () => interrupt({ amount: 100 });
    expect((await questionOf(node, { ask: { edit: false }, perNode: { pay: { resume } } })).edit).toBe(false);
  });
});
