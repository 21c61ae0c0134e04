import { type ErrorCode, HandraiseError } from "./errors.js";

/** Milliseconds, or text such as `"90s"`, `"4h"`, `"1d 12h"` or `"2 weeks"`. */
export type Duration = number | string;

const DAY = 86_400_000;
const LONGEST = 36_500 * DAY;
const UNITS: ReadonlyArray<[RegExp, number]> = [
  [/^(ms|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, DAY],
  [/^(w|weeks?)$/, 7 * DAY],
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
  if (size < 5_400_000) return `${Math.round(size / 60_000)}m`;
  return size < 2 * DAY ? `${Math.round(size / 3_600_000)}h` : `${Math.round(size / DAY)}d`;
}
