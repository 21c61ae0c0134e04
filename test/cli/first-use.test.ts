import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { cli } from "../support/cli.js";
import { project } from "./support.js";

test("a command to copy starts with npx for someone who came through it", async () => {
  const { cwd } = project();
  const through = (event: string, ...args: string[]) => cli(args, { cwd, env: { npm_lifecycle_event: event } });
  expect((await through("npx", "init", "a")).stdout).toContain("\n  npx handraise run flow.yaml");
  expect((await through("test", "init", "b")).stdout).toContain("\n  handraise run flow.yaml");
  expect((await through("npx", "run", "a/flow.yaml", "--no-wait")).stderr).toContain(": npx handraise answer q");
});

test("the command that answers someone else's question says to name them", async () => {
  const { run, write } = project();
  const gate = "human_feedback: {message: Pay?, emit: [approved, rejected], to: p1}";
  write("pay.yaml", `name: pay\nmethods:\n  a: {start: true, do: {call: expression, expr: "1"}, ${gate}}`);
  const [, command] = /handraise (answer .*)/.exec((await run(["run", "pay.yaml", "--no-wait"])).stderr);
  const filled = command.replace("OUTCOME", "approved").replace("PERSON", "p1");
  expect(await run(filled.split(" "))).toMatchObject({ code: 0, json: { status: "decided" } });
});

test("git passes over the default store, and not a folder that the user named", async () => {
  const { cwd, start } = project();
  await Promise.all([start(), start("--store", "data/reviews.db")]);
  const git = (...args: string[]) => execFileSync("git", args, { cwd, encoding: "utf8" });
  git("init", "--quiet");
  expect(git("status", "--porcelain")).toBe("?? data/\n?? flow.yaml\n?? steps.mjs\n");
});
