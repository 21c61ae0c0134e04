import { wordsOf } from "../../people/ranking/terms.js";

/** The usual constants of BM25. Lessons are short, so a word counts once in each. */
const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;
/** As much as `wordsOf` reads at a time. */
const PIECES = /.{1,2000}\S{0,50}/gs;
const SPACE = 32;
const SEED = 0x811c9dc5 | 0;

/** A text's distinct words, each followed by a space. A lesson's are stored, so that no process has to index them. */
export function searchWordsOf(text: string): string {
  return Array.from(new Set((text.match(PIECES) ?? []).flatMap(wordsOf)), (word) => `${word} `).join("");
}

/** The BM25 score of each list of search words. One pass over them all takes less time than building an index. */
export function scoreByWords(lists: readonly string[], query: string): Float64Array {
  const { hashes, ends } = hashesOf(lists);
  const sought = new HashSet(hashesOf([searchWordsOf(query)]).hashes);
  const { slots, counts } = sought.count(hashes);
  const rarities = new Float64Array(counts.length);
  for (let slot = 0; slot < counts.length; slot++) {
    const count = counts[slot] as number;
    if (count > 0) rarities[slot] = Math.log(1 + (lists.length - count + 0.5) / (count + 0.5));
  }
  const meanLength = hashes.length / lists.length || 1;
  const scores = new Float64Array(lists.length);
  let start = 0;
  for (const [list, end] of ends.entries()) {
    const weight = 1 + SATURATION * (1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * (end - start)) / meanLength);
    let sum = 0;
    for (; start < end; start++) sum += rarities[slots[start] as number] as number;
    scores[list] = sum / weight;
  }
  return scores;
}

/** FNV-1a of every word, which is never 0, and where each list's words end. */
function hashesOf(lists: readonly string[]): { hashes: Int32Array; ends: number[] } {
  const hashes = new Int32Array(lists.reduce((sum, list) => sum + list.length, 0) >> 1);
  const ends: number[] = [];
  for (const list of lists) ends.push(hashWords(list, hashes, ends.at(-1) ?? 0));
  return { hashes: hashes.subarray(0, ends.at(-1) ?? 0), ends };
}

function hashWords(list: string, hashes: Int32Array, start: number): number {
  let end = start;
  let hash = SEED;
  for (let at = 0; at < list.length; at++) {
    const code = list.charCodeAt(at);
    if (code === SPACE) hashes[end++] = hash || 1;
    hash = code === SPACE ? SEED : Math.imul(hash ^ code, 0x01000193);
  }
  return end;
}

/** Open addressing, which is several times faster than a `Map` here. */
class HashSet {
  readonly #table: Int32Array;

  constructor(members: Int32Array) {
    this.#table = new Int32Array(2 ** Math.ceil(Math.log2(8 * members.length + 2)));
    for (const hash of members) this.#table[this.#slotOf(hash)] = hash;
  }

  /** The slot of each hash, and how many fell on each member's. One that is no member gets an empty slot. */
  count(hashes: Int32Array): { slots: Int32Array; counts: Int32Array } {
    const slots = new Int32Array(hashes.length);
    const counts = new Int32Array(this.#table.length);
    for (let at = 0; at < hashes.length; at++) {
      const slot = this.#slotOf(hashes[at] as number);
      slots[at] = slot;
      if (this.#table[slot] !== 0) counts[slot] = (counts[slot] as number) + 1;
    }
    return { slots, counts };
  }

  #slotOf(hash: number): number {
    const table = this.#table;
    let slot = (hash ^ (hash >>> 16)) & (table.length - 1);
    while (table[slot] !== 0 && table[slot] !== hash) slot = (slot + 1) & (table.length - 1);
    return slot;
  }
}
