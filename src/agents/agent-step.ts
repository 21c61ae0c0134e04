import { type AgentOptions, checkAgent } from "./agent-options.js";
import { withOwnModels } from "./own-models.js";
import { type AgentAnswer, runAgent } from "./run-agent.js";
import { invalidAgent, type ToolContext } from "./tools.js";

export interface AgentStepOptions<Output, Name extends string, Context> extends AgentOptions<Output, Name> {
  /** The task. A value that is not text is given as JSON. */
  input: string | ((step: Context) => unknown);
}

/** A step that is an agent. With `outcomes`, it serves as a router. */
export function agent<Output = string, const Name extends string = never, Context extends ToolContext = ToolContext>(
  settings: AgentStepOptions<Output, Name, Context>,
): (step: Context) => Promise<NoInfer<AgentAnswer<Output, Name>>> {
  const { input, ...options } = settings;
  checkAgent(options);
  if (typeof input !== "string" && typeof input !== "function") {
    throw invalidAgent("An agent step needs an input: its task as text, or a function of the step that gives it.");
  }
  const run = async (step: Context): Promise<AgentAnswer<Output, Name>> =>
    runAgent(step, options, typeof input === "string" ? input : await input(step));
  return withOwnModels(run, [options.model]);
}
