import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { defineFlow } from "../../src/index.js";
import { cli, startCli } from "../support/cli.js";
import { failure } from "../support/hubs.js";
import { startModelServer } from "../support/model-server.js";
import { call, toolResults } from "../support/restartable.js";
import { describeStores } from "../support/stores.js";
import { needsUv } from "../support/uv.js";
import { startService } from "../tools/support.js";
import { agent, chain, edge, human, start, subgraph, tools, when, write } from "./workflows.js";

vi.setConfig({ testTimeout: 120_000 });

const save = (path, content) => ({ name: "save_file", args: { path, content } });
const names = (run) => run.questions[0].attachments.map(({ name }) => name);

describeStores("what a run makes", ({ newStore }) => {
  test("is attached to each human node's question, as far as it has changed since that node last asked", async () => {
    const server = await startModelServer([
      { calls: [save("a.txt", "one"), save("d/b.md", "same"), save("c.txt", "gone"), save(".hidden", "")] },
      "First",
      { calls: [save("a.txt", "two"), save("d/b.md", "same"), { name: "delete_path", args: { path: "c.txt" } }] },
      "Second",
    ]);
    const graph = chain(
      [agent("w", server, tools("file:All")), human("review"), human("boss")],
      {},
      when({ any: ["ACCEPT"] }),
    );
    graph.edges.push(edge("review", "w", when({ none: ["ACCEPT"] })));
    const { hub, run, answer } = await start({ ...graph, end: ["boss"] }, { hub: { store: newStore() } });
    expect(names(run)).toEqual(["a.txt", "c.txt", "d/b.md"]);
    const again = await answer("Change a");
    expect(names(again)).toEqual(["a.txt"]);
    const contentOf = async ({ questions }) =>
      Buffer.from((await hub.questions.attachment(questions[0].attachments[0].id)).data).toString();
    expect([await contentOf(run), await contentOf(again)]).toEqual(["one", "two"]);
    expect(names(await answer("ACCEPT"))).toEqual(["d/b.md", "a.txt"]);
    expect((await answer("Fine")).status).toBe("completed");
  });
});

test("an image that a model draws reaches the reviewer and the next agent", async () => {
  const parts = [{ text: "Here" }, { inlineData: { mimeType: "image/png", data: "iVBORwA=" } }];
  const gemini = await startService(() => [
    200,
    { candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }] },
  ]);
  const server = await startModelServer(["Nice"]);
  const { run } = await start(
    chain([agent("painter", gemini, { provider: "gemini" }), agent("critic", server), human("h")]),
  );
  expect(run.questions[0].attachments).toMatchObject([{ name: "painter-1.png", mediaType: "image/png", size: 5 }]);
  expect(JSON.stringify(server.requests[0].body)).toContain("data:image/png;base64,iVBORwA=");
});

test("a file over the limit is left in the workspace, with a warning", async () => {
  const server = await startModelServer([{ calls: [save("big", "x".repeat(11)), save("small", "x")] }, "Done"]);
  const { run, hub } = await start(chain([agent("w", server, tools("save_file")), human("h")]), {
    hub: { limits: { attachment: 10 } },
  });
  expect(names(run)).toEqual(["small"]);
  expect((await hub.audit.list({ type: "step.warning" })).items[0].data.message).toContain('"big" is over');
});

test("run --attach gives the file to the agent and its tools, and is part of the key", async () => {
  const server = await startModelServer([call("load_file", { path_or_id: "note.txt" }), "Read"]);
  const { file, folder } = write(chain([agent("a", server, tools("load_file"))]), { "note.txt": "Open on Sundays" });
  const run = () => cli(["run", file, "--task", "d", "--attach", "note.txt", "--key", "k", "--json"], { cwd: folder });
  const first = await run();
  expect(first.json.output).toBe("Read");
  expect(server.requests[0].text).toContain("note.txt:\nOpen on Sundays");
  expect(toolResults(server.requests[1])).toEqual(["Open on Sundays"]);
  expect((await run()).json.id).toBe(first.json.id);
  writeFileSync(join(folder, "note.txt"), "Closed");
  expect((await run()).json.error.code).toBe("key_conflict");
});

test("another kind of flow refuses attachments", async () => {
  const { hub } = await start(chain([human("h")]));
  const starting = hub.start(
    defineFlow("plain").start("a", () => 1),
    {},
    { attachments: [{ name: "a", data: "" }] },
  );
  expect((await failure(starting)).message).toContain("takes no attachments");
});

/** Kills the command at the model's first `hang`, and resumes the run in a new process. */
async function killAndResume(file, folder, server, hangsAt, env = {}) {
  const options = { cwd: folder, env };
  const first = startCli(["run", file, "--task", "Go", "--allow-code", "--no-wait"], options);
  await vi.waitFor(() => expect(server.requests).toHaveLength(hangsAt), { timeout: 90_000 });
  first.child.kill("SIGKILL");
  await first.done;
  const { json: listed } = await cli(["runs", "--json"], options);
  return (await cli(["resume", listed[0].id, "--json"], options)).json;
}

test("a team writes a program and runs it with uv, through a kill", async (context) => {
  needsUv(context);
  const program = "open('runs.txt', 'a').write('x')\nprint(6 * 9)\n";
  const server = await startModelServer([
    { calls: [save("main.py", program), { name: "uv_run", args: { script: "main.py" } }] },
    { hang: true },
    "Written",
    call("apply_text_edits", { path: "main.py", start_line: 2, replacement: "print(6 * 7, open('runs.txt').read())" }),
    call("uv_run", { script: "main.py" }),
    "Mended",
  ]);
  const member = (id) => agent(id, server, tools("uv_related:All", "file:All"));
  const { file, folder } = write(chain([member("programmer"), member("tester"), human("owner")]));
  const run = await killAndResume(file, folder, server, 2);
  expect(toolResults(server.requests[2])[1]).toContain('"stdout":"54\\n"');
  expect(toolResults(server.requests[5])[1]).toContain('"stdout":"42 xx\\n"');
  expect(names(run).sort()).toEqual(["main.py", "pyproject.toml", "runs.txt"]);
});

test("researchers in a subgraph gather what a writer turns into a PDF, through a kill", async () => {
  const serper = await startService(() => [200, { organic: [{ title: "Tides", link: "https://example.com" }] }]);
  const server = await startModelServer([
    call("web_search", { query: "tides" }),
    { hang: true },
    call("search_save_result", { url: "https://example.com", title: "Tides", abs: "Twice a day", detail: "" }),
    "Found",
    call("search_load_all", {}),
    call("report_create_chapter", { title: "Tides", level: 1, content: "Twice a day." }),
    call("report_export_pdf", {}),
    "Written",
  ]);
  const member = (id) => agent(id, server, tools("deep_research:All", "web_search"));
  const { file, folder } = write(
    chain([subgraph("research", chain([member("searcher")])), member("writer"), human("editor")]),
  );
  const run = await killAndResume(file, folder, server, 2, { SERPER_BASE_URL: serper.url, SERPER_DEV_API_KEY: "k" });
  expect(serper.requests).toHaveLength(1);
  expect(toolResults(server.requests[5])[0]).toContain("Twice a day");
  expect(names(run)).toEqual(["search_results.json", "report.md", "report.pdf"].map((name) => `deep_research/${name}`));
});
