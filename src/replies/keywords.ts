import { goesAhead, readsAsNotedApproval, readWithoutModel } from "./built-in-reader.js";
import { keywordRule, MARK } from "./english/keyword.js";
import { otherLanguages } from "./languages.js";
import { says } from "./objections.js";
import { holdsBack, impliedMeaning } from "./outcomes.js";
import { occurs } from "./pattern.js";
import { BREAK, tidy, wordsOf } from "./words.js";

/** How much text on either side of a keyword can bear on it. */
const REACH = 240;

/**
 * Whether a person's reply uses a keyword and means it. One that lets the work go ahead needs the whole reply to read as
 * an approval, with at most a routine note. One that stops it is cancelled only by a negation right beside it. Any other is cancelled by a negation
 * in its clause, and by a condition, a delay or a refusal near it.
 */
export function saysKeyword(reply: string, keyword: string, caseSensitive: boolean): boolean {
  const [text, sought] = caseSensitive ? [reply, keyword] : [reply.toLowerCase(), keyword.toLowerCase()];
  if (sought === "") return true;
  if (!text.includes(sought)) return false;
  if (goesAhead(keyword)) return approvesAs(reply, keyword.trim());
  const stops = impliedMeaning(keyword) !== undefined || holdsBack(keyword);
  for (let at = text.indexOf(sought); at >= 0; at = text.indexOf(sought, at + sought.length)) {
    const before = text.slice(Math.max(0, at - REACH), at);
    const after = text.slice(at + sought.length, at + sought.length + REACH).replace(/^\p{Script=Latin}+/u, "");
    if (!isCancelled(spacedWords(before), spacedWords(`${MARK} ${after}`), stops)) return true;
  }
  return false;
}

function approvesAs(reply: string, name: string): boolean {
  const context = { outcomes: [{ name, means: "approve" as const }] };
  // The grammar knows "I approve this" and "approved", and so it knows them for any keyword that stands in that place.
  const inPlace = (word: string, form: string): string => reply.toLowerCase().replaceAll(word.toLowerCase(), form);
  const wordings = [reply, inPlace(name, "approve"), inPlace(`${name.replace(/e$/i, "")}ed`, "approved")];
  return wordings.some(
    (wording) => readWithoutModel(wording, context).outcome === name || readsAsNotedApproval(wording, context),
  );
}

/** In "DO_NOT_HOLD" or "**HOLD**" the marks only stand between words. */
function spacedWords(text: string): string[] {
  return wordsOf(
    tidy(text)
      .replace(/[_*`"“”]/g, " ")
      .replace(/[.,;:!\n]\s*$/, "$& ¶"),
  );
}

function isCancelled(before: readonly string[], rest: readonly string[], stops: boolean): boolean {
  const words = [...before, ...rest];
  if (occurs(keywordRule("negated"), words)) return true;
  if (otherLanguages(words).some(({ rule }) => occurs(rule("negatedKeyword"), words))) return true;
  if (stops) return false;
  if (occurs(keywordRule("qualified"), words)) return true;
  const clause = before.slice(before.findLastIndex((word) => word === BREAK || word === "but" || word === "so") + 1);
  if (says("negation", clause) && !occurs(keywordRule("assent"), clause)) return true;
  return (["condition", "deferral", "refusal"] as const).some((rule) => says(rule, words));
}
