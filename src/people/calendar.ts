import { DAY_MS, MINUTE_MS } from "../base/duration.js";
import { parseHours, type Shift } from "./hours.js";
import type { Leave, Person } from "./types.js";

const WEEK_MS = 7 * DAY_MS;
/** The epoch fell on a Thursday. */
const MONDAY_TO_EPOCH_MS = 3 * DAY_MS;

type Schedule = Pick<Person, "timeZone" | "hours" | "leave">;

// Making a formatter costs about as much as a hundred uses of it.
const formatters = new Map<string, Intl.DateTimeFormat>();

export function leaveAt(person: Schedule, at: number): Leave | undefined {
  if (person.leave.length === 0) return undefined;
  const today = new Date(at + offsetAt(person.timeZone, at)).toISOString().slice(0, 10);
  return person.leave.find(({ from, until }) => from <= today && today <= until);
}

/** The first moment, from `at` on, that is within their hours and not on leave. */
export function nextAtWork(person: Schedule, at: number): number {
  if (person.hours === null && person.leave.length === 0) return at;
  const shifts = person.hours === null ? null : parseHours(person.hours);
  for (let moment = at; ; ) {
    const offset = offsetAt(person.timeZone, moment);
    const leave = leaveAt(person, moment);
    const wall = moment + offset;
    const wait = leave ? Date.parse(leave.until) + DAY_MS - wall : shifts ? untilShift(shifts, wall) : 0;
    if (wait === 0) return moment;
    // If the clocks go forward on the way, the wait is shorter. If they go back, the next turn makes up the rest.
    const gained = offsetAt(person.timeZone, moment + wait) - offset;
    const shortened = moment + wait - gained;
    const sooner = gained > 0 && shortened > moment && offsetAt(person.timeZone, shortened) !== offset;
    moment = sooner ? shortened : moment + wait;
  }
}

/** The next moment after `at` when one of their leaves starts or ends. */
export function nextLeaveChange({ timeZone, leave }: Schedule, at: number): number | undefined {
  const midnights = leave.flatMap(({ from, until }) => [Date.parse(from), Date.parse(until) + DAY_MS]);
  // Near a change of the clocks either offset may apply, and a look at the wrong moment does no harm.
  const moments = midnights.flatMap((wall) => [-DAY_MS, DAY_MS].map((near) => wall - offsetAt(timeZone, wall + near)));
  return moments.filter((moment) => moment > at).sort((a, b) => a - b)[0];
}

/** A moment as their own clock shows it, such as `2030-01-07 09:00 Europe/Paris`. */
export function localTime(timeZone: string, at: number): string {
  return `${new Date(at + offsetAt(timeZone, at)).toISOString().slice(0, 16).replace("T", " ")} ${timeZone}`;
}

function untilShift(shifts: readonly Shift[], wall: number): number {
  const waits = shifts.map(({ start, end }) => {
    const sinceStart = (((wall + MONDAY_TO_EPOCH_MS - start * MINUTE_MS) % WEEK_MS) + WEEK_MS) % WEEK_MS;
    return sinceStart < (end - start) * MINUTE_MS ? 0 : WEEK_MS - sinceStart;
  });
  return Math.min(...waits);
}

function offsetAt(timeZone: string, at: number): number {
  if (timeZone === "UTC") return 0;
  let formatter = formatters.get(timeZone);
  if (!formatter) {
    formatter = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
    formatters.set(timeZone, formatter);
  }
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(formatter.format(at)) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE_MS;
}
