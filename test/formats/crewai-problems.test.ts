import { expect, onTestFinished, test, vi } from "vitest";
import { loadFlow } from "../../src/formats/load.js";
import { folderWith } from "../support/folder.js";
import { failure, openHub } from "../support/hubs.js";
import { only } from "./running.js";

const ONE = "{call: expression, expr: '1'}";
const FILES = {
  "steps.mjs": "export const publish = () => 1; export const size = 3;",
  "bank.py": "def refund(): pass",
};
const load = (text, options = {}, files = {}) =>
  loadFlow(folderWith({ "flow.yaml": text, ...FILES, ...files }).path("flow.yaml"), options);
const problemsOf = async (text, files = {}) => {
  const error = await failure(load(text, {}, files));
  expect(error.code).toBe("invalid_flow");
  return error.details.problems;
};

test("all problems come at once, each once, with its line and a suggestion", async () => {
  const problems = await problemsOf(`name: article
descripton: x
methods:
  draft:
    start: true
    do: {call: expression, expr: stat.topic}
    human_feedback:
      message: Publish?
      emitt: [approved, rejected]
      default_outcome: rejcted
      deadline: 30
  publish:
    lisen: approved
    do: {ref: "steps:pubish", with: {text: "\${outputs.drafft}"}}
  notify:
    listen:
      or:
        - publish
        - aproved
    do: {call: expresion, expr: "1"}
`);
  expect(problems.map(({ line, message }) => `${line} ${/Did you mean "(.*)"|unit/.exec(message)?.[0]}`)).toEqual([
    '2 Did you mean "description"',
    '6 Did you mean "state"',
    '9 Did you mean "emit"',
    '10 Did you mean "rejected"',
    "11 unit",
    '13 Did you mean "listen"',
    '14 Did you mean "publish"',
    '14 Did you mean "draft"',
    '19 Did you mean "approved"',
    '20 Did you mean "expression"',
  ]);
});

const gate = (options) => only(ONE, `    human_feedback: {message: m, ${options}}`);
const agent = (options) => only(`{call: agent, with: {input: x, ${options}}}`);
const crew = (options, task = "") =>
  only(
    `{call: crew, with: {agents: {ann: {role: r}}, tasks: [{description: d, expected_output: e, ${task}}], ${options}}}`,
  );

test.each([
  [`schema: crewai.flow/v2\n${only(ONE)}`, /schema: Expected one of: handraise.flow\/v1, crewai.flow\/v1/],
  ["name: f\nmethods: {a: {start: true}}", /methods.a: "do" is missing/],
  ["name: f\nmethods: {a: null}", /methods.a: Expected a mapping/],
  ["name: f\nmethods: {}", /No step is a start/],
  ["name: f", /"methods" is missing/],
  [only(ONE).replace("name: f\n", ""), /"name" is missing/],
  [only(ONE, `  only: {start: true, do: ${ONE}}`), /"only" appears twice/],
  [only(ONE, `  my step: {start: true, do: ${ONE}}`), /letters, digits and _/],
  [only(ONE, `  b: {do: ${ONE}}`), /would never run/],
  [only(ONE, `  b: {listen: {or: [only, b]}, do: ${ONE}}`), /listens to its own name/],
  [only(ONE, `  b: {listen: [only], do: ${ONE}}`), /listen: Expected text or a mapping, but found a list/],
  [only(ONE, `  b: {start: true, listen: only, do: ${ONE}}`), /A start ignores "listen"/],
  [only(ONE, "    emit: [a]"), /Add "router: true"/],
  [
    only("{call: expression, expr: \"true ? 'high' : 'low'\"}", `    router: true\n  b: {listen: hihg, do: ${ONE}}`),
    /Did you mean "high"/,
  ],
  [only("{call: expression, expr: '1 +'}"), /do.expr: Bad expression/],
  [only("{call: expression, expr: item}"), /"item" is not known/],
  [only("{call: expression, expr: '1', if: 'true'}"), /Unknown key "if"/],
  [only("{ref: 'steps:publish', with: {a: [x, '${']}}"), /with.a\[1\]: A \$\{ is not closed/],
  [
    only("{call: each, in: '[]', do: [{name: a, action: {call: each, in: '[]', do: []}}]}"),
    /action.call: Expected one of/,
  ],
  [only(`{call: each, in: '[]', do: [{name: a, action: ${ONE}}, {name: a, action: ${ONE}}]}`), /"a" is used twice/],
  [only("{ref: publish}"), /A ref is "file:name"/],
  [only("{ref: '../steps:publish'}"), /A ref is "file:name"/],
  [only("{ref: 'stepz:publish'}"), /no stepz.ts.*Did you mean "steps"/],
  [only("{ref: 'steps.mjs:publish'}"), /Leave out the extension: "steps:publish"/],
  [only("{ref: 'steps:size'}"), /is not a function/],
  [only("{ref: 'steps:publish.constructor'}"), /does not export/],
  [only("{ref: 'bank:refnd'}"), /bank.py has no "refnd". Did you mean "refund"/],
  [only("{call: flow, file: flow.yaml}"), /cannot run itself/],
  [only("{call: flow, file: none.yaml}"), /do.file: Cannot read .*none.yaml/],
  [gate("default_outcome: a"), /human_feedback.default_outcome/],
  [gate("emit: [a, a]"), /human_feedback.emit/],
  [gate("emit: [a], on_expiry: a"), /on_expiry.*deadline/],
  [gate("emit: [a], outcomes: [b]"), /Keep one/],
  [gate("form: {type: objekt}"), /human_feedback.form/],
  [gate("llm: {model: gpt-4o, temprature: 0}"), /Did you mean "temperature"/],
  [`${only(ONE)}state: {reducers: {a: apend}}`, /Did you mean "append"/],
  [`${only(ONE)}conversational: {}`, /conversational flows are not supported/],
  [`${only(ONE)}config: {input_provider: 'a:b'}`, /"input_provider" is not supported/],
  [agent("from_repository: x"), /"from_repository" is not supported/],
  [agent("settings: {allow_delegation: true}"), /"allow_delegation" is not supported/],
  [agent("tools: [SerperDevTool]"), /tools by short name are not supported/],
  [agent("mcps: [snowflake]"), /hosted MCP connections are not supported/],
  [crew("process: hierarchical"), /hierarchical process is not supported/],
  [crew("", "async_execution: true"), /"async_execution" is not supported/],
  [crew("", "agent: anne"), /Did you mean "ann"/],
  [crew("", "context: [later]"), /No earlier task is named "later"/],
  [only("{call: crew, from_declaration: ../crew}"), /within the flow's folder/],
])("one problem is reported (%#): %s", async (text, message) => {
  const problems = await problemsOf(text);
  expect(problems.map(({ path, message }) => `${path}: ${message}`)).toEqual([expect.stringMatching(message)]);
});

test("a problem in a child flow names the child's file and line", async () => {
  const problems = await problemsOf(only("{call: flow, file: sub/child.yaml}"), {
    "sub/child.yaml": only("{call: expression, expr: nope}"),
  });
  expect(problems).toMatchObject([{ file: expect.stringMatching(/child.yaml$/), line: 5 }]);
});

test.each([
  ["", /is empty/],
  ["- a\n- b", /is not a flow/],
])("%j is not a flow", async (text, message) => {
  await expect(load(text)).rejects.toMatchObject({ code: "invalid_flow", message: expect.stringMatching(message) });
});

test.each([
  only("{call: script, code: return 1}"),
  only("{ref: 'platform:python_version'}"),
  agent("mcps: [{command: node}]"),
])("code from outside the flow's own files needs the grant (%#)", async (text) => {
  const error = await failure(load(text));
  expect(error).toMatchObject({ code: "code_not_allowed", message: expect.stringContaining("--allow-code") });
  const warnings = [];
  const checked = await load(text, { checkOnly: true, onWarning: (warning) => warnings.push(warning.message) });
  expect((await failure((await openHub()).start(checked))).message).toContain("--allow-code");
  expect(warnings).toEqual([expect.stringContaining("--allow-code")]);
  expect((await load(text, { allowCode: true })).name).toBe("f");
});

test("CrewAI's opt-in variable grants it too, and a script's syntax is checked", async () => {
  vi.stubEnv("CREWAI_ALLOW_FLOW_SCRIPT_EXECUTION", "1");
  onTestFinished(() => void vi.unstubAllEnvs());
  expect((await load(only("{call: script, code: return 1}"))).name).toBe("f");
  expect(await problemsOf(only('{call: script, code: "a = 1\\nreturn ("}'))).toMatchObject([
    { message: expect.stringMatching(/Not valid Python.*line 2/) },
  ]);
});

test("limits can be set", async () => {
  await expect(load(only(ONE), { limits: { flowFile: 20 } })).rejects.toMatchObject({ code: "too_large" });
  await expect(load(only(ONE), { limits: { nesting: 3 } })).rejects.toMatchObject({ code: "too_large" });
});
