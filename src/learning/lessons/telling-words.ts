import { wordsOf } from "../../base/words.js";

/** Words that any instruction or comment may have, so that sharing one shows nothing. */
const COMMON = new Set(
  wordsOf(`about again all also always any avoid but can could do does don draft each ensure every give here how if instead
  into its just make may more must need never next no not now only please rather s should so sure t than their them then
  there these they time too use used using very want were what when which will would write your`),
);
/** Enough to tell words apart, and short enough that "polite" meets "politely" in most languages. */
const STEM_LENGTH = 5;
const PIECES = /.{1,2000}\S{0,50}/gs;

/** `wordsOf` reads only the start of a long text, so it is given one piece at a time. */
export function allWordsOf(text: string): string[] {
  return (text.match(PIECES) ?? []).flatMap(wordsOf);
}

/** The stems of the words that say what a text is about. Numbers are left out. */
export function tellingWords(text: string): string[] {
  return allWordsOf(text)
    .filter((word) => !COMMON.has(word) && /^\p{L}/u.test(word))
    .map((word) => word.slice(0, STEM_LENGTH));
}

export function numbersIn(text: string): string[] {
  return text.match(/\d+(?:[.,:]\d+)*/g) ?? [];
}

/** A line break or the end of a sentence ends a passage. */
export function passagesOf(text: string): string[] {
  return text.split(/\n|(?<=[.!?])\s|(?<=[。!?])/u).filter((passage) => passage.trim() !== "");
}

/** Those of `items` that `others` lacks, where each of `others` makes up for only one. */
export function without<T>(items: readonly T[], others: readonly T[], keyOf: (item: T) => string = String): T[] {
  const left = new Map<string, number>();
  for (const key of others.map(keyOf)) left.set(key, (left.get(key) ?? 0) + 1);
  return items.filter((item) => {
    const count = left.get(keyOf(item)) ?? 0;
    left.set(keyOf(item), count - 1);
    return count <= 0;
  });
}
