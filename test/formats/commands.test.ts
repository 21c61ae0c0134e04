import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { DEFAULT_MODEL } from "../../src/models/settings.js";
import { cli } from "../support/cli.js";
import { folderWith } from "../support/folder.js";
import { only } from "./running.js";

const ARTICLE = resolve("examples/flow-files/article.yaml");

function project(files = {}) {
  const folder = folderWith(files);
  return { ...folder, handraise: (...args) => cli(args, { cwd: folder.folder }) };
}

test("the article example is started by one process, answered twice by others, and published", async () => {
  const { handraise } = project();
  const started = await handraise("run", ARTICLE, "--input", "topic=owls", "--no-wait", "--json");
  expect(started.code).toBe(3);
  const revised = await handraise(
    "answer",
    started.json.questions[0].id,
    "--outcome",
    "revise",
    "--text",
    "Add a map",
    "--json",
  );
  const { json } = await handraise("answer", revised.json.run.questions[0].id, "--text", "LGTM", "--json");
  expect(json.run.output.published).toBe("A short guide to owls\nRevised: Add a map");
});

test("init writes a project that runs, and overwrites nothing", async () => {
  const { folder, path, write, handraise } = project({ "handraise.yaml": "store: mine.db" });
  expect((await handraise("init", "--json")).json.files).toEqual(["flow.yaml", "steps.mjs"]);
  const { json } = await cli(["run", "flow.yaml", "--json"], { cwd: folder, input: "approved\n" });
  expect(json.output.published).toBe("Lantern is out today.");
  write("flow.yaml", "mine");
  expect(await handraise("init")).toMatchObject({ code: 1, stderr: expect.stringContaining("flow.yaml exists") });
  expect(readFileSync(path("flow.yaml"), "utf8")).toBe("mine");
});

test("a starter is written whole or not at all, and a word that names one is still a folder", async () => {
  const { path, handraise } = project({ "taken/people.csv": "mine", "own/handraise.yml": "{}" });
  expect(await handraise("init", "taken", "--starter", "production")).toMatchObject({ code: 1 });
  expect(readdirSync(path("taken"))).toEqual(["people.csv"]);
  expect((await handraise("init", "own", "--starter", "production")).stdout).toContain("Kept your own/handraise.yml.");
  expect(readdirSync(path("own"))).not.toContain("handraise.yaml");
  expect((await handraise("init", "production", "--json")).json.files).toContain("production/flow.yaml");
  expect(readFileSync(path("production/handraise.yaml"), "utf8")).toContain(`# model: ${DEFAULT_MODEL}`);
});

test("the settings that init writes, and those of the manual, are valid", async () => {
  const { folder, handraise } = project();
  await handraise("init", "new");
  expect((await handraise("check", "new/handraise.yaml")).code).toBe(0);
  const example = ["check", resolve("examples/settings/handraise.yaml")];
  expect((await cli(example, { cwd: folder, env: { HOOK_SECRET: "whsec_c2VjcmV0" } })).code).toBe(0);
  expect(await handraise(...example)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("HOOK_SECRET is not set"),
  });
});

test("check, given rules, names a command that checks them", async () => {
  const { handraise } = project({ "rules.yaml": "rules:\n  - {name: all, action: alow}\n" });
  expect(await handraise("check", "rules.yaml")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("handraise rules replay FILE"),
  });
  expect((await handraise("rules", "replay", "rules.yaml")).stderr).toContain("rules.yaml:2:");
});

test("check lists problems for people and for programs", async () => {
  const { handraise } = project({ "bad.yaml": only("{call: expression, expr: stat.x}", "    routr: true") });
  const { code, stderr, json } = await handraise("check", "bad.yaml", "--json");
  expect(code).toBe(2);
  expect(stderr).toContain('bad.yaml:6:5: methods.only.routr: Unknown key "routr". Did you mean "router"?');
  expect(json.error.problems.map(({ line }) => line)).toEqual([5, 6]);
  expect((await handraise("check", resolve("examples/flow-files"), "--json")).json.flows).toContainEqual(
    expect.objectContaining({ name: "article", gates: ["draft"] }),
  );
});

test("graph prints Mermaid, or writes an SVG", async () => {
  const { path, handraise } = project();
  expect((await handraise("graph", ARTICLE)).stdout).toContain('n2 -->|"approved"| n3');
  await handraise("graph", ARTICLE, "--out", "a.svg");
  expect(readFileSync(path("a.svg"), "utf8")).toMatch(/^<svg .*>publish<\/text>/s);
});

test("a TypeScript step and a TypeScript flow run in a folder with no packages", async () => {
  const { handraise } = project({
    "flow.yaml": only("{ref: 'steps:double', with: {n: 21}}"),
    "steps.ts":
      'import { twice } from "./twice.js";\nexport const double = ({ n }: { n: number }) => { console.log("noise"); return twice(n); };',
    "twice.ts": 'import { two } from "./two.js";\nexport const twice = (n: number): number => n * two;',
    "two.js": "export const two = await Promise.resolve(2);",
    "typed.ts": `import { defineFlow } from "handraise";
      import { z } from "zod";
      const least: number = await Promise.resolve(1);
      export default defineFlow("typed", { state: z.object({ n: z.number().min(least).default(2) }) })
        .start("ask", ({ state }) => state.n, { humanFeedback: { message: "Go?", outcomes: ["approved"] } })
        .listen("go", "approved", ({ input }) => input.output + 1);`,
  });
  expect((await handraise("run", "flow.yaml", "--json")).json.output).toBe(42);
  const { json } = await handraise("run", "typed.ts", "--no-wait", "--json");
  expect((await handraise("answer", json.questions[0].id, "--outcome", "approved", "--json")).json.run.output).toBe(3);
});

test("show gives the state of each delivery, and why one failed", async () => {
  const { handraise } = project({
    "flow.yaml": only("{call: expression, expr: '1'}", "    human_feedback: {message: m, provider: 'pager:send'}"),
    "pager.mjs": 'export function send() { throw new Error("the pager is down"); }',
  });
  const { json } = await handraise("run", "flow.yaml", "--no-wait", "--json");
  const { stdout } = await handraise("show", json.questions[0].id);
  expect(stdout).toMatch(/^question +provider:f\/only +pending until \S+ +\d +.*the pager is down/m);
});
