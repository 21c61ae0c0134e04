/** Runs of what is not drawn: controls other than tab and newline, lone surrogates, joiners, fillers and marks. */
const INVISIBLE =
  /(?:(?![\t\n])[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\ufff9-\ufffc\u{1d159}]){1,1000}/gu;
/** These look like the space between two words of a command, and are part of one word. */
const FALSE_SPACE = /(?! )[\p{Zs}\u2800]/gu;
/** How far to each side of an invisible character its use is judged from. */
const CONTEXT = 200;
const DIRECTION_MARK = /^[\u200e\u200f\u061c]$/;
/** Judging one takes a look along its line, so a text that is full of them would hold up the process. The rest are escaped. */
const MOST_DIRECTION_MARKS = 2000;

const letterOf = (scripts: string): string =>
  `(?:(?=[\\p{L}\\p{M}])[${scripts.replace(/(\w+)\s*/g, "\\p{Script_Extensions=$1}")}](?<![\\u0300-\\u036f]))`;
const RIGHT_TO_LEFT = letterOf("Arabic Hebrew Syriac Thaana Nko Adlam");
const JOINING = letterOf(`Arabic Hebrew Syriac Nko Mongolian Devanagari Bengali Gurmukhi Gujarati Oriya Tamil Telugu
  Kannada Malayalam Sinhala Tibetan Myanmar Khmer`);
const UNSPACED = letterOf("Thai Lao Khmer Myanmar Tibetan");
const PICTURE = "\\p{Extended_Pictographic}";
const DIGIT_BEFORE = "\\p{Nd}[.,\\u066b\\u066c]?";
const DIGIT_AFTER = "[.,\\u066b\\u066c]?\\p{Nd}";
const NOT_IN_NUMBER = `(?!(?<=${DIGIT_BEFORE}).${DIGIT_AFTER})`;
const NO_LETTERS = `[^\\p{L}\\n]{0,${CONTEXT}}`;
const REST_OF_LINE = `.{0,${CONTEXT}}`;
const tags = (code: string): string =>
  [...code].map((letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0))).join("");

/** Where ordinary writing needs an invisible character. Each pattern has to match the whole run of them. */
const FAIR_USES = [
  // Emoji: joined into one picture, drawn in colour, on a key, or the flag of England, Scotland or Wales.
  `(?<=${PICTURE}\\p{Emoji_Modifier}?)\\ufe0f?\\u200d(?=${PICTURE})`,
  `(?<=${PICTURE})[\\ufe0e\\ufe0f]`,
  "(?<=[0-9#*])\\ufe0f(?=\\u20e3)",
  `(?<=\\u{1f3f4})(?:${["gbeng", "gbsct", "gbwls"].map(tags).join("|")})\\u{e007f}`,
  // Letters: joined or kept apart, words divided in scripts without spaces, and the variant forms of a name.
  `(?<=${JOINING})[\\u200c\\u200d\\u034f]`,
  `[\\u200c\\u200d](?=${JOINING})`,
  `(?<=${UNSPACED})\\u200b`,
  "(?<=\\p{Script=Han})[\\ufe00-\\ufe02\\u{e0100}-\\u{e01ef}]",
  "(?<=\\p{Script=Mongolian})[\\u180b-\\u180f]",
  // A right-to-left mark where the text runs that way already, and a left-to-right one in a line that runs both ways.
  `${NOT_IN_NUMBER}(?<=${RIGHT_TO_LEFT}${NO_LETTERS})[\\u200f\\u061c]`,
  `[\\u200f\\u061c](?=[\\p{P} ]{0,8}${RIGHT_TO_LEFT})`,
  `(?<=^|\\n)[\\u200f\\u061c](?=${NO_LETTERS}${RIGHT_TO_LEFT})`,
  `${NOT_IN_NUMBER}(?!(?<=\\w).\\w)\\u200e(?:(?<=${RIGHT_TO_LEFT}${REST_OF_LINE})|(?=${REST_OF_LINE}${RIGHT_TO_LEFT}))`,
].join("|");
/** Compiled on first use, which most programs never come to. */
let fairUse: RegExp | undefined;

/**
 * Text in which nothing is hidden, and on which a terminal does not act. A character that would not be drawn is written
 * as its escape, unless it is an ordinary part of an emoji or of the script around it.
 */
export function printable(text: string): string {
  let marks = 0;
  return text.replaceAll("\r\n", "\n").replace(INVISIBLE, (run: string, index: number, whole: string) => {
    if (DIRECTION_MARK.test(run) && ++marks > MOST_DIRECTION_MARKS) return escapeAll(run);
    fairUse ??= new RegExp(FAIR_USES, "uy");
    fairUse.lastIndex = index;
    return fairUse.exec(whole)?.[0] === run ? run : escapeAll(run);
  });
}

/** `printable` for what a machine will read, to which a carriage return or an unusual space makes a difference too. */
export function printableCode(text: string): string {
  return printable(text.replaceAll("\r", escapeCharacter)).replace(FALSE_SPACE, escapeCharacter);
}

export function escapeCharacter(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

function escapeAll(text: string): string {
  return text.split("").map(escapeCharacter).join("");
}

/** One printable line of at most `width` characters. */
export function oneLine(text: string, width: number): string {
  const characters = [
    ...printable(
      text
        .slice(0, width * 8)
        .replace(/\s+/g, " ")
        .trim(),
    ),
  ];
  return characters.length > width ? `${characters.slice(0, width - 1).join("")}…` : characters.join("");
}
