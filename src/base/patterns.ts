import { createRequire } from "node:module";
import { type Context, createContext, Script } from "node:vm";
import type { RE2JS } from "re2js";

// Every pattern that a user wrote is matched here. RE2 takes time in proportion to the text. What it cannot express,
// such as lookarounds and back references, goes to JavaScript's engine, so callers match inside `withinTimeLimit`.

export interface Matcher {
  test(text: string): boolean;
}

export const TIME_LIMIT_SECONDS = 2;

/** `\A`, `\z`, `\Q`, `\p`, `\x{` and `[:alpha:]`, which JavaScript reads as plain characters unless it is strict. */
const RE2_SYNTAX = /(?<!\\)(?:\\\\)*\\(?:[AzQpP]|x\{)|\[:\^?[a-z]+:\]/;
/** JavaScript's "any character", repeated. RE2 would read on to the next `]`. */
const ANY_CHARACTER = /\[\^\][*+?{]/;

let library: typeof RE2JS | undefined;
let guard: { script: Script; context: Context } | undefined;
/** Goes up when work is interrupted, which may leave a matcher's cache of states half-written. */
let interruptions = 0;

/** Undefined where RE2 cannot express it. */
function linear(source: (re2: typeof RE2JS) => string): RE2JS | undefined {
  library ??= createRequire(import.meta.url)("re2js").RE2JS as typeof RE2JS;
  try {
    return library.compile(source(library));
  } catch {
    return undefined;
  }
}

function lasting(compile: () => Matcher): Matcher {
  let [matcher, compiledAt] = [compile(), interruptions];
  return {
    test(text: string): boolean {
      if (compiledAt !== interruptions) [matcher, compiledAt] = [compile(), interruptions];
      return matcher.test(text);
    },
  };
}

/** The same pattern in RE2, where it can be. `regex` has the `u` flag, so that both go by whole characters. */
export function inLinearTime(regex: RegExp): RE2JS | undefined {
  return linear((re2) => re2.translateRegExp(regex));
}

/** A pattern with JavaScript's meaning, as in JSON Schema. */
export function javaScriptMatcher(source: string): Matcher {
  const regex = new RegExp(source, "u");
  return lasting(() => inLinearTime(regex) ?? regex);
}

/** A pattern with RE2's meaning, as in CEL, or else with JavaScript's. Throws where it would need both. */
export function re2Matcher(source: string): Matcher {
  return lasting(() => {
    const matcher =
      (ANY_CHARACTER.test(source) ? undefined : linear(() => source)) ?? linear((re2) => re2.translateRegExp(source));
    if (matcher) return matcher;
    const [prefix = "", flags = ""] = /^\(\?([ims]+)\)/.exec(source) ?? [];
    return new RegExp(
      source.slice(prefix.length).replaceAll("(?P<", "(?<"),
      RE2_SYNTAX.test(source) ? `${flags}u` : flags,
    );
  });
}

/** A script's timeout is the only thing that can interrupt a match. `work` cannot catch it. */
export function withinTimeLimit<T>(work: () => T, whenLate: () => T, timeout = TIME_LIMIT_SECONDS * 1000): T {
  guard ??= { script: new Script("work()"), context: createContext({}) };
  const { script, context } = guard;
  context.work = work;
  try {
    return script.runInContext(context, { timeout }) as T;
  } catch (error) {
    if ((error as { code?: string } | null)?.code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    interruptions++;
    return whenLate();
  } finally {
    context.work = undefined;
  }
}
