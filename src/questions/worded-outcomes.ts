import { HandraiseError } from "../base/errors.js";
import { type Reading, readExact } from "../replies/built-in-reader.js";
import { meaningOf } from "./quorum.js";
import type { StoredQuestion } from "./stored-question.js";
import type { Answer, AnswerInput } from "./types.js";

/** Some outcomes of a built-in question, such as giving guidance, mean nothing without words to go with them. */
export function needsWords({ asked }: StoredQuestion, outcome: string | null | undefined): outcome is string {
  return outcome != null && asked.notes?.needsReply?.includes(outcome) === true;
}

/** Makes an outcome and its words of a reply such as "guide: refund the later charge", which is all an email can be. */
export function splitWordedReply(question: StoredQuestion, input: AnswerInput): AnswerInput {
  if (input.outcome !== undefined || question.asked.notes?.needsReply === undefined) return input;
  const [, label = "", words = ""] = /^([^:\n]{1,40})[:\n](.*)$/s.exec(input.text?.trim() ?? "") ?? [];
  const outcome = readExact(label, { outcomes: question.asked.choices })?.outcome;
  return needsWords(question, outcome) ? { ...input, outcome, text: words.trim() } : input;
}

/** "I will do it myself" may be read as taking over, but it is not the result. Only advice can be the reply itself. */
export function unlessGuessed(question: StoredQuestion, reading: Reading): Reading {
  const { outcome, by } = reading;
  if (by === "exact" || !needsWords(question, outcome) || meaningOf(question, outcome) === "revise") return reading;
  return { outcome: null, by: "none", reason: `If you mean "${outcome}", reply "${outcome}: YOUR TEXT".` };
}

export function checkWordsGiven(question: StoredQuestion, { outcome, text, data, reading }: Answer): void {
  if (!needsWords(question, outcome) || data !== null || (text?.trim() && reading?.by !== "exact")) return;
  throw new HandraiseError(
    "invalid_answer",
    `"${outcome}" needs some text to go with it. Add it as the comment, or reply "${outcome}: YOUR TEXT".`,
    { details: { field: "text", outcome } },
  );
}
