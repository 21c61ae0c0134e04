import type { Json } from "../../base/values.js";

/** What a person would have seen, with sensitive fields masked. */
export interface QuestionText {
  message: string;
  content: Json;
}

/** Hashed and sorted. `ids` and `weights` are parallel arrays. */
export interface Features {
  ids: Int32Array;
  weights: Float32Array;
  /** One id for the sign and order of magnitude of each number, by field. */
  magnitudes: number[];
}

const ID_MASK = 2 ** 18 - 1;
const WORD = /[\p{L}\p{M}]+|\d[\d,]*(?:\.\d+)?|\p{Extended_Pictographic}|\p{Sc}/gu;
const PAIR_WEIGHT = 0.4;
const PIECE_WEIGHT = 0.6;
/** Character n-grams make up for the few words of a short text. In a long one they would only cost time. */
const LONGEST_IN_PIECES = 600;
const FIELD_WEIGHT = 2;
const LONGEST_CATEGORY = 40;
const STEPS_PER_DECADE = 8;

/**
 * Words, word pairs and pieces of words for text; the value or the size for each field of structured content.
 * Features are stored, so a change here needs a migration that clears the cases.
 */
export function featuresOf({ message, content }: QuestionText): Features {
  const found = new Map<number, number>();
  const magnitudes = new Set<number>();
  const add = (name: string, weight: number): void => void found.set(idOf(name), weight);

  const addNumber = (path: string, value: number): void => {
    const sign = Math.sign(value);
    const size = Math.log10(1 + Math.abs(value));
    magnitudes.add(idOf(`${path} size ${sign} ${Math.floor(size)}`));
    // Overlapping ranges of several widths: near amounts share most of them, so a limit can be learned.
    for (const width of [1, 2, 4, 8]) {
      for (const shift of [0, 0.5]) {
        add(`${path} range ${sign} ${width} ${shift} ${Math.floor((size * STEPS_PER_DECADE) / width + shift)}`, 1);
      }
    }
  };

  const addText = (path: string, text: string): void => {
    let previous = "^";
    for (const word of text.normalize("NFKC").toLowerCase().match(WORD) ?? []) {
      if (/^\d/.test(word)) {
        addNumber(path, Number(word.replaceAll(",", "")));
        continue;
      }
      add(`word ${word}`, 1);
      add(`pair ${previous} ${word}`, PAIR_WEIGHT);
      const padded = `<${word}>`;
      for (const length of text.length <= LONGEST_IN_PIECES ? [3, 4] : []) {
        for (let at = 0; at + length <= padded.length; at++) add(padded.slice(at, at + length), PIECE_WEIGHT);
      }
      previous = word;
    }
  };

  const walk = (path: string, value: Json): void => {
    if (typeof value === "number") addNumber(path, value);
    else if (Array.isArray(value)) for (const item of value) walk(`${path}[]`, item);
    else if (typeof value === "object" && value !== null) {
      for (const [key, item] of Object.entries(value)) walk(`${path}.${key}`, item);
    } else {
      const text = String(value);
      if (path !== "" && text.length <= LONGEST_CATEGORY) add(`${path} is ${text}`, FIELD_WEIGHT);
      if (typeof value === "string") addText(path, value);
    }
  };

  addText("message", message);
  walk("", content);
  const ids = Int32Array.from(found.keys()).sort();
  return { ids, weights: Float32Array.from(ids, (id) => found.get(id) ?? 0), magnitudes: [...magnitudes] };
}

/** FNV-1a. */
function idOf(name: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < name.length; at++) hash = Math.imul(hash ^ name.charCodeAt(at), 0x01000193);
  return (hash ^ (hash >>> 18)) & ID_MASK;
}
