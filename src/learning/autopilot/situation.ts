import { toPlainJson } from "../../base/values.js";
import { type StoredQuestion, toMaskedRecord } from "../../questions/stored-question.js";
import type { Situation } from "./features.js";

/** Autopilot never decides on a part of the content, so beyond this it leaves the question alone. */
const LONGEST_READ = 20_000;

/** The label of a decision that came with an edit, which autopilot could not have made. No outcome is blank. */
export const EDITED = "";

/** What autopilot goes by, or undefined for a question that is never its business. */
export function situationOf(question: StoredQuestion): Situation | undefined {
  const { quorum, form, attachments, choices } = question.asked;
  if (quorum || form || attachments || choices.length < 2) return undefined;
  // As it was asked: what an answer adds must not change what is masked.
  const { message, content } = toMaskedRecord({ ...question, progress: {} });
  const situation = { message, content: toPlainJson(content) };
  return JSON.stringify(situation).length <= LONGEST_READ ? situation : undefined;
}

/** The text to embed. The message is mostly the same each time, and would only dilute the content. */
export function gistOf({ message, content }: Situation): string {
  if (content === null || content === "") return message;
  return typeof content === "string" ? content : JSON.stringify(content);
}
