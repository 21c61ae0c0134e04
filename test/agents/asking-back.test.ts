import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { expect, it } from "vitest";
import { agent, loadFlow, runAgent } from "../../src/index.js";
import { tempFolder } from "../support/hubs.js";
import { startModelServer } from "../support/model-server.js";
import { call, openRestartable, startStep } from "../support/restartable.js";

const tools = [
  { name: "find", execute: () => "Order A-1 cost 180, paid from XX00-SECRET" },
  { name: "refund", approval: { sensitive: ["iban"] }, execute: () => "paid" },
];
const untilApproval = [call("find", {}), call("refund", { amount: 180, iban: "XX00-SECRET" })];

async function threadOf(shop) {
  await shop.restart();
  const { status, comments } = await shop.hub.questions.get(shop.run.questions[0].id);
  expect(status).toBe("open");
  return comments.map(({ role, text }) => `${role}: ${text}`);
}

it("gets the agent's reply on the same question, from a hub without the flow", async () => {
  const server = await startModelServer([...untilApproval, "That is what the order cost, from XX00-SECRET."]);
  const shop = await startStep(agent({ input: "Refund A-1", model: server.model, tools }));
  await shop.restart({ flows: [] });
  await shop.hub.questions.comment(shop.run.questions[0].id, { by: "p1", text: "Why 180?" });
  expect(await threadOf(shop)).toEqual(["reviewer: Why 180?", "asker: That is what the order cost, from ••••••."]);
  expect(server.requests[2].text).toMatch(/Refund A-1.*cost 180.*Why 180/s);
  expect(server.requests[2].text).not.toContain("SECRET");
  expect(server.requests[2].tools).toEqual([]);
});

it("gets the reply of an agent with a model object from any hub that has the flow", async () => {
  const server = await startModelServer([...untilApproval, "It cost that."]);
  const model = createOpenAICompatible({ name: "x", baseURL: server.url })("m");
  const shop = await startStep(agent({ input: "Refund A-1", model, tools }));
  await shop.restart();
  await shop.hub.questions.comment(shop.run.questions[0].id, { by: "p1", text: "Why 180?" });
  expect((await threadOf(shop))[1]).toBe("asker: It cost that.");
});

it.each(["agent", "crew"])("gets the reply of a file's %s whose key is written in the file", async (action) => {
  const server = await startModelServer(["High tide is at six.", "From the tables."]);
  const writer = { role: "Writer", goal: "Write", backstory: "None", llm: { ...server.model, api_key: "dummy-key-1" } };
  const task = { description: "Write on tides", expected_output: "A line" };
  const settings = action === "agent" ? { ...writer, input: "Tides" } : { agents: { writer }, tasks: [task] };
  const write = { start: true, do: { call: action, with: settings }, human_feedback: { message: "Publish?" } };
  const file = join(tempFolder(), "tides.json");
  writeFileSync(file, JSON.stringify({ name: "tides", methods: { write } }));
  const shop = await openRestartable();
  Object.assign(shop, { run: await shop.hub.start(await loadFlow(file)) });
  await shop.restart({ flows: [await loadFlow(file)] });
  await shop.hub.questions.comment(shop.run.questions[0].id, { by: "p1", text: "Source?" });
  expect((await threadOf(shop))[1]).toBe("asker: From the tables.");
  expect(server.requests[1].headers.authorization).toBe("Bearer dummy-key-1");
  await shop.hub.close();
  expect(readFileSync(shop.store, "latin1")).not.toContain("dummy-key");
});

it("replies with the model of that run, and not that of a later one", async () => {
  const server = await startModelServer(() => "Draft");
  const work = (step) => runAgent(step, { model: { ...server.model, apiKey: `key-of-${step.runId}` } }, "Write");
  const shop = await startStep(work, {}, { humanFeedback: { message: "Publish?" } });
  await shop.hub.start(shop.flow);
  await shop.hub.questions.comment(shop.run.questions[0].id, { by: "p1", text: "Why?" });
  await threadOf(shop);
  expect(server.requests[2].headers.authorization).toBe(`Bearer key-of-${shop.run.id}`);
});

it("tells no reviewer a sensitive value of another call, beside it or at the gate after it", async () => {
  const calls = ["XX00-SECRET", "XX00-OTHER"].map((iban) => ({ name: "refund", args: { iban } }));
  const server = await startModelServer([{ calls }, "Both are due.", "Refunded.", "Two."]);
  const work = agent({ input: "Refund them", model: server.model, tools });
  const shop = await startStep(work, {}, { humanFeedback: { message: "Close the ticket?" } });
  const [first, second] = shop.run.questions;
  await shop.hub.questions.comment(first.id, { by: "p1", text: "And the other account?" });
  await shop.restart();
  await shop.answer(first, { outcome: "approved" });
  const { questions } = await shop.answer(second, { outcome: "approved" });
  await shop.hub.questions.comment(questions[0].id, { by: "p1", text: "Which accounts?" });
  await shop.restart();
  for (const { text } of [server.requests[1], server.requests[3]]) {
    expect(text).toContain("You called refund");
    expect(text).not.toContain("XX00");
  }
});

it("takes an answer that is really a question to the agent behind a gate", async () => {
  const reply = ({ schema }) => (schema ? { json: { outcome: "unclear" } } : "From the tide tables.");
  const server = await startModelServer(["High tide is at six.", reply, reply]);
  const humanFeedback = { message: "Publish?", outcomes: ["approved", "rejected"] };
  const shop = await startStep(agent({ input: "Write on tides" }), { model: server.model }, { humanFeedback });
  const { status } = await shop.hub.answer(shop.run.questions[0].id, { by: "p1", text: "Where is that from?" });
  expect(status).toBe("unclear");
  expect(await threadOf(shop)).toEqual(["reviewer: Where is that from?", "asker: From the tide tables."]);
});

it("says so when the agent cannot reply, without the error's text", async () => {
  const server = await startModelServer([...untilApproval, { status: 400, message: "Internal detail" }]);
  const shop = await startStep(agent({ input: "Refund A-1", model: server.model, tools }));
  await shop.hub.questions.comment(shop.run.questions[0].id, { by: "p1", text: "Why?" });
  expect((await threadOf(shop))[1]).toMatch(/^asker: The agent could not reply just now\. You can/);
});

it("covers a comment that arrives while it is replying", async () => {
  const second = async () => {
    await shop.hub.questions.comment(shop.run.questions[0].id, { by: "p1", text: "And when?" });
    return "Only why";
  };
  const server = await startModelServer([...untilApproval, second, "Why and when"]);
  const shop = await startStep(agent({ input: "Refund A-1", model: server.model, tools }));
  await shop.hub.questions.comment(shop.run.questions[0].id, { by: "p1", text: "Why?" });
  await expect.poll(() => server.requests.length).toBe(4);
  expect(await threadOf(shop)).toEqual(["reviewer: Why?", "reviewer: And when?", "asker: Why and when"]);
});

it("leaves a comment alone where no agent asked", async () => {
  const server = await startModelServer();
  const shop = await startStep(() => "Draft", { model: server.model }, { humanFeedback: { message: "Publish?" } });
  await shop.hub.questions.comment(shop.run.questions[0].id, { by: "p1", text: "Why?" });
  expect(await threadOf(shop)).toEqual(["reviewer: Why?"]);
});
