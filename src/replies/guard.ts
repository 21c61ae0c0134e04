import { isCourtesy } from "./approves.js";
import { framingWith, goesAhead, READ_LENGTH, type ReplyContext, reservationIn } from "./built-in-reader.js";
import { languagesFor } from "./languages.js";
import { withNamesMarked } from "./names.js";
import { says } from "./objections.js";
import type { Outcome } from "./outcomes.js";
import { without } from "./pattern.js";
import { tidy, wordsOf } from "./words.js";

/** Signs that are too weak to read a reply by, and strong enough not to take a model's word for it. */
const SIGNS = [
  ["alarm", "The reply has a word that speaks against it."],
  ["negation", "The reply has a negation."],
  ["hedge", "The reply sounds unsure."],
  ["contrast", "The reply has a reservation."],
  ["change", "The reply may ask for a change."],
  ["limit", "The reply may not be your decision on all of it, as it stands."],
  ["quotation", "The reply quotes something, so it may not be your own decision."],
] as const;

/**
 * Why a model's reading of this reply as `picked` is not to be believed, if it is not. For a reply that the built-in
 * reader left unclear. Unknown wording is no such reason: reading that is what the model is for.
 */
export function reasonToDistrust(text: string, context: ReplyContext, picked: Outcome): string | undefined {
  const reservation = reservationIn(text, context, picked);
  const approves = picked.means === undefined ? goesAhead(picked.name) : picked.means === "approve";
  if (reservation || !approves) return reservation;
  if (text.trim().length > READ_LENGTH) return "The reply is too long to be taken for an approval.";
  if (framingWith(context.outcomes, context.message).stance === "negative") {
    return "The way the question is put, this reply could mean either choice.";
  }
  const all = wordsOf(withNamesMarked(text));
  if (isCourtesy(all)) return "The reply is only a courtesy.";
  const asked = wordsOf(tidy(context.message?.slice(0, READ_LENGTH) ?? ""));
  // "No problem" and "can't wait" are made of words that would otherwise count against the reply.
  const idioms = languagesFor(all).map(({ objection }) => objection("harmless"));
  const words = without(idioms, all);
  if (words.some((word) => /^\d/.test(word) && !asked.includes(word))) return "The reply names a number of its own.";
  return SIGNS.find(([rule]) => says(rule, words))?.[1];
}
