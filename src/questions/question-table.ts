import { type Expression, type Generated, type SqlBool, sql } from "kysely";
import { HandraiseError } from "../base/errors.js";
import { MOST } from "../base/fixed-limits.js";
import { decodeValue, encodeRecord } from "../base/values.js";
import type { Reader, Transaction } from "../store/contract.js";
import { batchesThatFit, countThatFit, findByPrefix, isWholeId, type Sized } from "../store/paging.js";
import { type Arg, all, type Fields, fixed, type List, one, optional, queryBuilder, write } from "../store/query.js";
import { table } from "../store/table.js";
import type { Summary } from "./digests.js";
import { PRIORITIES } from "./options/schema.js";
import { isObjection, meaningOf } from "./quorum.js";
import { assigneesOf, countedAnswers, isRestricted, type Progress, type StoredQuestion } from "./stored-question.js";
import type { Priority, QuestionStatus } from "./types.js";

export interface QuestionRow {
  num: number;
  id: string;
  status: QuestionStatus;
  run_id: string | null;
  root_id: string | null;
  owner: string | null;
  urgency: number;
  created_at: number;
  due_at: number | null;
  settled_at: number | null;
  progress: string;
  request: string;
}

/** What lists and statistics go by, so that they need not decode the record. */
interface IndexedColumns extends Record<"key" | "kind" | "topic" | "skills" | "answered_by", string | null> {
  num: Generated<number>;
  restricted: number;
  result: Result | null;
}

export interface QuestionTables {
  questions: Omit<QuestionRow, "num"> & IndexedColumns;
  assignments: { person: string; question_id: string; question_num: number; open_urgency: number | null };
}

/** Confines a query to what one caller may see: an agent's own rows, or those that a reviewer may read. */
export type Viewer = { owner?: string; reviewer?: string };

const db = queryBuilder<QuestionTables>();
const questions = table(db, "questions");
const assignments = table(db, "assignments");
const TIMES = ["created_at", "due_at", "settled_at"] as const;
export const COLUMNS = [
  "num",
  "id",
  "status",
  "run_id",
  "root_id",
  "owner",
  "urgency",
  ...TIMES,
  "progress",
  "request",
] as const;
const rows = db.selectFrom("questions").select(COLUMNS);

/** Urgency sorts by priority, then by deadline: each priority has a band wider than any moment. */
export const BAND = 1e14;

export function fromRow(row: QuestionRow): StoredQuestion {
  return {
    id: row.id,
    status: row.status,
    runId: row.run_id,
    rootId: row.root_id,
    owner: row.owner,
    createdAt: row.created_at,
    deadlineAt: row.due_at,
    settledAt: row.settled_at,
    asked: decodeValue(row.request),
    progress: decodeValue(row.progress),
  };
}

export function bandOf(priority: Priority = "normal"): number {
  return PRIORITIES.indexOf(priority) * BAND;
}

function keyOf({ owner, asked }: StoredQuestion): string | null {
  return asked.key === undefined ? null : storedKey(owner, asked.key);
}

/** Keys belong to their owner. */
export function storedKey(owner: string | null | undefined, key: string): string {
  return `${owner ?? ""}\n${key}`;
}

/** `request` is the encoded `asked`. False when its key is taken. */
export async function insertQuestion(tx: Transaction, question: StoredQuestion, request: string): Promise<boolean> {
  const { asked } = question;
  const row = {
    id: question.id,
    status: "open" as const,
    key: keyOf(question),
    kind: asked.kind ?? null,
    run_id: question.runId,
    root_id: question.rootId,
    owner: question.owner,
    restricted: asked.to === undefined ? 0 : 1,
    urgency: bandOf(asked.priority) + (question.deadlineAt ?? BAND - 1),
    created_at: question.createdAt,
    due_at: question.deadlineAt,
    topic: asked.topic ?? null,
    skills:
      typeof asked.to === "object" && "skills" in asked.to && asked.to.skills ? JSON.stringify(asked.to.skills) : null,
    progress: encodeRecord(question.progress),
    request,
  };
  if (row.key !== null) return questions.tryInsert(tx, row);
  questions.insert(tx, row);
  return true;
}

export function summaryOf(question: StoredQuestion): { result: Result | null; answered_by: string | null } {
  const voters = question.progress.decision ? countedAnswers(question).map(({ by }) => by) : [];
  return { result: resultOf(question), answered_by: voters.join("\n") || null };
}

export function saveProgress(tx: Transaction, question: StoredQuestion): void {
  const { id, status, settledAt } = question;
  const progress = encodeRecord(question.progress);
  // SQLite rewrites the indexes of every column that is set, even to the value that it has.
  if (status === "open") {
    questions.update(tx, { id }, { progress });
    return;
  }
  const { result, answered_by } = summaryOf(question);
  questions.update(tx, { id }, { status, settled_at: settledAt, result, answered_by, progress });
  if (isRestricted(question)) assignments.update(tx, { question_id: id }, { open_urgency: null });
}

/** How it was settled, for statistics, which then need not read the whole record. */
export type Result = "approved" | "changed" | "answered" | "autopilot" | "rule" | "grant" | "expired" | "withdrawn";

function resultOf(question: StoredQuestion): Result | null {
  const { decision } = question.progress;
  if (!decision) return question.status === "expired" || question.status === "withdrawn" ? question.status : null;
  const { source } = decision;
  if (source === "autopilot" || source === "rule" || source === "grant") return source;
  if (decision.by === null) return "expired";
  if (decision.edited !== null || isObjection(question, decision.outcome)) return "changed";
  return meaningOf(question, decision.outcome) === "approve" ? "approved" : "answered";
}

const assign = write((id: Arg<string>, person: Arg<string>) => {
  const urgency = sql`case when restricted = 1 then urgency end`.as("open_urgency");
  const values = db
    .selectFrom("questions")
    .select([sql`${person}`.as("person"), "id", "num", urgency])
    .where("id", "=", id);
  return db
    .insertInto("assignments")
    .columns(["person", "question_id", "question_num", "open_urgency"])
    .expression(values);
});

/** Lists for a person the questions that are assigned to another of their names. */
export const listAlsoUnder = write((name: Arg<string>, id: Arg<string>) => {
  const copied = ["question_id", "question_num", "open_urgency"] as const;
  const theirs = db.selectFrom("assignments").select(sql<string>`${id}`.as("person")).select(copied);
  return db
    .insertInto("assignments")
    .columns(["person", ...copied])
    .expression(theirs.where("person", "=", name))
    .onConflict((conflict) => conflict.doNothing());
});

export function saveAssignees(tx: Transaction, question: StoredQuestion, hadAny: boolean): void {
  if (question.asked.to === undefined)
    questions.update(tx, { id: question.id }, { restricted: Number(isRestricted(question)) });
  if (hadAny) assignments.delete(tx, { question_id: question.id });
  for (const person of assigneesOf(question)) assign(tx, question.id, person);
}

/** True of a row of `questions` that this person may answer, and of every row where no person is given. */
export function isAnswerableBy(person: Arg<string> | undefined): Expression<SqlBool> {
  const own = db.selectFrom("assignments").select("person").where("question_id", "=", sql.ref<string>("questions.id"));
  return person ? sql`(restricted = 0 or exists ${own.where("person", "=", person)})` : sql`1 = 1`;
}

/** True of a row of `questions` that this person declined or handed over. */
export function wasPassedOnBy(person: Arg<string>): Expression<SqlBool> {
  const events = queryBuilder<{ events: Record<"question_id" | "type" | "actor", string> }>().selectFrom("events");
  const own = events
    .select("type")
    .where("question_id", "=", sql.ref<string>("questions.id"))
    .where("actor", "=", person);
  return sql`exists ${own.where("type", "in", ["question.declined", "question.handed_over"])}`;
}

/** As `isAnswerableBy`, and also for whoever passed it on, who may read how it ends. */
export function isReadableBy(person: Arg<string> | undefined): Expression<SqlBool> {
  return person ? sql`(${isAnswerableBy(person)} or ${wasPassedOnBy(person)})` : sql`1 = 1`;
}

const idsSeenBy = ({ owner, reviewer }: Fields<Viewer>) =>
  db.selectFrom("questions").select("id").where("owner", "=", optional(owner)).where(isReadableBy(reviewer));

export const questionIdsAmong = all((viewer: Fields<Viewer>, ids: List<string>) =>
  idsSeenBy(viewer).where("id", "in", ids),
);

const idsBetween = all((viewer: Fields<Viewer>, from: Arg<string>, to: Arg<string>) =>
  idsSeenBy(viewer).where("id", ">=", from).where("id", "<=", to).orderBy("id").limit(5),
);

export async function expandQuestionId(reader: Reader, prefix: string, viewer?: Viewer): Promise<string> {
  return (await findByPrefix("question", prefix, (from, to) => idsBetween(reader, viewer ?? {}, from, to), !!viewer))
    .id;
}

const findBy = one((column: "id" | "key", value: Arg<string | null>) => rows.where(column, "=", value));

/** Takes a whole id or the start of one. */
export async function loadQuestion(reader: Reader, idOrPrefix: string): Promise<StoredQuestion> {
  const id = isWholeId(idOrPrefix) ? idOrPrefix : await expandQuestionId(reader, idOrPrefix);
  const row = await findBy(reader, fixed("id"), id);
  if (!row) throw notFound(id);
  return fromRow(row);
}

export async function loadByKey(reader: Reader, like: StoredQuestion): Promise<StoredQuestion | undefined> {
  const row = await findBy(reader, fixed("key"), keyOf(like));
  return row && fromRow(row);
}

const lock = (id: Arg<string>) => db.selectFrom("questions").select("status").where("id", "=", id).forUpdate();
export const lockStatus = one(lock);
const lockProgress = one((id: Arg<string>) => lock(id).select(["settled_at", "progress"]));

/** A fresh copy of a question that was loaded before, locked until the transaction ends. */
export async function lockQuestion(tx: Transaction, known: StoredQuestion): Promise<StoredQuestion> {
  const row = await lockProgress(tx, known.id);
  if (!row) throw notFound(known.id);
  const progress = decodeValue<Progress>(row.progress);
  // Only erasure changes what was asked.
  if (progress.erasedAt) return loadQuestion(tx, known.id);
  return { ...known, status: row.status, settledAt: row.settled_at, progress };
}

/** The size of a question's row, which both databases know without reading it. */
export const BYTES = sql<number>`octet_length(request) + octet_length(progress)`;

export const questionSizes = db.selectFrom("questions").select(["num", "id", BYTES.as("bytes")]);

const among = all((ids: List<string>) => rows.where("id", "in", ids));

export const rowsWithoutRequest = all((ids: List<string>) =>
  db
    .selectFrom("questions")
    .select(COLUMNS.filter((column) => column !== "request"))
    .where("id", "in", ids),
);

/** In the order given, without those that have been pruned since. */
export async function loadQuestions(reader: Reader, wanted: ReadonlyArray<{ id: string }>): Promise<StoredQuestion[]> {
  if (wanted.length === 0) return [];
  const ids = wanted.map(({ id }) => id);
  const found = new Map((await among(reader, ids)).map((row) => [row.id, fromRow(row)]));
  return ids.flatMap((id) => found.get(id) ?? []);
}

/** As `loadQuestions`, with only a megabyte of them, or a single larger one, in memory at a time. */
export async function* eachQuestion(
  reader: Reader,
  wanted: ReadonlyArray<Sized & { id: string }>,
): AsyncGenerator<StoredQuestion> {
  for (const batch of batchesThatFit(wanted, MOST.bytesAtOnce)) yield* await loadQuestions(reader, batch);
}

/** With the columns that repeat parts of the record. */
export type WholeRow = QuestionRow & Summary & { kind: string | null };
const wholeRows = rows.select(["kind", "result", "answered_by"]);
export const wholeRowsAmong = all((ids: List<string>) => wholeRows.where("id", "in", ids));
const firstWholeRows = all((after: Arg<number> | undefined, limit: Arg<number>) =>
  wholeRows.where("num", ">", optional(after)).orderBy("num").limit(limit),
);
const firstSizes = all((after: Arg<number> | undefined, limit: Arg<number>) =>
  questionSizes.where("num", ">", optional(after)).orderBy("num").limit(limit),
);

/** Fewer than `limit` where they are large. It goes by number alone, so a row with a damaged id is found too. */
export async function wholeRowsAfter(reader: Reader, num: number | undefined, limit: number): Promise<WholeRow[]> {
  return firstWholeRows(reader, num, countThatFit(await firstSizes(reader, num, limit)));
}

/** For erasure: `request` is what is left of `asked`, and the columns that repeat the rest are emptied. */
export function saveRemains(tx: Transaction, id: string, request: string): void {
  questions.update(tx, { id }, { request, key: null, topic: null, skills: null });
}

/** Unless it has been erased since it was read. */
export function replaceRequest(tx: Transaction, id: string, before: string, request: string): void {
  questions.update(tx, { id, request: before }, { request });
}

export const sizesWithPreReview = all((num: Arg<number>) =>
  questionSizes.where("num", ">", num).where("request", "like", '%"preReview":{%').orderBy("num").limit(100),
);

export const sizesOf = all((ids: List<string>) => questionSizes.where("id", "in", ids));

export const sizesOfSettled = all((ids: List<string>) =>
  questionSizes.where("id", "in", ids).where("status", "<>", "open"),
);

const overdue = all((now: Arg<number>, limit: Arg<number>) => {
  const timed = questionSizes.where("status", "=", "open").where("due_at", "is not", null);
  return timed.where("due_at", "<=", now).orderBy("due_at").limit(limit);
});

export async function loadOverdue(reader: Reader, now: number, limit: number): Promise<StoredQuestion[]> {
  const due = await overdue(reader, now, limit);
  return loadQuestions(reader, due.slice(0, countThatFit(due)));
}

// `|| ''` keeps the planner off the index of all open questions.
const openOfRoot = all((rootId: Arg<string>) =>
  rows.where(sql`status || ''`, "=", "open").where("root_id", "=", rootId),
);

/** The open questions of a run and of all its child runs, oldest first. */
export async function loadOpenOfRoot(reader: Reader, rootId: string): Promise<StoredQuestion[]> {
  return (await openOfRoot(reader, rootId)).sort((a, b) => a.num - b.num).map(fromRow);
}

const sizesOfRoot = all((rootId: Arg<string>) => questionSizes.where("root_id", "=", rootId));

/** Every question of a run and of all its child runs. */
export async function* eachOfRoot(
  reader: Reader,
  rootId: string,
  first: "oldest" | "newest" = "oldest",
): AsyncGenerator<StoredQuestion> {
  const inOrder = (await sizesOfRoot(reader, rootId)).sort((a, b) => a.num - b.num);
  yield* eachQuestion(reader, first === "oldest" ? inOrder : inOrder.reverse());
}

function notFound(id: string): HandraiseError {
  return new HandraiseError("not_found", `There is no question "${id}" in this store. Check the id and the store.`);
}
