import { setTimeout as sleep } from "node:timers/promises";
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from "undici";
import { afterEach, expect, it, onTestFinished, vi } from "vitest";
import { createEmbedder } from "../../src/models/embedder.js";
import { createModel } from "../../src/models/model.js";
import { Models } from "../../src/models/models.js";
import { scriptedModel } from "../../src/testing/index.js";
import { startModelServer } from "../support/model-server.js";

// The bodies in `bodies/` are the contract with each provider. Check a change against its API reference.

const KEYS = ["OPENAI", "ANTHROPIC", "GEMINI", "AZURE", "OPENROUTER"].map((name) => [`${name}_API_KEY`, "k-123"]);
const env = { ...Object.fromEntries(KEYS), AZURE_ENDPOINT: "https://team.openai.azure.com" };
const hello = { messages: [{ role: "user", content: "Hello" }] };
const parameters = {
  type: "object",
  properties: { order: { type: "string" }, note: { type: "string" } },
  required: ["order"],
};
const withTools = {
  tools: [{ name: "refund", description: "Pay back.", parameters }],
  messages: [
    { role: "system", content: "Be brief." },
    { role: "user", content: [{ text: "Refund this." }, { base64: "aGk=", mediaType: "image/png" }] },
    { role: "assistant", content: "", toolCalls: [{ id: "call_1", name: "refund", args: { order: "A-1" } }] },
    { role: "tool", callId: "call_1", name: "refund", content: "Paid." },
  ],
};
const TUNED = { max_completion_tokens: 500, reasoning_effort: "low", top_k: 5, presence_penalty: 0.5 };

afterEach(() => vi.unstubAllGlobals());

/** Nothing leaves the process: fetch is replaced, and refuses the request once it has been kept. */
async function sentBy(send) {
  const sent = [];
  vi.stubGlobal("fetch", async (url, { body }) => {
    sent.push({ url: String(url), body: JSON.parse(body) });
    return new Response("{}", { status: 400 });
  });
  await expect(send()).rejects.toMatchObject({ code: "model_failed" });
  return sent[0];
}
const sent = (ref, request = hello) => sentBy(() => createModel(ref, { env }).generate(request));

it.each([
  ["openai-responses", { model: "gpt-6-luna" }],
  ["openai-chat-eu", { model: "gpt-5-mini", base_url: "https://eu.api.openai.com/v1" }],
  ["azure", { model: "azure/team-deployment" }],
  ["anthropic", { model: "claude-opus-4-5" }],
  ["gemini", { model: "gemini-3-flash-preview" }],
  ["ollama", { model: "ollama/qwen3" }],
  ["openrouter", { model: "openrouter/deepseek/deepseek-chat" }],
])("sends %s its own form", async (name, ref) => {
  const requests = {
    tools: await sent({ ...ref, ...TUNED }, withTools),
    schema: await sent(ref, { ...hello, schema: parameters }),
  };
  await expect(`${JSON.stringify(requests, null, 2)}\n`).toMatchFileSnapshot(`bodies/${name}.snap`);
});

it.each([
  [{ model: "gpt-6-luna", reasoning_effort: "high" }, { reasoning: { effort: "high" } }],
  [
    { model: "gemini-2.5-flash", reasoning_effort: "none" },
    { generationConfig: { thinkingConfig: { thinkingBudget: 0 } } },
  ],
  [
    { model: "gemini-2.5-flash", temperature: 0, params: { top_k: 3, generationConfig: { candidateCount: 1 } } },
    { generationConfig: { temperature: 0, topK: 3, candidateCount: 1 } },
  ],
  [{ model: "any", base_url: "https://team.openai.azure.com/openai/v1", max_tokens: 9 }, { max_completion_tokens: 9 }],
  [{ model: "any", base_url: "https://gateway.example/v1", max_completion_tokens: 9 }, { max_completion_tokens: 9 }],
  [{ model: "deepseek/chat", base_url: "https://gateway.example/v1" }, { model: "deepseek/chat" }],
])("sends %j as %j", async (ref, expected) => {
  const { body } = await sent(ref);
  expect(body).toMatchObject(expected);
  for (const field of ["reasoning_effort", "top_k", "max_tokens"]) expect(body).not.toHaveProperty(field);
});

it("gives the default model its tools in a form that it takes, directly and through a gateway", async () => {
  const send = (more) => sentBy(() => new Models({ env: { ...env, ...more } }).find().generate(withTools));
  expect((await send({})).body).toMatchObject({ model: "gpt-6-luna", tools: [{ strict: false }] });
  expect((await send({ OPENAI_BASE_URL: "https://eu.api.openai.com/v1" })).url).toMatch(/responses$/);
  expect((await send({ OPENAI_BASE_URL: "https://gateway.example/v1" })).body.reasoning_effort).toBe("none");
});

it("sends each provider's embedding request", async () => {
  const embed = (ref) => sentBy(() => createEmbedder(ref, { env }).embed(["a", "b"]));
  const requests = [await embed("openai/text-embedding-3-small"), await embed("gemini/gemini-embedding-001")];
  await expect(`${JSON.stringify(requests, null, 2)}\n`).toMatchFileSnapshot("bodies/embeddings.snap");
});

it("sends Gemini's signature back over Chat Completions, after the turn was stored", async () => {
  const extra_content = { google: { thought_signature: "sig-1" } };
  const call = { id: "c1", type: "function", function: { name: "refund", arguments: "{}" }, extra_content };
  const raw = { choices: [{ message: { role: "assistant", tool_calls: [call] }, finish_reason: "tool_calls" }] };
  const server = await startModelServer([{ raw }, "Done"]);
  const { message } = await createModel(server.model).generate(hello);
  const result = { role: "tool", callId: "c1", name: "refund", content: "Paid." };
  await createModel(server.model).generate({
    messages: [...hello.messages, JSON.parse(JSON.stringify(message)), result],
  });
  expect(server.requests[1].body.messages[1].tool_calls).toEqual([call]);
});

it("lifts fetch's own limit from a call whose timeout is longer", async () => {
  const usual = getGlobalDispatcher();
  setGlobalDispatcher(new Agent({ headersTimeout: 1 }));
  onTestFinished(() => setGlobalDispatcher(usual));
  // Fetch checks its limits once a second, on a clock of its own.
  const server = await startModelServer(() => sleep(2500, "Late"));
  const call = (timeoutSeconds) =>
    createModel({ ...server.model, timeoutSeconds, retry: { maxAttempts: 1 } }).generate(hello);
  const [short, long] = await Promise.allSettled([call(100), call(900)]);
  expect([short.reason.message, long.value.message.content]).toEqual([
    expect.stringMatching(/Headers Timeout/),
    "Late",
  ]);
});

it("gives a model for ai 7 its files in that version's form, and refuses a version that it does not know", async () => {
  const scripted = scriptedModel(["A cat"]);
  const doGenerate = vi.fn(scripted.doGenerate);
  await createModel({ ...scripted, doGenerate, specificationVersion: "v4" }).generate(withTools);
  expect(doGenerate.mock.calls[0][0].prompt[1].content[1].data).toEqual({ type: "data", data: "aGk=" });
  expect(() => createModel({ ...scripted, specificationVersion: "v9" })).toThrow(/version v9/);
});
