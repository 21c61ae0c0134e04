import { allWordsOf } from "./telling-words.js";

/** The usual constants of BM25. Lessons are short, so a word counts once in each. */
const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;

/** A text's distinct words, each followed by a space. A lesson's are stored, so that no process has to index them. */
export function searchWordsOf(text: string): string {
  return distinctWordsOf(text)
    .map((word) => `${word} `)
    .join("");
}

/** The BM25 score of each list of search words. One pass over them all takes less time than building an index. */
export function scoreByWords(lists: ReadonlyArray<readonly string[]>, query: string): Float64Array {
  const sought = new Map(distinctWordsOf(query).map((word, place) => [word, place]));
  const counts = new Int32Array(sought.size);
  // The matches of all lists go in one array, as an array for each would take most of the time.
  const matches: number[] = [];
  const ends: number[] = [];
  let totalLength = 0;
  for (const words of lists) {
    for (const word of words) {
      const place = sought.get(word);
      if (place === undefined) continue;
      (counts[place] as number)++;
      matches.push(place);
    }
    ends.push(matches.length);
    totalLength += words.length;
  }
  const meanLength = totalLength / lists.length || 1;
  const rarities = Float64Array.from(counts, (count) => Math.log(1 + (lists.length - count + 0.5) / (count + 0.5)));
  const scores = new Float64Array(lists.length);
  for (let list = 0, at = 0; list < lists.length; list++) {
    let sum = 0;
    for (; at < (ends[list] as number); at++) sum += rarities[matches[at] as number] as number;
    const { length } = lists[list] as string[];
    scores[list] = sum / (1 + SATURATION * (1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * length) / meanLength));
  }
  return scores;
}

function distinctWordsOf(text: string): string[] {
  return [...new Set(allWordsOf(text))];
}
