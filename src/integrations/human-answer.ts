import { commentsOf } from "../agents/approval.js";
import { toPlainJson } from "../base/values.js";
import type { Decision, Question, QuestionStatus } from "../questions/types.js";

/** How a question ended, as plain JSON. */
export interface HumanAnswer<Name extends string = string> {
  questionId: string;
  status: Exclude<QuestionStatus, "open">;
  /** True only when the outcome means approval. */
  approved: boolean;
  outcome: Name | null;
  /** What the people who decided wrote. */
  text: string | null;
  data: unknown;
  /** What was shown, or the person's edit of it. Act on this. */
  content: unknown;
  by: string | null;
  source: Decision["source"] | null;
}

export function meaningOfDecision({ choices, decision }: Question): Question["choices"][number]["means"] {
  return choices.find(({ name }) => name === decision?.outcome)?.means;
}

/** For a question that is settled. */
export function toHumanAnswer(question: Question): HumanAnswer {
  const { decision } = question;
  return {
    questionId: question.id,
    status: question.status as HumanAnswer["status"],
    approved: meaningOfDecision(question) === "approve",
    outcome: decision?.outcome ?? null,
    text: commentsOf(question) || null,
    data: toPlainJson(decision?.data ?? null),
    content: toPlainJson(decision?.edited ?? question.content),
    by: decision?.by ?? null,
    source: decision?.source ?? null,
  };
}
