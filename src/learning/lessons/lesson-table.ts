import { isoTime } from "../../base/clock.js";
import { HandraiseError } from "../../base/errors.js";
import type { Reader, Transaction } from "../../store/contract.js";
import { Conditions, type Page, pageSize, readCursor, toPage } from "../../store/paging.js";
import type { Lesson, LessonFilter, LessonOrigin, LessonStatus } from "./types.js";

export const EVERY_KIND = "";

export interface LessonRow {
  num: number;
  id: string;
  kind: string;
  source: string | null;
  form: Lesson["form"];
  status: LessonStatus;
  text: string;
  replaces: string;
  superseded_by: string | null;
  created_at: number;
  /** When it was last given. Of two lessons that contradict each other, the later one stands. */
  affirmed_at: number;
  updated_at: number;
}

interface OriginRow {
  lesson_id: string;
  question_id: string | null;
  run_id: string | null;
  person: string | null;
  at: number;
}

const SELECT = `SELECT num, id, kind, source, form, status, text, replaces, superseded_by, created_at, affirmed_at,
  updated_at FROM lessons`;
const STATUSES = ["proposed", "active", "superseded", "retired", "current", "all"];

/** Also makes every other change to lessons wait for this transaction. */
export async function nextRevision(tx: Transaction): Promise<number> {
  await tx.run("UPDATE lesson_revision SET revision = revision + 1");
  return (await tx.get<{ revision: number }>("SELECT revision FROM lesson_revision"))?.revision ?? 0;
}

/** Takes a whole id or the start of one. */
export async function loadLesson(reader: Reader, idOrPrefix: string): Promise<LessonRow> {
  const wellFormed = typeof idOrPrefix === "string" && /^[a-z0-9]{2,20}$/.test(idOrPrefix);
  const sql = `${SELECT} WHERE id >= ? AND id <= ? ORDER BY id LIMIT 5`;
  const rows = wellFormed ? await reader.all<LessonRow>(sql, [idOrPrefix, idOrPrefix.padEnd(20, "z")]) : [];
  const shown = JSON.stringify(String(idOrPrefix).slice(0, 40));
  if (!rows[0]) throw new HandraiseError("not_found", `There is no lesson ${shown} in this store. Check the id.`);
  if (rows.length === 1) return rows[0];
  const ids = rows.map(({ id }) => id).join(", ");
  throw new HandraiseError("ambiguous_id", `Several lessons start with ${shown}: ${ids}. Give more of the id.`);
}

/** In the order of `ids`, without those that are gone. */
export async function loadLessons(reader: Reader, ids: readonly string[]): Promise<LessonRow[]> {
  if (ids.length === 0) return [];
  const sql = `${SELECT} WHERE ${reader.dialect.inList("id", "text")}`;
  const rows = new Map((await reader.all<LessonRow>(sql, [JSON.stringify(ids)])).map((row) => [row.id, row]));
  return ids.flatMap((id) => rows.get(id) ?? []);
}

/** In the order of `nums`, without those that are gone. */
export async function loadNumbered(reader: Reader, nums: readonly number[]): Promise<LessonRow[]> {
  if (nums.length === 0) return [];
  const sql = `${SELECT} WHERE ${reader.dialect.inList("num", "integer")}`;
  const rows = new Map((await reader.all<LessonRow>(sql, [JSON.stringify(nums)])).map((row) => [row.num, row]));
  return nums.flatMap((num) => rows.get(num) ?? []);
}

export function loadByGist(reader: Reader, gist: string): Promise<LessonRow[]> {
  return reader.all<LessonRow>(`${SELECT} WHERE gist = ? ORDER BY num`, [gist]);
}

export function loadDrawnFrom(reader: Reader, questionId: string): Promise<LessonRow[]> {
  const sql = `${SELECT} WHERE id IN (SELECT lesson_id FROM lesson_origins WHERE question_id = ?)`;
  return reader.all<LessonRow>(sql, [questionId]);
}

export async function listLessons(reader: Reader, filter: LessonFilter): Promise<Page<Lesson>> {
  const { status = "current", kind, search, cursor } = filter;
  if (!STATUSES.includes(status)) {
    throw new HandraiseError("invalid_input", `status must be one of ${STATUSES.join(", ")}.`);
  }
  const size = pageSize(filter.limit);
  const where = new Conditions();
  if (status === "current") where.add("status IN ('active', 'proposed')");
  else if (status !== "all") where.equal("status", status);
  if (kind !== undefined) where.add("kind IN (?, '')", kind);
  if (search) {
    where.add("lower(text) LIKE lower(?) ESCAPE '!'", `%${search.slice(0, 200).replace(/[!%_]/g, "!$&")}%`);
  }
  if (cursor) where.add("num > ?", ...readCursor(cursor, 1));
  const rows = await reader.all<LessonRow>(`${SELECT} ${where.sql} ORDER BY num LIMIT ?`, [...where.params, size + 1]);
  const { items, next } = toPage(rows, size, ({ num }) => [num]);
  return { items: await toLessons(reader, items), next };
}

export async function toLessons(reader: Reader, rows: readonly LessonRow[]): Promise<Lesson[]> {
  if (rows.length === 0) return [];
  const sql = `SELECT * FROM lesson_origins WHERE ${reader.dialect.inList("lesson_id", "text")} ORDER BY at`;
  const origins = new Map(rows.map(({ id }): [string, LessonOrigin[]] => [id, []]));
  for (const row of await reader.all<OriginRow>(sql, [JSON.stringify([...origins.keys()])])) {
    const origin = { questionId: row.question_id, runId: row.run_id, by: row.person, at: isoTime(row.at) };
    origins.get(row.lesson_id)?.push(origin);
  }
  return rows.map((row) => ({
    id: row.id,
    text: row.text,
    form: row.form,
    status: row.status,
    kind: row.kind === EVERY_KIND ? null : row.kind,
    source: row.source,
    origins: origins.get(row.id) ?? [],
    replaces: JSON.parse(row.replaces),
    supersededBy: row.superseded_by,
    createdAt: isoTime(row.created_at),
    updatedAt: isoTime(row.updated_at),
  }));
}

/** Deletes every lesson that was drawn from one of these questions, and gives their number. */
export async function eraseLessonsOf(tx: Transaction, questionIds: readonly string[]): Promise<number> {
  const sql = `SELECT DISTINCT lesson_id FROM lesson_origins WHERE ${tx.dialect.inList("question_id", "text")}`;
  const rows = await tx.all<{ lesson_id: string }>(sql, [JSON.stringify(questionIds)]);
  const ids = JSON.stringify(rows.map((row) => row.lesson_id));
  tx.write(`DELETE FROM lesson_origins WHERE ${tx.dialect.inList("lesson_id", "text")}`, [ids]);
  return tx.run(`DELETE FROM lessons WHERE ${tx.dialect.inList("id", "text")}`, [ids]);
}
