import { isRecord } from "../../base/options.js";
import { fold } from "../../base/words.js";
import { numbersIn, passagesOf, tellingWords, without } from "./telling-words.js";

/** A number or a yes-or-no field, with the unit or the field's name that says what it is. */
interface Figure {
  value: string;
  unit: string;
  sort: "money" | "field" | "flag" | "other";
}

/** A sentence, a line or a text field. */
interface Passage {
  /** Its telling words, without its figures and links. */
  words: string[];
  isNegated: boolean;
}

interface Parts {
  text: string;
  passages: Passage[];
  figures: Figure[];
  links: string[];
}

/** What the lessons concern. */
interface Scope {
  text: string;
  words: Set<string>;
  isAbout(topic: keyof typeof TOPICS): boolean;
}

const LINK = /https?:\/\/[^\s"<>)]*[^\s"<>).,!?]|[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+/g;
const FIGURE = /(\p{Sc})? ?(\d+(?:[.,:]\d+)*)(?: ?(\p{Sc}|%|°?\p{sc=Latin}+|\p{L}))?/gu;
const CURRENCY = /^(?:\p{Sc}|euros?|eur|dollars?|usd|gbp|chf|yen)$/u;
/** A lesson about a whole sort of thing names no word of the draft. */
const TOPICS = {
  figures: /\b(?:numbers?|numerals?|figures?|digits?|decimals?|round\w*|separators?)\b/,
  dates: /\b(?:dates?|times?|clock)\b/,
  money: /\p{Sc}|\b(?:prices?|costs?|amounts?|money|currenc\w+|euros?|eur|dollars?|usd|pounds?|gbp|yen|francs?)\b/u,
  links: /\b(?:links?|urls?|address(?:es)?|e-?mails?)\b/,
  cutting: /\b(?:short\w*|concise|brief\w*|remove|omit|cut|drop|leave out|under|at most|never|avoid)\b/,
  adding: /\b(?:add|include|mention|end|begin|start|open|close|sign|greet\w*|thank\w*)\b/,
  wording: /\b(?:tone|voice|style|formal\w*|informal\w*|polite\w*|friendly|plain|simple|jargon|wording)\b/,
};
const NEGATION = /\b(?:not|no|never|cannot)\b|n['’]t\b/i;
/** Of a passage's words, and of the whole draft's. */
const LEAST_KEPT = 0.5;
/** A short draft may still gain a greeting or a sign-off. */
const FREE_NEW_WORDS = 8;
const FREE_NEW_CHARACTERS = 100;

/** Why a revision cannot be trusted, in words that follow "it". Undefined for one that is close and to the point. */
export function faultOf(draft: unknown, revised: unknown, lessons: readonly string[]): string | undefined {
  if (lessons.length === 0) return "changed the draft though no lesson applied";
  const [before, after] = [partsOf(draft), partsOf(revised)];
  const text = fold(lessons.join("\n"));
  const scope: Scope = {
    text,
    words: new Set(lessons.flatMap(tellingWords)),
    isAbout: (one) => TOPICS[one].test(text),
  };
  const isPasted = (lesson: string): boolean => after.text.includes(lesson) && !before.text.includes(lesson);
  if (lessons.map((lesson) => fold(lesson).replace(/[.!。]$/, "")).some(isPasted)) {
    return "copied a lesson into the draft";
  }
  for (const check of [resemblanceFault, passageFault, figureFault, linkFault]) {
    const fault = check(before, after, scope);
    if (fault) return fault;
  }
  return undefined;
}

function resemblanceFault(before: Parts, after: Parts, { text, words }: Scope): string | undefined {
  const unnamed = (parts: Parts): string[] => wordsIn(parts).filter((word) => !words.has(word));
  const [old, fresh] = [unnamed(before), unnamed(after)];
  const kept = old.length - without(old, fresh).length;
  // Counting words would miss a model that is stuck repeating those of a lesson, or signs.
  const isPadded = after.text.length > 2 * before.text.length + text.length + FREE_NEW_CHARACTERS;
  const isFar = kept < LEAST_KEPT * old.length || fresh.length - kept > Math.max(kept, FREE_NEW_WORDS);
  return isPadded || isFar ? "did not resemble the draft" : undefined;
}

function passageFault(before: Parts, after: Parts, { words, isAbout }: Scope): string | undefined {
  const keyOf = (passage: Passage): string => `${passage.isNegated} ${passage.words}`;
  const gained = new Set(without(after.passages, before.passages, keyOf).map(keyOf));
  const isReversed = (passage: Passage): boolean =>
    passage.words.some((word) => !words.has(word)) && gained.has(keyOf({ ...passage, isNegated: !passage.isNegated }));
  if (without(before.passages, after.passages, keyOf).some(isReversed)) return "made a sentence say the opposite";
  if (isAbout("wording")) return undefined;
  const hasStrayPassage = ({ passages }: Parts, other: Parts): boolean => {
    const known = new Set(wordsIn(other));
    return passages.some(
      ({ words: passage }) =>
        !passage.some((word) => words.has(word)) &&
        passage.filter((word) => known.has(word)).length < LEAST_KEPT * passage.length,
    );
  };
  if (!isAbout("cutting") && hasStrayPassage(before, after)) return "dropped or rewrote a part that no lesson concerns";
  if (!isAbout("adding") && hasStrayPassage(after, before)) return "added a part that no lesson asks for";
  return undefined;
}

/** A figure may be converted, so that its unit changes with it. Anything more needs a lesson that concerns it. */
function figureFault(before: Parts, after: Parts, { text, words, isAbout }: Scope): string | undefined {
  const named = new Set(numbersIn(text));
  const isCovered = {
    money: isAbout("figures"),
    field: isAbout("figures"),
    flag: false,
    other: isAbout("figures") || isAbout("dates"),
  };
  const isConcerned = ({ value, unit, sort }: Figure): boolean =>
    isCovered[sort] || named.has(value) || tellingWords(unit).some((word) => words.has(word));
  const keyOf = ({ value, unit }: Figure): string => `${value} ${unit}`;
  const lost = without(before.figures, after.figures, keyOf);
  const gained = without(after.figures, before.figures, keyOf);
  const strays = gained.filter((figure) => !isConcerned(figure));
  const changedUnits = new Set(strays.map(({ unit }) => unit));
  const changed = lost.find((figure) => changedUnits.has(figure.unit) && !isConcerned(figure));
  if (changed) return `changed ${changed.value}, which no lesson concerns`;
  if (lost.length > gained.length && !isAbout("cutting") && !lost.every(isConcerned)) {
    return "dropped a figure that no lesson concerns";
  }
  if (strays.length > lost.length) return "made up a figure";
  // A new currency would pass for a converted unit, so only a lesson about money may bring one.
  const isReplaced = (figures: Figure[], others: Figure[]): boolean =>
    without(figures, others, ({ value }) => value).some((figure) => figure.sort === "money" && !isConcerned(figure));
  const isMoneyChanged = isReplaced(gained, lost) || (!isAbout("cutting") && isReplaced(lost, gained));
  return isMoneyChanged && !isAbout("money") ? "changed a sum of money that no lesson concerns" : undefined;
}

function linkFault(before: Parts, after: Parts, { text, isAbout }: Scope): string | undefined {
  const strays = (links: string[], known: string[]): boolean =>
    without([...new Set(links)], known).some((link) => !text.includes(fold(link)));
  if (strays(after.links, before.links)) return "made up a link or an address";
  return !isAbout("links") && strays(before.links, after.links) ? "dropped a link or an address" : undefined;
}

function wordsIn({ passages }: Parts): string[] {
  return passages.flatMap(({ words }) => words);
}

function partsOf(content: unknown): Parts {
  const parts: Parts = { text: "", passages: [], figures: [], links: [] };
  const addText = (text: string): void => {
    parts.text += `${fold(text)}\n`;
    for (const link of text.match(LINK) ?? []) parts.links.push(link);
    const words = text.replace(LINK, " ").replace(FIGURE, (_, sign: string | undefined, value: string, unit = "") => {
      const name = fold(sign ?? unit);
      parts.figures.push({ value, unit: name, sort: CURRENCY.test(name) ? "money" : "other" });
      return " ";
    });
    for (const passage of passagesOf(words)) {
      parts.passages.push({ words: tellingWords(passage), isNegated: NEGATION.test(passage) });
    }
  };
  const walk = (value: unknown, field: string): void => {
    if (typeof value === "string") addText(value);
    else if (Array.isArray(value)) for (const item of value) walk(item, field);
    else if (isRecord(value)) for (const [key, item] of Object.entries(value)) walk(item, key);
    else if (value !== null) {
      const unit = field.replace(/(?=\p{Lu})/gu, " ");
      parts.figures.push({ value: String(value), unit, sort: typeof value === "boolean" ? "flag" : "field" });
    }
  };
  walk(content, "");
  return parts;
}
