import { fold, wordsOf } from "../../base/words.js";
import type { Subject } from "../types.js";

/** Pairs are many and mostly unique, so only the opening of a text gets them. */
const PAIRED_WORDS = 16;
const MOST_TAGS = 100;
export const KEPT_CHARACTERS = 600;
const SEEDS = { word: 1, tag: 2, wordOfTag: 3, topic: 4, firstWord: 5 };

/**
 * What similarity is measured over. Each term is a hash, since an index holds millions. A rare collision only makes two
 * texts look a little more alike.
 */
export type Terms = readonly [wordsAndPairs: number[], tags: number[], wordsOfTags: number[], heading: number[]];

/** The heading is the topic and the first word, which often says what sort of work it is. */
export function termsOf({ message = "", tags = [], topic }: Subject): Terms {
  const [ofText, ofTags, inTags] = [new Set<number>(), new Set<number>(), new Set<number>()];
  const words = wordsOf(message);
  let before = 0;
  for (const [at, word] of words.entries()) {
    if (at > 0 && at < PAIRED_WORDS) ofText.add(hash(word, before));
    before = hash(word, SEEDS.word);
    ofText.add(before);
  }
  for (const tag of tags.slice(0, MOST_TAGS)) {
    ofTags.add(hash(fold(tag), SEEDS.tag));
    for (const word of wordsOf(tag)) inTags.add(hash(word, SEEDS.wordOfTag));
  }
  const heading = topic ? [hash(fold(topic), SEEDS.topic)] : [];
  if (words[0]) heading.push(hash(words[0], SEEDS.firstWord));
  return [[...ofText], [...ofTags], [...inTags], heading];
}

/** The message and tags as the track record stores them. */
export function packText({ message = "", tags = [] }: Subject): string {
  return JSON.stringify([message.slice(0, KEPT_CHARACTERS), ...tags.slice(0, MOST_TAGS)]);
}

export function unpackText(text: string): Subject {
  const [message, ...tags]: string[] = JSON.parse(text);
  return { message, tags };
}

/** FNV-1a, cut to the 31 bits that V8 keeps without allocating. */
function hash(text: string, seed: number): number {
  let state = Math.imul(seed ^ 0x811c9dc5, 0x01000193);
  for (let at = 0; at < text.length; at++) state = Math.imul(state ^ text.charCodeAt(at), 0x01000193);
  return ((state ^ (state >>> 15)) << 1) >> 1;
}
