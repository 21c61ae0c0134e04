import { HandraiseError } from "../base/errors.js";
import { checkTextSize, type Limits } from "../base/limits.js";
import { checkName, isRecord, refuseUnknownKeys } from "../base/options.js";
import { validatorFor } from "../base/schemas.js";
import { didYouMean } from "../base/suggest.js";
import { decodeValue, encodeValue, toPlainJson } from "../base/values.js";
import { isObjection } from "./quorum.js";
import type { StoredQuestion } from "./stored-question.js";
import type { AnswerInput } from "./types.js";

const CODE = "invalid_answer";
const FIELDS = [
  "by",
  "outcome",
  "text",
  "checkComment",
  "data",
  "edited",
  "attachments",
  "version",
  "grant",
  "channel",
  "metadata",
];

/** Checks what needs no question, and copies the values. A field that is null counts as absent; `checkEdit` judges a null edit. */
export function checkAnswerShape(input: AnswerInput, limits: Limits): AnswerInput {
  refuseUnknownKeys(input, FIELDS, "An answer", CODE);
  for (const field of ["outcome", "text"] as const) {
    if (input[field] != null && typeof input[field] !== "string") throw invalid(field, `${field} must be text.`);
  }
  if (input.metadata != null && !isRecord(input.metadata))
    throw invalid("metadata", "metadata must be a plain object.");
  if (input.version != null && !(Number.isSafeInteger(input.version) && input.version >= 0))
    throw invalid("version", "version must be the whole number that the question had as its version.");
  if (input.checkComment != null && typeof input.checkComment !== "boolean")
    throw invalid("checkComment", "checkComment must be true or false.");
  checkTextSize(input.text ?? "", "The reply", "reply", limits);
  const copy = <T>(value: T, what: string): T | undefined =>
    value == null ? undefined : decodeValue<T>(encodeValue(value, what, limits));
  return {
    by: checkName(input.by, "by (who answers)", CODE),
    channel: checkName(input.channel ?? "library", "channel", CODE),
    outcome: input.outcome ?? undefined,
    text: input.text?.replace(/\p{Cs}/gu, ""),
    checkComment: input.checkComment ?? undefined,
    data: copy(input.data, "The answer's data"),
    edited: input.edited === null ? null : copy(input.edited, "The edit"),
    metadata: copy(input.metadata, "The answer's metadata"),
    attachments: input.attachments ?? undefined,
    version: input.version ?? undefined,
    grant: copy(input.grant, "The grant"),
  };
}

/** The outcome that the person chose, in the question's own spelling, or undefined when there is text to read. */
export function chosenOutcome({ asked }: StoredQuestion, input: AnswerInput): string | undefined {
  const names = asked.choices.map(({ name }) => name);
  const { outcome, text, data, edited, attachments } = input;
  if (outcome === undefined) {
    const hasAnything = text !== undefined || data !== undefined || edited != null || attachments?.length;
    const takesAnything = names.length === 0 || asked.freeText;
    if (takesAnything && !hasAnything) throw invalid("text", "The answer is empty. Give some text.");
    // Only a blank that was really submitted may take the default, so text has to be present.
    if (!takesAnything && text === undefined) {
      throw invalid("outcome", `The answer has no outcome and no text. Choose one of: ${names.join(", ")}.`);
    }
    return undefined;
  }
  const wanted = outcome.trim().toLowerCase();
  const found = names.find((name) => name.toLowerCase() === wanted);
  if (found !== undefined) return found;
  const shown = JSON.stringify(outcome.slice(0, 80));
  if (names.length === 0)
    throw invalid("outcome", `This question has no outcomes, so outcome cannot be ${shown}. Reply with text.`);
  throw invalid("outcome", `outcome ${shown} is not one of: ${names.join(", ")}.${didYouMean(outcome, names)}`);
}

/** A person who objects need not finish the form, and what they did enter goes along unchecked. */
export async function checkForm(question: StoredQuestion, outcome: string | null, data: unknown): Promise<void> {
  const { form } = question.asked;
  if (!form || isObjection(question, outcome)) return;
  const validator = await validatorFor(form);
  const value = toPlainJson(data ?? (form.type === "object" ? {} : null));
  const { problems, byField } = validator.inDetail(value, "data");
  if (problems.length === 0) return;
  const details = { field: "data", problems: byField };
  throw new HandraiseError(CODE, `The form is not valid: ${problems.join("; ")}.`, { details });
}

function invalid(field: string, message: string): HandraiseError {
  return new HandraiseError(CODE, message, { details: { field } });
}
