import { ENGLISH, otherLanguages } from "./languages.js";
import { type Grammar, occurs, without } from "./pattern.js";

/** A question, as the languages other than English see it. */
export interface OtherQuestion {
  /** Whether it seems to be in one of them. */
  isRecognised: boolean;
  has(rule: string): boolean;
  /** Whether the reply has a word that means something else in the question's language, or counts only in another. */
  hasFalseFriend(reply: readonly string[]): boolean;
}

/** These rules are made of short words that other languages have too: "of" is Dutch for "or". */
const NEEDS_LANGUAGE = ["negated", "or", "link", "detour", "errand", "offer"];

export function readOtherQuestion(sentences: readonly string[][]): OtherQuestion {
  const words = sentences.flat();
  const markersOf = (rule: Grammar): number => words.filter((_, at) => rule("marker")(words, at, {}).length > 0).length;
  const english = markersOf(ENGLISH.asking);
  const counted = otherLanguages(words).map(({ rule }) => ({ rule, markers: markersOf(rule) }));
  // "Zahlung stoppen?" has no common word to tell its language by.
  const possible = counted.filter(({ markers }) => markers > 0 || english === 0).map(({ rule }) => rule);
  const most = Math.max(1, english, ...counted.map(({ markers }) => markers));
  const likely = counted.filter(({ markers }) => markers === most).map(({ rule }) => rule);
  // Japanese and Chinese share characters, so what one asks plainly must not count as negated in the other.
  const idioms = likely.map((rule) => rule("plainAsking"));
  return {
    isRecognised: likely.length > 0,
    has: (name) =>
      (NEEDS_LANGUAGE.includes(name) ? likely : possible).some((rule) =>
        sentences.some((sentence) => occurs(rule(name), name === "negated" ? without(idioms, sentence) : sentence)),
      ),
    hasFalseFriend: (reply) =>
      likely.some((rule) => occurs(rule("falseFriend"), reply)) ||
      otherLanguages(reply).some(({ rule }) => !likely.includes(rule) && occurs(rule("local"), reply)),
  };
}
