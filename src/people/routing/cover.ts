import { isHandraiseError } from "../../base/errors.js";
import { obstacleTo } from "../../questions/eligibility.js";
import { idsOf } from "../../questions/lifecycle.js";
import { openAssignedTo, openWithProgressLike } from "../../questions/question-queries.js";
import { loadQuestion, saveProgress } from "../../questions/question-table.js";
import { assigneesOf, countedAnswers, type StoredQuestion } from "../../questions/stored-question.js";
import type { Transaction } from "../../store/contract.js";
import type { Foundation } from "../../store/foundation.js";
import { containing } from "../../store/paging.js";
import { leaveAt, nextLeaveChange } from "../calendar.js";
import { identitiesIn } from "../identities.js";
import type { Deactivation } from "../types.js";
import { unrouted } from "../workload-table.js";
import type { Router, Team } from "./router.js";

export const COVER_TASK = "cover";

/** With no person, the job is for the questions that have too few people. */
export function scheduleCover(tx: Transaction, { jobs }: Foundation, person: string, runAt: number): void {
  jobs.enqueue(tx, { task: COVER_TASK, key: `${COVER_TASK}:${runAt}:${person}`, payload: person, runAt });
}

/**
 * Runs when a profile changes and when leave starts or ends. It moves the open questions of someone who is away, and
 * those whose strict audience they have left.
 */
export async function cover(team: Team, router: Router, id: string): Promise<Deactivation["moved"]> {
  const { foundation } = team.questions.lifecycle;
  const { store, clock } = foundation;
  const roster = await team.roster.read();
  const person = roster.get(id);
  const isAway = person && (!person.active || leaveAt(person, clock.now()));
  const moved: Deactivation["moved"] = [];
  for (const { id: questionId } of person ? await openAssignedTo(store, id) : []) {
    const isOutside = async (): Promise<boolean> =>
      obstacleTo("beAssigned", await loadQuestion(store, questionId), id, identitiesIn(roster)) === "outside";
    if (!isAway && !(await isOutside())) continue;
    const to = await whileOpen(team, router, questionId, (tx, question) => reroute(tx, team, router, question, id));
    if (to) moved.push({ question: questionId, to });
  }
  if (isAway) await releaseClaims(team, router, id);
  for (const { question_id: questionId } of isAway ? [] : await unrouted(store)) {
    await whileOpen(team, router, questionId, (tx, question) => reroute(tx, team, router, question));
  }
  const next = person?.active ? nextLeaveChange(person, clock.now()) : undefined;
  if (next !== undefined) await store.transaction(async (tx) => scheduleCover(tx, foundation, id, next));
  return moved;
}

/** Changes a question if it still exists and is open. */
export async function whileOpen<T>(
  { questions: { lifecycle } }: Team,
  router: Router,
  id: string,
  change: (tx: Transaction, question: StoredQuestion) => Promise<T>,
): Promise<T | undefined> {
  const { store } = lifecycle.foundation;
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

/** Gives those who have it afterwards. A vote that was cast stays, and so its seat is not given away. */
export async function reroute(
  tx: Transaction,
  team: Team,
  router: Router,
  question: StoredQuestion,
  leaving?: string,
): Promise<string[] | undefined> {
  const { assignments = [], alert } = question.progress;
  const identities = identitiesIn(await team.roster.read(tx));
  if (countedAnswers(question).some(({ by }) => identities.resolve(by) === leaving)) return undefined;
  const kept = assignments.filter(({ person }) => identities.resolve(person) !== leaving);
  const after = await router.assign(tx, question, kept, leaving === undefined ? [] : [leaving]);
  const before = assigneesOf(question);
  const isSame = after.length === before.length && after.every(({ person }) => before.includes(person));
  if (!isSame || alert !== question.progress.alert) await team.questions.lifecycle.reassign(tx, question, after, null);
  return after.map(({ person }) => person);
}

/** A question that anyone may answer has no assignment to move, but their claim on it would keep everyone out. */
async function releaseClaims(team: Team, router: Router, id: string): Promise<void> {
  const { lifecycle } = team.questions;
  const pattern = containing(`"claimedBy":${JSON.stringify(id)}`);
  for (const row of await openWithProgressLike(lifecycle.foundation.store, pattern)) {
    await whileOpen(team, router, row.id, async (tx, question) => {
      if (question.progress.claimedBy !== id) return;
      question.progress.claimedBy = undefined;
      saveProgress(tx, question);
      lifecycle.foundation.audit.append(tx, { type: "question.released", ...idsOf(question) });
    });
  }
}
