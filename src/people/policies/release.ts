import { idsOf } from "../../questions/lifecycle.js";
import { loadQuestion } from "../../questions/question-table.js";
import type { StoredQuestion } from "../../questions/stored-question.js";
import type { Transaction } from "../../store/contract.js";
import type { Foundation } from "../../store/foundation.js";
import { nextAtWork } from "../calendar.js";
import type { PeopleContext } from "../routing/router.js";
import type { Person } from "../types.js";
import { deleteWorkload, digestOf, postponeDigest, queueOf, updateWorkload } from "../workload-table.js";
import { endOfPeriod, holdFor, type Load, loadsOf, lockLoads, noteInterruption, passesInSilence } from "./load.js";

export const RELEASE_TASK = "release";
const MOST_AT_ONCE = 50;

/** The key holds the time, so that a later release never replaces a sooner one. One with nothing to do is harmless. */
export function scheduleRelease(tx: Transaction, { jobs }: Foundation, person: string, runAt: number): void {
  jobs.enqueue(tx, { task: RELEASE_TASK, key: `${RELEASE_TASK}:${runAt}:${person}`, payload: person, runAt });
}

/** Sends a person what was held for them, as far as their hours and limits now allow. */
export async function release(context: PeopleContext, id: string): Promise<undefined> {
  const { store } = context.foundation;
  await store.transaction((tx) => releaseQueue(tx, context, id));
  await store.transaction((tx) => releaseDigest(tx, context, id));
}

async function releaseQueue(tx: Transaction, context: PeopleContext, id: string): Promise<void> {
  const { foundation } = context;
  const now = foundation.clock.now();
  const person = (await context.roster.read(tx)).get(id);
  if (!person?.active) return;
  const batch = Math.min(MOST_AT_ONCE, person.limits.open ?? MOST_AT_ONCE, person.limits.perHour ?? MOST_AT_ONCE);
  const rows = await queueOf(tx, id, batch);
  const queue = await lockHeld(tx, context, id, rows);
  if (rows.length > 0) lockLoads(tx);
  const load = (await loadsOf(tx, [person], now)).get(id) as Load;
  for (const questionId of queue) {
    const question = await loadQuestion(tx, questionId);
    const hold = holdFor(
      person,
      passesInSilence(question) ? undefined : load,
      question.asked.priority ?? "normal",
      now,
    );
    if (hold?.until) scheduleRelease(tx, foundation, id, Date.parse(hold.until));
    if (hold) return;
    load.open++;
    load.interruptions.push(now);
    noteInterruption(tx, person, now);
    updateWorkload(tx, { question_id: question.id, person: id }, { held: null, due_at: null });
    await markTold(tx, context, question, id, false);
  }
  if (rows.length === batch) scheduleRelease(tx, foundation, id, now);
}

/** A digest is one interruption, and what it lists does not count toward the person's limits. */
async function releaseDigest(tx: Transaction, context: PeopleContext, id: string): Promise<void> {
  const { foundation, outbox } = context;
  const now = foundation.clock.now();
  const person: Person | undefined = (await context.roster.read(tx)).get(id);
  const rows = await digestOf(tx, id, now, MOST_AT_ONCE);
  if (rows.length === 0 || person?.active === false) return;
  const atWork = person ? nextAtWork(person, now) : now;
  if (atWork > now) return scheduleRelease(tx, foundation, id, atWork);
  const listed = await lockHeld(tx, context, id, rows);
  for (const questionId of listed) {
    deleteWorkload(tx, { question_id: questionId, person: id });
    await markTold(tx, context, await loadQuestion(tx, questionId), id, true);
  }
  if (listed.length > 0) {
    noteInterruption(tx, person, now);
    await outbox.notify(tx, { type: "digest", person: id || null, questionIds: listed });
  }
  const { digestEvery, flood } = context.settings;
  for (const [held, period] of Object.entries({ digest: digestEvery, flood: flood?.per ?? digestEvery })) {
    const next = endOfPeriod(now, period);
    const left = await postponeDigest(tx, id, held, now, next);
    if (left > 0) scheduleRelease(tx, foundation, id, next);
  }
}

/** The ids of the questions that, once locked, are still open and still held. Together they may be too large to keep. */
async function lockHeld(
  tx: Transaction,
  context: PeopleContext,
  id: string,
  rows: { question_id: string }[],
): Promise<string[]> {
  const held: string[] = [];
  for (const row of rows) {
    const question = await context.lifecycle.lock(tx, await loadQuestion(tx, row.question_id));
    const notice = question.progress.tellings?.find(({ person }) => person === id);
    if (question.status === "open" && notice?.held) held.push(question.id);
  }
  return held;
}

async function markTold(
  tx: Transaction,
  context: PeopleContext,
  question: StoredQuestion,
  id: string,
  inDigest: boolean,
): Promise<void> {
  const { foundation, lifecycle } = context;
  const { clock, audit } = foundation;
  const told = { person: id, at: clock.now(), ...(inDigest && { inDigest }) };
  question.progress.tellings = question.progress.tellings?.map((notice) => (notice.person === id ? told : notice));
  audit.append(tx, { type: "question.hold_ended", ...idsOf(question), data: { person: id || null, inDigest } });
  await lifecycle.tell(tx, { type: "assigned", question });
}
