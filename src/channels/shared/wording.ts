import { isHandraiseError } from "../../base/errors.js";
import { formatBytes } from "../../base/limits.js";
import { printable } from "../../base/printable.js";
import { toText } from "../../base/values.js";
import type { AnswerResult, Question } from "../../questions/types.js";

export const NOT_SAVED = "Your answer was not saved, and nothing was decided. Please try again in a moment.";
const REFUSALS = ["already_settled", "forbidden", "claimed", "invalid_answer", "too_large", "not_found"];

/** Whether the answer was turned down, as opposed to lost in a fault that may pass. */
export function isRefusal(error: unknown): boolean {
  return isHandraiseError(error) && REFUSALS.includes(error.code);
}

export function contentOf({ content }: Question): string {
  return content === null ? "" : printable(toText(content));
}

export function inboxUrl(publicUrl: string | null, { id }: Question): string | null {
  return publicUrl && `${publicUrl}/questions/${id}`;
}

export function whereToRead(publicUrl: string | null, question: Question): string {
  return inboxUrl(publicUrl, question) ?? `handraise show ${question.id}`;
}

export function whereToFindMore(publicUrl: string | null, more: number): string {
  return `${more} more are waiting: ${publicUrl ?? "handraise questions"}`;
}

/** Cuts between characters, so that no half of a pair is left. */
export function startOf(text: string, length: number): string {
  return text.slice(0, length).replace(/[\ud800-\udbff]$/, "");
}

/** What a reviewer should know beside the content. */
export function factsOf(question: Question, person: string | null): string[] {
  const { priority, requester, deadline, onExpiry, quorum, attachments, preReview, assignments } = question;
  const reasons = assignments.find((assignment) => assignment.person === person)?.reasons ?? [];
  const files = attachments.map(({ name, size }) => `${name} (${formatBytes(size)})`).join(", ");
  const facts = [
    (priority === "high" || priority === "urgent") && `Priority: ${priority}.`,
    requester && `Requested by ${requester}.`,
    reasons.length > 0 && `Why ${person}: ${reasons.map((reason) => reason.replace(/\.$/, "")).join("; ")}.`,
    deadline &&
      `Answer by ${deadline.slice(0, 16).replace("T", " ")} UTC, or it ${onExpiry ? `is decided as "${onExpiry}"` : "expires"}.`,
    quorum && quorum.approvals > 1 && `${quorum.approvals} people have to agree.`,
    preReview?.status === "revised" && "Lessons from earlier reviews were applied to this draft.",
    preReview?.status === "failed" && "This draft was not checked against lessons, because the check failed.",
    files && `Attachments, in the inbox: ${files}.`,
  ];
  return facts.filter((fact): fact is string => Boolean(fact)).map(printable);
}

export function settlementOf({ decision, withdrawal }: Question): string {
  if (withdrawal)
    return `Withdrawn${withdrawal.by ? ` by ${withdrawal.by}` : ""}${withdrawal.reason ? `: ${withdrawal.reason}` : "."}`;
  if (!decision) return "Expired without an answer.";
  const what = decision.outcome === null ? "Answered" : `Decided as "${decision.outcome}"`;
  if (decision.source === "default") return `${what} by its deadline.`;
  if (decision.source === "autopilot") return `${what} by autopilot.`;
  const agreed = decision.answers.filter(({ outcome }) => outcome === decision.outcome).map(({ by }) => by);
  return `${what} by ${agreed.join(", ") || decision.by}.`;
}

/** Tells a person what came of their answer, and how its text was read. */
export function resultOf({ status, question, reading }: AnswerResult): string {
  if (status === "unclear")
    return `Nothing is decided yet. ${reading?.reason ?? ""} Please choose one of: ${question.outcomes.join(", ")}.`;
  const read = reading?.outcome ? `Your reply was read as "${reading.outcome}". ` : "";
  if (status === "decided") return read + settlementOf(question);
  return `${read}Your answer is recorded. ${question.quorum?.approvals} people have to agree before it is decided.`;
}
