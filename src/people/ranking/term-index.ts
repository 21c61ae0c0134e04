import type { Terms } from "./terms.js";

/** Bounds the time of a search. The commonest terms, which say least, are the ones left out. */
const MOST_POSTINGS = 500_000;

/** The numbers of the texts that hold each term. Most terms occur once, and those get no list. */
type Postings = Map<number, number | number[]>;

export interface Matches {
  /** By the number of the text. */
  scores: Float32Array;
  best: number;
  /** How much of the subject even the best match shares, from near 0 to 1. */
  strength: number;
}

/** An inverted index of numbered texts, which only ever grows. */
export class TermIndex {
  /** Each list is in rising order, so its end holds the latest texts. */
  readonly #inOrder: Postings = new Map();
  /** Texts that were indexed after later ones. */
  readonly #backfilled: Postings = new Map();
  #textsInOrder = 0;
  /** One over the root of each text's length, so that a long text does not match everything. */
  readonly #scales: number[] = [];

  /** Gives the next text its number. It matches nothing until it is indexed. */
  reserve(): number {
    return this.#scales.push(0) - 1;
  }

  append(text: number, terms: Terms): void {
    this.#add(this.#inOrder, text, terms);
    this.#textsInOrder++;
  }

  backfill(text: number, terms: Terms): void {
    this.#add(this.#backfilled, text, terms);
  }

  /** TF-IDF over all texts. */
  search(terms: Terms): Matches {
    const scales = this.#scales;
    const scores = new Float32Array(scales.length);
    const found = searchedIn(terms).map((term) => {
      const [newer, older] = [listOf(this.#inOrder, term), listOf(this.#backfilled, term)];
      return { lists: [newer, older], count: newer.length + older.length };
    });
    let [budget, own, best] = [MOST_POSTINGS, 0, 0];
    for (const { lists, count } of found.sort((a, b) => a.count - b.count)) {
      budget -= count;
      if (budget < 0) break;
      const weight = rarity(count, scores.length);
      own += weight / Math.sqrt(found.length);
      for (const list of lists) {
        for (let at = 0; at < list.length; at++) (scores[list[at] as number] as number) += weight;
      }
    }
    for (let text = 0; text < scores.length; text++) {
      const score = (scores[text] as number) * (scales[text] as number);
      scores[text] = score;
      if (score > best) best = score;
    }
    return { scores, best: best || 1, strength: best === 0 ? 0.05 : Math.min(1, 0.05 + (2 * best) / own) };
  }

  /** Sets `shares[i]` to the share of `terms` that text `first + i` holds, with rare terms counting more. */
  overlap(terms: readonly number[], first: number, shares: Float64Array): void {
    const lists = terms.map((term) => listOf(this.#inOrder, term));
    const whole = lists.reduce((sum, { length }) => sum + rarity(length, this.#textsInOrder), 0);
    shares.fill(0);
    for (const list of lists) {
      const share = rarity(list.length, this.#textsInOrder) / whole;
      for (let at = list.length - 1; at >= 0 && (list[at] as number) >= first; at--) {
        (shares[(list[at] as number) - first] as number) += share;
      }
    }
  }

  #add(postings: Postings, text: number, terms: Terms): void {
    for (const some of terms) {
      for (const term of some) {
        const list = postings.get(term);
        if (typeof list === "object") list.push(text);
        else postings.set(term, list === undefined ? text : [list, text]);
      }
    }
    this.#scales[text] = 1 / Math.sqrt(searchedIn(terms).length || 1);
  }
}

function listOf(postings: Postings, term: number): number[] {
  const list = postings.get(term) ?? [];
  return typeof list === "number" ? [list] : list;
}

function rarity(count: number, among: number): number {
  return Math.log(1 + among / (count || 1)) ** 2;
}

/** Without the heading: the topic is matched by itself, and the first word is among the words. */
function searchedIn([words, tags, wordsOfTags]: Terms): number[] {
  return words.concat(tags, wordsOfTags);
}
