import { sha256 } from "../../base/hash.js";
import type { AnswerInput } from "../../questions/types.js";

/** A hidden value for a form that asks for confirmation. It matches only this outcome and comment, so a change is checked anew. */
export function confirmationOf({ outcome, text }: Pick<AnswerInput, "outcome" | "text">): string {
  return `confirmed:${sha256(JSON.stringify([outcome, text])).slice(0, 16)}`;
}
