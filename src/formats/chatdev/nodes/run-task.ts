import { HandraiseError, isHandraiseError } from "../../../base/errors.js";
import type { StepContext } from "../../../runs/step-context.js";
import { TASK, textOf } from "../message.js";
import type { TaskResult } from "../schedule/task.js";
import { runAgentNode } from "./agent.js";
import { runHumanNode } from "./human.js";
import { runPlainNode } from "./plain-nodes.js";
import { runPythonNode } from "./python.js";
import { route } from "./routing.js";
import { type Runnable, Work } from "./work.js";

/** The body of every step of a ChatDev run. */
export async function runTask(workflow: Runnable, step: StepContext): Promise<TaskResult> {
  const work = new Work(workflow, step);
  const { mode, inputs, count } = work.task;
  try {
    if (mode === "route") return { crossings: await route(inputs, work) };
    if (count === 1) await work.saveFiles(inputs.flatMap(({ source, files = [] }) => (source === TASK ? files : [])));
    const result = await runNode(work);
    return mode === "call" ? result : { ...result, crossings: await route(result.outputs ?? [], work) };
  } catch (error) {
    if (!isHandraiseError(error)) throw error;
    const message = workflow.environment.hide(error.message);
    throw message === error.message ? error : new HandraiseError(error.code, message);
  }
}

async function runNode(work: Work): Promise<TaskResult> {
  const { node, task, step } = work;
  const { id, kind } = node;
  if (kind.type === "agent") return runAgentNode(kind, work);
  if (kind.type === "human") return { outputs: [await runHumanNode(kind, work)] };
  if (kind.type === "subgraph") throw new HandraiseError("internal", `The subgraph "${id}" was run as one step.`);
  if (kind.type !== "python") return runPlainNode(kind, id, task, work.now());
  const last = task.inputs.at(-1);
  const script = { nodeId: id, count: task.count, text: last ? textOf(last) : "", signal: step.signal };
  const text = await step.once("script", () =>
    work.inWorkspace((folder) => runPythonNode(kind, { ...script, folder })),
  );
  return { outputs: [{ role: "assistant", text, source: id }] };
}
