import { type Generated, sql } from "kysely";
import { isoTime } from "../../base/clock.js";
import { HandraiseError } from "../../base/errors.js";
import type { Reader, Transaction } from "../../store/contract.js";
import { containing, findByPrefix, type Page, pageSize, positionOf, toPage } from "../../store/paging.js";
import { type Arg, all, type Fields, fixed, type List, optional, queryBuilder, write } from "../../store/query.js";
import { table } from "../../store/table.js";
import type { Lesson, LessonFilter, LessonOrigin, LessonStatus } from "./types.js";
import { deleteUses, loadEffects } from "./use-table.js";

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

/** With what merging and recall need. */
export interface FullLessonRow extends LessonRow {
  gist: string;
  words: string;
  revision: number;
  embedder: string | null;
  embedding: Uint8Array | null;
}

interface OriginRow {
  lesson_id: string;
  question_id: string | null;
  run_id: string | null;
  person: string | null;
  at: number;
}

const db = queryBuilder<{
  lessons: Omit<FullLessonRow, "num"> & { num: Generated<number> };
  lesson_origins: OriginRow;
  lesson_authors: { lesson_id: string; person: string };
  lesson_revision: { revision: number };
}>();
const lessons = table(db, "lessons");
const origins = table(db, "lesson_origins");
const authors = table(db, "lesson_authors");
const revisions = table(db, "lesson_revision");
const rows = db
  .selectFrom("lessons")
  .select(["num", "id", "kind", "source", "form", "status", "text", "replaces", "superseded_by"])
  .select(["created_at", "affirmed_at", "updated_at"]);
const originRows = db.selectFrom("lesson_origins");
const STATUSES = ["proposed", "active", "superseded", "retired", "current", "all"];

export const insertLesson = lessons.insert;
export const updateLessons = lessons.update;
export const addOrigin = origins.insert;
export const addAuthor = authors.insert;

/** Takes the lesson from its author, unless that is this person. */
export const removeOtherAuthor = write((id: Arg<string>, person: Arg<string>) =>
  db.deleteFrom("lesson_authors").where("lesson_id", "=", id).where("person", "<>", person),
);

/** By lesson: the person who first gave it, for as long as nobody else has changed it. */
export async function loadSoleAuthors(reader: Reader, ids: readonly string[]): Promise<Map<string, string>> {
  return new Map((await authors.filter(reader, { lesson_id: ids })).map((row) => [row.lesson_id, row.person]));
}

const raiseRevision = write(() => db.updateTable("lesson_revision").set("revision", sql`revision + 1`));

/** Also makes every other change to lessons wait for this transaction. */
export async function nextRevision(tx: Transaction): Promise<number> {
  revisions.insertIfNew(tx, { revision: 0 });
  raiseRevision(tx);
  return (await revisions.find(tx, {}))?.revision ?? 0;
}

const between = all((from: Arg<string>, to: Arg<string>) =>
  rows.where("id", ">=", from).where("id", "<=", to).orderBy("id").limit(5),
);

/** Takes a whole id or the start of one. */
export function loadLesson(reader: Reader, idOrPrefix: string): Promise<LessonRow> {
  return findByPrefix("lesson", idOrPrefix, (from, to) => between(reader, from, to));
}

const among = all((column: "id" | "num", keys: List<string | number>) => rows.where(column, "in", keys));

/** By their ids or their numbers. In the order of `keys`, without those that are gone. */
export async function loadLessons(reader: Reader, keys: readonly string[] | readonly number[]): Promise<LessonRow[]> {
  if (keys.length === 0) return [];
  const column = typeof keys[0] === "number" ? "num" : "id";
  const found = new Map((await among(reader, fixed(column), keys)).map((row) => [row[column], row]));
  return keys.flatMap((key) => found.get(key) ?? []);
}

export const loadByGist = all((gist: Arg<string>) => rows.where("gist", "=", gist).orderBy("num"));

export const loadDrawnFrom = all((questionId: Arg<string>) =>
  rows.where("id", "in", originRows.select("lesson_id").where("question_id", "=", questionId)),
);

/** An embedding is left out unless this embedder made it. */
export const loadChanges = all((kind: Arg<string>, revision: Arg<number>, embedder: Arg<string | null>) =>
  db
    .selectFrom("lessons")
    .select(["num", "source", "form", "status", "affirmed_at", "revision", "words"])
    .select(sql<Uint8Array | null>`case when embedder = ${embedder} then embedding end`.as("embedding"))
    .where("kind", "=", kind)
    .where("revision", ">", revision),
);

type Listed = Fields<{ kind?: string; pattern?: string; after?: number; limit: number }>;
const listed = all((status: NonNullable<LessonFilter["status"]>, { kind, pattern, after, limit }: Listed) => {
  let found = rows.where("num", ">", optional(after));
  if (status !== "all") found = found.where("status", "in", status === "current" ? ["active", "proposed"] : [status]);
  if (kind) found = found.where("kind", "in", [kind, EVERY_KIND]);
  if (pattern) found = found.where(sql<boolean>`lower(text) like lower(${pattern}) escape '!'`);
  return found.orderBy("num").limit(limit);
});

export async function listLessons(reader: Reader, filter: LessonFilter): Promise<Page<Lesson>> {
  const { status = "current", kind, search, cursor } = filter;
  if (!STATUSES.includes(status)) {
    throw new HandraiseError("invalid_input", `status must be one of ${STATUSES.join(", ")}.`);
  }
  const size = pageSize(filter.limit);
  const pattern = search ? containing(search.slice(0, 200)) : undefined;
  const found = await listed(reader, fixed(status), { kind, pattern, after: positionOf(cursor), limit: size + 1 });
  const { items, next } = toPage(found, size, ({ num }) => [num]);
  return { items: await toLessons(reader, items), next };
}

const originsOf = all((ids: List<string>) => originRows.selectAll().where("lesson_id", "in", ids).orderBy("at"));

export async function toLessons(reader: Reader, rows: readonly LessonRow[]): Promise<Lesson[]> {
  if (rows.length === 0) return [];
  const origins = new Map(rows.map(({ id }): [string, LessonOrigin[]] => [id, []]));
  for (const row of await originsOf(reader, [...origins.keys()])) {
    const origin = { questionId: row.question_id, runId: row.run_id, by: row.person, at: isoTime(row.at) };
    const known = origins.get(row.lesson_id) ?? [];
    // In format 1, one comment has a row for each time that the model repeated itself.
    const isSame = ({ questionId, by }: LessonOrigin): boolean => questionId === row.question_id && by === row.person;
    if (row.question_id === null || !known.some(isSame)) known.push(origin);
  }
  const effects = await loadEffects(reader, [...origins.keys()]);
  return rows.map((row) => ({
    id: row.id,
    text: row.text,
    form: row.form,
    status: row.status,
    kind: row.kind === EVERY_KIND ? null : row.kind,
    source: row.source,
    origins: origins.get(row.id) ?? [],
    effect: effects.get(row.id) ?? { checked: 0, applied: 0, correctedAgain: 0 },
    replaces: JSON.parse(row.replaces),
    supersededBy: row.superseded_by,
    createdAt: isoTime(row.created_at),
    updatedAt: isoTime(row.updated_at),
  }));
}

/** The ids of the lessons that any of these questions or runs gave, even where others gave them too. */
export async function lessonsDrawnFrom(
  reader: Reader,
  questionIds: readonly string[],
  runIds: readonly string[],
): Promise<string[]> {
  const found = [
    ...(await origins.filter(reader, { question_id: questionIds })),
    ...(await origins.filter(reader, { run_id: runIds })),
  ];
  return [...new Set(found.map((row) => row.lesson_id))];
}

export function deleteLessons(tx: Transaction, ids: readonly string[]): void {
  origins.delete(tx, { lesson_id: ids });
  authors.delete(tx, { lesson_id: ids });
  deleteUses(tx, { lesson_id: ids });
  lessons.delete(tx, { id: ids });
}
