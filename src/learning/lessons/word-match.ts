import { wordsOf } from "../../base/words.js";

/** The usual constants of BM25. Lessons are short, so a word counts once in each. */
const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;
/** As much as `wordsOf` reads at a time. */
const PIECES = /.{1,2000}\S{0,50}/gs;

/** A text's distinct words, each followed by a space. A lesson's are stored, so that no process has to index them. */
export function searchWordsOf(text: string): string {
  return distinctWordsOf(text)
    .map((word) => `${word} `)
    .join("");
}

/** The BM25 score of each list of search words. One pass over them all takes less time than building an index. */
export function scoreByWords(lists: ReadonlyArray<readonly string[]>, query: string): Float64Array {
  const sought = new Map(distinctWordsOf(query).map((word) => [word, { lists: 0 }]));
  let totalLength = 0;
  const matches = lists.map((words) => {
    const found = words.map((word) => sought.get(word)).filter((frequency) => frequency !== undefined);
    for (const frequency of found) frequency.lists++;
    totalLength += words.length;
    return { found, length: words.length };
  });
  const meanLength = totalLength / lists.length || 1;
  const rarityOf = (count: number): number => Math.log(1 + (lists.length - count + 0.5) / (count + 0.5));
  return Float64Array.from(matches, ({ found, length }) => {
    const weight = 1 + SATURATION * (1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * length) / meanLength);
    return found.reduce((sum, frequency) => sum + rarityOf(frequency.lists), 0) / weight;
  });
}

function distinctWordsOf(text: string): string[] {
  return [...new Set((text.match(PIECES) ?? []).flatMap(wordsOf))];
}
