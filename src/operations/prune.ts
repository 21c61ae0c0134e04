import { setTimeout as delay } from "node:timers/promises";
import { isoTime } from "../base/clock.js";
import { AuditLog } from "../store/audit-log.js";
import { listTables, type Table } from "../store/catalog.js";
import type { Reader, Store, Transaction } from "../store/contract.js";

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

/** What was learnt outlives the question that taught it. Any other row that names a question or a run goes with it. */
const LEARNT = new Set(["autopilot_cases", "lesson_origins", "solutions", "track_record"]);
const PER_COMMIT = 100;
/** SQLite has one lock and no queue for it, so other processes need a gap in which to take it. */
const PAUSE_MS = 10;
/** Alerts and digests, which belong to no one question. */
const OLD_NOTICES = `DELETE FROM deliveries
  WHERE question_id IS NULL AND run_id IS NULL AND status <> 'pending' AND updated_at < ?`;

interface Doomed {
  runs: string[];
  questions: string[];
}

/** Deletes the runs that ended, and the questions outside runs that were settled, before a time. Safe on a live store. */
export async function prune(
  store: Store,
  { olderThanMs, failed = false, dryRun = false }: PruneOptions,
): Promise<Pruned> {
  const before = store.clock.now() - olderThanMs;
  const tables = (await listTables(store)).filter(({ name }) => !LEARNT.has(name));
  const ended = failed ? ["completed", "cancelled", "failed"] : ["completed", "cancelled"];
  const pruned: Pruned = { before: isoTime(before), runs: 0, questions: 0, dryRun };
  const remove = async (find: (tx: Transaction) => Promise<Doomed>): Promise<void> => {
    const { runs, questions } = await store.transaction(async (tx) => {
      const doomed = await find(tx);
      if (!dryRun) deleteRows(tx, tables, doomed);
      return doomed;
    });
    pruned.runs += runs.length;
    pruned.questions += questions.length;
    await delay(PAUSE_MS);
  };

  const oldRoots = "runs WHERE parent_id IS NULL AND status IN ('completed', 'cancelled', 'failed') AND updated_at < ?";
  for await (const roots of idsOf(store, oldRoots, before))
    await remove((tx) => endedFamilies(tx, roots, ended, before));
  for await (const questions of idsOf(store, "questions WHERE run_id IS NULL AND settled_at < ?", before)) {
    await remove(async (tx) => {
      const owed = await stillOwed(tx, "question_id", questions);
      return { runs: [], questions: questions.filter((id) => !owed.has(id)) };
    });
  }
  if (!dryRun) await store.transaction((tx) => tx.run(OLD_NOTICES, [before]));
  if (!dryRun && pruned.runs + pruned.questions > 0) {
    const data = { before: pruned.before, runs: pruned.runs, questions: pruned.questions };
    await new AuditLog(store).record({ type: "store.pruned", data });
  }
  return pruned;
}

async function* idsOf(reader: Reader, from: string, before: number): AsyncGenerator<string[]> {
  const sql = `SELECT num, id FROM ${from} AND num > ? ORDER BY num LIMIT ${PER_COMMIT}`;
  for (let after = 0; ; ) {
    const rows = await reader.all<{ num: number; id: string }>(sql, [before, after]);
    if (rows.length === 0) return;
    after = rows.at(-1)?.num ?? after;
    yield rows.map(({ id }) => id);
  }
}

/** A run goes together with its children, and only if all of them have ended. The locks keep a retry out meanwhile. */
async function endedFamilies(tx: Transaction, roots: string[], ended: string[], before: number): Promise<Doomed> {
  type Member = { id: string; root_id: string; status: string };
  const { inList, forUpdate } = tx.dialect;
  const list = [JSON.stringify(roots)];
  const select = "SELECT id, root_id, status, updated_at FROM runs WHERE";
  const runs = [
    ...(await tx.all<Member & { updated_at: number }>(`${select} ${inList("id", "text")} ${forUpdate}`, list)),
    ...(await tx.all<Member & { updated_at: number }>(
      `${select} ${inList("root_id", "text")} AND parent_id IS NOT NULL ${forUpdate}`,
      list,
    )),
  ];
  const questions = await tx.all<Member>(
    `SELECT id, root_id, status FROM questions WHERE ${inList("root_id", "text")}`,
    list,
  );
  // A child whose failure its parent dealt with is over too.
  const isOver = ({ id, root_id, status }: Member): boolean =>
    ended.includes(status) || (status === "failed" && id !== root_id);
  const idsIn = (members: Member[]): string[] => members.map(({ id }) => id);
  const owed = new Set([
    ...(await stillOwed(tx, "run_id", idsIn(runs))),
    ...(await stillOwed(tx, "question_id", idsIn(questions))),
  ]);
  const live = [
    ...runs.filter((run) => !isOver(run) || run.updated_at >= before || owed.has(run.id)),
    ...questions.filter(({ id, status }) => status === "open" || owed.has(id)),
  ];
  const kept = new Set(live.map(({ root_id }) => root_id));
  const doomed = (members: Member[]): string[] => idsIn(members.filter(({ root_id }) => !kept.has(root_id)));
  return { runs: doomed(runs), questions: doomed(questions) };
}

/** Those about which a message has yet to go out. */
async function stillOwed(tx: Transaction, column: "run_id" | "question_id", ids: string[]): Promise<Set<string>> {
  const sql = `SELECT ${column} AS id FROM deliveries WHERE status = 'pending' AND ${tx.dialect.inList(column, "text")}`;
  return new Set((await tx.all<{ id: string }>(sql, [JSON.stringify(ids)])).map(({ id }) => id));
}

function deleteRows(tx: Transaction, tables: readonly Table[], { runs, questions }: Doomed): void {
  const remove = (table: string, column: string, ids: string[]): void => {
    if (ids.length > 0)
      tx.write(`DELETE FROM "${table}" WHERE ${tx.dialect.inList(column, "text")}`, [JSON.stringify(ids)]);
  };
  remove("questions", "id", questions);
  remove("runs", "id", runs);
  for (const { name, columns } of tables) {
    if (columns.includes("question_id")) remove(name, "question_id", questions);
    if (columns.includes("run_id") && name !== "questions") remove(name, "run_id", runs);
  }
}
