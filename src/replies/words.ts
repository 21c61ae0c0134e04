/** Stands for any punctuation that only separates clauses. Marks that carry meaning, such as `?`, stay as words. */
export const BREAK = ",";

const INVISIBLE = /[\u00ad\u200b-\u200f\u2060\ufeff]|\ufe0e|\ufe0f|\u20e3|\p{Emoji_Modifier}|:skin-tone-\d:/gu;

/** Each emoji, shortcode and emoticon becomes the first of its row. */
const SYMBOLS = [
  `👍 👌 ✅ ✔ ✓ ☑ 🆗 💯 🚀 🚢 🟢 :+1: :thumbsup: :thumbs_up: :ok_hand: :ok: :white_check_mark: :heavy_check_mark:
   :ballot_box_with_check: :100: :rocket: :ship: :shipit: (y) +1 +100 +1000`,
  "👎 ❌ ✖ ✗ ✘ ❎ 🚫 ⛔ 🛑 :-1: :thumbsdown: :thumbs_down: :x: :no_entry: :no_entry_sign: :octagonal_sign: -1",
  `🙂 😊 ☺ 😀 😃 😄 😁 😍 🤩 🥳 🎉 🙌 👏 🙏 ✨ ⭐ 🌟 💪 🔥 ❤ 💚 💙 :) :-) :d :tada: :pray: :clap: :raised_hands: :heart:
   :smile: :blush: :sparkles: :fire: :slightly_smiling_face:`,
].map((row) => row.split(/\s+/));
const SYMBOL_OF = new Map(SYMBOLS.flatMap((row) => row.map((symbol) => [symbol, row[0] ?? symbol] as const)));

/** Japanese and Chinese have no spaces, so each of their characters is a word. */
export const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}ー]/u;

const TOKEN = new RegExp(
  [
    /:[a-z_\d+-]{1,30}:|:-?\)|:d\b|\(y\)/u, // shortcode or emoticon
    /(?<![\p{L}\p{N}])[+-]\d+(?![.,]?[\p{L}\p{N}])/u, // vote
    UNSPACED,
    new RegExp(`(?:(?!${UNSPACED.source})[\\p{L}\\p{M}\\p{N}])+(?:'\\p{L}+)*`, "u"), // word
    /\.(?: ?\.)+|。{2,}|\n|\S/u, // ellipsis, or any other mark
  ]
    .map(({ source }) => source)
    .join("|"),
  "gu",
);
const SEPARATOR = /^[,.;:!\n\-–—。、¡]$/;

const SPELLINGS = new Map(
  Object.entries({
    "can't": "can not",
    cant: "can not",
    cannot: "can not",
    "won't": "will not",
    wont: "will not",
    dont: "do not",
    doesnt: "does not",
    didnt: "did not",
    isnt: "is not",
    "let's": "let us",
    lets: "let us",
    thats: "that is",
    its: "it is",
    im: "i am",
    youre: "you are",
    okay: "ok",
    wanna: "want to",
    pleas: "please",
    pleaes: "please",
    woul: "would",
    enouh: "enough",
    allright: "alright",
    "tht's": "that is",
    gr8: "great",
    shipit: "ship it",
    signoff: "sign off",
    tysm: "thanks",
    tks: "thanks",
    thanx: "thanks",
    pls: "please",
    plz: "please",
    thx: "thanks",
    ty: "thanks",
    "&": "and",
  }).map(([short, long]) => [short, long.split(" ")]),
);
/** A letter dropped, doubled or swapped inside these words makes no other word, so the slip is safe to undo. */
const OFTEN_MISTYPED =
  `approved accepted confirmed correct correctly perfect perfectly exactly absolutely definitely excellent proceed
  affirmative thanks reservation appointment please sounds details tickets information everything alright awesome
  wonderful fantastic certainly precisely would right enough great works that`.split(/\s+/);
const SLIPS = new Map(OFTEN_MISTYPED.flatMap((word) => slipsOf(word).map((slip) => [slip, word] as const)));

const RUN_TOGETHER = /^(yes|is|that|thats|sounds|looks|all|thank)(good|great|fine|correct|perfect|please|you)$/;
const KEYBOARD = "qwertyuiop asdfghjkl zxcvbnm";

/** A stray letter in a long word, or the key beside one of its consonants. Other changes may make another word. */
function withoutWrongLetter(token: string): string | undefined {
  if (token.length < 7) return undefined;
  return OFTEN_MISTYPED.find((word) => {
    const extra = token.length - word.length;
    if (word[0] !== token[0] || (extra !== 0 && extra !== 1)) return false;
    const at = [...word].findIndex((letter, index) => letter !== token[index]);
    // At the end, a vowel, "d", "s" or "y" makes another word, as in "corrects".
    if (at < 0) return extra === 1 && /(?![aeioudsy])[a-z]$/.test(token);
    const [typed, meant] = [token.charAt(at), word.charAt(at)];
    if (!/[a-z]/.test(typed) || token.slice(at + 1) !== word.slice(at + 1 - extra)) return false;
    const isNeighbour = KEYBOARD.includes(typed + meant) || KEYBOARD.includes(meant + typed);
    return extra === 1 || (isNeighbour && at < word.length - 1 && !"aeiou".includes(meant));
  });
}

function slipsOf(word: string): string[] {
  const slips: string[] = [];
  for (let at = 1; at < word.length - 1; at++) {
    const [before, letter, after] = [word.slice(0, at), word.charAt(at), word.slice(at + 1)];
    slips.push(before + letter + letter + after);
    if (word.length > 6) slips.push(before + after);
    if (after.length > 1) slips.push(before + after.charAt(0) + letter + after.slice(1));
  }
  return slips;
}

const ENDINGS: Readonly<Record<string, string>> = {
  "n't": "not",
  "'m": "am",
  "'re": "are",
  "'ve": "have",
  "'ll": "will",
  "'d": "would",
  "'s": "is",
};
const CONTRACTION = /^(\p{L}+)(n't|'m|'re|'ve|'ll|'d)$|^(it|that|this|all|everything|there|what|here)('s)$/u;

const PARTICLES = new Set([BREAK, ..."yes yeah yep yup yeap yea ok sure alright definitely absolutely".split(" ")]);

/** People leave out the comma after "yes" and "ok". */
export function opensClause(words: readonly string[], at: number): boolean {
  return at === 0 || PARTICLES.has(words[at - 1] ?? "");
}

/** Removes differences that nobody means: full-width forms, curly apostrophes, skin tones, invisible characters. */
export function tidy(text: string): string {
  return text
    .replace(/[‘’ʼ´]/g, "'")
    .normalize("NFKC")
    .replace(INVISIBLE, "")
    .replace(/\r\n?|[\u2028\u2029]/g, "\n")
    .replace(/\u2212/g, "-")
    .trim();
}

/** Splits tidy text into lower-case words and marks. What it does not know is kept, so that no rule can skip it. */
export function wordsOf(text: string): string[] {
  // Each word of a language's rules comes through here when the rule is compiled.
  if (/^[a-zß-öø-ÿ]+$/.test(text)) return [...spelledOut(text)];
  const plain = text
    .toLowerCase()
    .replace(/(?<![\p{L}\p{N}])(\*{1,3}|_{1,2})([^*_\n]{1,200})\1(?![\p{L}\p{N}])/gu, "$2")
    .replace(/\bo\.k\b/g, "ok")
    .replace(/\bthank u\b/g, "thank you")
    .replace(/\b(that|it)[;"`]s\b/g, "$1's")
    .replace(/\b(sound|look|work)'s\b/g, "$1s")
    // Alone, "yest" may be short for "yesterday".
    .replace(/^yest(?=[,.]? \p{L})/u, "yes")
    // Two dots between words are a slip for one. More of them, or two at the end, trail off.
    .replace(/(?<=\p{L})\.\.(?= ?\p{L})/gu, ".");
  const words: string[] = [];
  const pause = (): void => {
    if (words.length > 0 && words.at(-1) !== BREAK) words.push(BREAK);
  };
  for (const { 0: token, index } of plain.matchAll(TOKEN)) {
    const symbol = SYMBOL_OF.get(token);
    if (symbol) {
      pause();
      words.push(symbol, BREAK);
    } else if (token === "-" && /^\p{L}-\p{L}$/u.test(plain.slice(index - 1, index + 2))) continue;
    // A leading "!" is a programmer's "not".
    else if (token === "!" && words.length === 0) words.push(token);
    else if (SEPARATOR.test(token)) pause();
    else words.push(...spelledOut(token));
  }
  if (words.at(-1) === BREAK) words.pop();
  return words;
}

function spelledOut(token: string): readonly string[] {
  if (/^[.。]/.test(token)) return ["…"];
  if (/^(?:y+e+s+|yse|yesm|ydes|yeas)$/.test(token)) return ["yes"];
  if (/^y(?:e+a+h+|[eu]+p+)$/.test(token)) return [token.replace(/(.)\1+/g, "$1")];
  const known = SPELLINGS.get(token);
  if (known) return known;
  const meant = SLIPS.get(token) ?? withoutWrongLetter(token);
  if (meant) return [meant];
  const runTogether = RUN_TOGETHER.exec(token);
  if (runTogether) return runTogether.slice(1).flatMap(spelledOut);
  const [stem, ending] = CONTRACTION.exec(token)?.slice(1).filter(Boolean) ?? [];
  return stem && ending ? [stem, ENDINGS[ending] ?? ending] : [token];
}
