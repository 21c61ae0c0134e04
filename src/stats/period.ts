import { HOUR_MS, readDuration } from "../base/duration.js";
import { HandraiseError } from "../base/errors.js";
import type { Stats, StatsFilter } from "./types.js";

const LENGTHS = { hour: HOUR_MS, day: 24 * HOUR_MS, week: 168 * HOUR_MS };
/** Weeks start on Monday, and the epoch was a Thursday. */
const FIRST_MONDAY = 4 * LENGTHS.day;
const MOST_ENTRIES = 2000;

export interface Period {
  since: number;
  until: number;
  interval: Stats["interval"];
  /** The start of each entry of the timeline. */
  starts: number[];
  startOf(time: number): number;
}

export function periodOf(query: StatsFilter, now: number): Period {
  const until = query.until === undefined ? now : momentOf(query.until, "until", now);
  const since = query.since === undefined ? until - 30 * LENGTHS.day : momentOf(query.since, "since", now);
  if (since > until) throw invalid("since is after until. Swap them.");
  const days = (until - since) / LENGTHS.day;
  const { interval = days <= 2 ? "hour" : days <= 92 ? "day" : "week" } = query;
  if (!Object.hasOwn(LENGTHS, interval)) throw invalid("interval must be hour, day or week.");
  const length = LENGTHS[interval];
  const startOf = (time: number): number => Math.floor((time - FIRST_MONDAY) / length) * length + FIRST_MONDAY;
  const entries = (startOf(until) - startOf(since)) / length + 1;
  if (entries > MOST_ENTRIES)
    throw invalid(`That is over ${MOST_ENTRIES} ${interval}s. Choose a shorter span or a longer interval.`);
  const starts = Array.from({ length: entries }, (_, index) => startOf(since) + index * length);
  return { since, until, interval, starts, startOf };
}

/** A date alone is read in UTC, and as `until` it includes that day. */
function momentOf(value: Date | string, name: "since" | "until", now: number): number {
  const ago = typeof value === "string" ? readDuration(value) : undefined;
  if (ago !== undefined) return now - ago;
  const [, day, time] = /^(\d{4}-\d\d-\d\d)(T[\d:.]+(?:Z|[+-]\d\d:\d\d))?$/.exec(String(value)) ?? [];
  const isReal = day !== undefined && new Date(day).toJSON()?.startsWith(day);
  const moment = value instanceof Date ? value.getTime() : isReal ? Date.parse(value) : Number.NaN;
  if (Number.isNaN(moment))
    throw invalid(`${name} must be a duration such as "7d", a date such as 2030-01-31, or a time with its zone.`);
  return day && !time && name === "until" ? moment + LENGTHS.day - 1 : moment;
}

function invalid(message: string): HandraiseError {
  return new HandraiseError("invalid_input", message);
}
