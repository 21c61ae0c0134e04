import { HandraiseError } from "../base/errors.js";
import type { Reader } from "../store/contract.js";
import type { Directory } from "./seams.js";
import { assigneesOf, type StoredQuestion } from "./stored-question.js";

/** Without `to` anyone may; with it, only those it resolved to, even if that is nobody. */
export function isAddressedTo(question: StoredQuestion, person: string): boolean {
  return question.asked.to === undefined || assigneesOf(question).includes(person);
}

/** The one check of who may see a question's sensitive fields or act on it. */
export async function checkEligible(
  reader: Reader,
  directory: Directory | undefined,
  question: StoredQuestion,
  person: string,
): Promise<void> {
  if (!isAddressedTo(question, person)) {
    throw new HandraiseError(
      "forbidden",
      `Question ${question.id} is not assigned to ${person}. Ask an assignee to hand it over.`,
    );
  }
  const bar = await directory?.bar(reader, person);
  if (bar) throw new HandraiseError("forbidden", bar);
}

/** A claim keeps others out, except where several people have to answer. */
export function checkUnclaimed({ id, asked, progress: { claimedBy } }: StoredQuestion, person: string): void {
  if (claimedBy === undefined || claimedBy === person || (asked.quorum?.approvals ?? 1) > 1) return;
  throw new HandraiseError("claimed", `${claimedBy} has claimed question ${id}. It must be released first.`, {
    details: { claimedBy },
  });
}
