import { sha256 } from "../../base/hash.js";
import type { AnswerInput } from "../../questions/types.js";

/** What a form carries when it asks for a confirmation. It holds for this outcome and comment, and for no others. */
export function confirmationOf({ outcome, text }: Pick<AnswerInput, "outcome" | "text">): string {
  return `confirmed:${sha256(JSON.stringify([outcome, text])).slice(0, 16)}`;
}
