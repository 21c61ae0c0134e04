import { isRecord } from "../base/options.js";
import type { ToolSpec } from "../models/types.js";
import type { AskOptions } from "../questions/options/schema.js";
import { commentsOf } from "./approval.js";
import type { Asker } from "./tools.js";

const MOST_CHOICES = 20;
const LONGEST_CHOICE = 75;
const LONGEST_QUESTION = 2000;

export const ASK_HUMAN: ToolSpec = {
  name: "ask_human",
  description:
    "Ask a person, and wait for the answer. Use it for a fact or a decision that you cannot get in any other way. " +
    "The person sees only what you pass here.",
  parameters: {
    type: "object",
    properties: {
      question: { type: "string", description: "One clear question." },
      context: { type: "string", description: "What the person needs to know in order to answer." },
      choices: {
        type: "array",
        items: { type: "string" },
        description: "Short options, if the answer is one of them.",
      },
    },
    required: ["question"],
  },
};

export interface HumanQuestion {
  question: string;
  context?: string;
  choices?: string[];
}

/** Throws what is wrong, so that the model can put it right and the step does not fail on a malformed question. */
export function checkHumanQuestion(args: unknown): HumanQuestion {
  const { question, context, choices } = isRecord(args) ? args : ({} as Record<string, unknown>);
  if (typeof question !== "string" || !question.trim() || question.length > LONGEST_QUESTION) {
    throw new Error(`"question" must be text of up to ${LONGEST_QUESTION} characters. Put the rest in "context".`);
  }
  if (context != null && typeof context !== "string") throw new Error('"context" must be text.');
  const options: unknown = choices ?? [];
  const isShortLine = (choice: unknown): boolean =>
    typeof choice === "string" && choice.length <= LONGEST_CHOICE && /^[^\p{Cc}\p{Cs}]+$/u.test(choice.trim());
  if (!Array.isArray(options) || options.length > MOST_CHOICES || !options.every(isShortLine)) {
    throw new Error(`"choices" must list up to ${MOST_CHOICES} single lines of up to ${LONGEST_CHOICE} characters.`);
  }
  const distinct = [...new Map(options.map((choice: string) => [choice.trim().toLowerCase(), choice.trim()])).values()];
  return { question, context: context || undefined, choices: distinct.length > 1 ? distinct : undefined };
}

/** What the agent is told of the answer. */
export async function askHuman(
  step: Asker,
  name: string,
  { question: message, context, choices }: HumanQuestion,
  options: AskOptions,
): Promise<string> {
  const question = await step.askAndWait({
    kind: `${step.flow}/${step.step}/${ASK_HUMAN.name}`,
    ...options,
    name,
    message,
    content: context,
    outcomes: choices,
    edit: false,
  });
  const { decision } = question;
  if (!decision) return `Nobody answered: the question ${question.status === "expired" ? "expired" : "was withdrawn"}.`;
  const files = decision.answers.flatMap((answer) => answer.attachments.map((file) => file.name));
  const parts = [
    decision.outcome !== null && `The person chose: ${decision.outcome}`,
    commentsOf(question) && `The person wrote: ${commentsOf(question)}`,
    files.length > 0 && `The person attached files, which you cannot open: ${files.join(", ")}`,
  ];
  return parts.filter(Boolean).join("\n") || "The person's answer was blank.";
}
