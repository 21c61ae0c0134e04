import { setImmediate } from "node:timers/promises";
import { isoTime } from "../base/clock.js";
import { checkName, refuseUnknownKeys } from "../base/options.js";
import { fold } from "../base/words.js";
import type { People } from "../people/types.js";
import type { Lifecycle } from "../questions/lifecycle.js";
import { askedWithin, assigneesAmong, countAllOpen, countHeld, oldestOpen } from "../questions/question-queries.js";
import { solvedAlone } from "../runs/solution-table.js";
import type { Reader } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { Tally, tallyIn } from "./figures.js";
import { type Period, periodOf } from "./period.js";
import { skillGaps } from "./skill-gaps.js";
import type { Backlog, RubberStamp, Stats, StatsFilter } from "./types.js";

const ROWS_PER_READ = 5000;
const FEWEST_APPROVALS = 20;
/** The results of questions that no person saw. */
const SPARED = ["autopilot", "rule", "grant"];

type Row = Awaited<ReturnType<typeof askedWithin>>[number];

export async function readStats(
  foundation: Foundation,
  lifecycle: Lifecycle,
  people: People,
  query: StatsFilter = {},
): Promise<Stats> {
  refuseUnknownKeys(query, ["since", "until", "kind", "interval"], "The query", "invalid_input");
  const { store, clock } = foundation;
  const kind = query.kind === undefined ? undefined : checkName(query.kind, "kind", "invalid_input");
  const period = periodOf(query, clock.now());
  await lifecycle.expireOverdue();

  const total = new Tally();
  const timeline = new Map(period.starts.map((start) => [start, new Tally()]));
  const byKind = new Map<string | null, Tally>();
  const byPerson = new Map<string, Tally>();
  const demand = new Map<string, number>();
  const talliesOf = (at: number, of: string | null): Tally[] => [
    total,
    tallyIn(timeline, period.startOf(at)),
    tallyIn(byKind, of),
  ];
  for await (const { row, people: involved } of questionsIn(store, period, kind)) {
    const tallies = [...talliesOf(row.created_at, row.kind), ...involved.map((person) => tallyIn(byPerson, person))];
    for (const tally of tallies) tally.add(row.result ?? "open", (row.settled_at ?? 0) - row.created_at);
    const skills: string[] = SPARED.includes(row.result ?? "")
      ? []
      : [...JSON.parse(row.skills ?? "[]"), ...(row.topic ? [row.topic] : [])];
    for (const skill of new Set(skills.map(fold))) demand.set(skill, (demand.get(skill) ?? 0) + 1);
  }
  for (const row of await solvedAlone(store, period.since, period.until, kind)) {
    for (const tally of talliesOf(row.at, row.kind)) tally.add("alone", 0);
  }

  const busiestFirst = (a: { questions: number }, b: { questions: number }): number => b.questions - a.questions;
  return {
    since: isoTime(period.since),
    until: isoTime(period.until),
    interval: period.interval,
    total: total.figures(),
    backlog: await backlogOf(store, kind, clock.now()),
    timeline: Array.from(timeline, ([start, tally]) => ({ start: isoTime(start), ...tally.figures() })),
    byPerson: Array.from(byPerson, ([person, tally]) => ({ person, ...tally.figures() })).sort(busiestFirst),
    byKind: Array.from(byKind, ([kind, tally]) => ({ kind, ...tally.figures() })).sort(busiestFirst),
    alwaysApproved: alwaysApproved(byKind),
    skillGaps: await skillGaps(store, people, demand),
  };
}

/** In pages, so that a large store neither fills the memory nor holds up other work. */
async function* questionsIn(
  reader: Reader,
  period: Period,
  kind: string | undefined,
): AsyncGenerator<{ row: Row; people: string[] }> {
  const span = { since: period.since, until: period.until, kind };
  for (let after: number | undefined = 0; after !== undefined; ) {
    const rows: Row[] = await askedWithin(reader, span, after, ROWS_PER_READ);
    const unanswered = rows.filter((row) => row.answered_by === null).map(({ id }) => id);
    const assignees = new Map<string, string[]>();
    for (const { question_id, person } of await assigneesAmong(reader, unanswered)) {
      assignees.set(question_id, [...(assignees.get(question_id) ?? []), person]);
    }
    for (const row of rows) yield { row, people: row.answered_by?.split("\n") ?? assignees.get(row.id) ?? [] };
    after = rows[ROWS_PER_READ - 1]?.num;
    await setImmediate();
  }
}

async function backlogOf(reader: Reader, kind: string | undefined, now: number): Promise<Backlog> {
  const oldest = await oldestOpen(reader, kind);
  return {
    open: await countAllOpen(reader, kind),
    held: await countHeld(reader, kind),
    oldest: oldest ? { question: oldest.id, ageMs: now - oldest.created_at } : null,
  };
}

/** With no change in n reviews, the rate of change is below 1 - 0.05^(1/n), with 95% confidence. */
function alwaysApproved(byKind: ReadonlyMap<string | null, Tally>): RubberStamp[] {
  return [...byKind]
    .flatMap(([kind, { counts }]) => {
      const { approved, changed, answered } = counts;
      if (kind === null || approved < FEWEST_APPROVALS || changed + answered > 0) return [];
      return [{ kind, approvals: approved, changeRateBelow: 1 - 0.05 ** (1 / approved) }];
    })
    .sort((a, b) => b.approvals - a.approvals);
}
