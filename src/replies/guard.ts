import { isAcknowledgement, mayApprove } from "./approves.js";
import {
  EITHER_WAY,
  framingWith,
  goesAhead,
  READ_LENGTH,
  type ReplyContext,
  reservationIn,
} from "./built-in-reader.js";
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
  ["asks", "The reply seems to ask for something."],
  ["hedge", "The reply sounds unsure."],
  ["contrast", "The reply has a reservation."],
  ["change", "The reply may ask for a change."],
  ["limit", "The reply may not be your decision on all of it, as it stands."],
  ["quotation", "The reply quotes something, so it may not be your own decision."],
] as const;

/** A leading "!" or a stroke through the letters negates, and a word in two alphabets only looks like a known one. */
const DISGUISED = /^!|[\u0334-\u0338]|\p{Script=Latin}\p{Script=Cyrillic}|\p{Script=Cyrillic}\p{Script=Latin}/u;

/** From two up, since "one" is seldom a number. */
const NUMBERS = "two three four five six seven eight nine ten".split(" ");

/**
 * Why a model's reading of this reply as `picked` is not to be believed, if it is not. For a reply that the built-in
 * reader left unclear. Unknown wording is no such reason: reading that is what the model is for.
 */
export function reasonToDistrust(text: string, context: ReplyContext, picked: Outcome): string | undefined {
  const reservation = reservationIn(text, context, picked);
  const approves = picked.means === undefined ? goesAhead(picked.name) : picked.means === "approve";
  if (reservation || !approves) return reservation;
  if (text.trim().length > READ_LENGTH) return "The reply is too long to be taken for an approval.";
  const framing = framingWith(context.outcomes, context.message);
  if (framing.stance === "negative") return EITHER_WAY;
  const all = wordsOf(withNamesMarked(text));
  if (isAcknowledgement(all)) return "The reply only thanks, acknowledges or remarks.";
  if (!mayApprove(all, framing) || DISGUISED.test(tidy(text))) return "The reply may not mean what it seems to.";
  const asked = wordsOf(tidy(context.message?.slice(0, READ_LENGTH) ?? ""));
  // "No problem" and "can't wait" are made of words that would otherwise count against the reply.
  const idioms = languagesFor(all).map(({ objection }) => objection("harmless"));
  const words = without(idioms, all);
  const numbers = numbersIn(asked);
  if (numbersIn(words).some((number) => !numbers.includes(number))) return "The reply names a number of its own.";
  const sign = SIGNS.find(([rule]) => says(rule, words))?.[1];
  if (sign) return sign;
  const { verb = [], kin = [] } = framing.slots;
  const isInFavour =
    words.some((word, at) => word !== all[at]) ||
    says("favour", all) ||
    [...verb, ...kin].some(([one = ""]) => all.includes(one));
  return says("aboutSelf", all) && !isInFavour ? "The reply does not say that you are in favour." : undefined;
}

function numbersIn(words: readonly string[]): string[] {
  return words.flatMap((word) =>
    NUMBERS.includes(word) ? `${NUMBERS.indexOf(word) + 2}` : /^[+-]?\d/.test(word) ? word : [],
  );
}
