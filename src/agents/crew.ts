import { HandraiseError } from "../base/errors.js";
import { isRecord, refuseUnknownKeys } from "../base/options.js";
import { didYouMean } from "../base/suggest.js";
import { toText } from "../base/values.js";
import type { AskOptions } from "../questions/options/schema.js";
import { type AgentOptions, checkAgent } from "./agent-options.js";
import { requestForRevision, runAgent } from "./run-agent.js";
import { claimName, withPrefix } from "./scope.js";
import { checkAskOptions, invalidAgent, type ToolContext, type Tools } from "./tools.js";

export interface CrewTask {
  name?: string;
  /** May hold `{name}` slots, as may `expectedOutput` and each agent's texts. */
  description: string;
  expectedOutput?: string;
  /** Needed where the crew has several. */
  agent?: string;
  /** The names of the earlier tasks whose results it is given. Default: all of them. */
  context?: readonly string[];
  /** In place of the agent's own. */
  tools?: Tools;
  output?: AgentOptions["output"];
  /** A person accepts the result, or sends it back, before the next task starts. Options say who is asked, and how. */
  humanInput?: boolean | AskOptions;
}

export interface Crew {
  agents: Readonly<Record<string, AgentOptions>>;
  tasks: readonly CrewTask[];
}

const TASK_KEYS = ["name", "description", "expectedOutput", "agent", "context", "tools", "output", "humanInput"];
const REVIEW_OUTCOMES = [
  { name: "approved", description: "Use this result" },
  { name: "needs_revision", description: "Send it back, and say what to change" },
] as const;
const SLOT = /\{([A-Za-z_][\w-]*)\}/g;

function checkCrew(crew: Crew): void {
  refuseUnknownKeys(crew, ["agents", "tasks"], "A crew", "invalid_flow");
  const { agents, tasks } = crew;
  if (!isRecord(agents) || !Array.isArray(tasks) || tasks.length === 0) {
    throw invalidAgent("A crew needs agents by name, and a list of one or more tasks.");
  }
  for (const [name, agent] of Object.entries(agents)) checkAgent(agent, `The agent "${name}"`);
  const earlier: string[] = [];
  for (const [index, task] of (tasks as CrewTask[]).entries()) {
    const what = `Task ${index + 1}`;
    refuseUnknownKeys(task, TASK_KEYS, what, "invalid_flow");
    if (typeof task.description !== "string" || !task.description.trim())
      throw invalidAgent(`${what} needs a description.`);
    checkAgent(agentOf(crew, task, what), what);
    if (task.humanInput && task.humanInput !== true) checkAskOptions(task.humanInput, `${what}'s humanInput`);
    if (!Array.isArray(task.context ?? [])) throw invalidAgent(`${what}'s context must be a list of task names.`);
    const unknown = task.context?.find((name) => !earlier.includes(name));
    if (unknown !== undefined) {
      throw invalidAgent(
        `${what} takes context from "${unknown}", which is no earlier task.${didYouMean(unknown, earlier)}`,
      );
    }
    if (task.name === undefined) continue;
    if (earlier.includes(task.name)) throw invalidAgent(`Two tasks are named "${task.name}". Rename one.`);
    earlier.push(task.name);
  }
}

/** Does the tasks in order, and gives the result of the last. */
export async function runCrew(step: ToolContext, crew: Crew, inputs: Record<string, unknown> = {}): Promise<unknown> {
  checkCrew(crew);
  const tasksContext = withPrefix(step, claimName(step, "crew"));
  const fill = <T extends string | undefined>(text: T): T => (text === undefined ? text : fillSlots(text, inputs)) as T;
  // Filled first, so that a missing input is reported before any model is paid.
  const jobs = crew.tasks.map((task) => {
    const agent = agentOf(crew, task, "A task");
    const texts = { role: fill(agent.role), goal: fill(agent.goal), backstory: fill(agent.backstory) };
    const expected = task.expectedOutput && `The result should be: ${fill(task.expectedOutput)}`;
    return {
      task,
      agent: { ...agent, ...texts, instructions: fill(agent.instructions) },
      brief: [fill(task.description), expected],
    };
  });
  const results: Array<{ name: string; isNamed: boolean; value: unknown }> = [];
  for (const [index, { task, agent, brief }] of jobs.entries()) {
    const context = results
      .filter(({ name, isNamed }) => !task.context || (isNamed && task.context.includes(name)))
      .map(({ name, value }) => `The result of "${name}", which was done before:\n${toText(value)}`);
    const input = [...brief, ...context].filter(Boolean).join("\n\n");
    const name = task.name ?? `task ${index + 1}`;
    const value = task.humanInput
      ? await untilAccepted(tasksContext, agent, input, {
          name,
          index,
          ask: task.humanInput === true ? {} : task.humanInput,
        })
      : await runAgent(tasksContext, agent, input);
    results.push({ name, isNamed: task.name !== undefined, value });
  }
  return results.at(-1)?.value;
}

async function untilAccepted(
  step: ToolContext,
  agent: AgentOptions,
  input: string,
  { name, index, ask }: { name: string; index: number; ask: AskOptions },
): Promise<unknown> {
  const requests: string[] = [];
  let content = await runAgent(step, agent, input);
  for (let round = 1; ; round++) {
    const { id, status, decision } = await step.askAndWait({
      kind: `${step.flow}/${step.step}/${name}`,
      ...ask,
      name: `review/${index}/${round}`,
      message: `Is this result of "${name}" ready to use?`,
      content,
      outcomes: REVIEW_OUTCOMES,
      edit: typeof content === "string",
    });
    if (!decision) {
      // The step fails the first time that it sees this, and a retry of the run asks again.
      let isNew = false;
      await step.once(`review/${index}/${round}/unanswered`, () => {
        isNew = true;
      });
      if (!isNew) continue;
      const message = `Question ${id} about "${name}" ${status === "expired" ? "expired" : "was withdrawn"}, so the crew stopped. Retry the run to ask again.`;
      throw new HandraiseError(status === "expired" ? "question_expired" : "question_withdrawn", message, {
        details: { questionId: id },
      });
    }
    if (decision.outcome === "approved") return decision.edited ?? content;
    requests.push(await requestForRevision(step, id));
    content = await runAgent(step, agent, [input, ...requests].join("\n\n"));
  }
}

function agentOf({ agents }: Crew, { agent: given, tools, output }: CrewTask, what: string): AgentOptions {
  const names = Object.keys(agents);
  const name = given ?? (names.length === 1 ? names[0] : undefined);
  if (name === undefined || !names.includes(name)) {
    const hint = didYouMean(String(name ?? ""), names) || ` Name one of: ${names.join(", ")}.`;
    throw invalidAgent(`${what} has ${name === undefined ? "no agent" : `the unknown agent "${name}"`}.${hint}`);
  }
  return { ...agents[name], ...(tools && { tools }), ...(output && { output }) };
}

function fillSlots(text: string, inputs: Record<string, unknown>): string {
  return text.replace(SLOT, (_, name: string) => {
    if (Object.hasOwn(inputs, name) && inputs[name] !== undefined) return toText(inputs[name] ?? "");
    const hint = didYouMean(name, Object.keys(inputs)) || " Add it to the crew's inputs.";
    throw new HandraiseError("invalid_input", `The crew has no input for {${name}}.${hint}`);
  });
}
