import { toPlainJson } from "../../base/values.js";
import { type StoredQuestion, toMaskedRecord } from "../stored-question.js";

/** How much of the message, and how much of the content, can be found. */
const SEARCHED_CHARACTERS = 100_000;
/** Within this much of each, the middle of a word is found too. */
const SEARCHED_INSIDE = { message: 1000, content: 200 };
const LONGEST_WORD = 48;
const LONGEST_SEARCH = 200;
const MOST_SEARCHED_WORDS = 8;
const UNSPACED = /([\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー]+)/u;

/** Each distinct word of a question, between spaces. It is made from the masked record, or a search would confirm a secret. */
export function indexedWords(stored: StoredQuestion): string {
  const { id, runId, rootId, asked } = stored;
  const { message, content, kind, topic, tags = [], key, requester } = asked.sensitive ? toMaskedRecord(stored) : asked;
  const text = textIn(toPlainJson(content ?? ""));
  const labels = [kind, topic, ...tags].join(" ");
  const whole = [id, runId, rootId, key, requester, labels, message.slice(0, SEARCHED_CHARACTERS), text].join(" ");
  const words = new Set(split(whole).flatMap((word) => (word.includes("_") ? [word, ...word.split("_")] : word)));
  const start = `${message.slice(0, SEARCHED_INSIDE.message)} ${labels} ${text.slice(0, SEARCHED_INSIDE.content)}`;
  // The indexes match the start of a word, so its middle is found as the start of one of its endings.
  for (const word of new Set(split(start))) {
    const letters = [...word];
    for (let from = 1; from < letters.length; from++) words.add(letters.slice(from).join(""));
  }
  words.delete("");
  return ` ${[...words].join(" ")} `;
}

/** The words to look for, longest first. */
export function searchedWords(search: string): string[] {
  const words = [...new Set(split(search.slice(0, LONGEST_SEARCH)))];
  return words.sort((a, b) => b.length - a.length).slice(0, MOST_SEARCHED_WORDS);
}

/** The names and values in some JSON, without inline files. */
function textIn(value: unknown): string {
  let text = "";
  const add = (part: unknown): void => {
    if (text.length >= SEARCHED_CHARACTERS || part === null) return;
    if (Array.isArray(part)) part.forEach(add);
    else if (typeof part === "object") Object.entries(part).forEach(add);
    else text += `${String(part).replace(/;base64,[\w+/=]+/g, "")} `;
  };
  add(value);
  return text.slice(0, SEARCHED_CHARACTERS);
}

/** In lower case and without accents. */
export function folded(text: string): string {
  if (isAscii(text)) return text.toLowerCase();
  const unaccented = text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
  return unaccented.normalize("NFC").toLowerCase().replaceAll("ς", "σ");
}

/** Patterns over all of Unicode are several times slower, and most text needs none. */
function isAscii(text: string): boolean {
  return !/[\u0080-\uffff]/.test(text);
}

/** Folded words. Scripts without spaces give each character together with the next. */
function split(text: string): string[] {
  if (isAscii(text)) return (text.toLowerCase().match(/\w+/g) ?? []).map((word) => word.slice(0, LONGEST_WORD));
  return (folded(text).match(/[\p{L}\p{M}\p{N}_]+/gu) ?? [])
    .flatMap((run) => run.split(UNSPACED))
    .flatMap((part) => {
      const letters = [...part];
      if (UNSPACED.test(part)) return letters.map((letter, at) => letter + (letters[at + 1] ?? ""));
      return part === "" ? [] : letters.slice(0, LONGEST_WORD).join("");
    });
}
