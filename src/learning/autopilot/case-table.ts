import { sql } from "kysely";
import type { Forecast } from "../../questions/notes.js";
import type { Reader, Transaction } from "../../store/contract.js";
import { type Arg, all, type Fields, type List, one, queryBuilder, run, write } from "../../store/query.js";
import { table } from "../../store/table.js";
import { CHECK_WINDOW } from "./calibration.js";
import type { Ceilings } from "./ceilings.js";
import { REMEMBERED_EXAMPLES } from "./classifier.js";
import type { AutopilotMode } from "./types.js";

export const ALL_KINDS = "";
const TRIM_EVERY = 1000;
export const CASES_PER_PAGE = 100;
const STRICTEST_FIRST: readonly AutopilotMode[] = ["off", "shadow", "on"];

export interface KindRow {
  kind: string;
  generation: number;
  cases: number;
  learned: number;
  decided: number;
  audited: number;
  overruled: number;
  max_error: number;
  /** `maxErrorFor`, as JSON. */
  outcome_ceilings: string | null;
  shadow: number;
  embedder: string;
}

export interface CaseRow {
  num: number;
  question_id: string;
  at: number;
  embedder: string;
  forecast: string | null;
  label: string | null;
  features: Uint8Array | null;
  embedding: Uint8Array | null;
  /** Where set, the case is only a verdict on the decision of an earlier one. */
  verdict: "right" | "wrong" | null;
}

export interface SnapshotKey {
  kind: string;
  generation: number;
  embedder: string;
}

export interface NewCase {
  kind: string;
  questionId: string;
  at: number;
  ceilings: Ceilings;
  shadow: boolean;
  /** Empty where there is none. */
  embedder: string;
  forecast: Forecast | undefined;
  /** Absent where autopilot decided. */
  example?: { label: string; features: Uint8Array; embedding: Uint8Array | null };
}

const db = queryBuilder<{
  autopilot_kinds: KindRow;
  autopilot_cases: CaseRow & { kind: string };
  autopilot_snapshots: SnapshotKey & { version: number; state: Uint8Array };
  questions: { id: string; kind: string };
  autopilot_modes: { kind: string; mode: AutopilotMode };
}>();
const kinds = table(db, "autopilot_kinds");
const cases = table(db, "autopilot_cases");
const snapshots = table(db, "autopilot_snapshots");
const modes = table(db, "autopilot_modes");
const casesOf = (kind: Arg<string>) => db.selectFrom("autopilot_cases").where("kind", "=", kind);

const addToKind = one((row: Fields<Omit<KindRow, "generation" | "cases">>) => {
  const sum = (column: keyof KindRow) => sql<number>`autopilot_kinds.${sql.ref(column)} + excluded.${sql.ref(column)}`;
  const sums = Object.fromEntries(
    (["cases", "learned", "decided", "audited", "overruled"] as const).map((c) => [c, sum(c)]),
  );
  const { max_error, outcome_ceilings, shadow, embedder } = row;
  const changes = { ...sums, max_error, outcome_ceilings, shadow, embedder };
  const insert = db.insertInto("autopilot_kinds").values({ ...row, generation: 0, cases: 1 });
  return insert.onConflict((conflict) => conflict.column("kind").doUpdateSet(changes)).returning("cases");
});

export async function appendCase(tx: Transaction, added: NewCase): Promise<void> {
  const { kind, forecast, example, embedder, ceilings } = added;
  const audited = example !== undefined && forecast?.licensed === true;
  const row = await addToKind(tx, {
    kind,
    learned: Number(example !== undefined),
    decided: Number(example === undefined),
    audited: Number(audited),
    overruled: Number(audited && example.label !== forecast.label),
    max_error: ceilings.maxError,
    outcome_ceilings: ceilings.maxErrorFor ? JSON.stringify(ceilings.maxErrorFor) : null,
    shadow: Number(added.shadow),
    embedder,
  });
  const num = row?.cases ?? 1;
  cases.insert(tx, {
    kind,
    num,
    question_id: added.questionId,
    at: added.at,
    embedder,
    forecast: forecast ? JSON.stringify(forecast) : null,
    // As JSON, because an outcome's name may hold what a TEXT column cannot.
    label: example ? JSON.stringify(example.label) : null,
    features: example?.features ?? null,
    embedding: example?.embedding ?? null,
    verdict: null,
  });
  if (num % TRIM_EVERY === 0) trim(tx, kind, num - 2 * CHECK_WINDOW);
}

const nextCase = one((kind: Arg<string>) =>
  db.updateTable("autopilot_kinds").set("cases", sql<number>`cases + 1`).where("kind", "=", kind).returning("cases"),
);

export async function appendVerdict(
  tx: Transaction,
  verdict: Pick<CaseRow, "question_id" | "at" | "verdict"> & { kind: string },
): Promise<void> {
  const row = await nextCase(tx, verdict.kind);
  const blank = { embedder: "", forecast: null, label: null, features: null, embedding: null };
  if (row) cases.insert(tx, { ...verdict, ...blank, num: row.cases });
}

export const addReview = write(
  (kind: Arg<string>, generation: Arg<number>, audited: Arg<number>, overruled: Arg<number>) => {
    const sums = { audited: sql<number>`audited + ${audited}`, overruled: sql<number>`overruled + ${overruled}` };
    return db.updateTable("autopilot_kinds").set(sums).where("kind", "=", kind).where("generation", "=", generation);
  },
);

/** Drops the cases up to `num`, which calibration no longer reads, but for those that the classifier remembers. */
const trim = write((kind: Arg<string>, num: Arg<number>) => {
  const labelled = casesOf(kind).select("num").where("label", "is not", null).orderBy("num", "desc");
  const old = db.deleteFrom("autopilot_cases").where("kind", "=", kind).where("num", "<=", num);
  return old.where((eb) => eb("label", "is", null).or("num", "<=", labelled.limit(1).offset(REMEMBERED_EXAMPLES)));
});

export const casesAfter = all((kind: Arg<string>, num: Arg<number>) =>
  casesOf(kind).selectAll().where("num", ">", num).orderBy("num").limit(CASES_PER_PAGE),
);

export function loadKind(reader: Reader, kind: string): Promise<KindRow | undefined> {
  return kinds.find(reader, { kind });
}

export function loadSnapshotRow(
  reader: Reader,
  { kind, generation, embedder }: SnapshotKey,
  version: number,
): Promise<{ state: Uint8Array } | undefined> {
  return snapshots.find(reader, { kind, generation, embedder, version });
}

const lockKind = one((kind: Arg<string>) =>
  db.selectFrom("autopilot_kinds").select("generation").where("kind", "=", kind).forUpdate(),
);

/** Not after a reset or an erasure, since it would bring back what they removed. */
export async function saveSnapshotRow(
  tx: Transaction,
  { kind, generation, embedder }: SnapshotKey,
  version: number,
  state: Uint8Array,
): Promise<void> {
  if ((await lockKind(tx, kind))?.generation !== generation) return;
  snapshots.upsert(tx, { kind }, { generation, embedder, version, state });
}

const knownKinds = all(() => {
  const withMode = db.selectFrom("autopilot_modes").select("kind").where("kind", "<>", ALL_KINDS);
  return db.selectFrom("autopilot_kinds").select("kind").union(withMode);
});

export async function listKinds(reader: Reader): Promise<string[]> {
  return (await knownKinds(reader)).map(({ kind }) => kind).sort();
}

const resetKind = run((kind: Arg<string>) => {
  const fresh = { generation: sql<number>`generation + 1`, learned: 0, decided: 0, audited: 0, overruled: 0 };
  return db.updateTable("autopilot_kinds").set(fresh).where("kind", "=", kind);
});

/** False where nothing was known of the kind. */
export async function forgetKind(tx: Transaction, kind: string): Promise<boolean> {
  const changed = await resetKind(tx, kind);
  cases.delete(tx, { kind });
  snapshots.delete(tx, { kind });
  return changed > 0;
}

/** Once cases have been trimmed, a classifier may have learnt from a question that has no case any more. */
const kindsThatKnow = (questionIds: List<string>) => {
  const withCase = db.selectFrom("autopilot_cases").select("kind").where("question_id", "in", questionIds);
  const asked = db.selectFrom("questions").select("kind").where("id", "in", questionIds);
  const trimmed = db
    .selectFrom("autopilot_kinds")
    .select("kind")
    .where("cases", ">", 2 * CHECK_WINDOW);
  return withCase.union(trimmed.where("kind", "in", asked));
};

const raiseGenerations = write((questionIds: List<string>) =>
  db
    .updateTable("autopilot_kinds")
    .set("generation", sql`generation + 1`)
    .where("kind", "in", kindsThatKnow(questionIds)),
);

const dropSnapshots = write((questionIds: List<string>) =>
  db.deleteFrom("autopilot_snapshots").where("kind", "in", kindsThatKnow(questionIds)),
);

/** Makes every process learn afresh each kind that learnt from these questions. The caller then deletes their cases. */
export function relearnKindsOf(tx: Transaction, questionIds: readonly string[]): void {
  raiseGenerations(tx, questionIds);
  dropSnapshots(tx, questionIds);
}

const modesOf = all((kind: Arg<string>) =>
  db.selectFrom("autopilot_modes").select("mode").where("kind", "in", [kind, ALL_KINDS]),
);

export async function loadMode(reader: Reader, kind: string): Promise<AutopilotMode> {
  const rows = await modesOf(reader, kind);
  return STRICTEST_FIRST.find((strict) => rows.some(({ mode }) => mode === strict)) ?? "on";
}

export function saveMode(tx: Transaction, kind: string, mode: AutopilotMode): void {
  if (mode === "on") modes.delete(tx, { kind });
  else modes.upsert(tx, { kind }, { mode });
}
