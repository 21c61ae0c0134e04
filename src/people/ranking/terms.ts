import { fold, wordsOf } from "../../base/words.js";
import type { Subject } from "../types.js";

/** Pairs are many and mostly unique, so only the opening of a text gets them. */
const PAIRED_WORDS = 16;
const MOST_TAGS = 100;
const SEEDS = { word: 1, tag: 2, wordOfTag: 3 };

/**
 * What similarity is measured over: words, word pairs, whole tags, and the words in tags such as file paths.
 * Each is a hash, since an index holds millions. A rare collision only makes two texts look a little more alike.
 */
export function termsOf({ message = "", tags = [] }: Subject): Set<number> {
  const terms = new Set<number>();
  let before = 0;
  for (const [at, word] of wordsOf(message).entries()) {
    if (at > 0 && at < PAIRED_WORDS) terms.add(hash(word, before));
    before = hash(word, SEEDS.word);
    terms.add(before);
  }
  for (const tag of tags.slice(0, MOST_TAGS)) {
    terms.add(hash(fold(tag), SEEDS.tag));
    for (const word of wordsOf(tag)) terms.add(hash(word, SEEDS.wordOfTag));
  }
  return terms;
}

/** FNV-1a, cut to the 31 bits that V8 keeps without allocating. */
function hash(text: string, seed: number): number {
  let state = Math.imul(seed ^ 0x811c9dc5, 0x01000193);
  for (let at = 0; at < text.length; at++) state = Math.imul(state ^ text.charCodeAt(at), 0x01000193);
  return ((state ^ (state >>> 15)) << 1) >> 1;
}
