import { GIVEN_NAMES } from "./given-names.js";

/** Stands for a person's name in a greeting or sign-off. */
export const NAME_MARK = "👤";

const NAME = String.raw`\p{Lu}\p{Ll}{1,20}`;
const SIGNED = new RegExp(
  String.raw`((?:[Tt]hanks|[Tt]hank you|Cheers|[Rr]egards|Best|Sincerely),? *\n)((?:${NAME}|\p{Lu}\.)(?: \p{Lu}\.)?(?: ${NAME})?)$`,
  "u",
);
const WHOLE_NAME = new RegExp(String.raw`^(?:${NAME}|\p{Lu}\.?)(?: \p{Lu}\.)?(?: ${NAME}(?:-${NAME})?)?$`, "u");
const ADDRESSED = new RegExp(
  String.raw`(\b(?:[Tt]hanks,?|[Tt]hank you,?|Hi|Hello|Hey|Dear) )(${NAME})(?=[,.!\n]|$)`,
  "gu",
);

/** Capitalised words that could stand where a name does and say something. */
const NOT_NAMES = new Set(
  `no nope nah not never non nein nee nej nie nyet não but though however anyway maybe perhaps unsure wait hold
  stop halt pause cancel abort reject deny decline veto block skip pass revise redo rework edit fix change shorter
  void invalid cancelled canceled wrong bad next later soon tomorrow tonight dont legal finance compliance draft joke psych sike sorry oops if
  unless only after almost nobody nothing obama genius sherlock einstein captain january february march july
  september october november december`.split(/\s+/),
);
const NOT_NAME_ENDING = /day$|...(?:ing|ed|ally|tly|bly)$/;

/** False for a word that says something, even where it has a capital. */
export function isNamePart(word: string): boolean {
  const lower = word.toLowerCase();
  return GIVEN_NAMES.has(lower) || !(NOT_NAMES.has(lower) || (NOT_NAME_ENDING.test(word) && lower !== "limited"));
}

/** Whether a whole line is known to be a name: it starts with a common given name, or where allowed with an initial. */
export function isName(line: string, start: "given" | "given or initial"): boolean {
  const [first = "", ...rest] = line.split(" ");
  // Without a full stop, "A" and "I" begin a sentence, and "N" or "X" alone is an answer.
  const isInitial = /^\p{Lu}\.$/u.test(first) || (/^(?![AI])\p{Lu}$/u.test(first) && rest.length > 0);
  const isKnown = GIVEN_NAMES.has(first.toLowerCase()) || (start === "given or initial" && isInitial);
  return isKnown && WHOLE_NAME.test(line) && rest.every(isNamePart);
}

/** Replaces the names in "Hi Sam," and "Thanks, Sam" with a mark that the grammar knows. */
export function markNames(text: string, saysSomething: (name: string) => boolean): string {
  return text
    .replace(SIGNED, (whole, lead: string, name: string) =>
      isName(name, "given or initial") && !saysSomething(name) ? lead + NAME_MARK : whole,
    )
    .replace(ADDRESSED, (whole, lead: string, name: string) =>
      isNamePart(name) && !saysSomething(name) ? lead + NAME_MARK : whole,
    );
}
