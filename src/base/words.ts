const LONGEST_TEXT = 4000;
const UNSPACED_SCRIPTS = /([\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]+)/u;
const FILLERS = new Set(
  "a an and are as at be by for from has have i in is it my of on or our that the this to was we with you".split(" "),
);

/** Names of skills, groups and topics compare without regard to case or to spaces around them. */
export function fold(name: string): string {
  return name.normalize("NFKC").trim().toLowerCase();
}

/** The words of a text, folded so that "Refunds" and "refund" are one word. */
export function wordsOf(text: string): string[] {
  const folded = fold(text.slice(0, LONGEST_TEXT));
  // Patterns over all of Unicode are several times slower, and most text needs none.
  const isAscii = !/[\u0080-\uffff]/.test(folded);
  const words: string[] = [];
  for (const run of folded.match(isAscii ? /[a-z0-9]+[+#]*/g : /[\p{L}\p{M}\p{N}]+[+#]*/gu) ?? []) {
    if (!isAscii && UNSPACED_SCRIPTS.test(run)) words.push(...splitUnspaced(run));
    else if (!FILLERS.has(run)) words.push(singular(run));
  }
  return words;
}

function singular(word: string): string {
  if (word.length <= 3 || !word.endsWith("s") || word.endsWith("ss")) return word;
  return word.endsWith("ies") ? `${word.slice(0, -3)}y` : word.slice(0, -1);
}

/** Scripts written without spaces have no words to split on, so pairs of characters stand in. */
function splitUnspaced(run: string): string[] {
  return run.split(UNSPACED_SCRIPTS).flatMap((part, index) => {
    const characters = [...part];
    if (index % 2 === 0 || characters.length === 1) return part === "" ? [] : [part];
    return characters.slice(1).map((second, at) => characters[at] + second);
  });
}
