import { isName, markNames, NAME_MARK } from "./english/signature.js";
import { otherLanguages } from "./languages.js";
import { says, soundsAgainst } from "./objections.js";
import { tidy, wordsOf } from "./words.js";

/** One capitalised word at the end of a clause, or two on a last line of their own. */
const CANDIDATE = /(?<=\n)\p{Lu}\p{Ll}{1,20} \p{Lu}\p{Ll}{1,20}$|(?<=\s)\p{Lu}\p{Ll}{1,20}(?=[,.!:\n]|$)/gu;
/** More characters than any greeting or sign-off has. */
const REACH = 60;

/** The text, tidied, with a mark that the grammars know for each name in a greeting or sign-off. */
export function withNamesMarked(text: string): string {
  return markNames(tidy(text), saysSomething).replace(CANDIDATE, (name: string, at: number, whole: string) =>
    isName(name, "given") && !saysSomething(name) && endsInGreeting(whole.slice(Math.max(0, at - REACH), at))
      ? NAME_MARK
      : name,
  );
}

function saysSomething(name: string): boolean {
  return soundsAgainst(name) || says("limit", wordsOf(name));
}

function endsInGreeting(text: string): boolean {
  const words = wordsOf(text);
  return otherLanguages(words).some(({ rule }) =>
    words.some((_, start) => rule("beforeName")(words, start, {}).includes(words.length)),
  );
}
