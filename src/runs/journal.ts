import { sql } from "kysely";
import type { Reader, Transaction } from "../store/contract.js";
import { type Arg, all, type List, queryBuilder } from "../store/query.js";
import { table } from "../store/table.js";

/**
 * - `state`, `patch`: the key `name` was set, or changed by a patch.
 * - `completed`: a step returned `data`. `drafted`: a gate's code finished. `reviewed`: its question was settled.
 * - `call`: the result of the journalled call `name`.
 * - `retrying`, `failed`: an attempt threw the error in `data`.
 */
type EntryType = "state" | "patch" | "completed" | "drafted" | "reviewed" | "call" | "retrying" | "failed";

export interface JournalEntry {
  seq: number;
  at: number;
  type: EntryType;
  firing: number | null;
  step: string | null;
  name: string | null;
  data: string | null;
}

const db = queryBuilder<{ journal: JournalEntry & { run_id: string } }>();
const journal = table(db, "journal");
const WITHOUT_DATA = ["seq", "at", "type", "firing", "step", "name"] as const;
const ofRun = (runId: Arg<string>) => db.selectFrom("journal").select(WITHOUT_DATA).where("run_id", "=", runId);
const entriesOf = (runId: Arg<string>) => ofRun(runId).select("data").orderBy("seq");

export function writeEntries(tx: Transaction, runId: string, entries: readonly JournalEntry[]): void {
  for (const { seq, at, type, firing, step, name, data } of entries) {
    journal.insert(tx, { run_id: runId, seq, at, type, firing, step, name, data });
  }
}

const numbered = all((runId: Arg<string>, seqs: List<number>) => entriesOf(runId).where("seq", "in", seqs));

export async function loadEntries(reader: Reader, runId: string, seqs: readonly number[]): Promise<JournalEntry[]> {
  return seqs.length === 0 ? [] : numbered(reader, runId, seqs);
}

export const loadUpTo = all((runId: Arg<string>, seq: Arg<number>) =>
  entriesOf(runId).where("seq", "<=", seq).where("type", "<>", "call"),
);

/** What a run's state was before any step. */
export const loadFirstState = all((runId: Arg<string>) =>
  entriesOf(runId).where("type", "=", "state").where("firing", "is", null),
);

export const loadReviews = all((runId: Arg<string>, upTo: Arg<number>) =>
  entriesOf(runId).where("seq", "<=", upTo).where("type", "=", "reviewed"),
);

export const loadCompleted = all((runId: Arg<string>, after: Arg<number>) =>
  entriesOf(runId).where("seq", ">", after).where("type", "=", "completed"),
);

export const loadCalls = all((runId: Arg<string>, firing: Arg<number>, from: Arg<number>) =>
  db
    .selectFrom("journal")
    .select(["name", "data"])
    .where("run_id", "=", runId)
    .where("seq", ">=", from)
    .where("firing", "=", firing)
    .where("type", "=", "call"),
);

/** What ran and how it ended, without the values. */
export const loadStepEntries = all((runId: Arg<string>) =>
  ofRun(runId)
    .select(sql<string | null>`case when type in ('retrying', 'failed') then data end`.as("data"))
    .where("type", "in", ["completed", "drafted", "reviewed", "retrying", "failed"])
    .orderBy("seq"),
);
