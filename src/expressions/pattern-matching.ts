import { type Context, createContext, Script } from "node:vm";
import { HandraiseError } from "../base/errors.js";
import type { Pattern } from "./python-pattern.js";

const TIME_LIMIT_MS = 5_000;

let guard: { script: Script; context: Context } | undefined;

export function isFound(pattern: Pattern, text: string): boolean {
  return withinTimeLimit(pattern, () => text.search(pattern.regex) >= 0);
}

/** What `group` took in each match, or undefined where it took no part. Group 0 is the whole match. */
export function findAll(pattern: Pattern, text: string, group: number): (string | undefined)[] {
  return withinTimeLimit(pattern, () =>
    Array.from(text.matchAll(pattern.regex), (match) => (group === 0 ? match[0] : match.groups?.[`g${group}`])),
  );
}

/** The number of a group given by name or number, or undefined if the pattern has no such group. */
export function groupNumber(pattern: Pattern, group: string | undefined): number | undefined {
  if (group === undefined) return 0;
  if (!/^\d+$/.test(group)) return pattern.groupNames.get(group);
  return Number(group) <= pattern.groupCount ? Number(group) : undefined;
}

/** A script's timeout is the only thing that can interrupt a match that backtracks without end. */
export function withinTimeLimit<T>(pattern: Pick<Pattern, "written">, work: () => T, timeout = TIME_LIMIT_MS): T {
  guard ??= { script: new Script("work()"), context: createContext({}) };
  guard.context.work = work;
  try {
    return guard.script.runInContext(guard.context, { timeout }) as T;
  } catch (cause) {
    const message = `The pattern ${pattern.written} backtracks too much on this text. Simplify its repeats.`;
    throw new HandraiseError("expression_failed", message, { cause });
  } finally {
    guard.context.work = undefined;
  }
}
