import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import { loadFlow } from "../../src/formats/load.js";
import type { LoadOptions } from "../../src/formats/load-options.js";
import type { AnswerInput, HubOptions, Run } from "../../src/index.js";
import { failure, openHub, tempFolder } from "../support/hubs.js";

type Fields = Record<string, unknown>;
export type Options = LoadOptions & { files?: Record<string, unknown>; hub?: HubOptions; task?: string };

export const node = (id: string, type: string, config: Fields = {}, more: Fields = {}) => ({
  id,
  type,
  config,
  ...more,
});
export const human = (id: string, config: Fields = {}, more: Fields = {}) => node(id, "human", config, more);
export const literal = (id: string, content: string, role?: string) => node(id, "literal", { content, role });
export const relay = (id: string, more: Fields = {}) => node(id, "passthrough", { only_last_message: false }, more);
export const subgraph = (id: string, config: Fields) => node(id, "subgraph", { type: "config", config });
export const edge = (from: string, to: string, more: Fields = {}) => ({ from, to, ...more });
export const tools = (...names: (string | Fields)[]) => ({
  tooling: [{ type: "function", config: { tools: names.map((name) => (typeof name === "string" ? { name } : name)) } }],
});
export const when = (config: Fields) => ({ condition: { type: "keyword", config } });

/** An agent whose role is its id, so that a stand-in model can tell who is asking. */
export function agent(id: string, server: { url: string }, config: Fields = {}, more: Fields = {}) {
  const retry = { min_wait_seconds: 0, max_wait_seconds: 0 };
  const model = { provider: "openai", name: "stand-in", base_url: server.url, api_key: "stand-in-key", retry };
  return node(id, "agent", { ...model, role: id, ...config }, more);
}

/** The nodes in a row, each with an edge to the next. `between` adds to the edges, in order. */
export function chain(nodes: { id: string }[], ...between: Fields[]) {
  const edges = nodes.slice(1).map(({ id }, at) => edge(nodes[at].id, id, between[at]));
  return { start: nodes[0].id, nodes, edges };
}

/** Rendered inputs, from `[source, text, role?]`. */
export function inputs(...messages: string[][]) {
  return messages
    .map(([source, text, role = "user"]) => `=== INPUT FROM ${source} (${role}) ===\n\n${text}`)
    .join("\n\n");
}

/** Writes `flow.yaml` and the other files to a new folder. */
export function write(graph: Fields, files: Record<string, unknown> = {}) {
  const folder = tempFolder();
  for (const [name, content] of Object.entries({ "flow.yaml": "graph" in graph ? graph : { graph }, ...files })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === "string" ? content : stringify(content, { version: "1.1" }));
  }
  return { folder, file: join(folder, "flow.yaml") };
}

export async function refusal(graph: Fields, { files, ...options }: Options = {}): Promise<string> {
  return (await failure(loadFlow(write(graph, files).file, options))).message;
}

export async function start(graph: Fields, { files, hub: hubOptions, task = "the task", ...options }: Options = {}) {
  const { folder, file } = write(graph, files);
  const warnings: string[] = [];
  const flow = await loadFlow(file, { ...options, onWarning: ({ message }) => warnings.push(message) });
  const hub = await openHub(hubOptions);
  const run: Run = await hub.start(flow, { task });
  /** Answers the open question of `step`, or else the first, and lets the run go on. */
  const answer = async (reply: string | Partial<AnswerInput>, step?: string) => {
    const { questions } = await hub.runs.get(run.id);
    const { id } = questions.find((question) => (step ?? question.step) === question.step) ?? { id: "none" };
    await hub.answer(id, { by: "p1", ...(typeof reply === "string" ? { text: reply } : reply) });
    return hub.runs.wait(run.id);
  };
  return { hub, flow, run, answer, warnings, folder };
}

/** What the human node at the end of a workflow is shown. */
export async function shown(graph: Fields, options?: Options) {
  const { run } = await start(graph, options);
  if (run.error) throw new Error(run.error.message);
  return run.questions[0]?.content;
}
