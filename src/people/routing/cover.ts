import { isHandraiseError } from "../../base/errors.js";
import { obstacleTo } from "../../questions/eligibility.js";
import { idsOf } from "../../questions/lifecycle.js";
import { openAssignedTo, openWithProgressLike } from "../../questions/question-queries.js";
import { loadQuestion, saveProgress } from "../../questions/question-table.js";
import type { StoredQuestion } from "../../questions/stored-question.js";
import type { Transaction } from "../../store/contract.js";
import type { Foundation } from "../../store/foundation.js";
import { containing } from "../../store/paging.js";
import { leaveAt, nextLeaveChange } from "../calendar.js";
import { identitiesIn } from "../identities.js";
import type { Deactivation } from "../types.js";
import { unrouted } from "../workload-table.js";
import { takeBack } from "./come-back.js";
import type { PeopleContext } from "./router.js";

export const COVER_TASK = "cover";

/** With no person, the job is for the questions that have too few people. */
export function scheduleCover(tx: Transaction, { jobs }: Foundation, person: string, runAt: number): void {
  jobs.enqueue(tx, { task: COVER_TASK, key: `${COVER_TASK}:${runAt}:${person}`, payload: person, runAt });
}

/**
 * Runs when a profile changes and when leave starts or ends. It moves the open questions of someone who is away, and
 * those whose strict audience they have left. Someone who is back gets their questions back.
 */
export async function cover(context: PeopleContext, id: string): Promise<Deactivation["moved"]> {
  const { foundation } = context;
  const { store, clock } = foundation;
  const roster = await context.roster.read();
  const person = roster.get(id);
  const isAway = person && (!person.active || leaveAt(person, clock.now()));
  const moved: Deactivation["moved"] = [];
  for (const { id: questionId } of person ? await openAssignedTo(store, id) : []) {
    const isOutside = async (): Promise<boolean> =>
      obstacleTo("beAssigned", await loadQuestion(store, questionId), id, identitiesIn(roster)) === "outside";
    if (!isAway && !(await isOutside())) continue;
    const to = await whileOpen(context, questionId, (tx, question) => reroute(tx, context, question, id));
    if (to) moved.push({ question: questionId, to });
  }
  if (isAway) await releaseClaims(context, id);
  const withDeputies = containing(`"standsInFor":${JSON.stringify(id)}`);
  for (const row of person && !isAway ? await openWithProgressLike(store, withDeputies) : []) {
    await whileOpen(context, row.id, (tx, question) => takeBack(tx, context, question, id));
  }
  for (const { question_id: questionId } of isAway ? [] : await unrouted(store)) {
    await whileOpen(context, questionId, (tx, question) => reroute(tx, context, question));
  }
  const next = person?.active ? nextLeaveChange(person, clock.now()) : undefined;
  if (next !== undefined) await store.transaction(async (tx) => scheduleCover(tx, foundation, id, next));
  return moved;
}

/** Changes a question if it still exists and is open. */
export async function whileOpen<T>(
  { foundation, lifecycle, router }: PeopleContext,
  id: string,
  change: (tx: Transaction, question: StoredQuestion) => Promise<T>,
): Promise<T | undefined> {
  const { store } = foundation;
  try {
    const known = await loadQuestion(store, id);
    await router.prepare(known, known.asked.escalate !== undefined);
    return await store.transaction(async (tx) => {
      const question = await lifecycle.lock(tx, known);
      return question.status === "open" ? change(tx, question) : undefined;
    });
  } catch (error) {
    if (isHandraiseError(error, "not_found")) return undefined;
    throw error;
  }
}

/** Returns those who have it afterwards. */
async function reroute(
  tx: Transaction,
  { router, lifecycle }: PeopleContext,
  question: StoredQuestion,
  leaving?: string,
): Promise<string[] | undefined> {
  const result = await router.reconsider(tx, question, leaving);
  if (result?.isChanged) await lifecycle.reassign(tx, question, result.assignments, null);
  return result?.assignments.map(({ person }) => person);
}

/** A question that anyone may answer has no assignment to move, but their claim on it would keep everyone out. */
async function releaseClaims(context: PeopleContext, id: string): Promise<void> {
  const { foundation } = context;
  const pattern = containing(`"claimedBy":${JSON.stringify(id)}`);
  for (const row of await openWithProgressLike(foundation.store, pattern)) {
    await whileOpen(context, row.id, async (tx, question) => {
      if (question.progress.claimedBy !== id) return;
      question.progress.claimedBy = undefined;
      saveProgress(tx, question);
      foundation.audit.append(tx, { type: "question.released", ...idsOf(question) });
    });
  }
}
