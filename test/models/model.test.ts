import { inspect } from "node:util";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { createModel } from "../../src/models/model.js";
import { Models } from "../../src/models/models.js";
import { startModelServer } from "../support/model-server.js";

const hello = { messages: [{ role: "user" as const, content: "Hello" }] };
const failureOf = (promise) => promise.then(expect.unreachable, (error) => error);

describe("model references", () => {
  it.each(["openai/gpt-4o-mini", "gpt-4o-mini"])("%s uses Chat Completions at OPENAI_BASE_URL", async (name) => {
    const server = await startModelServer(["Hi"]);
    const reply = await createModel(name, { env: server.env }).generate(hello);
    expect(reply).toEqual({
      message: { role: "assistant", content: "Hi" },
      truncated: false,
      usage: { calls: 1, inputTokens: 10, outputTokens: 5 },
    });
    expect(server.requests[0]).toMatchObject({
      path: "/v1/chat/completions",
      headers: { authorization: "Bearer stand-in-key" },
      body: { model: "gpt-4o-mini" },
    });
  });

  it("takes CrewAI's mapping, and sends the messages exactly as given", async () => {
    const server = await startModelServer(["Hi"]);
    const mapping = { model: "org/big", api_base: "${URL}", api_key: "${KEY}", max_tokens: 9, top_k: 3, stop: "END" };
    const messages = [
      { role: "system", content: "Be brief" },
      { role: "user", content: "" },
      { role: "user", content: "Two" },
      { role: "assistant", content: "Mine" },
    ] as const;
    await createModel(mapping as never, { env: { URL: `${server.url}/`, KEY: "k-123" } }).generate({ messages });
    expect(server.requests[0].body).toEqual({ model: "org/big", max_tokens: 9, top_k: 3, stop: ["END"], messages });
    expect(server.requests[0].headers.authorization).toBe("Bearer k-123");
  });

  it("takes a model object", async () => {
    const server = await startModelServer(["Hi"]);
    const model = createModel(createOpenAICompatible({ name: "mine", baseURL: server.url })("small"));
    expect((await model.generate(hello)).message.content).toBe("Hi");
    expect(model.name).toBe("mine.chat/small");
  });

  it("never sends OpenAI's key to a local provider", async () => {
    const server = await startModelServer(["Hi"]);
    const env = { OLLAMA_BASE_URL: new URL(server.url).origin, OPENAI_API_KEY: "not-for-ollama" };
    await createModel("ollama/llama3.2:1b", { env }).generate(hello);
    expect(server.requests[0]).toMatchObject({ path: "/v1/chat/completions", body: { model: "llama3.2:1b" } });
    expect(server.requests[0].headers.authorization).toBeUndefined();
  });

  it("speaks Anthropic's and Google's protocols", async () => {
    const usage = { input_tokens: 3, output_tokens: 2 };
    const server = await startModelServer([
      { raw: { type: "message", content: [{ type: "text", text: "A" }], stop_reason: "end_turn", usage } },
      { raw: { candidates: [{ content: { role: "model", parts: [{ text: "G" }] }, finishReason: "STOP" }] } },
    ]);
    const env = { ANTHROPIC_BASE_URL: server.url, ANTHROPIC_API_KEY: "a-key", GEMINI_BASE_URL: server.url };
    const claude = await createModel("claude-haiku-4-5", { env }).generate(hello);
    const gemini = await createModel("gemini/gemini-2.5-flash", { env: { ...env, GEMINI_API_KEY: "g-key" } }).generate(
      hello,
    );
    expect([claude.message.content, claude.usage.inputTokens, gemini.message.content]).toEqual(["A", 3, "G"]);
    expect(server.requests).toMatchObject([
      { path: "/v1/messages", headers: { "x-api-key": "a-key" } },
      { path: "/v1/models/gemini-2.5-flash:generateContent", headers: { "x-goog-api-key": "g-key" } },
    ]);
  });

  it("uses OpenAI's Responses API, storing nothing there, when no address is set", async () => {
    const content = [{ type: "output_text", text: "Hi", annotations: [] }];
    const output = [{ type: "message", role: "assistant", id: "m", content }];
    const server = await startModelServer([{ raw: { id: "r", output, usage: { input_tokens: 1, output_tokens: 1 } } }]);
    const realFetch = fetch;
    vi.stubGlobal("fetch", (url, init) => realFetch(new URL(new URL(url).pathname, server.url), init));
    onTestFinished(() => void vi.unstubAllGlobals());
    const reply = await createModel("gpt-4o-mini", { env: { OPENAI_API_KEY: "o-key" } }).generate(hello);
    expect(reply.message.content).toBe("Hi");
    expect(server.requests[0]).toMatchObject({ path: "/v1/responses", body: { store: false } });
  });

  it.each([
    ["opnai/gpt-4o", /Did you mean "openai"/],
    ["openai/", /names no model/],
    [{ model: "x", temprature: 1 }, /Did you mean "temperature"/],
    [{ model: "x", retry: { max_attempts: 0 } }, /"max_attempts" must be a whole number/],
    [{ model: "x", timeout: "soon" }, /"timeout" must be a number of seconds/],
    [{ temperature: 1 }, /has no name/],
    [7, /A model is a name/],
  ])("refuses %j", (ref, message) => {
    expect(() => createModel(ref as never)).toThrow(message);
  });

  it.each([
    ["openai/gpt-4o-mini", /Set OPENAI_API_KEY/],
    ["anthropic/claude-haiku-4-5", /Set ANTHROPIC_API_KEY/],
    [{ model: "x", apiKey: "${MY_KEY}" }, /MY_KEY is not set/],
    [{ model: "x", baseUrl: "localhost:11434" }, /must start with http/],
  ])("says what %j lacks before any request", async (ref, message) => {
    await expect(createModel(ref, { env: {} }).generate(hello)).rejects.toThrow(message);
  });
});

describe("tool calls", () => {
  it("keeps malformed arguments as text, and gives repeated ids their own", async () => {
    const calls = [
      { id: "0", name: "pay", args: { amount: 4 } },
      { id: "0", name: "pay", args: "{oops" },
    ];
    const server = await startModelServer([{ calls }]);
    const tools = [{ name: "pay", parameters: { type: "object" } }];
    const { toolCalls } = (await createModel(server.model).generate({ ...hello, tools })).message;
    expect(toolCalls.map((call) => call.args)).toEqual([{ amount: 4 }, "{oops"]);
    expect(toolCalls[0].id).not.toBe(toolCalls[1].id);
  });
});

describe("failures", () => {
  it("waits as long as Retry-After says, else backs off", async () => {
    const server = await startModelServer([{ status: 429, headers: { "retry-after": "30" } }, { status: 503 }, "Hi"]);
    const sleep = vi.fn(async (_ms) => {});
    const reply = await createModel({ model: "m", baseUrl: server.url }, { sleep }).generate(hello);
    expect(reply.message.content).toBe("Hi");
    expect(sleep.mock.calls[0][0]).toBe(30_000);
    expect(sleep.mock.calls[1][0]).toSatisfy((ms) => ms >= 500 && ms <= 2000);
  });

  it("gives up at once on a Retry-After date an hour away", async () => {
    const headers = { "retry-after": new Date(Date.now() + 3_600_000).toUTCString() };
    const server = await startModelServer(() => ({ status: 429, headers }));
    await expect(createModel(server.model).generate(hello)).rejects.toThrow(/tried again in 3\d\d\d s/);
    expect(server.requests).toHaveLength(1);
  });

  it.each([
    [500, 3],
    [425, 3],
    [400, 1],
    [404, 1],
  ])("fails on HTTP %i after %i attempts", async (status, attempts) => {
    const server = await startModelServer(() => ({ status }));
    const error = await failureOf(createModel(server.model).generate(hello));
    expect(error).toMatchObject({ code: "model_failed", details: { status, attempts } });
    expect(server.requests).toHaveLength(attempts);
  });

  it("times out, and stops when the caller aborts", async () => {
    const server = await startModelServer(() => ({ hang: true }));
    const slow = createModel({ ...server.model, timeoutSeconds: 0.02 });
    await expect(slow.generate(hello)).rejects.toThrow(/after 3 attempts: no answer within 0.02 s/);
    const signal = AbortSignal.timeout(20);
    await expect(createModel(server.model).generate({ ...hello, signal })).rejects.toBe(await reasonOf(signal));
  });

  it("does not pass on a filtered answer", async () => {
    const server = await startModelServer([{ text: "Sorry", finish: "content_filter" }]);
    await expect(createModel(server.model).generate(hello)).rejects.toThrow(/content filter/);
  });

  it("shows references in place of keys that the server echoes", async () => {
    const server = await startModelServer(({ headers }) => ({
      status: 401,
      message: `Bad ${headers.authorization} and ${headers["x-team"]}`,
    }));
    const ref = { ...server.model, apiKey: "${KEY}", headers: { "x-team": "dummy-literal" } };
    const error = await failureOf(createModel(ref, { env: { KEY: "dummy-secret" } }).generate(hello));
    expect(error.message).toContain("Bad Bearer ${KEY} and [hidden]");
    expect(inspect(error, { depth: null })).not.toMatch(/dummy-/);
  });
});

function reasonOf(signal: AbortSignal) {
  return new Promise((resolve) => signal.addEventListener("abort", () => resolve(signal.reason)));
}

describe("a hub's models", () => {
  it("has none unless one is configured or its key is set", () => {
    expect(new Models({ env: {} }).find()).toBeUndefined();
    expect(() => new Models({ env: {} }).require(undefined, "The agent")).toThrow(/The agent needs a model/);
    expect(new Models({ env: { OPENAI_API_KEY: "k" } }).find().name).toBe("openai/gpt-6-luna");
    expect(new Models({ env: { OPENAI_API_KEY: "k" }, model: "ollama/phi" }).find().name).toBe("ollama/phi");
  });

  it("stores a key as the variable that holds it", async () => {
    const server = await startModelServer(["Hi"]);
    const env = { TEAM_KEY: "dummy-secret" };
    const stored = JSON.stringify(new Models({ env }).toStored({ ...server.model, apiKey: env.TEAM_KEY }, "a/b"));
    expect(stored).not.toContain("dummy-secret");
    await new Models({ env }).restore(JSON.parse(stored)).generate(hello);
    expect(server.requests[0].headers.authorization).toBe("Bearer dummy-secret");
  });

  it("holds a key that is in no variable, for hubs that are given the same reference", () => {
    const ref = { model: "gpt-4o", apiKey: "dummy-secret" };
    const stored = new Models({ env: {} }).toStored(ref, "a/b");
    expect(JSON.stringify(stored)).not.toContain("dummy-secret");
    const later = new Models({ env: {}, model: "ollama/phi" });
    expect(later.restore(stored)).toBeUndefined();
    later.toStored(ref, "a/b");
    expect(later.restore(stored).name).toBe("openai/gpt-4o");
  });

  it("falls back on the asking hub's model only where the answering hub has none", () => {
    const stored = new Models({ env: {}, model: "ollama/phi" }).toStored(undefined, "a/b");
    expect(new Models({ env: { OPENAI_API_KEY: "k" } }).restore(stored).name).toBe("ollama/phi");
    expect(new Models({ env: {}, model: "ollama/newer" }).restore(stored).name).toBe("ollama/newer");
  });
});
