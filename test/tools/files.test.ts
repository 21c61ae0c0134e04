import { existsSync, linkSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { agent } from "../../src/index.js";
import { builtInTools } from "../../src/tools/index.js";
import { startModelServer } from "../support/model-server.js";
import { call, startStep, toolResults } from "../support/restartable.js";
import { workspaceWith } from "./support.js";

describe("the workspace", () => {
  function withLinks() {
    const it = workspaceWith({ "own.txt": "own" });
    writeFileSync(join(it.outside, "kept.txt"), "not for the agent");
    symlinkSync(it.outside, join(it.workspace, "up"));
    symlinkSync(join(it.outside, "kept.txt"), join(it.workspace, "link.txt"));
    symlinkSync(join(it.outside, "new.txt"), join(it.workspace, "broken.txt"));
    return it;
  }

  test("no tool reads or writes outside it, by any path or link", async () => {
    const { use, outside } = withLinks();
    const through = [
      "../kept.txt",
      join(outside, "kept.txt"),
      "up/kept.txt",
      "a/../../kept.txt",
      "up/a/b",
      "../work2/a",
    ];
    const following = (path) => [
      ["read_text_file_snippet", { path }],
      ["read_file_segment", { path }],
      ["load_file", { path_or_id: path }],
      ["save_file", { path, content: "x" }],
      ["apply_text_edits", { path, start_line: 1 }],
      ["list_directory", { path }],
      ["create_folder", { path }],
      ["copy_path", { src: path, dst: "copy" }],
    ];
    const replacing = (path) => [
      ["delete_path", { path, recursive: true }],
      ["move_path", { src: path, dst: "moved" }],
      ["rename_path", { src: "own.txt", dst: path, overwrite: true }],
      ["copy_path", { src: "own.txt", dst: path, overwrite: true }],
    ];
    for (const [name, args] of [
      ...[...through, "link.txt", "broken.txt"].flatMap(following),
      ...through.flatMap(replacing),
    ]) {
      await expect(use(name, args), `${name} ${JSON.stringify(args)}`).rejects.toThrow("outside the workspace");
    }
    const found = await use("search_in_files", { pattern: "agent", globs: ["../*", "up/*", "*.txt"] });
    expect(found).toMatchObject({ matches: [], searched_files: 1 });
    expect(JSON.stringify(await use("describe_available_files"))).not.toContain("kept.txt");
    expect(await use("delete_path", { path: "up" })).toMatchObject({ type: "link" });
    expect(readdirSync(outside).sort()).toEqual(["kept.txt", "work"]);
    expect(readFileSync(join(outside, "kept.txt"), "utf8")).toBe("not for the agent");
  });

  test("a hard link is neither read nor written through", async () => {
    const { use, outside, workspace } = withLinks();
    linkSync(join(outside, "kept.txt"), join(workspace, "hard.txt"));
    await expect(use("read_file_segment", { path: "hard.txt" })).rejects.toThrow("hard link");
    await expect(use("copy_path", { src: "hard.txt", dst: "copy" })).rejects.toThrow("hard link");
    await use("save_file", { path: "hard.txt", content: "new" });
    expect(readFileSync(join(outside, "kept.txt"), "utf8")).toBe("not for the agent");
  });

  test("uploads, the workspace itself and a file copied onto itself all survive", async () => {
    const { use, read, workspace } = workspaceWith({ "attachments/a.txt": "sent", "d/b.txt": "b" });
    for (const path of ["./attachments/a.txt", "d/../attachments/a.txt", join(workspace, "attachments/a.txt")]) {
      await expect(use("save_file", { path, content: "" })).rejects.toThrow("uploads");
      await expect(use("delete_path", { path })).rejects.toThrow("uploads");
    }
    await expect(use("delete_path", { path: ".", recursive: true })).rejects.toThrow("workspace itself");
    await expect(use("copy_path", { src: "d/b.txt", dst: "./d/b.txt", overwrite: true })).rejects.toThrow("overlap");
    await expect(use("move_path", { src: "d/b.txt", dst: "d", overwrite: true })).rejects.toThrow("overlap");
    await use("copy_path", { src: "attachments", dst: "attachments_old" });
    await use("save_file", { path: "attachments_old/a.txt", content: "!", mode: "append" });
    expect(["attachments/a.txt", "d/b.txt", "attachments_old/a.txt"].map((name) => read(name))).toEqual([
      "sent",
      "b",
      "sent!",
    ]);
  });
});

test.each([
  ["replaces", "a\nb\nc\n", { start_line: 2, replacement: "x\ny" }, "a\nx\ny\nc\n"],
  ["inserts", "a\nb\n", { start_line: 1, end_line: 0, replacement: "x" }, "x\na\nb\n"],
  ["deletes", "a\nb\nc\n", { start_line: 1, end_line: 2 }, "c\n"],
  ["appends", "a", { start_line: 2, end_line: null, replacement: "b" }, "a\nb"],
  [
    "keeps line ends and a mark",
    "\ufeffé\r\nb\nc\r\n",
    { start_line: 3, replacement: "x\ny" },
    "\ufeffé\r\nb\nx\r\ny\r\n",
  ],
  ["adds no mark", "a\n", { start_line: 1, replacement: "é" }, "é\n"],
  ["converts", "a\r\nb", { start_line: 1, replacement: "x", newline: "lf", ensure_trailing_newline: true }, "x\nb\n"],
])("an edit %s", async (_what, before, edit, after) => {
  const { use, read } = workspaceWith({ f: before });
  await use("apply_text_edits", { path: "f", ...edit });
  expect(read("f")).toBe(after);
});

test("an edit keeps a file's encoding, and changes nothing if it cannot be made", async () => {
  const { use, read } = workspaceWith({ f: Buffer.from("\ufeffé\nb\n", "utf16le"), g: Buffer.from("é\n", "latin1") });
  await use("apply_text_edits", { path: "f", start_line: 2, replacement: "ü" });
  expect(read("f", "utf16le")).toBe("\ufeffé\nü\n");
  const edit = { path: "g", start_line: 1, encoding: "latin-1" };
  await expect(use("apply_text_edits", { ...edit, replacement: "字" })).rejects.toThrow("cannot hold");
  await expect(use("apply_text_edits", { ...edit, end_line: 5 })).rejects.toThrow("has 1 lines");
  expect(read("g", "latin1")).toBe("é\n");
});

test("reading, listing and searching say where they stopped", async () => {
  const files = { "B.py": "one\nTwo(\nthree\n", "a/c.txt": "two", ".hidden": "two", "z.bin": "two\0" };
  const { use } = workspaceWith(files);
  const segment = await use("read_file_segment", {
    path: "B.py",
    start_line: 2,
    line_count: 1,
    inline_line_numbers: true,
  });
  expect(segment).toMatchObject({ snippet: "2:Two(\n", end_line: 2, total_lines: 3, truncated: true });
  const snippet = await use("read_text_file_snippet", { path: "B.py", offset: 4, limit: 3 });
  expect(snippet).toEqual({ snippet: "Two", truncated: true, length: 15, offset: 4 });
  const listed = await use("list_directory", { recursive: true, limit: 3 });
  expect([listed.entries.map((entry) => entry.relative_path), listed.truncated]).toEqual([
    ["a", "a/c.txt", "B.py"],
    true,
  ]);
  const found = async (args) => (await use("search_in_files", args)).matches;
  expect((await found({ pattern: "(?P<n>two)" })).map(({ file }) => file)).toEqual(["a/c.txt", "B.py"]);
  expect(await found({ pattern: "wo(", use_regex: false, globs: ["**/*.py"] })).toEqual([
    { file: "B.py", line: 2, column: 2, line_text: "Two(", before: ["one"], after: ["three"] },
  ]);
  expect(await found({ pattern: "two", case_sensitive: true, exclude_globs: ["a/**"] })).toEqual([]);
  expect(await use("search_in_files", { pattern: "two", max_results: 1 })).toMatchObject({ limited: true });
});

test("any agent can use the tools, behind an approval, and sees an image that it loads", async () => {
  const { workspace } = workspaceWith({ "chart.png": Buffer.from([137, 80, 78, 71, 0]) });
  const server = await startModelServer([
    call("save_file", { path: "note.txt", content: "draft" }),
    call("load_file", { path_or_id: "chart.png" }),
    call("load_file", { path_or_id: "../x" }),
    "done",
  ]);
  const tools = [
    ...builtInTools(["load_file"], { workspace }),
    ...builtInTools(["save_file"], { workspace, approval: true }),
  ];
  const it = await startStep(agent({ model: server.model, tools, input: "Go" }));
  expect(existsSync(join(workspace, "note.txt"))).toBe(false);
  await it.restart();
  expect((await it.answer(it.run.questions[0], { outcome: "approved" })).output).toBe("done");
  expect(readFileSync(join(workspace, "note.txt"), "utf8")).toBe("draft");
  expect(JSON.stringify(server.requests[2].body.messages.at(-1))).toContain("data:image/png;base64,iVBORwA=");
  expect(toolResults(server.requests[3]).at(-1)).toContain("outside the workspace");
});

test("without a folder each run has its own, and a tool that runs code must be allowed", async () => {
  const server = await startModelServer([call("save_file", { path: "a", content: "x" }), "done"]);
  const { store, run } = await startStep(
    agent({ model: server.model, tools: builtInTools(["file:All"]), input: "Go" }),
  );
  expect(readFileSync(join(store, "..", "workspaces", run.id, "main", "a"), "utf8")).toBe("x");
  for (const name of [
    "uv_run",
    "install_python_packages",
    "init_python_env",
    "execute_code",
    "render_manim",
    "concat_videos",
  ]) {
    expect(() => builtInTools([name])).toThrow("allowCode");
  }
  expect(() => builtInTools(["files:All"])).toThrow('Did you mean "file:All"?');
});
