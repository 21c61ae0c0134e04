import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { loadFlow, loadFlows } from "../../src/formats/load.js";
import { folderWith } from "../support/folder.js";
import { failure, openHub } from "../support/hubs.js";
import { startModelServer } from "../support/model-server.js";
import { answerRun, only } from "./running.js";

const gated = (action) =>
  only(
    "{call: expression, expr: '500'}",
    `    human_feedback: {message: Go?, emit: [approved]}\n  next: {listen: approved, do: ${action}}`,
  );

/** Starts a run in a hub that is then closed. `approve` answers it from a new one. */
async function parked(files, options = {}) {
  const folder = folderWith(files);
  const store = folder.path("store/h.db");
  const first = await openHub({ store });
  const run = await first.start(await loadFlow(folder.path(Object.keys(files)[0]), options));
  await first.close();
  const approve = async (reply = {}, flows = []) =>
    answerRun(await openHub({ store, flows }), run.id, { outcome: "approved", ...reply });
  return { ...folder, store, run, approve };
}

test("a run finishes on the definition it started with, its child flows included", async () => {
  const child = only("{call: expression, expr: \"'old ' + string(state.n)\"}").replace("name: f", "name: child");
  const { write, path, approve } = await parked({
    "flow.yaml": gated("{call: flow, file: sub/child.yaml, with: {n: '${outputs.only}'}}"),
    "sub/child.yaml": child,
  });
  write("flow.yaml", "broken: [");
  rmSync(path("sub"), { recursive: true });
  expect((await approve({ edited: 300 })).output).toBe("old 300");
});

test("a parent gets the edit made to its child's question after a restart", async () => {
  const { approve } = await parked({
    "flow.yaml": only("{call: flow, file: child.yaml}").replace("name: f", "name: parent"),
    "child.yaml": gated("{call: expression, expr: outputs.only}"),
  });
  expect((await approve({ edited: 300 })).output).toBe(300);
});

test("the grant to run code is stored with the run", async () => {
  const { approve } = await parked({ "flow.yaml": gated("{call: script, code: return 7}") }, { allowCode: true });
  expect((await approve()).output).toBe(7);
});

test("a run continues in a copy of its folder", async () => {
  const { path, approve } = await parked({
    "a/flow.yaml": gated("{ref: 'steps:done'}"),
    "a/steps.mjs": "export const done = () => import.meta.url.split('/').at(-2);",
  });
  cpSync(path("a"), path("b"), { recursive: true });
  rmSync(path("a"), { recursive: true });
  expect((await approve({}, [await loadFlow(path("b/flow.yaml"))])).output).toBe("b");
});

test("a key written in the file is used after a restart, and is nowhere in the store", async () => {
  const server = await startModelServer(["done"]);
  const llm = `{model: openai/m, base_url: "${server.env.OPENAI_BASE_URL}", api_key: hush-0123}`;
  const text = gated(`{call: agent, with: {input: Go, llm: ${llm}}}`).replace(
    "message: Go?",
    `message: Go?, llm: ${llm}`,
  );
  const { path, approve } = await parked({ "flow.yaml": text });
  expect((await approve()).output).toBe("done");
  expect(server.requests[0].headers.authorization).toBe("Bearer hush-0123");
  const stored = readdirSync(path("store")).map((name) => readFileSync(path(`store/${name}`), "latin1"));
  expect(stored.join()).toContain("openai/m");
  expect(stored.join()).not.toContain("hush");
});

test("the refunds example runs a child flow for each order", async () => {
  const hub = await openHub();
  const orders = [
    { id: "A", cents: 500 },
    { id: "B", cents: 0 },
    { id: "C", cents: 20_000 },
  ];
  const run = await hub.start(await loadFlow("examples/flow-files/refunds.yaml"), { orders });
  expect(run.questions).toMatchObject([{ message: "Refund order C?" }]);
  const { output } = await answerRun(hub, run.id, { text: "yes", edited: { id: "C", cents: 15_000 } });
  expect(output).toEqual(["refunded 5.00 for A", "refunded 150.00 for C"]);
});

test("a folder gives its flows, and leaves other files and programs alone", async () => {
  const flow = (name) => only("{call: expression, expr: '1'}").replace("name: f", `name: ${name}`);
  const { folder, write } = folderWith({
    "a.yaml": flow("a"),
    "b.json": '{"name": "b", "methods": {"x": {"start": true, "do": {"call": "expression", "expr": "1"}}}}',
    "handraise.yaml": "store: x.db",
    "other.yml": "{{ not: yaml",
    "main.mjs": 'import { defineFlow, open } from "handraise"; export {}; throw new Error("ran");',
    "sub/c.yaml": flow("c"),
  });
  const names = async (options) => (await loadFlows(folder, options)).map(({ name }) => name);
  expect(await names({})).toEqual(["a", "b"]);
  write("broken.yaml", "name: x\nmethods: [");
  write("copy.yaml", flow("a"));
  expect((await failure(names({}))).message).toMatch(/broken.yaml:2.*\n.*copy.yaml: The name "a" is taken by .*a.yaml/);
  const broken = [];
  expect(await names({ onBrokenFile: (error) => broken.push(error) })).toEqual(["a", "b"]);
  expect(broken).toHaveLength(2);
});
