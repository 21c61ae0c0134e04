import { type ErrorCode, HandraiseError } from "./errors.js";
import { checkCount, MOST } from "./fixed-limits.js";
import { didYouMean } from "./suggest.js";

export type Mapping = Record<string, unknown>;

/** Any object but a list, so an instance of a class too. */
export function isMapping(value: unknown): value is Mapping {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A plain object only. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

/** A misspelt option is refused, because ignoring `quorom` or `outcom` would change who decides what. */
export function refuseUnknownKeys(value: unknown, known: readonly string[], what: string, code: ErrorCode): void {
  if (!isMapping(value)) {
    throw new HandraiseError(code, `${what} must be an object with some of: ${known.join(", ")}.`);
  }
  for (const key of Object.keys(value)) {
    if (known.includes(key)) continue;
    const hint = didYouMean(key, known) || ` It takes: ${known.join(", ")}.`;
    throw new HandraiseError(code, `${what} has no field ${JSON.stringify(key.slice(0, 80))}.${hint}`);
  }
}

/** Checks short text that names something and is stored in a column of its own. */
export function checkName(value: unknown, what: string, code: ErrorCode): string {
  if (typeof value !== "string" || value.trim() === "") throw new HandraiseError(code, `${what} must be some text.`);
  if (value.length > MOST.name) {
    throw new HandraiseError(code, `${what} is longer than ${MOST.name} characters. Shorten it.`);
  }
  if (/[\p{Cc}\p{Cs}]/u.test(value)) throw new HandraiseError(code, `${what} must not contain control characters.`);
  return value;
}

export function checkNames(value: unknown, what: string, code: ErrorCode): string[] {
  if (!Array.isArray(value)) throw new HandraiseError(code, `${what} must be a list of names.`);
  checkCount(value.length, what);
  return value.map((item, index) => checkName(item, `${what}[${index}]`, code));
}
