import { HandraiseError } from "../base/errors.js";

const MINUTES_A_DAY = 1440;
const DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const DAY_SETS: Record<string, string> = { weekdays: "mon-fri", weekends: "sat-sun", daily: "mon-sun" };
const TIME = String.raw`\d{1,2}(?:[:.]\d\d)?(?: ?[ap]m)?`;
const TOKEN = new RegExp(`(${TIME})-(${TIME})|([a-z]+)(?:-([a-z]+))?|[^\\s,;:/&]`, "g");

/** In minutes from the start of Monday. A night shift ends on the next day, which may be past the week's end. */
export interface Shift {
  start: number;
  end: number;
}

/** Reads hours such as `mon-fri 09:00-12:00 13:00-17:00, sat 10am-2pm`. Times without days hold every day. */
export function parseHours(text: string): Shift[] {
  const refuse = (cause: string): never => {
    throw new HandraiseError("invalid_input", `hours "${text}": ${cause}. Write them as "mon-fri 09:00-17:00".`);
  };
  const plain = text
    .toLowerCase()
    .replace(/\s+/g, " ")
    .replace(/ ?[-–—] ?| to /g, "-")
    .replace(/weekdays|weekends|daily/g, (name) => DAY_SETS[name] as string);
  const shifts: Shift[] = [];
  let days: number[] = [];
  let afterTimes = false;
  for (const [token, from, until, firstDay, lastDay] of plain.matchAll(TOKEN)) {
    if (from && until) {
      const [start, end] = [minutesOf(from), minutesOf(until)];
      if (start === null || end === null || start === MINUTES_A_DAY) return refuse(`"${token}" is not a span of time`);
      if (end === start) refuse(`"${token}" has no length; a whole day is 00:00-24:00`);
      const twelveHourClock = end < start && start < 13 * 60 && !/^0|m$/.test(until);
      if (twelveHourClock) refuse(`"${token}" could end in the afternoon or the next morning`);
      for (const day of days.length ? days : DAYS.keys()) {
        const midnight = day * MINUTES_A_DAY;
        shifts.push({ start: midnight + start, end: midnight + end + (end < start ? MINUTES_A_DAY : 0) });
      }
      afterTimes = true;
      continue;
    }
    const [first, last] = [dayOf(firstDay), dayOf(lastDay ?? firstDay)];
    if (first < 0 || last < 0) refuse(`"${token}" is neither a day nor a span of time`);
    if (afterTimes) days = [];
    afterTimes = false;
    for (let step = 0; step <= (last - first + 7) % 7; step++) days.push((first + step) % 7);
  }
  if (!afterTimes) refuse("the days must be followed by times");
  return shifts;
}

/** One spelling for each set of hours. */
export function formatHours(shifts: readonly Shift[]): string {
  const sorted = shifts.toSorted((a, b) => a.start - b.start);
  const times = DAYS.map((_, day) => {
    const spans = sorted.filter(({ start }) => Math.floor(start / MINUTES_A_DAY) === day);
    const midnight = day * MINUTES_A_DAY;
    return [...new Set(spans.map(({ start, end }) => `${clockOf(start - midnight)}-${clockOf(end - midnight)}`))].join(
      " ",
    );
  });
  const parts: string[] = [];
  for (let first = 0, last = 0; first < 7; first = ++last) {
    while (times[last + 1] === times[first]) last++;
    const names = [...new Set([first, last])].map((day) => DAYS[day]?.slice(0, 3));
    if (times[first]) parts.push(`${names.join("-")} ${times[first]}`);
  }
  return parts.join(", ");
}

function dayOf(word: string | undefined): number {
  return word && word.length >= 2 ? DAYS.findIndex((day) => day.startsWith(word)) : -1;
}

function minutesOf(time: string): number | null {
  const [hour = 0, minute = 0] = (time.match(/\d+/g) ?? []).map(Number);
  const half = time.endsWith("am") ? 0 : time.endsWith("pm") ? 12 : null;
  if (minute > 59 || (half !== null && (hour < 1 || hour > 12))) return null;
  const minutes = (half === null ? hour : (hour % 12) + half) * 60 + minute;
  return minutes > MINUTES_A_DAY ? null : minutes;
}

function clockOf(minutes: number): string {
  const ofDay = minutes > MINUTES_A_DAY ? minutes - MINUTES_A_DAY : minutes;
  return [Math.floor(ofDay / 60), ofDay % 60].map((part) => String(part).padStart(2, "0")).join(":");
}
