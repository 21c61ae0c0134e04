import type { Reader, Transaction } from "../store/contract.js";

/**
 * - `state`, `patch`: the key `name` was set, or changed by a patch.
 * - `completed`: a step returned `data`. `drafted`: a gate's code finished. `reviewed`: its question was settled.
 * - `call`: the result of the journalled call `name`.
 * - `retrying`, `failed`: an attempt threw the error in `data`.
 */
type EntryType = "state" | "patch" | "completed" | "drafted" | "reviewed" | "call" | "retrying" | "failed";

export interface Entry {
  seq: number;
  at: number;
  type: EntryType;
  firing: number | null;
  step: string | null;
  name: string | null;
  data: string | null;
}

const SELECT = "SELECT seq, at, type, firing, step, name, data FROM journal WHERE run_id = ?";

export function writeEntries(tx: Transaction, runId: string, entries: readonly Entry[]): void {
  const sql = "INSERT INTO journal (run_id, seq, at, type, firing, step, name, data) VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
  for (const { seq, at, type, firing, step, name, data } of entries) {
    tx.write(sql, [runId, seq, at, type, firing, step, name, data]);
  }
}

export async function loadEntries(reader: Reader, runId: string, seqs: readonly number[]): Promise<Entry[]> {
  if (seqs.length === 0) return [];
  return reader.all(`${SELECT} AND ${reader.dialect.inList("seq", "integer")} ORDER BY seq`, [
    runId,
    JSON.stringify(seqs),
  ]);
}

export function loadUpTo(reader: Reader, runId: string, seq: number): Promise<Entry[]> {
  return reader.all(`${SELECT} AND seq <= ? AND type <> 'call' ORDER BY seq`, [runId, seq]);
}

export function loadReviews(reader: Reader, runId: string, upTo: number): Promise<Entry[]> {
  return reader.all(`${SELECT} AND seq <= ? AND type = 'reviewed' ORDER BY seq`, [runId, upTo]);
}

export function loadCalls(reader: Reader, runId: string, firing: number, from: number): Promise<Entry[]> {
  return reader.all(`${SELECT} AND seq >= ? AND firing = ? AND type = 'call'`, [runId, from, firing]);
}

/** What ran and how it ended, without the values. */
export function loadStepEntries(reader: Reader, runId: string): Promise<Entry[]> {
  return reader.all(
    `SELECT seq, at, type, firing, step, name, CASE WHEN type IN ('retrying', 'failed') THEN data END AS data
     FROM journal WHERE run_id = ? AND type IN ('completed', 'drafted', 'reviewed', 'retrying', 'failed') ORDER BY seq`,
    [runId],
  );
}
