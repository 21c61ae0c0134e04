import { oneLine } from "../../base/printable.js";
import type { QuestionRequest } from "../../questions/prepare.js";
import type { Outcome } from "../../replies/outcomes.js";
import type { Case } from "./cases.js";
import { briefOptions } from "./options.js";
import type { Challenge, Effort } from "./round.js";
import type { Help } from "./types.js";

const MOST_ATTEMPTS_SHOWN = 5;

export interface Brief {
  challenge: Challenge;
  guidance: readonly string[];
  cases: readonly Case[];
  /** Whether the agent may be sent back to work. */
  canGoOn: boolean;
  /** What was wrong with the result that a person supplied last. */
  misfit: string | undefined;
}

type Choice = Outcome & { name: NonNullable<Help["outcome"]> };

/** The question for the person: the task, what was tried, why it stopped, and like cases. */
export function briefFor({ options, task, tried, shape }: Effort, brief: Brief): QuestionRequest {
  const { challenge, guidance, cases, misfit } = brief;
  const { skills, complexity, risks } = task.analysis;
  const outcomes = choicesFor(brief);
  const unlessEmpty = <T>(items: readonly T[]): T[] | undefined => (items.length > 0 ? [...items] : undefined);
  const attempts = tried
    .slice(-MOST_ATTEMPTS_SHOWN)
    .map(({ result, confidence, stuck, failedCheck, error }) => ({ result, confidence, stuck, failedCheck, error }));
  const similar = cases.map(({ task, at, help }) => ({
    task,
    at,
    help: help.map(({ by, outcome, text }) => ({ by, outcome, text })),
  }));
  const lead =
    challenge.type === "risk" ? "May the agent go ahead with this task?" : "An agent needs help with a task.";
  return {
    to: "best",
    topic: skills[0],
    ...briefOptions(options),
    tags: [...new Set([...(options.tags ?? []), ...skills])],
    // A task cut short could end in half a secret, which masking would not know.
    message: options.sensitive?.length ? lead : `${lead} ${oneLine(task.task, 200)}`,
    content: {
      task: task.task,
      whyItStopped: challenge.why,
      part: challenge.part,
      proposal: challenge.proposal?.result,
      yourResultDidNotFit: misfit,
      context: task.context ?? undefined,
      tried: unlessEmpty(attempts),
      guidanceSoFar: unlessEmpty(guidance),
      similarCases: unlessEmpty(similar),
      analysis: { skills: unlessEmpty(skills), complexity, risks: unlessEmpty(risks) },
      resultSchema: shape?.json,
    },
    outcomes,
    edit: false,
    sensitive: options.sensitive?.map((path) => `context.${path}`),
    notes: { needsReply: outcomes.map(({ name }) => name).filter((name) => name !== "approve" && name !== "stop") },
  };
}

/** Only `approve` lifts a risk, so that advice is never taken for permission. */
function choicesFor({ challenge: { type, proposal, part }, canGoOn }: Brief): Choice[] {
  const onward: Choice[] = [
    { name: "guide", means: "revise", description: "Write advice, and the agent tries again" },
    { name: "decide", description: "Write your ruling on the open point, and the agent finishes by it" },
    {
      name: "take_over_part",
      description: `Write the result of ${part ? "the part it is stuck on" : "one part"}, and the agent does the rest`,
    },
  ];
  const description = type === "risk" ? "Let the agent attempt it" : "Take the proposal as the result";
  return [
    ...(canGoOn && type !== "risk" && type !== "no_agent" ? onward : []),
    ...(proposal || type === "risk" ? [{ name: "approve", description } as const] : []),
    { name: "take_over", description: "Write the result of the whole task" },
    { name: "stop", description: "Leave the task undone" },
  ];
}
