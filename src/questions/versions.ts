import { HandraiseError } from "../base/errors.js";
import { newsOn } from "./briefing.js";
import { isObjection } from "./quorum.js";
import { type StoredQuestion, toMaskedRecord, versionOf } from "./stored-question.js";
import type { Answer } from "./types.js";

/**
 * Refuses an answer that would let the work go ahead, if something has been said that its author's version lacks. An
 * objection or an unclear reply is safe on any version. The question has to be locked.
 */
export function refuseOutOfDate(stored: StoredQuestion, { by, outcome, counted, saw }: Answer): void {
  const version = versionOf(stored);
  if (saw === undefined || saw === version) return;
  if (saw > version) {
    const message = `version is ${saw}, and question ${stored.id} is only at version ${version}.`;
    throw new HandraiseError("invalid_answer", message, { details: { field: "version" } });
  }
  if (!counted || isObjection(stored, outcome)) return;
  const question = toMaskedRecord(stored);
  if (newsOn(question, { person: by, since: saw }).length === 0) return;
  const message =
    "More has been said since you saw this question, so your answer did not count. Read it and answer again.";
  throw new HandraiseError("out_of_date", message, { details: { question } });
}
