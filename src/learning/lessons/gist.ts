import { sha256 } from "../../base/hash.js";

const PADDING = new Set(["a", "an", "the", "your", "you", "please", "always", "should", "must"]);
const OPENING = /^(?:make sure|be sure|remember)(?: to| that)? /;
const NEGATION = /^(?:never|do not|don t|dont) /;

/**
 * What a rule says once case, punctuation, plurals and padding are gone, and whether it says to do that or not to.
 * Word order, numbers and symbols all count: "over 100" and "over 1000" are different rules.
 */
export function gistOf(text: string): { gist: string; negated: boolean } {
  const tokens =
    text
      .normalize("NFKC")
      .toLowerCase()
      .match(/-?\d+(?:[.,:]\d+)*|[\p{L}\p{M}]+|[\p{S}%#@&*]/gu) ?? [];
  const words = tokens.filter((word) => !PADDING.has(word)).map((word) => word.replace(/(?<=\p{L}{2}[^s])s$/u, ""));
  const rule = (words.join(" ") || text).replace(OPENING, "");
  const gist = sha256(rule.replace(NEGATION, ""), "base64url").slice(0, 22);
  return { gist, negated: NEGATION.test(rule) };
}
