import { describe, expect, test } from "vitest";
import { startModelServer } from "../support/model-server.js";
import {
  agent,
  chain,
  edge,
  human,
  inputs,
  literal,
  type Options,
  relay,
  shown,
  start,
  subgraph,
  when,
} from "./workflows.js";

const across = (text: string, fields: Record<string, unknown>, options?: Options) =>
  shown(chain([relay("a"), human("h")], fields), { ...options, task: text });
const named = (name: string) => ({ type: "function", config: { name } });

describe("conditions", () => {
  test.each([
    [{ any: ["a", "b"] }, "xb", true],
    [{ any: ["A"] }, "a", false],
    [{ any: ["A"], case_sensitive: false }, "a", true],
    [{ any: ["a"], none: ["b"] }, "ab", false],
    [{ none: ["b"] }, "a", true],
    [{ any: ["x"], regex: ["(?P<n>\\d)$"] }, "a1\n", true],
    [{ none: ["x"], regex: ["\\d"] }, "a", false],
    [{ any: ["ACCEPT"] }, "A model does not ACCEPT", true],
  ])("keywords %j on %j: %s", async (config, text, passes) => {
    expect((await across(text, when(config))) !== undefined).toBe(passes);
  });

  test.each([
    ["contains_keyword", "a TRIGGER", "other"],
    ["not_contains_keyword", "other", "Trigger"],
    ["length_greater_than_5", "123456", "😀😀😀😀😀"],
    ["code_fail", "x ==CODE EXECUTION FAILED==", "fine"],
    ["code_pass", "fine", "==CODE EXECUTION FAILED=="],
    ["should_stop_loop", "VERDICT :  done.", "Verdict: CONTINUE, verdict: STOP"],
    ["need_reflection_loop", "no verdict", "verdict: stop"],
  ])("%s", async (name, yes, no) => {
    expect(await across(yes, { condition: name })).toBeDefined();
    expect(await across(no, { condition: named(name) })).toBeUndefined();
  });

  test("a condition that throws fails the run, and a retry does not ask the person again", async () => {
    let isBroken = true;
    const flaky = async () => {
      if (isBroken) throw new Error("no database");
      return true;
    };
    const graph = chain([human("h"), relay("out")], { condition: "flaky" });
    const { hub, run, answer } = await start(graph, { functions: { conditions: { flaky } } });
    expect((await answer("yes")).error).toMatchObject({ code: "expression_failed", step: "h" });
    isBroken = false;
    expect(await hub.runs.retry(run.id)).toMatchObject({ status: "completed", output: "yes" });
  });

  test("a condition must return a boolean", async () => {
    const functions = { conditions: { sloppy: () => "false" as never } };
    await expect(across("x", { condition: "sloppy" }, { functions })).rejects.toThrow("Return true or false");
  });
});

describe("processors", () => {
  test.each([
    [{}, "a=1"],
    [{ group: "v", multiple: true, template: "<{match}|$&>" }, "<1|$&>\n<2|$&>"],
    [{ group: 1, case_sensitive: false, multiple: true }, "1\n2\n3"],
    [{ pattern: "z" }, "a=1 b=2 C=3"],
    [{ pattern: "z", on_no_match: "default", default_value: "none" }, "none"],
    [{ pattern: "z", on_no_match: "drop" }, undefined],
  ])("regex_extract with %j", async (config, text) => {
    const process = { type: "regex_extract", config: { pattern: "[a-z]=(?P<v>\\d)", ...config } };
    expect(await across("a=1 b=2 C=3", { process })).toBe(text && inputs(["a", text]));
  });

  test("functions, built in or the user's, change or drop a message", async () => {
    const functions = { processors: { double: async (text: string) => text + text, drop: () => null } };
    expect(await across("é", { process: named("uppercase_payload") })).toBe(inputs(["a", "É"]));
    expect(await across("x", { process: named("double") }, { functions })).toBe(inputs(["a", "xx"]));
    expect(await across("x", { process: named("drop") }, { functions })).toBeUndefined();
  });

  test("when one throws, the message passes unchanged and that is on record", async () => {
    const functions = { processors: { broken: () => Promise.reject(new Error("out of ink")) } };
    const { hub, run } = await start(chain([relay("a"), relay("b")], { process: named("broken") }), { functions });
    expect(run.output).toBe("the task");
    const [warning] = (await hub.audit.list({ type: "step.warning" })).items;
    expect(warning.data.message).toContain("out of ink");
  });
});

describe("dynamic edges", () => {
  const dynamic = (type: string, split?: unknown, config?: unknown) => ({ dynamic: { type, split, config } });
  const words = { type: "regex", config: { pattern: "\\w+" } };
  const joiner = () =>
    startModelServer(
      ({ messages }) =>
        `(${messages
          .slice(1)
          .map(({ content }) => content)
          .join(" ")})`,
    );

  test.each([
    [{ type: "regex", config: { pattern: "<(\\w)>", group: 1 } }, "<a> lost <b>", ["a", "b"]],
    [{ type: "regex", config: { pattern: "<(\\w)>", group: "other" } }, "<a>", ["<a>"]],
    [{ type: "regex", config: { pattern: "z" } }, "whole", ["whole"]],
    [{ type: "regex", config: { pattern: "z", on_no_match: "empty" } }, "whole", [""]],
    [{ type: "json_path", config: { json_path: "a.0" } }, '{"a":[["x",{"k":[1,"p,q"]}]]}', ["x", '{"k": [1, "p,q"]}']],
    [{ type: "json_path", config: { json_path: "a" } }, "not json", ["not json"]],
  ])("%j splits %j", async (split, task, units) => {
    const graph = chain([relay("a"), relay("each"), human("h")], dynamic("map", split));
    expect(await shown(graph, { task })).toBe(inputs(...units.map((unit) => ["each", unit])));
  });

  test("a map asks max_parallel questions at a time, and keeps the order of the units", async () => {
    const graph = chain([relay("a"), human("each"), human("all")], dynamic("map", words, { max_parallel: 2 }));
    const { hub, run } = await start(graph, { task: "x y z" });
    const reply = async (unit: string, open: number) => {
      const { questions } = await hub.runs.wait(run.id);
      expect(questions).toHaveLength(open);
      const { id } = questions.find(({ content }) => content === inputs(["a", unit])) ?? { id: "none" };
      await hub.answer(id, { by: "p1", text: unit.toUpperCase() });
    };
    await reply("y", 2);
    await reply("z", 2);
    await reply("x", 1);
    const [all] = (await hub.runs.wait(run.id)).questions;
    expect(all.content).toBe(inputs(["each", "X"], ["each", "Y"], ["each", "Z"]));
  });

  test("static inputs go to every unit of a map, and only to the first round of a tree", async () => {
    const server = await joiner();
    const graph = (type: string) => ({
      start: ["a", "brief"],
      nodes: [relay("a"), literal("brief", "S"), agent("join", server), human("h")],
      edges: [edge("a", "join", dynamic(type, words, { group_size: 2 })), edge("brief", "join"), edge("join", "h")],
    });
    expect(await shown(graph("map"), { task: "1 2" })).toBe(inputs(["join", "(S 1)"], ["join", "(S 2)"]));
    expect(await shown(graph("tree"), { task: "1 2 3 4 5" })).toBe(inputs(["join", "(((S 1 2) (S 3 4)) ((S 5)))"]));
    const calls = server.requests.length;
    expect(await shown(graph("tree"), { task: "alone" })).toBe(inputs(["join", "alone"]));
    expect(server.requests).toHaveLength(calls);
  });

  test("a tree whose node reduces nothing ends after one round", async () => {
    const graph = chain([relay("a"), relay("same"), human("h")], dynamic("tree", words));
    expect(await shown(graph, { task: "x y" })).toBe(inputs(["same", "x"], ["same", "y"]));
  });

  test("a map over a subgraph makes a copy for each unit", async () => {
    const each = subgraph("each", chain([human("first"), human("second")]));
    const { run, answer } = await start(chain([relay("a"), each], dynamic("map", words)), { task: "x y" });
    expect(run.questions.map(({ step }) => step)).toEqual(["first", "first"]);
    expect((await answer("1")).questions.map(({ step }) => step).sort()).toEqual(["first", "second"]);
  });
});
