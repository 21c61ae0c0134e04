import { HandraiseError } from "../base/errors.js";
import { ID_LENGTH } from "../base/ids.js";
import { decodeValue, encodeRecord, toPlainJson } from "../base/values.js";
import type { Reader, Transaction } from "../store/contract.js";
import { expandId } from "../store/paging.js";
import { PRIORITIES } from "./options/schema.js";
import { isObjection, meaningOf } from "./quorum.js";
import { assigneesOf, countedAnswers, isRestricted, type StoredQuestion, toMaskedRecord } from "./stored-question.js";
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
  deadline_at: number | null;
  settled_at: number | null;
  progress: string;
  request: string;
}

export const COLUMNS =
  "num, id, status, run_id, root_id, owner, urgency, created_at, deadline_at, settled_at, progress, request";
/** Urgency sorts by priority, then by deadline: each priority has a band wider than any moment. */
export const BAND = 1e14;
const SEARCHED_CONTENT = 200;

export function fromRow(row: QuestionRow): StoredQuestion {
  return {
    id: row.id,
    status: row.status,
    runId: row.run_id,
    rootId: row.root_id,
    owner: row.owner,
    createdAt: row.created_at,
    deadlineAt: row.deadline_at,
    settledAt: row.settled_at,
    asked: decodeValue(row.request),
    progress: decodeValue(row.progress),
  };
}

export function bandOf(priority: Priority = "normal"): number {
  return PRIORITIES.indexOf(priority) * BAND;
}

function keyOf({ owner, asked }: StoredQuestion): string | null {
  return asked.key === undefined ? null : `${owner ?? ""}\n${asked.key}`;
}

/** Made from the masked record, or a search would confirm a guessed secret. */
function searchText(question: StoredQuestion): string {
  const {
    message,
    content,
    kind,
    topic,
    tags = [],
  } = question.asked.sensitive ? toMaskedRecord(question) : question.asked;
  const start = typeof content === "string" ? content : content == null ? "" : JSON.stringify(toPlainJson(content));
  const text = [message.slice(0, 1000), kind, topic, ...tags, start.slice(0, SEARCHED_CONTENT)].join(" ");
  return text.toLowerCase().replaceAll("\0", " ");
}

/** False when its key is taken. */
export async function insertQuestion(tx: Transaction, question: StoredQuestion): Promise<boolean> {
  const { asked } = question;
  const sql = `INSERT INTO questions (id, status, key, kind, run_id, root_id, owner, restricted, urgency, created_at,
    deadline_at, topic, skills, search, progress, request) VALUES (?, 'open', ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`;
  const key = keyOf(question);
  const params = [
    question.id,
    key,
    asked.kind ?? null,
    question.runId,
    question.rootId,
    question.owner,
    asked.to === undefined ? 0 : 1,
    bandOf(asked.priority) + (question.deadlineAt ?? BAND - 1),
    question.createdAt,
    question.deadlineAt,
    asked.topic ?? null,
    typeof asked.to === "object" && "skills" in asked.to && asked.to.skills ? JSON.stringify(asked.to.skills) : null,
    searchText(question),
    encodeRecord(question.progress),
    encodeRecord(asked),
  ];
  if (key !== null) return (await tx.run(`${sql} ON CONFLICT DO NOTHING`, params)) > 0;
  tx.write(sql, params);
  return true;
}

export function saveProgress(tx: Transaction, question: StoredQuestion): void {
  const { id, status, settledAt, progress } = question;
  const voters = progress.decision ? countedAnswers(question).map(({ by }) => by) : [];
  const sql = "UPDATE questions SET status = ?, settled_at = ?, result = ?, answered_by = ?, progress = ? WHERE id = ?";
  tx.write(sql, [status, settledAt, resultOf(question), voters.join("\n") || null, encodeRecord(progress), id]);
  if (status !== "open" && isRestricted(question)) {
    tx.write("UPDATE assignments SET open_urgency = NULL WHERE question_id = ?", [id]);
  }
}

/** How it was settled, for statistics, which then need not read the whole record. */
export type Result = "approved" | "changed" | "answered" | "autopilot" | "expired" | "withdrawn";

function resultOf(question: StoredQuestion): Result | null {
  const { decision } = question.progress;
  if (!decision) return question.status === "expired" || question.status === "withdrawn" ? question.status : null;
  if (decision.source === "autopilot") return "autopilot";
  if (decision.by === null) return "expired";
  if (decision.edited !== null || isObjection(question, decision.outcome)) return "changed";
  return meaningOf(question, decision.outcome) === "approve" ? "approved" : "answered";
}

export function saveAssignees(tx: Transaction, question: StoredQuestion): void {
  if (question.asked.to === undefined) {
    tx.write("UPDATE questions SET restricted = ? WHERE id = ?", [Number(isRestricted(question)), question.id]);
  }
  tx.write("DELETE FROM assignments WHERE question_id = ?", [question.id]);
  const sql = `INSERT INTO assignments (person, question_id, question_num, open_urgency)
    SELECT ?, id, num, CASE WHEN restricted = 1 THEN urgency END FROM questions WHERE id = ?`;
  for (const person of assigneesOf(question)) tx.write(sql, [person, question.id]);
}

/** Takes a whole id or the start of one. */
export async function loadQuestion(reader: Reader, idOrPrefix: string): Promise<StoredQuestion> {
  const isWhole = typeof idOrPrefix === "string" && idOrPrefix.length === ID_LENGTH && /^\w+$/.test(idOrPrefix);
  const id = isWhole ? idOrPrefix : await expandId(reader, "questions", idOrPrefix);
  const row = await reader.get<QuestionRow>(`SELECT ${COLUMNS} FROM questions WHERE id = ?`, [id]);
  if (!row) throw notFound(id);
  return fromRow(row);
}

export async function loadByKey(reader: Reader, like: StoredQuestion): Promise<StoredQuestion | undefined> {
  const row = await reader.get<QuestionRow>(`SELECT ${COLUMNS} FROM questions WHERE key = ?`, [keyOf(like)]);
  return row && fromRow(row);
}

/** A fresh copy of a question that was loaded before, locked until the transaction ends. */
export async function lockQuestion(tx: Transaction, known: StoredQuestion): Promise<StoredQuestion> {
  const sql = `SELECT status, settled_at, progress FROM questions WHERE id = ? ${tx.dialect.forUpdate}`;
  const row = await tx.get<Pick<QuestionRow, "status" | "settled_at" | "progress">>(sql, [known.id]);
  if (!row) throw notFound(known.id);
  return { ...known, status: row.status, settledAt: row.settled_at, progress: decodeValue(row.progress) };
}

export async function loadSettledAmong(reader: Reader, ids: readonly string[]): Promise<StoredQuestion[]> {
  const sql = `SELECT ${COLUMNS} FROM questions WHERE ${reader.dialect.inList("id", "text")} AND status <> 'open'`;
  return (await reader.all<QuestionRow>(sql, [JSON.stringify(ids)])).map(fromRow);
}

export async function loadOverdue(reader: Reader, now: number, limit: number): Promise<StoredQuestion[]> {
  const sql = `SELECT ${COLUMNS} FROM questions
    WHERE status = 'open' AND deadline_at IS NOT NULL AND deadline_at <= ? ORDER BY deadline_at LIMIT ?`;
  return (await reader.all<QuestionRow>(sql, [now, limit])).map(fromRow);
}

/** The questions of a run and of all its child runs, oldest first. */
export async function loadOfRoot(reader: Reader, rootId: string, which: "open" | "all"): Promise<StoredQuestion[]> {
  // `|| ''` keeps the planner off the index of all open questions.
  const sql = `SELECT ${COLUMNS} FROM questions WHERE root_id = ? ${which === "open" ? "AND status || '' = 'open'" : ""}`;
  return (await reader.all<QuestionRow>(sql, [rootId])).sort((a, b) => a.num - b.num).map(fromRow);
}

function notFound(id: string): HandraiseError {
  return new HandraiseError("not_found", `There is no question "${id}" in this store. Check the id and the store.`);
}
