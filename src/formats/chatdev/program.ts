import { HandraiseError } from "../../base/errors.js";
import { isRecord, refuseUnknownKeys } from "../../base/options.js";
import type { FlowGraph, Plan, Program, Scheduler, StepDefinition } from "../../runs/program.js";
import { type FileRef, stripInvalidUnicode } from "./message.js";
import type { LoadedWorkflow } from "./nodes/node-context.js";
import { runTask } from "./nodes/run-task.js";
import type { Cursor } from "./schedule/cursor.js";
import { advance, begin, type Transition } from "./schedule/scheduler.js";
import type { TaskResult } from "./schedule/task.js";
import type { Condition, Edge, Graph, Node } from "./workflow/model.js";

/** A workflow as the engine runs it: each task is a step that bears its node's id. */
export function toProgram(name: string, workflow: LoadedWorkflow): Program {
  const { graph } = workflow;
  const ids = new Set(allNodes(graph).map(({ id }) => id));
  const step: StepDefinition = { run: (context) => runTask(workflow, context) };
  const toPlan = ({ cursor, tasks, output }: Transition): Plan<Cursor, number> => ({
    cursor,
    start: tasks.map(({ id, task }) => ({ step: id, input: task, tag: task.ticket })),
    output,
  });
  const scheduler: Scheduler<Cursor, number> = {
    begin: (state) => toPlan(begin(graph, state.task as string, state.files as FileRef[] | undefined)),
    advance: (cursor, { tag, output }) => toPlan(advance(graph, cursor, { ticket: tag, result: output as TaskResult })),
  };
  const needsTask = graph.start.some((node) => graph.nodes[node]?.kind.type === "agent");
  return {
    name,
    description: graph.description,
    takesFiles: true,
    scheduler,
    step: (id) => (ids.has(id) ? step : undefined),
    async initialState(inputs) {
      refuseUnknownKeys(inputs, ["task", "files"], "The input of a ChatDev workflow", "invalid_input");
      const { task = needsTask ? undefined : "" } = inputs;
      if (typeof task === "string") return { task: stripInvalidUnicode(task), ...checkFiles(inputs.files) };
      throw new HandraiseError("invalid_input", `"${name}" needs a task, as text. Give it with --task, or as "task".`);
    },
    inputSchema: async () => ({
      type: "object",
      properties: { task: { type: "string", description: graph.instruction } },
      required: needsTask ? ["task"] : [],
    }),
    graph: () => draw(graph),
  };
}

/** Stored attachments that go with the task. Only Handraise can name them, so the input schema does not offer them. */
function checkFiles(files: unknown = []): { files?: FileRef[] } {
  const isFile = (file: unknown): file is FileRef =>
    isRecord(file) && [file.id, file.name, file.mediaType].every((field) => typeof field === "string");
  if (!Array.isArray(files) || !files.every(isFile)) {
    throw new HandraiseError(
      "invalid_input",
      '"files" is for uploads to the server. Give a file with --attach, or as "attachments".',
    );
  }
  return files.length > 0 ? { files: files.map(({ id, name, mediaType }) => ({ id, name, mediaType })) } : {};
}

function allNodes({ nodes }: Graph): Node[] {
  return nodes.flatMap((node) => (node.kind.type === "subgraph" ? [node, ...allNodes(node.kind.graph)] : [node]));
}

function draw({ nodes, edges, start }: Graph): FlowGraph {
  const idOf = (node: number): string => nodes[node]?.id ?? "";
  return {
    nodes: nodes.map(({ id, kind }, index) => ({
      id,
      type: kind.type === "human" ? "gate" : start.includes(index) ? "start" : "step",
      description: kind.type,
    })),
    edges: edges.map((edge) => ({ from: idOf(edge.from), to: idOf(edge.to), label: labelOf(edge) || undefined })),
  };
}

function labelOf({ condition, trigger, dynamic }: Edge): string {
  return [...describe(condition), ...(dynamic ? [dynamic.type] : []), ...(trigger ? [] : ["data only"])].join(", ");
}

function describe(condition: Condition): string[] {
  if (condition.type === "function") return condition.name === "true" ? [] : [condition.name];
  const wanted = [...condition.any, ...condition.patterns.map(({ written }) => `/${written}/`)].join(" or ");
  return [...(wanted ? [wanted] : []), ...condition.none.map((keyword) => `not ${keyword}`)];
}
