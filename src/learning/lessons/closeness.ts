import { isRecord } from "../../base/options.js";
import { fold } from "../../base/words.js";
import { numbersIn, passagesOf, tellingWords, without } from "./telling-words.js";

/** A number or a yes-or-no field, with the unit or the field's name that says what it is. */
interface Figure {
  value: string;
  unit: string;
}

interface Parts {
  text: string;
  /** The telling words of each sentence, line or text field, without its figures and links. */
  passages: string[][];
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
/** A lesson about a whole sort of thing names no word of the draft. */
const TOPICS = {
  figures: /\b(?:numbers?|numerals?|figures?|digits?|decimals?|round\w*|dates?|times?|clock|separators?)\b/,
  links: /\b(?:links?|urls?|address(?:es)?|e-?mails?)\b/,
  cutting: /\b(?:short\w*|concise|brief\w*|remove|omit|cut|drop|leave out|under|at most|never|avoid)\b/,
  adding: /\b(?:add|include|mention|end|begin|start|open|close|sign|greet\w*|thank\w*)\b/,
  wording: /\b(?:tone|voice|style|formal\w*|informal\w*|polite\w*|friendly|plain|simple|jargon|wording)\b/,
};
/** Of a passage's words, and of the whole draft's. */
const LEAST_KEPT = 0.5;
/** A short draft may still gain a greeting or a sign-off. */
const FREE_NEW_WORDS = 8;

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
  return wordingFault(before, after, scope) ?? figureFault(before, after, scope) ?? linkFault(before, after, scope);
}

function wordingFault(before: Parts, after: Parts, { words, isAbout }: Scope): string | undefined {
  const unnamed = ({ passages }: Parts): string[] => passages.flat().filter((word) => !words.has(word));
  const [old, fresh] = [unnamed(before), unnamed(after)];
  const kept = old.length - without(old, fresh).length;
  if (kept < LEAST_KEPT * old.length || fresh.length - kept > Math.max(kept, FREE_NEW_WORDS)) {
    return "did not resemble the draft";
  }
  if (isAbout("wording")) return undefined;
  const hasStrayPassage = ({ passages }: Parts, other: Parts): boolean => {
    const known = new Set(other.passages.flat());
    return passages.some(
      (passage) =>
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
  if (isAbout("figures")) return undefined;
  const named = new Set(numbersIn(text));
  const isConcerned = ({ value, unit }: Figure): boolean =>
    named.has(value) || tellingWords(unit).some((word) => words.has(word));
  const keyOf = ({ value, unit }: Figure): string => `${value} ${unit}`;
  const lost = without(before.figures, after.figures, keyOf);
  const gained = without(after.figures, before.figures, keyOf);
  const changedUnits = new Set(gained.filter((figure) => !isConcerned(figure)).map(({ unit }) => unit));
  const changed = lost.find((figure) => changedUnits.has(figure.unit) && !isConcerned(figure));
  if (changed) return `changed ${changed.value}, which no lesson concerns`;
  if (lost.length > gained.length && !isAbout("cutting") && !lost.every(isConcerned)) {
    return "dropped a figure that no lesson concerns";
  }
  return gained.filter((figure) => !isConcerned(figure)).length > lost.length ? "made up a figure" : undefined;
}

function linkFault(before: Parts, after: Parts, { text, isAbout }: Scope): string | undefined {
  const strays = (links: string[], known: string[]): boolean =>
    without([...new Set(links)], known).some((link) => !text.includes(fold(link)));
  if (strays(after.links, before.links)) return "made up a link or an address";
  return !isAbout("links") && strays(before.links, after.links) ? "dropped a link or an address" : undefined;
}

function partsOf(content: unknown): Parts {
  const parts: Parts = { text: "", passages: [], figures: [], links: [] };
  const addText = (text: string): void => {
    parts.text += `${fold(text)}\n`;
    for (const link of text.match(LINK) ?? []) parts.links.push(link);
    const words = text.replace(LINK, " ").replace(FIGURE, (_, sign: string | undefined, value: string, unit = "") => {
      parts.figures.push({ value, unit: fold(sign ?? unit) });
      return " ";
    });
    for (const passage of passagesOf(words)) parts.passages.push(tellingWords(passage));
  };
  const walk = (value: unknown, field: string): void => {
    if (typeof value === "string") addText(value);
    else if (Array.isArray(value)) for (const item of value) walk(item, field);
    else if (isRecord(value)) for (const [key, item] of Object.entries(value)) walk(item, key);
    else if (value !== null) parts.figures.push({ value: String(value), unit: field.replace(/(?=\p{Lu})/gu, " ") });
  };
  walk(content, "");
  return parts;
}
