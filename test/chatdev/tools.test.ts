import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loadFlow } from "../../src/index.js";
import { tempFolder } from "../support/hubs.js";
import { startModelServer } from "../support/model-server.js";
import { call, openRestartable, toolResults } from "../support/restartable.js";
import { setEnv } from "../support/uv.js";
import { startService } from "../tools/support.js";
import { agent, chain, refusal, start, tools, write } from "./workflows.js";

const unused = { url: "http://127.0.0.1:1" };

describe("built-in tools", () => {
  test("those that run code need --allow-code, and check names what the machine lacks", async () => {
    setEnv({ PATH: tempFolder(), SERPER_DEV_API_KEY: "" });
    const graph = chain([agent("a", unused, tools("file:All", "uv_run", "web:All"))]);
    expect(await refusal(graph)).toContain(
      'The tool "uv_run" runs code on this machine, so the workflow needs --allow-code',
    );
    const warnings = [];
    await loadFlow(write(graph).file, { checkOnly: true, onWarning: ({ message }) => warnings.push(message) });
    expect(warnings.join("\n")).toMatch(/needs the program uv.*--allow-code.*needs the search service Serper/s);
  });

  test("an MCP server's missing program is named, before the run and by it", async () => {
    const tooling = [{ type: "mcp_local", config: { command: "no-such-program" } }];
    const { run, warnings } = await start(chain([agent("a", unused, { tooling })]), { allowCode: true });
    for (const text of [warnings.join(), run.error.message]) expect(text).toContain("no-such-program");
  });

  test("the user's own come first, by name and by module", async () => {
    const server = await startModelServer([call("uv_run", {}), "done"]);
    const files = {
      "functions.mjs":
        'export const tools = { uv_run: { execute: () => "mine" }, ls: { module: "file", execute() {} } };',
    };
    await start(chain([agent("a", server, tools("uv_run", "file:All", "utils:All"))]), { files });
    expect(server.requests[0].tools).toEqual(["uv_run", "ls", "wait", "get_current_time"]);
    expect(toolResults(server.requests[1])).toEqual(["mine"]);
  });

  test("an approval in the file tightens the tool's own, and keeps what it leaves unsaid", async () => {
    const server = await startModelServer([call("pay", { iban: "DE02120300000000202051" }), "done"]);
    const approval = '{ quorum: 1, priority: "high", sensitive: ["iban"] }';
    const files = { "functions.mjs": `export const tools = { pay: { approval: ${approval}, execute() {} } };` };
    const { run } = await start(chain([agent("a", server, tools({ name: "pay", approval: { quorum: 2 } }))]), {
      files,
    });
    expect(run.questions).toMatchObject([{ quorum: { approvals: 2 }, priority: "high" }]);
    expect(JSON.stringify(run.questions)).not.toContain("DE02120300000000202051");
  });

  test("an approval in the file holds a call back, and a misspelt one is refused", async () => {
    const save = (content) => call("save_file", { path: "a", content });
    const server = await startModelServer([save("one"), call("load_file", { path_or_id: "a" }), save("two"), "done"]);
    const gated = tools({ name: "save_file", approval: { priority: "high", message: "Write it?" } }, "load_file");
    const { run, answer } = await start(chain([agent("a", server, gated)]));
    expect(run.questions).toMatchObject([{ message: "Write it?", priority: "high", content: { content: "one" } }]);
    await answer({ outcome: "rejected" });
    expect(toolResults(server.requests[2]).at(-1)).toContain("There is no file");
    await answer({ outcome: "approved" });
    expect(toolResults(server.requests[3]).at(-1)).toContain('"size":3');
    for (const wrong of [
      { aproval: true },
      { needs_approval: true },
      { approval: { quorom: 2 } },
      { approval: "maybe" },
    ]) {
      expect(await refusal(chain([agent("a", unused, tools({ name: "save_file", ...wrong }))]))).toMatch(
        /approval|quorum/,
      );
    }
  });
});

test("a skill is offered, loaded, and keeps the agent to its tools across a restart", async () => {
  const server = await startModelServer([
    call("read_skill_file", { skill_name: "sums", relative_path: "notes.md" }),
    call("activate_skill", { skill_name: "sums" }),
    call("call_user", { instruction: "Ready?" }),
    call("get_current_time", {}),
    call("read_skill_file", { skill_name: "sums", relative_path: "notes.md" }),
    call("read_skill_file", { skill_name: "sums", relative_path: "../other/SKILL.md" }),
    "done",
  ]);
  const skill = (name, more) =>
    `---\r\nname: ${name}\r\ndescription: About ${name}.\r\n${more}\r\n---\r\nCarry the one.`;
  const skills = { enabled: true, allow: [{ name: "sums" }, "web", "absent"] };
  const { file } = write(chain([agent("a", server, { ...tools("call_user", "get_current_time"), skills })]), {
    ".agents/skills/sums/SKILL.md": skill("sums", "allowed-tools: call_user"),
    ".agents/skills/sums/notes.md": "Check twice.",
    ".agents/skills/web/SKILL.md": skill("web", "allowed-tools: [web_search]"),
    ".agents/skills/other/SKILL.md": skill("other", ""),
  });
  const warnings = [];
  const flow = await loadFlow(file, { onWarning: ({ message }) => warnings.push(message) });
  expect(warnings).toEqual([expect.stringContaining('The skill "absent" is left out')]);
  const it = await openRestartable({ flows: [flow] });
  const run = await it.hub.start(flow, { task: "Add" });
  await it.restart();
  await it.answer(run.questions[0], { text: "Yes" });
  expect(server.requests[0].messages[0].content).toMatch(/^a\n\n.*activate_skill.*\n- sums: About sums\.$/);
  const expected = [
    "Activate the skill",
    "Carry the one.",
    "Yes",
    "only these tools run: call_user",
    "Check twice.",
    "outside",
  ];
  expect(toolResults(server.requests.at(-1))).toEqual(expected.map((text) => expect.stringContaining(text)));
});

describe("memory", () => {
  const remembering = (server, type, config) => ({
    ...chain([agent("a", server, { memories: [{ name: "m", top_k: 1 }] })]),
    memory: [{ name: "m", type, config }],
  });

  test("of files recalls the nearest passage, and embeds each text once", async () => {
    const server = await startModelServer(() => "ok");
    const embedding = { provider: "openai", model: "e", base_url: server.url, api_key: "k" };
    const files = {
      "docs/a.md": "Refunds take five days.",
      "docs/b.md": "Parcels go by ship.",
      "docs/c.txt": "How do parcels go",
    };
    const graph = remembering(server, "file", { file_sources: [{ path: "docs", file_types: [".md"] }], embedding });
    const { hub, flow, folder } = await start(graph, { files, task: "How do parcels go" });
    expect(server.requests.at(-1).text).toContain("1. [b.md] Parcels go by ship.\n\n=====");
    writeFileSync(join(folder, "docs/b.md"), "Parcels go by air.");
    server.requests.length = 0;
    await hub.start(flow, { task: "How do parcels go" });
    expect(server.requests.flatMap(({ body }) => body.input ?? [])).toEqual([
      "[b.md] Parcels go by air.",
      "How do parcels go",
    ]);
    expect(server.requests.at(-1).text).toContain("by air");
    expect(readFileSync(join(folder, "docs/a.md"), "utf8")).toBe(files["docs/a.md"]);
  });

  test.each(["..", ".env"])("of files needs --allow-code to read %s", async (path) => {
    expect(await refusal(remembering(unused, "file", { file_sources: [{ path }] }))).toContain("--allow-code");
  });

  test("in Mem0 is searched and added to, and its absence is named", async () => {
    const mem0 = await startService(() => [200, { results: [{ memory: "Prefers tea" }] }]);
    setEnv({ MEM0_BASE_URL: mem0.url });
    const server = await startModelServer(() => "ok");
    const graph = remembering(server, "mem0", { api_key: "k", user_id: "u", agent_id: "w" });
    const { hub, flow } = await start(graph, { task: "A drink" });
    expect(server.requests[0].text).toContain("1. Prefers tea");
    expect(mem0.requests.map(({ path, body, headers }) => [path, headers.authorization, body])).toEqual([
      [
        "/v3/memories/search/",
        "Token k",
        { query: "A drink", top_k: 1, filters: { OR: [{ user_id: "u" }, { agent_id: "w" }] } },
      ],
      [
        "/v3/memories/add/",
        "Token k",
        { messages: [{ role: "user", content: "A drink" }], infer: true, user_id: "u", agent_id: "w" },
      ],
    ]);
    await mem0.close();
    expect((await hub.start(flow, { task: "Again" })).error.message).toContain("Mem0 could not be reached");
  });
});

test("a file with nodes at its root is told where they go", async () => {
  const { folder } = write({}, { "bare.yaml": { nodes: [], edges: [] } });
  await expect(loadFlow(join(folder, "bare.yaml"))).rejects.toThrow('go under "graph:"');
});
