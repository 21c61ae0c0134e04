/** Stands for a person's name in a greeting or sign-off. */
const NAME_MARK = "👤";

const NAME = String.raw`\p{Lu}\p{Ll}{1,20}`;
const SIGNED = new RegExp(
  String.raw`((?:[Tt]hanks|[Tt]hank you|Cheers|[Rr]egards|Best|Sincerely),? *\n)((?:${NAME}|\p{Lu}\.)(?: \p{Lu}\.)?(?: ${NAME})?)$`,
  "u",
);
const ADDRESSED = new RegExp(
  String.raw`(\b(?:[Tt]hanks,?|[Tt]hank you,?|Hi|Hello|Hey|Dear) )(${NAME})(?=[,.!\n]|$)`,
  "gu",
);

/** Capitalised words that could stand where a name does and say something. */
const NOT_NAMES = new Set(
  `no nope nah not never non nein nee nej nie nyet não but though however anyway maybe perhaps unsure wait hold
  stop halt pause cancel abort reject deny decline veto block skip pass revise redo rework edit fix change shorter
  wrong bad next later soon tomorrow tonight dont legal finance compliance draft joke psych sike sorry oops if
  unless only after almost nobody nothing obama genius sherlock einstein captain january february march july
  september october november december`.split(/\s+/),
);
const NOT_NAME_ENDING = /day$|...(?:ing|ed|ally|tly|bly)$/;

/** Replaces the names in "Hi Sam," and "Thanks, Sam" with a mark that the grammar knows. */
export function markNames(text: string): string {
  const mark = (whole: string, lead: string, name: string): string =>
    name.split(" ").some((word) => NOT_NAMES.has(word.toLowerCase()) || NOT_NAME_ENDING.test(word))
      ? whole
      : lead + NAME_MARK;
  return text.replace(SIGNED, mark).replace(ADDRESSED, mark);
}
