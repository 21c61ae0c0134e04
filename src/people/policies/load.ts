import { isoTime } from "../../base/clock.js";
import { HOUR_MS } from "../../base/duration.js";
import { isObjection } from "../../questions/quorum.js";
import type { StoredQuestion } from "../../questions/stored-question.js";
import type { Hold, Priority } from "../../questions/types.js";
import type { Reader, Transaction } from "../../store/contract.js";
import { type Arg, all, type List, queryBuilder, write } from "../../store/query.js";
import { table } from "../../store/table.js";
import { leaveAt, localTime, nextAtWork } from "../calendar.js";
import type { Person } from "../types.js";
import { countWorkload } from "../workload-table.js";

export interface Load {
  /** Questions that they have been sent and have not answered. */
  open: number;
  /** Questions that are theirs and wait for their hours or limits. */
  queued: number;
  /** When they were sent something in the last hour, oldest first. Kept only for those with an hourly limit. */
  interruptions: number[];
}

const db = queryBuilder<{ interruptions: { person: string; at: number } }>();
const interruptions = table(db, "interruptions");
const interruptionsOf = all((people: List<string>, after: Arg<number>) =>
  db.selectFrom("interruptions").selectAll().where("person", "in", people).where("at", ">", after).orderBy("at"),
);
const forgetUpTo = write((person: Arg<string>, time: Arg<number>) =>
  db.deleteFrom("interruptions").where("person", "=", person).where("at", "<=", time),
);

export function hasLimits(person: Person | undefined): boolean {
  return person?.limits.open !== undefined || person?.limits.perHour !== undefined;
}

/** Makes processes take turns, so that two cannot both give someone their last free place. */
export function lockLoads(tx: Transaction): void {
  tx.lock("loads", "exclusive");
}

export async function loadsOf(reader: Reader, people: readonly Person[], now: number): Promise<Map<string, Load>> {
  const loads = new Map(people.map(({ id }): [string, Load] => [id, { open: 0, queued: 0, interruptions: [] }]));
  if (people.length === 0) return loads;
  const counts = await countWorkload(reader, [...loads.keys()]);
  for (const { person, sent, queued } of counts) loads.set(person, { open: sent, queued, interruptions: [] });
  const limited = people.filter(({ limits }) => limits.perHour).map(({ id }) => id);
  if (limited.length === 0) return loads;
  for (const { person, at } of await interruptionsOf(reader, limited, now - HOUR_MS)) {
    loads.get(person)?.interruptions.push(at);
  }
  return loads;
}

export function noteInterruption(tx: Transaction, person: Person | undefined, now: number): void {
  if (!person?.limits.perHour) return;
  forgetUpTo(tx, person.id, now - HOUR_MS);
  interruptions.insert(tx, { person: person.id, at: now });
}

/** Why this person should not be sent a question now, if that is so. Urgency overrides all but leave. */
export function holdFor(person: Person, load: Load | undefined, priority: Priority, now: number): Hold | undefined {
  if (leaveAt(person, now)) {
    const back = nextAtWork(priority === "urgent" ? { ...person, hours: null } : person, now);
    return { why: "leave", until: isoTime(back) };
  }
  if (priority === "urgent") return undefined;
  const atWork = nextAtWork(person, now);
  if (atWork > now) return { why: "hours", until: isoTime(atWork) };
  const { open = Number.POSITIVE_INFINITY, perHour } = person.limits;
  if ((load?.open ?? 0) >= open) return { why: "limit", until: null };
  const oldest = perHour ? load?.interruptions.at(-perHour) : undefined;
  return oldest === undefined ? undefined : { why: "limit", until: isoTime(oldest + HOUR_MS) };
}

/** Silence settles such a question in its favour, so a limit must not keep it from the person until then. */
export function passesInSilence(question: StoredQuestion): boolean {
  const { onExpiry } = question.asked;
  return onExpiry !== undefined && !isObjection(question, onExpiry);
}

export function describeHold({ timeZone, limits }: Person, { why, until }: Hold): string {
  if (until === null) return `is at their limit of ${limits.open} open at once`;
  const when = localTime(timeZone, Date.parse(until));
  if (why === "limit") return `is at their limit of ${limits.perHour} an hour, until ${when}`;
  return `is ${why === "leave" ? "on leave" : "outside their working hours"} until ${when}`;
}

/** The end of the period that `now` is in. Periods count from the epoch, so that every process agrees on them. */
export function endOfPeriod(now: number, period: number): number {
  return (Math.floor(now / period) + 1) * period;
}
