import { expressionBuilder, type Generated, sql } from "kysely";
import { isoTime } from "../base/clock.js";
import { DAY_MS } from "../base/duration.js";
import { HandraiseError } from "../base/errors.js";
import { MOST } from "../base/fixed-limits.js";
import type { Json } from "../base/values.js";
import { BYTES, COLUMNS, type QuestionTables } from "../questions/question-table.js";
import type { Reader, Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import type { NewJob } from "../store/jobs.js";
import { type Page, type PageRequest, pageSize, positionOf, toPage } from "../store/paging.js";
import {
  type Arg,
  ahead,
  all,
  COUNT,
  type Fields,
  fixed,
  type List,
  one,
  optional,
  queryBuilder,
  scalar,
  write,
} from "../store/query.js";
import { table } from "../store/table.js";
import type { EventType } from "./channel.js";

const DELIVERY_STATUSES = ["pending", "sent", "failed", "unreachable", "skipped"] as const;
const KEEP_TRYING_MS = 3 * DAY_MS;

export interface DeliveryRecord {
  id: string;
  /** `closing` tells a channel that a question which it was sent is settled, and `failure` that what was approved has failed. */
  type: "question" | "reminder" | "closing" | "failure" | EventType;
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
  /** 1 once the person no longer has the question, or a replay has replaced this message. */
  retired: number;
  /** 1 where the channel is to be told when the question is settled. */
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

/** What lists read. It leaves out the payload, which may hold all of a run's output. */
type ListedRow = Omit<DeliveryRow, "payload" | "closable" | "fallbacks" | "give_up_at">;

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
  /** Its question is being stored in this transaction, so there is no earlier message. */
  isFirst?: boolean;
}

const db = queryBuilder<QuestionTables & { deliveries: Omit<DeliveryRow, "num"> & { num: Generated<number> } }>();
const deliveries = table(db, "deliveries");
const fromDeliveries = db.selectFrom("deliveries");
const rows = fromDeliveries.selectAll();
const listed = fromDeliveries
  .select(["num", "id", "type", "question_id", "run_id", "channel", "person", "status", "attempts", "retired"])
  .select(["in_digest", "receipt", "error", "created_at", "updated_at", "next_at"]);

export function taskOf(channel: string): string {
  return `deliver:${channel}`;
}

export function jobKeyOf(id: string): string {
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
  const row = {
    id,
    type,
    question_id: questionId,
    run_id: runId,
    channel,
    person,
    in_digest: inDigest ? 1 : 0,
    fallbacks: fallbacks === undefined ? null : JSON.stringify(fallbacks),
    payload: payload === undefined ? null : JSON.stringify(payload),
    created_at: now,
    retired: 0,
    closable: 0,
    ...dueAt(now),
  };
  // Only a question's message can be a duplicate, and finding that out costs a round trip.
  if (type !== "question" || delivery.isFirst) deliveries.insert(tx, row);
  else if (!(await deliveries.tryInsert(tx, row))) return id;
  foundation.jobs.enqueue(tx, { holdsRun, isNew: true, ...jobFor(channel, id) });
  return id;
}

function dueAt(now: number): Pick<DeliveryRow, "status" | "attempts" | "updated_at" | "next_at" | "give_up_at"> {
  return { status: "pending", attempts: 0, updated_at: now, next_at: now, give_up_at: now + KEEP_TRYING_MS };
}

export async function addClosing(tx: Transaction, foundation: Foundation, sent: DeliveryRow): Promise<void> {
  await addDelivery(tx, foundation, { type: "closing", payload: parseColumn(sent.receipt), ...addressOf(sent) });
}

/** Makes a delivery due now, with a fresh allowance of attempts. Gives its id, or that of the copy that goes in its place. */
export async function requeue(tx: Transaction, foundation: Foundation, row: ListedRow): Promise<string> {
  if (row.type === "question" && row.status === "sent") {
    // The first message keeps its row and its receipt, since it has to be closed too.
    retire(tx, row);
    return addDelivery(tx, foundation, { ...addressOf(row), type: "question" });
  }
  deliveries.update(tx, { id: row.id }, dueAt(foundation.clock.now()));
  foundation.jobs.enqueue(tx, jobFor(row.channel, row.id));
  return row.id;
}

export function retire(tx: Transaction, { id }: ListedRow): void {
  deliveries.update(tx, { id }, { retired: 1 });
}

export function skip(tx: Transaction, { clock }: Foundation, { id }: DeliveryRow): void {
  deliveries.update(tx, { id, status: fixed("pending") }, { status: "skipped", updated_at: clock.now() });
  tx.dequeue(jobKeyOf(id));
}

export function updateIfPending(tx: Transaction, id: string, changes: Partial<DeliveryRow>): Promise<boolean> {
  return deliveries.tryUpdate(tx, { id, status: fixed("pending") }, changes);
}

export const markSent = write(
  (id: Arg<string>, sent: Fields<Pick<DeliveryRow, "receipt" | "closable" | "in_digest" | "updated_at">>) => {
    const changes = { ...sent, status: "sent" as const, attempts: sql<number>`attempts + 1`, error: null };
    return db.updateTable("deliveries").set(changes).where("id", "=", id);
  },
);

export const loadDelivery = one((id: Arg<string>) => rows.where("id", "=", id));
const PAYLOAD_BYTES = sql<number>`coalesce(octet_length(payload), 0)`;
export const loadSmallDelivery = one((id: Arg<string>) =>
  rows.where("id", "=", id).where(PAYLOAD_BYTES, "<=", MOST.smallBytes),
);
const questionOf = (id: Arg<string>) =>
  db.selectFrom("questions").where("id", "=", fromDeliveries.select("question_id").where("id", "=", id));
export const loadSmallQuestionOf = one((id: Arg<string>) =>
  questionOf(id).select(COLUMNS).where(BYTES, "<=", MOST.smallBytes),
);
/** Of its payload, which may hold a run's output, and of its question. */
export const sizeOfDelivery = scalar((id: Arg<string>) => {
  const bytes = sql<number>`${PAYLOAD_BYTES} + coalesce(${questionOf(id).select(BYTES.as("n"))}, 0)`;
  return fromDeliveries.select(bytes.as("n")).where("id", "=", id);
});
export const loadDeliveries = all((ids: List<string>) => listed.where("id", "in", ids).orderBy("num"));
const ofQuestion = (id: Arg<string>) => rows.where("question_id", "=", id).orderBy("num");
export const deliveriesOf = all(ofQuestion);
export const deliveriesAhead = ahead("deliveries", ofQuestion);
export const countFailedDeliveries = scalar(() => fromDeliveries.select(COUNT).where("status", "=", "failed"));

/** A person's pending questions and reminders that wait for a digest or were made by a time, most urgent first. */
export const loadForDigest = all((channel: Arg<string>, person: Arg<string>, madeBy: Arg<number>) =>
  fromDeliveries
    .innerJoin("questions", "questions.id", "question_id")
    .selectAll("deliveries")
    .where(({ and }) => and({ "deliveries.status": "pending", channel, person }))
    .where("type", "in", ["question", "reminder"])
    .where((eb) => eb("in_digest", "=", 1).or("deliveries.created_at", "<=", madeBy))
    .orderBy("urgency")
    .orderBy("questions.num"),
);

/** A channel's alerts that are pending or were made after a time. */
export const recentAlerts = all((channel: Arg<string>, after: Arg<number>, limit: Arg<number>) => {
  const alerts = fromDeliveries.select("num").where("type", "=", "alert").where("channel", "=", channel);
  return alerts.where((eb) => eb("created_at", ">", after).or("status", "=", "pending")).limit(limit);
});

const pendingAbout = all((column: "question_id" | "run_id", ids: List<string>) =>
  fromDeliveries.select(column).where("status", "=", "pending").where(column, "in", ids),
);

/** Those of these questions or runs about which a message has yet to go out. */
export async function withPendingMessages(
  reader: Reader,
  column: "question_id" | "run_id",
  ids: string[],
): Promise<Set<unknown>> {
  return new Set((await pendingAbout(reader, fixed(column), ids)).map((row) => row[column]));
}

const aboutEither = (questionIds: List<string>, runIds: List<string>) =>
  expressionBuilder<{ deliveries: DeliveryRow }, "deliveries">()("question_id", "in", questionIds).or(
    "run_id",
    "in",
    runIds,
  );

export const channelsThatSent = all((questionIds: List<string>, runIds: List<string>) => {
  const sent = fromDeliveries.select(["channel", COUNT]).where("status", "=", "sent");
  return sent.where(aboutEither(questionIds, runIds)).groupBy("channel").orderBy("channel");
});

const deleteUnlessAwaited = write((questionIds: List<string>, runIds: List<string>) => {
  const about = db.deleteFrom("deliveries").where(aboutEither(questionIds, runIds));
  return about.where((eb) => eb("type", "<>", "question.settled").or("status", "<>", "pending"));
});

/** A program that has yet to hear that a question is settled is still told, from what is left of the question. */
export function eraseDeliveries(tx: Transaction, questionIds: readonly string[], runIds: readonly string[]): void {
  deleteUnlessAwaited(tx, questionIds, runIds);
  deliveries.update(tx, { question_id: questionIds }, { error: null });
}

/** Receipts and errors hold the person's addresses. */
export function eraseDeliveriesTo(tx: Transaction, person: string): void {
  deliveries.delete(tx, { person });
}

/** Old alerts and digests, which belong to no one question. */
export const deleteOldNotifications = write((before: Arg<number>) => {
  const general = db.deleteFrom("deliveries").where("question_id", "is", null).where("run_id", "is", null);
  return general.where("status", "<>", "pending").where("updated_at", "<", before);
});

type Matched = Fields<{ id?: string; question_id?: string; channel?: string; status?: DeliveryRow["status"] }>;
const matching = (match: Matched, onlyUndelivered: boolean) =>
  (onlyUndelivered ? listed.where("status", "in", ["pending", "failed", "unreachable"]) : listed).where(({ and }) =>
    and(match),
  );

export const findDeliveries = all((match: Matched, onlyUndelivered: boolean) =>
  matching(match, onlyUndelivered).orderBy("num"),
);

const newest = all((match: Matched, onlyUndelivered: boolean, before: Arg<number> | undefined, limit: Arg<number>) =>
  matching(match, onlyUndelivered).where("num", "<", optional(before)).orderBy("num", "desc").limit(limit),
);

/**
 * Messages that an attempt has failed to send and that are still wanted, newest first. One that is tried again keeps its
 * error, and so stays here until it is sent. No address on one channel is no problem for someone whom another reached.
 */
export const stuckDeliveries = all((limit: Arg<number>) => {
  const stuck = matching({}, true).where("error", "is not", null).where("retired", "=", 0);
  const open = db.selectFrom("questions").select("id").where("id", "=", sql.ref<string>("deliveries.question_id"));
  const isOpen = sql<boolean>`exists ${open.where("questions.status", "=", "open")}`;
  const sent = db.selectFrom("deliveries as sent").select("sent.id").where("sent.status", "=", "sent");
  const isReached = sql<boolean>`exists ${sent.where(
    sql<boolean>`sent.question_id = deliveries.question_id and sent.type = 'question' and sent.person = deliveries.person`,
  )}`;
  return stuck
    .where(sql<boolean>`(type not in ('question', 'reminder') or ${isOpen})`)
    .where(sql<boolean>`(status <> 'unreachable' or (type = 'question' and not ${isReached}))`)
    .orderBy("num", "desc")
    .limit(limit);
});

/** Newest first. */
export async function listDeliveries(reader: Reader, filter: DeliveryFilter): Promise<Page<DeliveryRecord>> {
  const { id, questionId, channel, cursor } = filter;
  const size = pageSize(filter.limit);
  const onlyUndelivered = filter.status === "undelivered";
  const status = DELIVERY_STATUSES.find((known) => known === filter.status);
  if (filter.status !== status && !onlyUndelivered) {
    throw new HandraiseError("invalid_input", `status must be undelivered, ${DELIVERY_STATUSES.join(", ")}.`);
  }
  const match = { id, question_id: questionId, channel, status };
  const found = await newest(reader, match, onlyUndelivered, positionOf(cursor), size + 1);
  const { items, next } = toPage(found, size, ({ num }) => [num]);
  return { items: items.map(toDeliveryRecord), next };
}

export function addressOf(row: ListedRow): Pick<NewDelivery, "channel" | "questionId" | "runId" | "person"> {
  return { channel: row.channel, questionId: row.question_id, runId: row.run_id, person: row.person };
}

export function parseColumn<T = Json>(column: string | null): T {
  return JSON.parse(column ?? "null");
}

export function toDeliveryRecord(row: ListedRow): DeliveryRecord {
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
    receipt: parseColumn(row.receipt),
    error: row.error,
    nextAttemptAt: row.status === "pending" ? isoTime(row.next_at) : null,
    createdAt: isoTime(row.created_at),
    updatedAt: isoTime(row.updated_at),
  };
}
