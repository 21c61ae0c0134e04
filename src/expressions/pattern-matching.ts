import { HandraiseError } from "../base/errors.js";
import { inLinearTime, withinTimeLimit } from "../base/patterns.js";
import type { Pattern } from "./python-pattern.js";

/** Python's `$` as the last thing in a pattern. RE2 cannot look ahead, and for a yes or no it need not. */
const FINAL_END = /\(\?=(\\n\?\$|\\n\|\$)\)$/;

export function isFound(pattern: Pattern, text: string): boolean {
  const { regex } = pattern;
  const linear = inLinearTime(new RegExp(regex.source.replace(FINAL_END, "(?:$1)"), regex.flags));
  return bounded(pattern, () => linear?.test(text) ?? text.search(regex) >= 0);
}

/** What `group` took in each match, or undefined where it took no part. Group 0 is the whole match. */
export function findAll(pattern: Pattern, text: string, group: number): (string | undefined)[] {
  const matcher = inLinearTime(pattern.regex)?.matcher(text);
  return bounded(pattern, () => {
    if (!matcher) {
      return Array.from(text.matchAll(pattern.regex), (match) =>
        group === 0 ? match[0] : match.groups?.[`g${group}`],
      );
    }
    const found: (string | undefined)[] = [];
    while (matcher.find()) found.push(matcher.group(group) ?? undefined);
    return found;
  });
}

/** The number of a group given by name or number, or undefined if the pattern has no such group. */
export function groupNumber(pattern: Pattern, group: string | undefined): number | undefined {
  if (group === undefined) return 0;
  if (!/^\d+$/.test(group)) return pattern.groupNames.get(group);
  return Number(group) <= pattern.groupCount ? Number(group) : undefined;
}

export function bounded<T>(pattern: Pick<Pattern, "written">, work: () => T, timeout?: number): T {
  const giveUp = (cause?: unknown): never => {
    const message = `The pattern ${pattern.written} backtracks too much on this text. Simplify its repeats.`;
    throw new HandraiseError("expression_failed", message, { cause });
  };
  return withinTimeLimit(
    () => {
      try {
        return work();
      } catch (overflow) {
        return giveUp(overflow);
      }
    },
    giveUp,
    timeout,
  );
}
