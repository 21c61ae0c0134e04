import { toPlainJson } from "../../base/values.js";
import { type StoredQuestion, toMaskedRecord } from "../../questions/stored-question.js";
import type { QuestionText } from "./features.js";

/** Autopilot never decides on a part of the content, so beyond this it leaves the question alone. */
const LONGEST_READ = 20_000;

/** The label of a decision that came with an edit, which autopilot could not have made. No outcome is blank. */
export const EDITED = "";

/** What autopilot reads of a question, or undefined for one that it may never decide. */
export function textOf(question: StoredQuestion): QuestionText | undefined {
  const { quorum, form, attachments, choices } = question.asked;
  if (quorum || form || attachments || choices.length < 2) return undefined;
  // As it was asked: what an answer adds must not change what is masked.
  const { message, content } = toMaskedRecord({ ...question, progress: {} });
  const shown = { message, content: toPlainJson(content) };
  return JSON.stringify(shown).length <= LONGEST_READ ? shown : undefined;
}

/** The text to embed. The message is mostly the same each time, and would only dilute the content. */
export function textToEmbed({ message, content }: QuestionText): string {
  if (content === null || content === "") return message;
  return typeof content === "string" ? content : JSON.stringify(content);
}
