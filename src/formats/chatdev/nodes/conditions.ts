import { HandraiseError, messageOf } from "../../../base/errors.js";
import { findAll, isFound } from "../../../expressions/pattern-matching.js";
import type { Pattern } from "../../../expressions/python-pattern.js";
import { goesAhead } from "../../../replies/built-in-reader.js";
import { saysKeyword } from "../../../replies/keywords.js";
import { type Message, textOf } from "../message.js";
import type { Condition, Keywords } from "../workflow/model.js";

export type ConditionFunction = (text: string) => boolean | Promise<boolean>;

export const CODE_FAILURE = "==CODE EXECUTION FAILED==";

const saysStop = (text: string): boolean => /^(?:stop|done)$/i.test(/verdict\s*:\s*(\w+)/i.exec(text)?.[1] ?? "");

export const BUILT_IN_CONDITIONS: ReadonlyMap<string, ConditionFunction> = new Map<string, ConditionFunction>([
  ["true", () => true],
  ["always_false", () => false],
  ["contains_keyword", (text) => /trigger/i.test(text)],
  ["not_contains_keyword", (text) => !/trigger/i.test(text)],
  ["length_greater_than_5", (text) => [...text.slice(0, 12)].length > 5],
  ["code_fail", (text) => text.includes(CODE_FAILURE)],
  ["code_pass", (text) => !text.includes(CODE_FAILURE)],
  ["should_stop_loop", saysStop],
  ["need_reflection_loop", (text) => !saysStop(text)],
]);

/** A condition that throws, or returns no boolean, fails the step: it never lets a message through. */
export async function holds(
  condition: Condition,
  message: Message,
  functions: ReadonlyMap<string, ConditionFunction>,
): Promise<boolean> {
  if (condition.type === "keyword") return keywordsHold(condition, message);
  let verdict: unknown;
  try {
    verdict = await functions.get(condition.name)?.(textOf(message));
  } catch (cause) {
    const advice = "Fix it, then retry the run.";
    const reason = `The condition "${condition.name}" threw: ${messageOf(cause)}. ${advice}`;
    throw new HandraiseError("expression_failed", reason, { cause });
  }
  if (typeof verdict === "boolean") return verdict;
  const reason = `The condition "${condition.name}" returned a value of type ${typeof verdict}. Return true or false.`;
  throw new HandraiseError("expression_failed", reason);
}

function keywordsHold({ any, none, patterns, caseSensitive }: Keywords, message: Message): boolean {
  const text = textOf(message);
  const contains = (whole: string, keyword: string): boolean =>
    caseSensitive ? whole.includes(keyword) : whole.toLowerCase().includes(keyword.toLowerCase());
  const isPresent = (keyword: string): boolean => {
    if (!message.fromPerson) return contains(text, keyword);
    // A choice stands whatever its comment mentions, and the name of an attached file says nothing.
    return saysKeyword(message.choice ?? message.text, keyword, caseSensitive);
  };
  if (none.some(isPresent)) return false;
  if (any.length === 0 && patterns.length === 0) return true;
  const matches = (pattern: Pattern): boolean => {
    if (!message.fromPerson) return isFound(pattern, text);
    // A match that is, or starts with, an approving word is a keyword by another spelling.
    return findAll(pattern, text, 0).some((match = "") => {
      const keyword = [match.trim(), /\p{L}+/u.exec(match)?.[0] ?? ""].find(goesAhead);
      return keyword === undefined || isPresent(keyword);
    });
  };
  return any.some(isPresent) || patterns.some(matches);
}
