import { sql } from "kysely";
import type { Forecast } from "../../questions/notes.js";
import type { Reader, Transaction } from "../../store/contract.js";
import { type Arg, all, type Fields, type List, one, queryBuilder, run, write } from "../../store/query.js";
import { table } from "../../store/table.js";
import { CHECK_WINDOW } from "./calibration.js";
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
}

export interface NewCase {
  kind: string;
  questionId: string;
  at: number;
  maxError: number;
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
  autopilot_modes: { kind: string; mode: AutopilotMode };
}>();
const kinds = table(db, "autopilot_kinds");
const cases = table(db, "autopilot_cases");
const modes = table(db, "autopilot_modes");
const casesOf = (kind: Arg<string>) => db.selectFrom("autopilot_cases").where("kind", "=", kind);

const addToKind = one((row: Fields<Omit<KindRow, "generation" | "cases">>) => {
  const sum = (column: keyof KindRow) => sql<number>`autopilot_kinds.${sql.ref(column)} + excluded.${sql.ref(column)}`;
  const sums = Object.fromEntries(
    (["cases", "learned", "decided", "audited", "overruled"] as const).map((c) => [c, sum(c)]),
  );
  const changes = { ...sums, max_error: row.max_error, shadow: row.shadow, embedder: row.embedder };
  const insert = db.insertInto("autopilot_kinds").values({ ...row, generation: 0, cases: 1 });
  return insert.onConflict((conflict) => conflict.column("kind").doUpdateSet(changes)).returning("cases");
});

export async function appendCase(tx: Transaction, added: NewCase): Promise<void> {
  const { kind, forecast, example, embedder } = added;
  const audited = example !== undefined && forecast?.licensed === true;
  const row = await addToKind(tx, {
    kind,
    learned: Number(example !== undefined),
    decided: Number(example === undefined),
    audited: Number(audited),
    overruled: Number(audited && example.label !== forecast.label),
    max_error: added.maxError,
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
  });
  if (num % TRIM_EVERY === 0) trim(tx, kind, num - 2 * CHECK_WINDOW);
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
  return changed > 0;
}

/** Makes every process learn afresh each kind that has a case of these questions. The caller deletes those cases. */
export const relearnKindsOf = write((questionIds: List<string>) => {
  const affected = db.selectFrom("autopilot_cases").select("kind").where("question_id", "in", questionIds);
  return db.updateTable("autopilot_kinds").set("generation", sql`generation + 1`).where("kind", "in", affected);
});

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
