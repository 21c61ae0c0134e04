import { HandraiseError, isHandraiseError } from "../../../base/errors.js";
import type { StepContext } from "../../../runs/step-context.js";
import { TASK, textOf } from "../message.js";
import type { TaskResult } from "../schedule/task.js";
import { runAgentNode } from "./agent.js";
import { runHumanNode } from "./human.js";
import { type LoadedWorkflow, NodeContext } from "./node-context.js";
import { runPlainNode } from "./plain-nodes.js";
import { runPythonNode } from "./python.js";
import { route } from "./routing.js";

/** The body of every step of a ChatDev run. */
export async function runTask(workflow: LoadedWorkflow, step: StepContext): Promise<TaskResult> {
  const context = new NodeContext(workflow, step);
  const { mode, inputs, count } = context.task;
  try {
    if (mode !== "route" && count === 1) {
      await context.saveFiles(inputs.flatMap(({ source, files = [] }) => (source === TASK ? files : [])));
    }
    const result: TaskResult = mode === "route" ? {} : await runNode(context);
    const outputs = mode === "route" ? inputs : (result.outputs ?? []);
    const routed = mode === "call" ? result : { ...result, crossings: await route(outputs, context) };
    if (mayWriteFiles(context)) await context.keepArtifacts();
    return routed;
  } catch (error) {
    if (!isHandraiseError(error)) throw error;
    const message = workflow.environment.hide(error.message);
    throw message === error.message ? error : new HandraiseError(error.code, message);
  }
}

function mayWriteFiles({ node: { kind, outgoing }, graph }: NodeContext): boolean {
  const processes = outgoing.some((edge) => graph.edges[edge]?.processor?.type === "function");
  return processes || kind.type === "python" || (kind.type === "agent" && kind.tooling.length > 0);
}

async function runNode(context: NodeContext): Promise<TaskResult> {
  const { node, task, step } = context;
  const { id, kind } = node;
  if (kind.type === "agent") return runAgentNode(kind, context);
  if (kind.type === "human") return { outputs: [await runHumanNode(kind, context)] };
  if (kind.type === "subgraph") throw new HandraiseError("internal", `The subgraph "${id}" was run as one step.`);
  if (kind.type !== "python") return runPlainNode(kind, id, task, context.now());
  const last = task.inputs.at(-1);
  const script = { nodeId: id, count: task.count, text: last ? textOf(last) : "", signal: step.signal };
  const text = await step.once("script", () =>
    context.inWorkspace((folder) => runPythonNode(kind, { ...script, folder })),
  );
  return { outputs: [{ role: "assistant", text, source: id }] };
}
