import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { loadFlow } from "../../src/index.js";
import { startModelServer } from "../support/model-server.js";
import { openRestartable } from "../support/restartable.js";
import { agent, chain, edge, human, inputs, node, refusal, relay, start, tools, write } from "./workflows.js";

const call = (name: string, args: unknown, text?: string) => ({ text, calls: [{ name, args }] });

describe("an agent node", () => {
  test("sends its parameters, and 0.7 as the temperature unless one is set", async () => {
    const server = await startModelServer(["one", "two"]);
    const params = { temperature: 0, max_tokens: 9, presence_penalty: 1, tool_loop_limit: 2 };
    await start(chain([agent("a", server), agent("b", server, { params })]));
    expect(server.requests[0].body).toMatchObject({ model: "stand-in", temperature: 0.7 });
    expect(server.requests[0].headers.authorization).toBe("Bearer stand-in-key");
    expect(server.requests[1].body).toMatchObject({ temperature: 0, max_tokens: 9, presence_penalty: 1 });
    expect(server.requests[1].body).not.toHaveProperty("tool_loop_limit");
  });

  test("sends rendered inputs in prompt mode, and one empty message when it has no inputs", async () => {
    const server = await startModelServer(["one", "two"]);
    await start(
      chain([agent("a", server, { input_mode: "prompt" }), agent("b", server, { role: "" })], { carry_data: false }),
    );
    expect(server.requests[0].messages[1]).toEqual({ role: "user", content: inputs(["TASK", "the task"]) });
    expect(server.requests[1].messages).toEqual([{ role: "user", content: "" }]);
  });

  test("a reflection replaces the answer", async () => {
    const server = await startModelServer(["rough", "polished"]);
    const thinking = { type: "reflection", config: { reflection_prompt: "Polish it." } };
    const { run } = await start(chain([agent("a", server, { thinking })]));
    expect(run.output).toBe("polished");
    const rendered = inputs(["TASK", "the task"]);
    expect(server.requests[0].messages.map(({ content }) => content)).toEqual(["a", "the task", rendered]);
    const content = `SYSTEM: a\n\nUSER: ${rendered}\n\nASSISTANT: rough\n\nPolish it.`;
    expect(server.requests[1].messages).toEqual([{ role: "user", content }]);
  });

  test("retries what may pass, five times by default", async () => {
    const server = await startModelServer([429, 500, 503, 408].map((status) => ({ status })));
    server.push("at last");
    expect((await start(chain([agent("a", server)]))).run.output).toBe("at last");
  });

  test("a model error fails the run and goes nowhere, and the run can be retried", async () => {
    const server = await startModelServer([{ status: 503, message: "bad stand-in-key" }, "fine"]);
    const { hub, run } = await start(chain([agent("a", server, { retry: { enabled: false } }), human("h")]));
    expect(run).toMatchObject({ status: "failed", error: { code: "model_failed", step: "a" }, questions: [] });
    expect(run.error?.message).not.toContain("stand-in-key");
    expect((await hub.runs.retry(run.id)).questions[0].content).toBe(inputs(["a", "fine"]));
  });

  test("without a model of its own it uses the hub's", async () => {
    const server = await startModelServer(["from the hub"]);
    const graph = chain([node("a", "agent", { name: null, provider: null })]);
    const { run, warnings } = await start(graph, { hub: { model: server.model } });
    expect(run.output).toBe("from the hub");
    expect(warnings).toEqual([expect.stringContaining("No model is named")]);
  });

  test("sees the images and text files of a reply", async () => {
    const server = await startModelServer(["seen"]);
    const { answer } = await start(chain([human("h"), agent("a", server)]));
    const attachments = [
      { name: "a.png", mediaType: "image/png", data: "png" },
      { name: "b.csv", mediaType: "text/csv", data: "x,y" },
    ];
    await answer({ text: "look", attachments });
    expect(JSON.stringify(server.requests[0].body)).toContain("data:image/png;base64,cG5n");
    expect(server.requests[0].text).toContain("b.csv:\nx,y");
  });
});

describe("tools", () => {
  test("call_user waits as a question, and nothing before it is done twice", async () => {
    const server = await startModelServer([
      call("stamp", {}),
      call("call_user", { instruction: "Which colour?" }),
      "Blue it is.",
    ]);
    let stamps = 0;
    const functions = { tools: { stamp: { execute: () => ++stamps } } };
    const { run, answer } = await start(chain([agent("a", server, tools("user:All", "stamp"))]), { functions });
    expect(run.questions).toMatchObject([
      { step: "a", content: "Which colour?", metadata: { source: "function_tool" } },
    ]);
    expect((await answer("blue")).output).toBe("Blue it is.");
    expect(server.requests[2].messages.at(-1)).toEqual({ role: "tool", content: "blue" });
    expect([stamps, server.requests.length]).toEqual([1, 3]);
  });

  test("a withdrawn call_user, and a tool that throws, are errors that the model hears of", async () => {
    const server = await startModelServer([
      call("broken", {}),
      call("call_user", { instruction: "Well?" }),
      "Never mind.",
    ]);
    const functions = { tools: { broken: { execute: () => Promise.reject(new Error("jammed")) } } };
    const { hub, run } = await start(chain([agent("a", server, tools("call_user", "broken"))]), { functions });
    await hub.withdraw(run.questions[0].id);
    expect((await hub.runs.wait(run.id)).output).toBe("Never mind.");
    expect(server.requests[2].text).toMatch(/jammed.*was withdrawn/s);
  });

  test("a module beside the workflow supplies tools, whole modules of them, and conditions", async () => {
    const server = await startModelServer([call("fs_save", { text: "kept" }), "saved"]);
    const module = `
      import { writeFileSync } from "node:fs";
      export const conditions = { is_saved: (text) => text === "saved" };
      export const tools = {
        save: { module: "file", execute: ({ text }, { workspace }) => (writeFileSync(workspace + "/out", text), workspace) },
        other: { execute() {} },
      };`;
    const tooling = [{ ...tools("file:All").tooling[0], prefix: "fs" }];
    const graph = chain([agent("a", server, { tooling }), relay("out")], { condition: "is_saved" });
    const { run } = await start(graph, { files: { "functions.mjs": module } });
    expect(run.output).toBe("saved");
    expect(server.requests[0].tools).toEqual(["fs_save"]);
    expect(readFileSync(join(server.requests[1].messages.at(-1)?.content ?? "", "out"), "utf8")).toBe("kept");
  });

  test("after tool use, the agent's own turns stay in its window", async () => {
    const server = await startModelServer([call("look", {}, "Looking."), "Found.", "Again."]);
    const nodes = [agent("a", server, tools("look"), { context_window: 2 }), human("h")];
    const graph = { start: "a", end: "a", nodes, edges: [edge("a", "h"), edge("h", "a")] };
    const { answer } = await start(graph, { functions: { tools: { look: { execute: () => "it" } } } });
    await answer("more");
    expect(server.requests[2].messages.map(({ content }) => content)).toEqual(["a", "Looking.", "Found.", "more"]);
  });

  test("the limit on rounds fails the run", async () => {
    const server = await startModelServer(() => call("look", {}));
    const graph = chain([agent("a", server, { ...tools("look"), params: { tool_loop_limit: 2 } })]);
    const { run } = await start(graph, { functions: { tools: { look: { execute: () => "it" } } } });
    expect(run.error?.code).toBe("loop_limit");
  });

  test("a local MCP server needs --allow-code, and then lends its tools", { timeout: 30_000 }, async () => {
    const server = await startModelServer([call("sums_add", { a: 2, b: 3 }), "Five."]);
    const config = {
      command: process.execPath,
      args: [fileURLToPath(new URL("fixtures/mcp-sums.mjs", import.meta.url))],
      startup_timeout: 25,
    };
    const graph = chain([agent("a", server, { tooling: [{ type: "mcp_local", prefix: "sums", config }] })]);
    expect(await refusal(graph)).toContain("--allow-code");
    expect((await start(graph, { allowCode: true })).run.output).toBe("Five.");
    expect(server.requests[1].messages.at(-1)).toEqual({ role: "tool", content: "5" });
  });
});

describe("memory", () => {
  const recalled = (...items: string[]) =>
    `===== Related Memories =====\n\n--- notes ---\n${items.map((item, at) => `${at + 1}. ${item}`).join("\n")}\n\n===== End of Memory =====`;

  test("a blackboard gives its newest items, before the last user message", async () => {
    const server = await startModelServer(["one", "two", "three", "read"]);
    const writers = ["w1", "w2", "w3"].map((id) => agent(id, server, { memories: [{ name: "notes", read: false }] }));
    const reader = agent("r", server, { memories: [{ name: "notes", top_k: 2, write: false }] });
    const memory = [{ name: "notes", type: "blackboard", config: {} }];
    const { answer } = await start({ ...chain([...writers, human("h"), reader]), memory });
    await answer("go");
    expect(server.requests[1].text).not.toContain("Memories");
    expect(server.requests[3].messages.map(({ content }) => content)).toEqual(["r", recalled("three", "two"), "go"]);
  });

  test("a simple memory outlives the run in its file, and recalls what is nearest", async () => {
    const server = await startModelServer(({ messages }) => `on ${messages.at(-1)?.content}`);
    const embedding = { provider: "openai", model: "vectors", base_url: server.url, api_key: "stand-in-key" };
    const memory = [{ name: "notes", type: "simple", config: { memory_path: "kept/notes.json", embedding } }];
    const graph = { ...chain([agent("a", server, { memories: [{ name: "notes", top_k: 1 }] })]), memory };
    const { hub, flow, folder } = await start(graph, { task: "ocean tides" });
    await hub.start(flow, { task: "rye bread" });
    await hub.start(flow, { task: "tides of the ocean" });
    const last = server.requests.findLast(({ path }) => path.endsWith("/completions"));
    expect(last?.messages[1].content).toMatch(/1\. Input: .* Output: on ocean tides\n\n=====/);
    const stored = JSON.parse(readFileSync(join(folder, "kept/notes.json"), "utf8"));
    expect(stored.map((item: { embedding: number[] }) => item.embedding.length)).toEqual([128, 128, 128]);
  });

  test("a file that is not a memory file is left alone", async () => {
    const server = await startModelServer(["one"]);
    const memory = [{ name: "notes", type: "blackboard", config: { memory_path: "package.json" } }];
    const graph = { ...chain([agent("a", server, { memories: [{ name: "notes", read: false }] })]), memory };
    const { run, folder } = await start(graph, { files: { "package.json": '{"name":"mine"}' } });
    expect(run.error?.message).toContain("is not a memory file");
    expect(readFileSync(join(folder, "package.json"), "utf8")).toBe('{"name":"mine"}');
  });
});

test("a variable that is given for a key is not stored, whatever its name, and any other is", async () => {
  const server = await startModelServer(["Done"]);
  const { file } = write(chain([human("h"), agent("a", server, { api_key: "${K}", role: "On ${TOPIC}" })]));
  const shop = await openRestartable();
  const flow = await loadFlow(file, { vars: { K: "dummy-first", TOPIC: "tides" } });
  const { questions } = await shop.hub.start(flow, { task: "" });
  vi.stubEnv("K", "dummy-later");
  onTestFinished(() => void vi.unstubAllEnvs());
  await shop.restart();
  expect((await shop.answer(questions[0], { text: "Go" })).output).toBe("Done");
  expect(server.requests).toMatchObject([{ text: "On tides\nGo", headers: { authorization: "Bearer dummy-later" } }]);
  await shop.hub.close();
  expect(readFileSync(shop.store, "latin1")).not.toContain("dummy-");
});
