import { isHandraiseError, messageOf } from "../../base/errors.js";
import { whoDecided } from "../../questions/decider.js";
import type { AnswerResult, Question } from "../../questions/types.js";

export const NOT_SAVED = "Your answer was not saved, and nothing was decided. Please try again in a moment.";
export const SUSPENDED = "Your vote is suspended until you choose again.";
const REFUSALS = ["already_settled", "forbidden", "claimed", "invalid_answer", "out_of_date", "too_large", "not_found"];

/** Whether an answer was refused, with a message for its author. After any other error it may be tried again. */
export function isRefusal(error: unknown): boolean {
  return isHandraiseError(error) && REFUSALS.includes(error.code);
}

/** Why a reply in words was refused. Words cannot fill in a form, so their author is told where that is done. */
export function explainRefusedReply(error: unknown, id: string, publicUrl: string | null): string {
  if (!isHandraiseError(error, "invalid_answer") || error.details.field !== "data") return messageOf(error);
  const where = inboxUrl(publicUrl, { id }) ?? `handraise answer ${id}`;
  return `This question has a form, which a reply cannot fill in. Use the question's own message, or: ${where}`;
}

/** The question as it now stands, where an answer was refused because its author had seen an older version. */
export function newerVersionIn(error: unknown): Question | undefined {
  return isHandraiseError(error, "out_of_date") ? (error.details.question as Question) : undefined;
}

export function inboxUrl(publicUrl: string | null, { id }: Pick<Question, "id">): string | null {
  return publicUrl && `${publicUrl}/questions/${id}`;
}

/** Such a question is shown with a way to the inbox, and nothing to answer it with: any answer would be refused. */
export function isInboxOnly({ signedInWithin }: Question): boolean {
  return signedInWithin !== undefined;
}

export function whereToRead(publicUrl: string | null, question: Question): string {
  return inboxUrl(publicUrl, question) ?? `handraise show ${question.id}`;
}

export function whereToFindMore(publicUrl: string | null, more: number): string {
  return `${more} more are waiting: ${publicUrl ?? "handraise questions"}`;
}

/** The start of a text. A surrogate pair is never cut in half. */
export function truncate(text: string, length: number): string {
  return text.slice(0, length).replace(/[\ud800-\udbff]$/, "");
}

/** How a question was settled and by whom, in a sentence. */
export function describeSettlement({ decision, withdrawal, answers }: Question): string {
  if (withdrawal)
    return `Withdrawn${withdrawal.by ? ` by ${withdrawal.by}` : ""}${withdrawal.reason ? `: ${withdrawal.reason}` : "."}`;
  if (!decision) return answers.length > 0 ? "Expired without a decision." : "Expired without an answer.";
  const what = decision.outcome === null ? "Answered" : `Decided as "${decision.outcome}"`;
  if (decision.source === "default") return `${what} by its deadline.`;
  return `${what} by ${whoDecided(decision)}.`;
}

/** Tells a person what came of their answer, and how its text was read. */
export function describeAnswer({ status, question, reading }: AnswerResult): string {
  if (status === "unclear")
    return `Nothing is decided yet. ${reading?.reason ?? ""} Please choose one of: ${question.outcomes.join(", ")}.`;
  const read = reading?.outcome ? `Your reply was read as "${reading.outcome}". ` : "";
  if (status === "decided") return read + describeSettlement(question);
  return `${read}Your answer is recorded. ${question.quorum?.approvals} people have to agree before it is decided.`;
}
