import { generateText } from "ai";
import { expect, it } from "vitest";
import { createModel } from "../../src/models/model.js";
import { scriptedModel } from "../../src/testing/scripted-model.js";

const hello = { messages: [{ role: "user" as const, content: "Hello" }] };

it("answers in order, records requests and fails past the end of its script", async () => {
  const script = scriptedModel([{ calls: [{ name: "pay", args: { amount: 4 } }] }, new Error("down"), { json: [1] }]);
  const model = createModel(script);
  const first = await model.generate({ ...hello, tools: [{ name: "pay", parameters: {} }] });
  expect(first.message.toolCalls).toMatchObject([{ name: "pay", args: { amount: 4 } }]);
  await expect(model.generate(hello)).rejects.toThrow(/down/);
  expect((await model.generate(hello)).message.content).toBe("[1]");
  await expect(model.generate(hello)).rejects.toThrow(/has 3 replies, and this is request 4/);
  expect(script.requests[0]).toMatchObject({ text: "Hello", tools: ["pay"] });
});

it("works as a model of the ai SDK", async () => {
  const model = scriptedModel(({ text }) => text.toUpperCase());
  expect((await generateText({ model, prompt: "quiet" })).text).toBe("QUIET");
});
