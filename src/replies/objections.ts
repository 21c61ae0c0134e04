import { hasApprovingClause } from "./approves.js";
import type { objection } from "./english/objection.js";
import type { Framing } from "./framing.js";
import { languagesFor, otherLanguages } from "./languages.js";
import type { Meaning } from "./outcomes.js";
import { occurs, type Slots } from "./pattern.js";
import { tidy, wordsOf } from "./words.js";

/** A longer remark is not read, and so could say anything. */
const LONGEST_REMARK = 4000;

type Rule = Parameters<typeof objection>[0];

/** Whether the words have what a rule describes, in any language. */
export function says(rule: Rule, words: readonly string[], slots: Slots = {}): boolean {
  return languagesFor(words).some(({ objection }) => occurs(objection(rule), words, slots));
}

/**
 * What a reply that does not approve asks for, best reading first: "No, make it shorter" is a request for changes
 * where the question offers that, and a refusal where it does not. Empty when it is not clear.
 */
export function objectionsIn(words: readonly string[], { stance, slots }: Framing): Meaning[] {
  const has = (rule: Rule): boolean => says(rule, words, slots);
  const [asksChange, saysRefusal, saysNo] = [has("change"), has("refusal"), has("no") || has("wrong")];
  if (!asksChange && !saysRefusal && !saysNo) return [];
  if (
    stance === "negative" ||
    has("quotation") ||
    has("automatic") ||
    words.some((word) => word === "unless" || word === "if") ||
    otherLanguages(words).some(({ rule }) => occurs(rule("condition"), words))
  )
    return [];
  const praised = hasApprovingClause(words, slots);
  // "Remove him" agrees with "Remove this user?".
  const echoes = slots.verb?.some(([verb = ""]) => words.includes(verb) && says("edit", [verb]));
  const changes = asksChange && !has("noChange") && !echoes && (!praised || has("contrast"));
  const firm = !praised && !echoes && !has("question") && !has("unsure");
  const refuses = firm && saysRefusal;
  const denies = firm && stance !== "faultFinding" && saysNo;
  if (refuses) return changes ? (["reject", "revise"] as const).filter(() => !has("contrast")) : ["reject"];
  if (changes) return denies ? ["revise", "reject"] : ["revise"];
  return denies ? ["reject"] : [];
}

type Doubts = readonly (readonly [Rule, string])[];

const FIRM_DOUBTS: Doubts = [
  ["automatic", "The reply looks automatic."],
  ["question", "The reply asks a question."],
  ["condition", "The reply sets a condition."],
  ["deferral", "The reply puts the decision off."],
];
const LESSER_DOUBTS: Doubts = [
  ["quotation", "The reply quotes something, so it may not be your own decision."],
  ["hedge", "The reply sounds unsure."],
  ["contrast", "The reply has a reservation."],
];

/** A sign that the person has not decided, whatever else the reply says. */
export function firmDoubtAbout(words: readonly string[]): string | undefined {
  return firstOf(FIRM_DOUBTS, words);
}

/** Whether some word negates, qualifies or puts off, as no line that a program wrote would. */
export function hasQualifier(text: string): boolean {
  const words = wordsOf(tidy(text));
  return says("negation", words) || firstOf([...FIRM_DOUBTS, ...LESSER_DOUBTS.slice(1)], words) !== undefined;
}

/** Whether a remark that is no answer, such as a subject line, has any sign of an objection or a correction. */
export function soundsAgainst(text: string): boolean {
  const start = text.slice(0, LONGEST_REMARK);
  return start !== text || hasQualifier(start) || says("alarm", wordsOf(tidy(start)));
}

/** Why a reply was not read, for the person who wrote it. */
export function doubtAbout(words: readonly string[]): string {
  return firstOf([...FIRM_DOUBTS, ...LESSER_DOUBTS], words) ?? "The reply is not clearly one of the choices.";
}

function firstOf(doubts: Doubts, words: readonly string[]): string | undefined {
  return doubts.find(([rule]) => says(rule, words))?.[1];
}
