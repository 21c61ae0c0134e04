import type { Reader, Transaction } from "../../store/contract.js";
import { CHECK_WINDOW } from "./calibration.js";
import { REMEMBERED_EXAMPLES } from "./learner.js";
import type { Forecast } from "./pilot.js";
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
  lesson?: { label: string; features: Uint8Array; embedding: Uint8Array | null };
}

export async function appendCase(tx: Transaction, added: NewCase): Promise<void> {
  const { kind, forecast, lesson, embedder } = added;
  const audited = lesson !== undefined && forecast?.licensed === true;
  const counts = [lesson !== undefined, lesson === undefined, audited, audited && lesson.label !== forecast.label];
  const row = await tx.get<{ cases: number }>(
    `INSERT INTO autopilot_kinds AS k (kind, generation, cases, learned, decided, audited, overruled, max_error, shadow, embedder)
     VALUES (?, 0, 1, ?, ?, ?, ?, ?, ?, ?)
     ON CONFLICT (kind) DO UPDATE SET cases = k.cases + 1, learned = k.learned + excluded.learned,
       decided = k.decided + excluded.decided, audited = k.audited + excluded.audited,
       overruled = k.overruled + excluded.overruled, max_error = excluded.max_error, shadow = excluded.shadow,
       embedder = excluded.embedder
     RETURNING cases`,
    [kind, ...counts.map(Number), added.maxError, Number(added.shadow), embedder],
  );
  const num = row?.cases ?? 1;
  tx.write(
    `INSERT INTO autopilot_cases (kind, num, question_id, at, embedder, forecast, label, features, embedding)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    [
      kind,
      num,
      added.questionId,
      added.at,
      embedder,
      forecast ? JSON.stringify(forecast) : null,
      // As JSON, because an outcome's name may hold what a TEXT column cannot.
      lesson ? JSON.stringify(lesson.label) : null,
      lesson?.features ?? null,
      lesson?.embedding ?? null,
    ],
  );
  if (num % TRIM_EVERY === 0) trim(tx, kind, num);
}

/** Drops cases that are too old both for calibration and for the learner. */
function trim(tx: Transaction, kind: string, latest: number): void {
  tx.write(
    `DELETE FROM autopilot_cases WHERE kind = ? AND num <= ? AND (label IS NULL OR num <= (
       SELECT num FROM autopilot_cases WHERE kind = ? AND label IS NOT NULL
       ORDER BY num DESC LIMIT 1 OFFSET ${REMEMBERED_EXAMPLES}))`,
    [kind, latest - 2 * CHECK_WINDOW, kind],
  );
}

export function casesAfter(reader: Reader, kind: string, num: number): Promise<CaseRow[]> {
  const sql = `SELECT * FROM autopilot_cases WHERE kind = ? AND num > ? ORDER BY num LIMIT ${CASES_PER_PAGE}`;
  return reader.all<CaseRow>(sql, [kind, num]);
}

export function loadKind(reader: Reader, kind: string): Promise<KindRow | undefined> {
  return reader.get<KindRow>("SELECT * FROM autopilot_kinds WHERE kind = ?", [kind]);
}

export async function listKinds(reader: Reader): Promise<string[]> {
  const sql = "SELECT kind FROM autopilot_kinds UNION SELECT kind FROM autopilot_modes WHERE kind <> ?";
  return (await reader.all<{ kind: string }>(sql, [ALL_KINDS])).map(({ kind }) => kind).sort();
}

/** False where nothing was known of the kind. */
export async function forgetKind(tx: Transaction, kind: string): Promise<boolean> {
  const changed = await tx.run(
    `UPDATE autopilot_kinds SET generation = generation + 1, learned = 0, decided = 0, audited = 0, overruled = 0
     WHERE kind = ?`,
    [kind],
  );
  tx.write("DELETE FROM autopilot_cases WHERE kind = ?", [kind]);
  return changed > 0;
}

export async function loadMode(reader: Reader, kind: string): Promise<AutopilotMode> {
  const sql = "SELECT mode FROM autopilot_modes WHERE kind IN (?, ?)";
  const rows = await reader.all<{ mode: string }>(sql, [kind, ALL_KINDS]);
  return STRICTEST_FIRST.find((strict) => rows.some(({ mode }) => mode === strict)) ?? "on";
}

export function saveMode(tx: Transaction, kind: string, mode: AutopilotMode): void {
  if (mode === "on") {
    tx.write("DELETE FROM autopilot_modes WHERE kind = ?", [kind]);
    return;
  }
  const sql =
    "INSERT INTO autopilot_modes (kind, mode) VALUES (?, ?) ON CONFLICT (kind) DO UPDATE SET mode = excluded.mode";
  tx.write(sql, [kind, mode]);
}
