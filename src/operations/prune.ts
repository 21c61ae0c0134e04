import { setTimeout as delay } from "node:timers/promises";
import { isoTime } from "../base/clock.js";
import { deleteOldNotifications, withPendingMessages } from "../delivery/delivery-table.js";
import { questionsOfRoots, settledOutsideRuns } from "../questions/question-queries.js";
import { endedRoots, lockDescendants, lockRuns } from "../runs/run-table.js";
import { AuditLog, namedTenants } from "../store/audit-log.js";
import { deleteRows, listTables, type TableInfo } from "../store/catalog.js";
import type { Store, Transaction } from "../store/contract.js";
import { pagesAfter } from "../store/paging.js";
import { deleteEvents, EVENTS_PRUNED } from "../store/proof/event-table.js";
import { sealEvents } from "../store/proof/seals.js";
import { storeOf } from "../store/tenants.js";

export interface PruneOptions {
  olderThanMs: number;
  /** A failed run can still be retried, so it is kept unless this is set. */
  failed?: boolean;
  dryRun?: boolean;
}

export interface Pruned {
  before: string;
  runs: number;
  questions: number;
  dryRun: boolean;
}

/** These hold what was learnt, and are kept. In any other table, a row goes with the question or run that it names. */
const KEPT_TABLES = new Set(["autopilot_cases", "lesson_origins", "lesson_uses", "solutions", "track_record"]);
const PER_COMMIT = 100;
/** SQLite has one lock and no queue for it, so other processes need a gap in which to take it. */
const PAUSE_MS = 10;

interface Prunable {
  runs: string[];
  questions: string[];
}

/** Deletes one tenant's runs that ended, and the questions outside runs that were settled, before a time. Safe on a live store. */
export async function prune(
  store: Store,
  { olderThanMs, failed = false, dryRun = false }: PruneOptions,
): Promise<Pruned> {
  const before = store.clock.now() - olderThanMs;
  const tables = (await listTables(store)).filter(({ name }) => !KEPT_TABLES.has(name) && name !== "events");
  const audit = new AuditLog(store);
  const ended = failed ? ["completed", "cancelled", "failed"] : ["completed", "cancelled"];
  const pruned: Pruned = { before: isoTime(before), runs: 0, questions: 0, dryRun };
  const remove = async (find: (tx: Transaction) => Promise<Prunable>): Promise<void> => {
    const { runs, questions } = await store.transaction(async (tx) => {
      const prunable = await find(tx);
      if (!dryRun) await deleteAll(tx, audit, tables, prunable);
      return prunable;
    });
    pruned.runs += runs.length;
    pruned.questions += questions.length;
    await delay(PAUSE_MS);
  };

  for await (const roots of pagesAfter((num) => endedRoots(store, before, num, PER_COMMIT))) {
    await remove((tx) => endedFamilies(tx, idsOf(roots), ended, before));
  }
  for await (const page of pagesAfter((num) => settledOutsideRuns(store, before, num, PER_COMMIT))) {
    const questions = idsOf(page);
    await remove(async (tx) => {
      const pending = await withPendingMessages(tx, "question_id", questions);
      return { runs: [], questions: questions.filter((id) => !pending.has(id)) };
    });
  }
  if (!dryRun) await store.transaction(async (tx) => deleteOldNotifications(tx, before));
  if (!dryRun && pruned.runs + pruned.questions > 0) {
    const data = { before: pruned.before, runs: pruned.runs, questions: pruned.questions };
    await audit.record({ type: "store.pruned", data });
    await sealEvents(store);
  }
  return pruned;
}

/** Prunes the default tenant and then each named one, and gives the sums. */
export async function pruneAllTenants(store: Store, options: PruneOptions): Promise<Pruned> {
  const pruned = await prune(store, options);
  for (const tenant of await namedTenants(store)) {
    const { runs, questions } = await prune(storeOf(store, tenant), options);
    pruned.runs += runs;
    pruned.questions += questions;
  }
  return pruned;
}

function idsOf(rows: ReadonlyArray<{ id: string }>): string[] {
  return rows.map(({ id }) => id);
}

/** A run goes together with its children, and only if all of them have ended. The locks keep a retry out meanwhile. */
async function endedFamilies(tx: Transaction, roots: string[], ended: string[], before: number): Promise<Prunable> {
  type Member = { id: string; root_id: string; status: string };
  const runs = [...(await lockRuns(tx, roots)), ...(await lockDescendants(tx, roots))];
  const questions = await questionsOfRoots(tx, roots);
  // A child whose failure its parent dealt with is over too.
  const isOver = ({ id, root_id, status }: Member): boolean =>
    ended.includes(status) || (status === "failed" && id !== root_id);
  const pending = new Set([
    ...(await withPendingMessages(tx, "run_id", idsOf(runs))),
    ...(await withPendingMessages(tx, "question_id", idsOf(questions))),
  ]);
  const live = [
    ...runs.filter((run) => !isOver(run) || run.updated_at >= before || pending.has(run.id)),
    ...questions.filter(({ id, status }) => status === "open" || pending.has(id)),
  ];
  const kept = new Set(live.map(({ root_id }) => root_id));
  const prunable = (members: Member[]): string[] => idsOf(members.filter(({ root_id }) => !kept.has(root_id)));
  return { runs: prunable(runs), questions: prunable(questions) };
}

async function deleteAll(
  tx: Transaction,
  audit: AuditLog,
  tables: readonly TableInfo[],
  { runs, questions }: Prunable,
): Promise<void> {
  // Their seals still list them, so the log has to say that they went by right.
  const events = await deleteEvents(tx, questions, runs);
  if (events.length > 0) audit.append(tx, { type: EVENTS_PRUNED, data: { events } });
  deleteRows(tx, "questions", "id", questions);
  deleteRows(tx, "runs", "id", runs);
  // The files that a run was given, or made, are stored under its id.
  deleteRows(tx, "attachments", "question_id", runs);
  for (const { name, columns } of tables) {
    if (columns.includes("question_id")) deleteRows(tx, name, "question_id", questions);
    if (columns.includes("run_id") && name !== "questions") deleteRows(tx, name, "run_id", runs);
  }
}
