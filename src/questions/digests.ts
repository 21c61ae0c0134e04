import { createHash } from "node:crypto";
import { sha256 } from "../base/hash.js";
import { encodeRecord } from "../base/values.js";
import type { StoredQuestion } from "./stored-question.js";

// What a question's events vouch for. Stored events hold these digests, so their recipes never change.

/** What was shown. `request` is the stored text of `asked`, and `files` are the bytes of its attachments, in order. */
export function digestOfRequest(question: StoredQuestion, request: string, files: readonly Uint8Array[]): string {
  const { id, runId, rootId, owner, createdAt, deadlineAt, asked } = question;
  const { preReview } = asked;
  // By their ids, since deleting a lesson takes its text out of the questions that it was applied to.
  const lessons = preReview?.lessons.map((lesson) => lesson.id);
  const shown = preReview ? encodeRecord({ ...asked, preReview: { ...preReview, lessons } }) : request;
  const text = JSON.stringify([id, runId, rootId, owner, createdAt, deadlineAt]) + shown;
  // The same digest, without the cost of making a stream.
  if (files.length === 0) return sha256(text, "base64url");
  const hash = createHash("sha256").update(text);
  for (const data of files) hash.update(`\n${data.length}\n`).update(data);
  return hash.digest("base64url");
}

/** The columns that repeat a decision for statistics. */
export interface Summary {
  result: string | null;
  answered_by: string | null;
}

/** What was decided, with all that had been said. */
export function digestOfSettlement({ status, settledAt, progress }: StoredQuestion, summary: Summary): string {
  const { decision = null, answers = [], comments = [], withdrawal = null } = progress;
  const settlement = [status, settledAt, summary.result, summary.answered_by, decision, answers, comments, withdrawal];
  return sha256(encodeRecord(settlement), "base64url");
}

/** What ran. */
export function digestOfExecution({ progress }: StoredQuestion): string {
  return sha256(encodeRecord(progress.execution ?? null), "base64url");
}

/** What an erasure left. */
export function digestOfRemains(question: StoredQuestion, request: string, summary: Summary): string {
  return sha256(digestOfRequest(question, request, []) + digestOfSettlement(question, summary), "base64url");
}
