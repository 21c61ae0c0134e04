import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { MemorySaver } from "@langchain/langgraph";
import { AIMessage, createAgent, humanInTheLoopMiddleware, tool } from "langchain";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { withQuestions } from "../../src/integrations/langgraph/index.js";
import { fakeClock, scriptedReviewer } from "../../src/testing/index.js";
import { failure, openHub } from "../support/hubs.js";
import { allQuestions, approve, REFUSALS, refund, reject } from "./support.js";

class Scripted extends BaseChatModel {
  requests = [];
  constructor(private script) {
    super({});
  }
  _llmType() {
    return "scripted";
  }
  bindTools() {
    return this;
  }
  async _generate(messages) {
    const number = this.requests.push(messages.map(({ content }) => content).join("\n"));
    const turn = typeof this.script === "function" ? this.script() : this.script[number - 1];
    const toCall = (call, index) => ({ ...call, id: `call_${number}_${index}` });
    const message = new AIMessage(typeof turn === "string" ? turn : { content: "", tool_calls: turn.map(toCall) });
    return { generations: [{ text: "", message }] };
  }
}

describe.each(["batched", "per_call"])("LangChain's approval middleware, %s", (interruptMode) => {
  const config = { configurable: { thread_id: "t1" }, wait: false };

  function shop(hub, script, { rule = true, ...options } = {}) {
    const paid = [];
    const model = new Scripted(script);
    const schema = z.object({ order: z.string(), amount: z.number() });
    const agent = createAgent({
      model,
      tools: [tool((args) => `Receipt ${paid.push(args)}`, { name: "refund", description: "Pays", schema })],
      middleware: [humanInTheLoopMiddleware({ interruptMode, interruptOn: { refund: rule } })],
      checkpointer: new MemorySaver(),
    });
    const graph = withQuestions(hub, agent, { name: "support", ...options });
    const start = (wait = false) => graph.invoke({ messages: "Refund me" }, { ...config, wait });
    return { paid, start, resume: () => graph.resume(config), told: () => model.requests.at(-1) };
  }

  it("asks only about the calls that no rule allows", async () => {
    const hub = await openHub();
    await hub.rules.set([{ kind: "langgraph/tool/refund", when: "content.amount < 50", action: "allow" }]);
    const { start, resume, paid } = shop(hub, [[refund(10), refund(90)], "Done"]);
    const { questions } = await start();
    expect(questions).toMatchObject([{ content: { amount: 90 } }]);
    await reject(hub, questions[0]);
    await resume();
    expect(paid).toEqual([refund(10).args]);
  });

  it("approves, edits and rejects each call of a turn by itself", async () => {
    const hub = await openHub();
    const perTool = { refund: { to: "p1" } };
    const { start, resume, paid, told } = shop(hub, [[refund(1), refund(2), refund(3)], "Done"], { perTool });
    const questions = (await start()).questions.sort((a, b) => a.content.amount - b.content.amount);
    expect(questions[0]).toMatchObject({ to: "p1", message: 'Run the tool "refund" with these arguments?' });
    await approve(hub, questions[2], { edited: refund(30).args });
    await reject(hub, questions[1], "Not this one");
    await approve(hub, questions[0]);
    expect((await resume()).values.messages.at(-1).content).toBe("Done");
    expect(paid.map(({ amount }) => amount).sort()).toEqual([1, 30]);
    expect(told()).toContain("Not this one");
  });

  it("offers no edit where the tool allows none", async () => {
    const rule = { allowedDecisions: ["approve", "reject"], description: "Pay this?" };
    expect((await shop(await openHub(), [[refund(1)]], { rule }).start()).questions).toMatchObject([
      { edit: false, message: "Pay this?" },
    ]);
  });

  it("runs nothing on a refusal that the tool's rule does not allow", async () => {
    const hub = await openHub();
    const { start, resume, paid } = shop(hub, [[refund(1)], "Done"], { rule: { allowedDecisions: ["approve"] } });
    await reject(hub, (await start()).questions[0]);
    await failure(resume());
    await failure(resume());
    expect(paid).toEqual([]);
  });

  it.each(REFUSALS)("runs nothing after %s", async (_, end, reason) => {
    const clock = fakeClock();
    const hub = await openHub({ clock });
    const { start, resume, paid, told } = shop(hub, [[refund(40)], "Sorry"], { ask: { deadline: "1h" } });
    await end({ hub, clock }, (await start()).questions[0]);
    expect([(await resume()).status, paid]).toEqual(["completed", []]);
    expect(told()).toContain(reason);
  });

  it("stops a model that repeats a refused call, having asked once, and then takes a new message", async () => {
    const hub = await openHub({ channels: [scriptedReviewer(() => ({ by: "p1", outcome: "rejected" }))] });
    let turn = [refund(40)];
    const { start, paid } = shop(hub, () => turn);
    expect((await failure(start(true))).code).toBe("loop_limit");
    expect([paid.length, (await allQuestions(hub)).length]).toEqual([0, 1]);
    turn = "I will stop";
    expect((await start()).status).toBe("completed");
  });
});

it("runs an approved tool once though its step is lost and runs again", async () => {
  const hub = await openHub();
  const paid = [];
  const told = [];
  class Model extends Scripted {
    async _generate(messages) {
      const isFirst = told.push(String(messages.at(-1).content)) === 1;
      const message = new AIMessage({ content: "Done", tool_calls: isFirst ? [{ id: "c1", ...refund(40) }] : [] });
      return { generations: [{ text: "", message }] };
    }
  }
  const checkpointer = new MemorySaver();
  let isDown = false;
  for (const method of ["put", "putWrites"]) {
    const write = checkpointer[method].bind(checkpointer);
    checkpointer[method] = (config, ...rest) =>
      isDown && !config.configurable.checkpoint_ns ? Promise.reject(new Error("Disk full")) : write(config, ...rest);
  }
  const pay = (args) => {
    isDown = true;
    return `Receipt ${paid.push(args)}`;
  };
  const agent = createAgent({
    model: new Model({}),
    tools: [tool(pay, { name: "refund", schema: z.object({ order: z.string(), amount: z.number() }) })],
    middleware: [humanInTheLoopMiddleware({ interruptOn: { refund: true } })],
    checkpointer,
  });
  const reviewed = withQuestions(hub, agent, { name: "shop" });
  const config = { configurable: { thread_id: "t1" }, wait: false };
  const { questions } = await reviewed.invoke({ messages: [{ role: "user", content: "Refund me" }] }, config);
  await approve(hub, questions[0], { edited: refund(30).args });
  await expect(reviewed.resume(config)).rejects.toThrow("Disk full");
  isDown = false;
  expect((await reviewed.resume(config)).status).toBe("completed");
  expect([paid, told.at(-1)]).toEqual([[refund(30).args], expect.stringMatching(/already run.*Receipt 1/)]);
});
