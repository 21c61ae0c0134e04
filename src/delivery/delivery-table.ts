import { isoTime } from "../base/clock.js";
import { DAY_MS } from "../base/duration.js";
import { HandraiseError } from "../base/errors.js";
import type { Json } from "../base/values.js";
import type { Reader, Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import type { NewJob } from "../store/jobs.js";
import { Conditions, type Page, type PageRequest, pageSize, readCursor, toPage } from "../store/paging.js";
import type { EventType } from "./channel.js";

const DELIVERY_STATUSES = ["pending", "sent", "failed", "unreachable", "skipped"] as const;
const KEEP_TRYING_MS = 3 * DAY_MS;

export interface DeliveryRecord {
  id: string;
  /** `closing` tells a channel that a question which it was sent is settled. */
  type: "question" | "reminder" | "closing" | EventType;
  questionId: string | null;
  runId: string | null;
  channel: string;
  person: string | null;
  /** `unreachable`: the channel has no address for the person. `skipped`: it was no longer needed. */
  status: (typeof DELIVERY_STATUSES)[number];
  attempts: number;
  inDigest: boolean;
  receipt: Json;
  error: string | null;
  nextAttemptAt: string | null;
  createdAt: string;
  updatedAt: string;
}

export interface DeliveryFilter extends PageRequest {
  id?: string;
  questionId?: string;
  channel?: string;
  /** `undelivered`: failed, unreachable, or pending. */
  status?: DeliveryRecord["status"] | "undelivered";
}

export interface DeliveryRow {
  num: number;
  id: string;
  type: DeliveryRecord["type"];
  question_id: string | null;
  run_id: string | null;
  channel: string;
  person: string;
  status: DeliveryRecord["status"];
  attempts: number;
  retired: number;
  closable: number;
  in_digest: number;
  fallbacks: string | null;
  payload: string | null;
  receipt: string | null;
  error: string | null;
  created_at: number;
  updated_at: number;
  next_at: number;
  give_up_at: number;
}

export interface NewDelivery {
  type: DeliveryRecord["type"];
  channel: string;
  questionId: string | null;
  runId: string | null;
  person?: string;
  payload?: Json;
  /** The channels to try after this one, where the person has a preference. */
  fallbacks?: readonly string[];
  inDigest?: boolean;
  holdsRun?: string | null;
}

export const UNDELIVERED = "status IN ('pending', 'failed', 'unreachable')";

export function taskOf(channel: string): string {
  return `deliver:${channel}`;
}

function jobKeyOf(id: string): string {
  return `delivery:${id}`;
}

export function jobFor(channel: string, id: string): NewJob {
  return { task: taskOf(channel), key: jobKeyOf(id), payload: id };
}

/** Stores a message with the job that sends it. A question that this person already has on this channel is left alone. */
export async function addDelivery(tx: Transaction, foundation: Foundation, delivery: NewDelivery): Promise<string> {
  const { type, channel, questionId, runId, person = "", payload, fallbacks, inDigest, holdsRun } = delivery;
  const id = foundation.newId("d");
  const now = foundation.clock.now();
  const extras = [fallbacks, payload].map((value) => (value === undefined ? null : JSON.stringify(value)));
  const added = await tx.run(
    `INSERT INTO deliveries (id, type, question_id, run_id, channel, person, in_digest, fallbacks, payload,
       created_at, updated_at, next_at, give_up_at, status, attempts, retired, closable)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'pending', 0, 0, 0) ON CONFLICT DO NOTHING`,
    [id, type, questionId, runId, channel, person, inDigest ? 1 : 0, ...extras, now, now, now, now + KEEP_TRYING_MS],
  );
  if (added > 0) foundation.jobs.enqueue(tx, { ...jobFor(channel, id), holdsRun });
  return id;
}

export async function addClosing(tx: Transaction, foundation: Foundation, sent: DeliveryRow): Promise<void> {
  await addDelivery(tx, foundation, { ...addressOf(sent), type: "closing", payload: parse(sent.receipt) });
}

/** Makes a delivery due now, with a fresh allowance of attempts. Gives its id, or that of the copy that goes in its place. */
export async function requeue(tx: Transaction, foundation: Foundation, row: DeliveryRow): Promise<string> {
  if (row.type === "question" && row.status === "sent") {
    // The first message keeps its row and its receipt, since it has to be closed too.
    retire(tx, row);
    return addDelivery(tx, foundation, { ...addressOf(row), type: "question" });
  }
  const now = foundation.clock.now();
  tx.write(
    "UPDATE deliveries SET status = 'pending', attempts = 0, updated_at = ?, next_at = ?, give_up_at = ? WHERE id = ?",
    [now, now, now + KEEP_TRYING_MS, row.id],
  );
  foundation.jobs.enqueue(tx, jobFor(row.channel, row.id));
  return row.id;
}

export function retire(tx: Transaction, { id }: DeliveryRow): void {
  tx.write("UPDATE deliveries SET retired = 1 WHERE id = ?", [id]);
}

export function skip(tx: Transaction, { clock }: Foundation, { id }: DeliveryRow): void {
  const sql = "UPDATE deliveries SET status = 'skipped', updated_at = ? WHERE id = ? AND status = 'pending'";
  tx.write(sql, [clock.now(), id]);
  tx.dequeue(jobKeyOf(id));
}

export function loadDelivery(reader: Reader, id: string): Promise<DeliveryRow | undefined> {
  return reader.get("SELECT * FROM deliveries WHERE id = ?", [id]);
}

export function deliveriesOf(reader: Reader, questionId: string): Promise<DeliveryRow[]> {
  return reader.all("SELECT * FROM deliveries WHERE question_id = ? ORDER BY num", [questionId]);
}

/** Newest first. */
export async function listDeliveries(reader: Reader, filter: DeliveryFilter): Promise<Page<DeliveryRecord>> {
  const { status, cursor } = filter;
  const size = pageSize(filter.limit);
  const where = new Conditions();
  where.equal("id", filter.id);
  where.equal("question_id", filter.questionId);
  where.equal("channel", filter.channel);
  if (status === "undelivered") where.add(UNDELIVERED);
  else if (status === undefined || DELIVERY_STATUSES.includes(status)) where.equal("status", status);
  else throw new HandraiseError("invalid_input", `status must be undelivered, ${DELIVERY_STATUSES.join(", ")}.`);
  if (cursor) where.add("num < ?", ...readCursor(cursor, 1));
  const sql = `SELECT * FROM deliveries ${where.sql} ORDER BY num DESC LIMIT ?`;
  const { items, next } = toPage(await reader.all<DeliveryRow>(sql, [...where.params, size + 1]), size, ({ num }) => [
    num,
  ]);
  return { items: items.map(toDeliveryRecord), next };
}

export function addressOf(row: DeliveryRow): Pick<NewDelivery, "channel" | "questionId" | "runId" | "person"> {
  return { channel: row.channel, questionId: row.question_id, runId: row.run_id, person: row.person };
}

export function parse<T = Json>(column: string | null): T {
  return JSON.parse(column ?? "null");
}

export function toDeliveryRecord(row: DeliveryRow): DeliveryRecord {
  return {
    id: row.id,
    type: row.type,
    questionId: row.question_id,
    runId: row.run_id,
    channel: row.channel,
    person: row.person || null,
    status: row.status,
    attempts: row.attempts,
    inDigest: row.in_digest === 1,
    receipt: parse(row.receipt),
    error: row.error,
    nextAttemptAt: row.status === "pending" ? isoTime(row.next_at) : null,
    createdAt: isoTime(row.created_at),
    updatedAt: isoTime(row.updated_at),
  };
}
