import { type ErrorCode, HandraiseError } from "./errors.js";

/** Milliseconds, or text such as `"90s"`, `"4h"`, `"1d 12h"` or `"2 weeks"`. */
export type Duration = number | string;

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;
const LONGEST = 36_500 * DAY_MS;
const UNITS: ReadonlyArray<[RegExp, number]> = [
  [/^(ms|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, MINUTE_MS],
  [/^(h|hrs?|hours?)$/, HOUR_MS],
  [/^(d|days?)$/, DAY_MS],
  [/^(w|weeks?)$/, 7 * DAY_MS],
];

/** The milliseconds in a duration, or undefined when it is not one. */
export function readDuration(value: unknown): number | undefined {
  const total = typeof value === "string" ? sumOfParts(value) : value;
  return typeof total === "number" && total >= 0 && total <= LONGEST ? Math.round(total) : undefined;
}

export function parseDuration(value: unknown, name: string, code: ErrorCode = "invalid_input"): number {
  const milliseconds = readDuration(value);
  if (milliseconds !== undefined) return milliseconds;
  const shown = typeof value === "string" ? JSON.stringify(value.slice(0, 40)) : String(value);
  throw new HandraiseError(code, `${name} is ${shown}, which is not a duration. Write it like "90s", "4h" or "2d".`);
}

function sumOfParts(text: string): number {
  const parts = text.length > 80 ? [] : [...text.toLowerCase().matchAll(/\s*(\d+(?:\.\d+)?)\s*([a-z]+)\s*/gy)];
  if (parts.length === 0 || parts.reduce((length, [part]) => length + part.length, 0) !== text.length)
    return Number.NaN;
  const unitOf = (unit = ""): number => UNITS.find(([pattern]) => pattern.test(unit))?.[1] ?? Number.NaN;
  return parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * unitOf(unit), 0);
}

/** A rough length of time for people, such as `3h` or `2d`. */
export function formatDuration(milliseconds: number): string {
  const size = Math.abs(milliseconds);
  if (size < 1000) return `${Math.round(size)}ms`;
  if (size < 90_000) return `${Math.round(size / 1000)}s`;
  if (size < 5_400_000) return `${Math.round(size / MINUTE_MS)}m`;
  return size < 2 * DAY_MS ? `${Math.round(size / HOUR_MS)}h` : `${Math.round(size / DAY_MS)}d`;
}
