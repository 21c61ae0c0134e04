import { expect, test } from "vitest";
import { loadFlow } from "../../src/formats/load.js";
import { scriptedModel } from "../../src/testing/index.js";
import { openHub } from "../support/hubs.js";
import { startModelServer } from "../support/model-server.js";
import { answerRun, only, start } from "./running.js";

const say = (expr) => `{call: expression, expr: "${expr}"}`;

test("an agent uses its own model, and its answer reads as text or as CrewAI's record", async () => {
  const server = await startModelServer(["High tide at six."]);
  const llm = JSON.stringify({ model: "openai/m", base_url: server.env.OPENAI_BASE_URL, api_key: "k-123" });
  const { run } = await start(
    only(
      `{call: agent, with: {role: Pilot, input: "Tides in \${state.port}?", settings: {verbose: true, llm: ${llm}}}}`,
      `  next: {listen: only, do: ${say("[outputs.only, outputs.only.raw, outputs.only.json_dict]")}}`,
    ),
    { inputs: { port: "Brest" } },
  );
  expect(run.output).toEqual(["High tide at six.", "High tide at six.", null]);
  expect(server.requests[0].text).toMatch(/Pilot.*Tides in Brest\?/s);
  expect(server.requests[0].headers.authorization).toBe("Bearer k-123");
});

test("a structured answer reaches expressions and Python", async () => {
  const format = "{json_schema: {type: object, required: [score], properties: {score: {type: integer}}}}";
  const { run } = await start(
    only(
      `{call: agent, with: {input: Rate it, response_format: ${format}}}`,
      `  cel: {listen: only, do: ${say("outputs.only.score + outputs.only.pydantic.score")}}
  py: {listen: cel, do: {call: script, code: "return [input, outputs['only'].pydantic.score, outputs['only']['score']]"}}`,
    ),
    { model: scriptedModel([{ json: { score: 4 } }]), allowCode: true },
  );
  expect(run).toMatchObject({ error: null, output: [8, 4, 4] });
});

test("an agent can route", async () => {
  const model = scriptedModel(({ schema }) => ({ json: { [Object.keys(schema.properties).at(-1)]: "billing" } }));
  const { run } = await start(
    only(
      "{call: agent, with: {input: Which team?}}",
      `    router: true\n    emit: [billing, tech]\n  next: {listen: billing, do: ${say("'to ' + input")}}`,
    ),
    { model },
  );
  expect(run).toMatchObject({ error: null, output: "to billing" });
});

test("the support example asks only about a large credit", async () => {
  const credit = (euros) => ({ calls: [{ name: "credit", args: { euros } }] });
  const model = scriptedModel([credit(5), credit(50), ({ messages }) => messages.at(-1).text]);
  const hub = await openHub({ model });
  const run = await hub.start(await loadFlow("examples/flow-files/support.yaml"), { message: "It broke." });
  expect(run.questions).toMatchObject([{ message: "Give 50 euros of credit?" }]);
  expect((await answerRun(hub, run.id, { outcome: "approved" })).output).toContain("50 euros credited");
});

test("a Python class is a tool, for an agent and for a step", async () => {
  const files = {
    "tools.py": `class Stock:\n    """Counts stock."""\n    name = "Stock count"\n    def run(self, sku: str): return len(sku)`,
  };
  const model = scriptedModel([
    { calls: [{ name: "Stock_count", args: { sku: "abc" } }] },
    ({ messages }) => messages.at(-1).text,
  ]);
  const { run } = await start(
    only(
      "{call: agent, with: {input: Count, tools: ['tools:Stock']}}",
      "  next: {listen: only, do: {call: tool, ref: 'tools:Stock', with: {sku: 'no. ${outputs.only}'}}}",
    ),
    { files, model },
  );
  expect(run).toMatchObject({ error: null, output: "no. 3".length });
});

test("a tool step keeps the tool's own approval, and a refusal fails it", async () => {
  const files = { "tools.mjs": 'export const pay = { name: "pay", approval: true, execute: () => "paid" };' };
  const { answer } = await start(only("{call: tool, ref: 'tools:pay', approval: false}"), { files });
  expect(await answer({ outcome: "rejected" })).toMatchObject({ status: "failed", error: { code: "tool_failed" } });
});

test.each(["true", "{message: 'Pay?', sensitive: [pin]}"])(
  "approval: %s keeps the tool's approvers and masks",
  async (rule) => {
    const own = '{ when: () => false, quorum: 2, sensitive: ["iban"] }';
    const files = { "tools.mjs": `export const pay = { name: "pay", approval: ${own}, execute: () => "paid" };` };
    const action = `{call: tool, ref: 'tools:pay', with: {iban: DE02120300}, approval: ${rule}}`;
    const { run } = await start(only(action), { files });
    expect(run.questions).toMatchObject([{ quorum: { approvals: 2 } }]);
    expect(JSON.stringify(run.questions)).not.toContain("DE02120300");
  },
);

test("a rule of approval that cannot be evaluated never lets the call through", async () => {
  const files = { "tools.mjs": 'export const pay = () => "paid";' };
  const { run } = await start(only("{call: tool, ref: 'tools:pay', approval: {when: args.cents > 5}}"), { files });
  expect(run.output).toBeNull();
  expect(run.status).not.toBe("completed");
});

const TASKS = [
  { name: "find", description: "Find facts on {topic}", expected_output: "Facts", agent: "scout" },
  { description: "Write it up in a {tone} tone", expected_output: "A note", agent: "scout", context: ["find"] },
];
const SCOUT = { role: "Scout of {topic}", goal: "g", backstory: "b" };
const crewOf = (agents) => JSON.stringify({ agents, tasks: TASKS, inputs: { topic: "bats", tone: "dry" } });

test.each([
  ["by name", `with: ${crewOf({ scout: SCOUT })}`, {}],
  ["in a list", `with: ${crewOf([{ name: "scout", ...SCOUT }])}`, {}],
  [
    "in files",
    "from_declaration: crews/research",
    {
      "crews/research/crew.jsonc": `// research\n${crewOf(["scout"])}`,
      "crews/research/agents/scout.jsonc": JSON.stringify(SCOUT),
    },
  ],
])("a crew with agents %s does its tasks in order", async (_form, crew, files) => {
  const model = scriptedModel(["Owls fly.", "A note on owls."]);
  const text = only(`{call: crew, ${crew}, inputs: {topic: "\${state.topic}"}}`);
  const { run } = await start(text, { files, model, inputs: { topic: "owls" } });
  expect(run).toMatchObject({ error: null, output: "A note on owls." });
  expect(model.requests[1].text).toMatch(/Scout of owls.*dry tone.*Owls fly/s);
});

test("solve asks for help when its check fails", async () => {
  const files = { "steps.mjs": "export const guess = ({ context }) => ({ result: context.n * 2 });" };
  const text = only(
    `{call: solve, with: {task: "Double \${state.n}", context: {n: "\${state.n}"}, attempt: "steps:guess",
      check: "result < 10 ? true : 'too large'", budget: {attempts: 1}, topic: "\${state.topic}"}}`,
  );
  const solve = async (n) => (await start(text, { files, inputs: { n, topic: "sums" } })).run;
  expect((await solve(2)).output).toMatchObject({ status: "solved", result: 4, by: "agent" });
  const { questions } = await solve(7);
  expect(questions).toMatchObject([{ topic: "sums" }]);
  expect(JSON.stringify(questions)).toContain("too large");
});
