import { afterEach, describe, expect, test, vi } from "vitest";
import { loadFlow } from "../../src/formats/load.js";
import { failure } from "../support/hubs.js";
import {
  agent,
  chain,
  edge,
  human,
  literal,
  node,
  type Options,
  refusal,
  relay,
  start,
  subgraph,
  when,
  write,
} from "./workflows.js";

afterEach(() => vi.unstubAllEnvs());

const unused = { url: "${BASE_URL}" };
const fileNode = (path: string) => node("s", "subgraph", { type: "file", config: { path } });
const says = async (content: string, vars: unknown, options?: Options) =>
  (await start({ vars, graph: chain([literal("a", content)]) }, options)).run.output;

async function warningsOf(graph: Record<string, unknown>, options: Options = {}) {
  const warnings: string[] = [];
  await loadFlow(write(graph).file, {
    checkOnly: true,
    ...options,
    onWarning: ({ message }) => warnings.push(message),
  });
  return warnings.join("\n");
}

describe("variables", () => {
  test("the caller's win over vars, vars over the environment, and that over .env", async () => {
    for (const name of ["V1", "V2", "V3"]) vi.stubEnv(name, "env");
    const files = { ".env": '\uFEFFV3=file\r\n# note\r\nexport V4="file"\r\n' };
    const text = await says("${V1} ${V2} ${V3} ${V4}", { V1: "vars", V2: "vars" }, { vars: { V1: "caller" }, files });
    expect(text).toBe("caller vars env file");
  });

  test("they nest, and a value is not searched for placeholders again", async () => {
    vi.stubEnv("OUTER", "${NOT_ONE} $&");
    expect(await says("<${A}>", { A: "${B}!", B: "${OUTER}", OUTER: "${OUTER}" })).toBe("<${NOT_ONE} $&!>");
  });

  test("a lone placeholder keeps its type", async () => {
    const graph = chain([human("h"), relay("out")], when({ any: "${WORDS}" }));
    const { run } = await start({ vars: { WORDS: ["YES", "SURE"] }, graph });
    expect(run.questions[0].outcomes).toEqual(["YES", "SURE"]);
  });

  test("an unset one stops a run, and only draws a warning from a check", async () => {
    const graph = chain([literal("a", "${NOT_SET}"), node("b", "loop_counter", { max_iterations: "${NOT_SET}" })]);
    expect(await refusal(graph)).toMatch(
      /flow\.yaml:\d+:\d+: graph\.nodes\[0\]\.config\.content: \$\{NOT_SET\} is not set/,
    );
    expect(await warningsOf(graph)).toContain("${NOT_SET} is not set");
  });

  test("an unset one is reported once, however often it is used", async () => {
    const graph = chain([literal("a", "${NOT_SET}"), literal("b", "${NOT_SET} ${NOR_THIS}")]);
    expect((await refusal(graph)).match(/\w+\} is not set/g)).toEqual(["NOT_SET} is not set", "NOR_THIS} is not set"]);
  });

  test("a circle, and an expansion past the size limit, are refused", async () => {
    const graph = chain([literal("a", "${V0}")]);
    expect(await refusal({ vars: { V0: "${B}", B: "x${V0}" }, graph })).toContain("V0 -> B -> V0");
    const doubling = Array.from({ length: 60 }, (_, at) => [`V${at}`, `\${V${at + 1}}\${V${at + 1}}`]);
    expect(await refusal({ vars: { ...Object.fromEntries(doubling), V60: "x" }, graph })).toContain("over the limit");
  });
});

describe("subgraph files", () => {
  test("their vars override the parent's, and they see the others", async () => {
    const part = { vars: { A: "inner" }, graph: chain([literal("a", "${A} ${B}")]) };
    const root = { vars: { A: "outer", B: "outer" }, graph: chain([fileNode("parts/one.yaml")]) };
    const files = { "parts/one.yaml": chain([fileNode("two.yaml")]), "parts/two.yaml": part };
    expect((await start(root, { files })).run.output).toBe("inner outer");
  });

  test("in a ChatDev project, a path may start from yaml_instance or from the project", async () => {
    const files = {
      "yaml_instance/team/main.yaml": { graph: chain([fileNode("parts/one.yaml")]) },
      "yaml_instance/parts/one.yaml": { graph: chain([fileNode("yaml_instance/two.yaml")]) },
      "yaml_instance/two.yaml": { graph: chain([literal("a", "${FROM_PROJECT}")]) },
      ".env": "FROM_PROJECT=1",
    };
    const { folder } = write({}, files);
    expect((await loadFlow(`${folder}/yaml_instance/team/main.yaml`)).name).toBe("main");
  });

  test("one that is missing, or includes itself, is refused", async () => {
    expect(await refusal(chain([fileNode("gone.yaml")]))).toContain("There is no such file");
    expect(await refusal(chain([fileNode("flow.yaml")]))).toContain("A subgraph includes itself");
  });
});

describe("what is refused", () => {
  const two = [relay("a"), relay("b")];
  const map = (config: unknown) => ({ dynamic: { type: "map", config } });
  test.each([
    [chain(two, { condition: "code_fial" }), 'The condition "code_fial" is not built in. Did you mean "code_fail"?'],
    [chain(two, { condition: "toString" }), 'The condition "toString" is not built in'],
    [chain(two, { condition: { type: "function", config: { nmae: "code_fail" } } }), '"name" is required'],
    [chain(two, { conditon: "code_fail" }), 'Did you mean "condition"?'],
    [chain(two, { process: { type: "function", config: { name: "shout" } } }), 'The processor "shout" is not built in'],
    [chain(two, when({})), "at least one entry"],
    [chain(two, when({ regex: ["(a"] })), "never closed"],
    [chain(two, { trigger: "maybe" }), "true or false"],
    [chain(two, { dynamic: { type: "tree", config: { group_size: 1 } } }), "2 or more"],
    [{ start: "a", nodes: two, edges: [edge("a", "c")] }, 'No node has the id "c"'],
    [{ start: "a", end: "a", nodes: [relay("a"), relay("a")] }, "used twice"],
    [{ start: "a", nodes: two }, 'under "end"'],
    [{ start: ["a", "b"], end: "a", nodes: two, edges: [edge("a", "b"), edge("b", "a")] }, "in one cycle"],
    [
      {
        start: "a",
        nodes: [...two, relay("c")],
        edges: [edge("a", "c", map({})), edge("b", "c", map({ max_parallel: 1 }))],
      },
      "disagree",
    ],
    [chain([node("a", "humna")]), 'Did you mean "human"?'],
    [chain([node("a", "literal")]), '"content" is required'],
    [{ nodes: "none" }, "must be a list"],
    [{ graph: null }, "at least one node"],
    [
      { ...chain(two), memory: [{ name: "m", type: "simple", config: { memory_path: "../m.json" } }] },
      "inside the workflow's folder",
    ],
  ])("%#: %j", async (graph, reason) => {
    expect(await refusal(graph)).toContain(reason);
  });

  test("every missing feature is named at once, with how to supply it", async () => {
    const tooling = [{ type: "function", config: { tools: [{ name: "price_of" }, { name: "shop:All" }] } }];
    const config = { tooling, memories: [{ name: "other" }] };
    const memory = [{ name: "m", type: "mem0", config: {} }];
    const message = await refusal({ ...chain([agent("a", unused, config)]), memory }, { checkOnly: true });
    expect(message).toContain('The tool "price_of" is not built in. Export it under "tools" from functions.ts');
    for (const part of ['module: "shop"', '"api_key" is required', 'No memory is named "other"']) {
      expect(message).toContain(part);
    }
  });

  test("a tool given twice, or one that cannot be called", async () => {
    const withTools = (...names: string[]) =>
      chain([
        agent("a", unused, { tooling: [{ type: "function", config: { tools: names.map((name) => ({ name })) } }] }),
      ]);
    expect(await refusal(withTools("call_user", "user:All"), { checkOnly: true })).toContain("twice");
    const functions = { tools: { bad: {} as never } };
    expect(await refusal(withTools("bad"), { checkOnly: true, functions })).toContain("needs an execute function");
  });

  test("a run takes a task and nothing else", async () => {
    const { hub, flow } = await start(chain([relay("a")]));
    expect((await failure(hub.start(flow, { tsak: "x" }))).message).toContain('Did you mean "task"?');
  });
});

describe("lenient readings, each with a warning", () => {
  test("a graph without a start begins at the nodes with no edge in", async () => {
    const { run, warnings } = await start(chain([subgraph("s", { nodes: [literal("only", "ran")] })]));
    expect(run.output).toBe("ran");
    expect(warnings).toEqual([expect.stringContaining('starts at "only"')]);
  });

  test("tooling as a mapping, the old name of a tool, and a null config", async () => {
    const tooling = { type: "function", config: { tools: [{ name: "get_webpage_content" }] } };
    const graph = {
      ...chain([agent("a", unused, { tooling })]),
      memory: [{ name: "m", type: "blackboard", config: null }],
    };
    const warnings = await warningsOf(graph, { functions: { tools: { read_webpage_content: { execute() {} } } } });
    for (const part of ["a list of one", '"read_webpage_content"', "read as {}"]) expect(warnings).toContain(part);
  });

  test("a repeated edge replaces the earlier one", async () => {
    const edges = [edge("a", "b", { condition: false }), edge("a", "b")];
    const { run, warnings } = await start({ start: "a", nodes: [relay("a"), relay("b")], edges });
    expect([run.output, warnings.length]).toEqual(["the task", 1]);
  });
});

test("YAML 1.1 is read as ChatDev reads it, and an unquoted keyword stays the word that was typed", async () => {
  const text = `graph:
  start: Y
  nodes: [{id: Y, type: human, config: {}, colour: red}, {id: 2, type: passthrough, config: {}}]
  edges: [{from: Y, to: 2, trigger: on, condition: {type: keyword, config: {any: [YES]}}}]`;
  const { run, answer } = await start({}, { files: { "flow.yaml": text } });
  expect(run.questions).toMatchObject([{ step: "Y", outcomes: ["YES"] }]);
  expect((await answer("YES")).output).toBe("YES");
});

describe("a graph with no one last node", () => {
  const fork = { start: ["a", "b"], nodes: [literal("a", "first"), literal("b", "second")] };

  test("runs with an empty end, as ChatDev's editor writes it", async () => {
    const loop = { start: "h", end: [], nodes: [human("h")], edges: [edge("h", "h", when({ none: ["ACCEPT"] }))] };
    const { answer, warnings } = await start(loop);
    expect(await answer("ACCEPT")).toMatchObject({ status: "completed", output: "" });
    expect(warnings).toEqual([expect.stringContaining("output is empty")]);
    expect((await start({ ...fork, end: [] })).run.output).toBe("first");
  });

  test("needs no end in a subgraph file", async () => {
    const { run, warnings } = await start(chain([fileNode("fork.yaml")]), { files: { "fork.yaml": { graph: fork } } });
    expect([run.output, warnings]).toEqual(["first", [expect.stringContaining('that of "a"')]]);
  });
});
