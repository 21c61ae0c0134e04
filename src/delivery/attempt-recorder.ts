import { HOUR_MS } from "../base/duration.js";
import { messageOf } from "../base/errors.js";
import { oneLine } from "../base/printable.js";
import { lockStatus } from "../questions/question-table.js";
import { hasEvent } from "../store/audit-log.js";
import type { Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { queueAlert } from "./alerts.js";
import { retryingOf } from "./delivery-error.js";
import {
  addClosing,
  addDelivery,
  addressOf,
  type DeliveryRow,
  deliveriesOf,
  jobFor,
  jobKeyOf,
  markSent,
  parseColumn,
  skip,
  updateIfPending,
} from "./delivery-table.js";
import type { Registry } from "./registry.js";
import type { Sent } from "./sender.js";

/** A pause longer than this is an outage, not a rate limit. */
export const LONG_PAUSE_MS = 60_000;
const LONGEST_BACKOFF_MS = HOUR_MS;
const FALL_BACK_AFTER_ATTEMPTS = 3;
/** About two minutes of failures. */
const ALERT_AFTER_ATTEMPTS = 8;
const NOBODY_REACHED = "delivery.nobody_reached";

/** Records how an attempt went, and commits what follows from it: a closing, a fallback or an alert. */
export class AttemptRecorder {
  constructor(
    private readonly foundation: Foundation,
    private readonly registry: Registry,
  ) {}

  sent(rows: DeliveryRow[], sent: Sent): Promise<void> {
    const { store, clock, jobs } = this.foundation;
    const receipt = sent?.receipt === undefined ? null : JSON.stringify(sent.receipt);
    return store.transaction(async (tx) => {
      for (const row of rows) {
        jobs.finish(tx, jobKeyOf(row.id));
        if (!sent) {
          skip(tx, this.foundation, row);
          continue;
        }
        // The question may be settling right now. Under its lock, exactly one of the two transactions queues the closing.
        const isOpen = row.type !== "closing" && (await lockIfOpen(tx, row));
        const flags = { closable: sent.closable ? 1 : 0, in_digest: rows.length > 1 ? 1 : 0 };
        markSent(tx, row.id, { receipt, ...flags, updated_at: clock.now() });
        if (row.type !== "closing") this.record(tx, "delivery.sent", row);
        if (sent.closable && !isOpen) await addClosing(tx, this.foundation, { ...row, receipt });
        if (row.fallbacks !== null) await this.skipOtherFallbacks(tx, row);
        if (row.type === "question.asked" && !isOpen) await this.sendSettledEventNow(tx, row);
      }
    });
  }

  async failed(rows: DeliveryRow[], cause: unknown, retryAfterMs: number): Promise<void> {
    const { store, clock, log } = this.foundation;
    const { retry = true, unreachable = false } = retryingOf(cause);
    const error = oneLine(messageOf(cause), 500);
    const jitter = 1 - Math.random() / 5;
    await store.transaction(async (tx) => {
      for (const [index, row] of rows.entries()) {
        const now = clock.now();
        const attempts = row.attempts + 1;
        const backoff = Math.round(Math.min(1000 * 2 ** row.attempts, LONGEST_BACKOFF_MS) * jitter);
        const status = unreachable ? "unreachable" : retry && now < row.give_up_at ? "pending" : "failed";
        const isOpen = await lockIfOpen(tx, row);
        const next_at = now + Math.max(backoff, retryAfterMs);
        if (!(await updateIfPending(tx, row.id, { status, attempts, error, updated_at: now, next_at }))) continue;
        const isFinal = status !== "pending";
        if (isFinal || attempts === 1) {
          this.record(tx, "delivery.failed", row, { error, status });
          const message = `The channel "${row.channel}" did not deliver ${subjectOf(row)}${isFinal ? "" : " and will try again"}: ${error}`;
          if (index === 0 && !unreachable) tx.afterCommit(() => log.warn({ questionId: row.question_id }, message));
        }
        if (!isOpen || (row.type !== "question" && row.type !== "question.asked")) continue;
        // A burst that meets a rate limit is no reason to change channel, unless the wait grows long.
        const hasFailedEnough =
          retryAfterMs > 0 ? now + retryAfterMs - row.created_at > LONG_PAUSE_MS : attempts >= FALL_BACK_AFTER_ATTEMPTS;
        if (isFinal || hasFailedEnough) await this.fallBack(tx, row);
        if (isFinal || isStuck({ attempts, updated_at: now, next_at: now + retryAfterMs }))
          await this.alertIfNobodyReached(tx, row, error);
      }
    });
  }

  private async fallBack(tx: Transaction, row: DeliveryRow): Promise<void> {
    const [channel, ...fallbacks] = parseColumn<string[] | null>(row.fallbacks) ?? [];
    if (channel === undefined) return;
    const next = { ...addressOf(row), channel, fallbacks, inDigest: row.in_digest === 1 };
    await addDelivery(tx, this.foundation, { ...next, type: "question" });
  }

  /** The person has the question now, so a preferred channel that recovers does not send it again. */
  private async skipOtherFallbacks(tx: Transaction, row: DeliveryRow): Promise<void> {
    for (const other of await deliveriesOf(tx, row.question_id as string)) {
      if (other.person === row.person && other.fallbacks !== null && other.status === "pending")
        skip(tx, this.foundation, other);
    }
  }

  private async sendSettledEventNow(tx: Transaction, { question_id, channel }: DeliveryRow): Promise<void> {
    for (const { id, type, status, channel: other } of await deliveriesOf(tx, question_id as string)) {
      if (type === "question.settled" && other === channel && status === "pending")
        this.foundation.jobs.enqueue(tx, jobFor(channel, id));
    }
  }

  private async alertIfNobodyReached(tx: Transaction, row: DeliveryRow, error: string): Promise<void> {
    const { audit, log } = this.foundation;
    const questionId = row.question_id as string;
    const rows = (await deliveriesOf(tx, questionId)).filter(({ retired }) => !retired);
    // A webhook counts only where there was no address of a person, or of a whole channel, to try.
    const toPeople = rows.filter(
      ({ type, person, status }) => type === "question" && (person || status !== "unreachable"),
    );
    const tried = toPeople.length > 0 ? toPeople : rows.filter(({ type }) => type === "question.asked");
    if (tried.some((other) => other.status === "sent" || (other.status === "pending" && !isStuck(other)))) return;
    if (await hasEvent(tx, questionId, NOBODY_REACHED)) return;
    const message = `Nobody has been reached about question ${questionId}. The channel "${row.channel}" said: ${error}`;
    audit.append(tx, { type: NOBODY_REACHED, questionId, runId: row.run_id, data: { message } });
    tx.afterCommit(() => log.warn({ questionId }, message));
    // An alert goes to a channel as a whole, so it is not sent to one that has just failed to reach that address.
    const channels = (await this.registry.known(tx)).filter(({ name }) => row.person || name !== row.channel);
    await queueAlert(tx, this.foundation, channels, { code: "nobody_reached", message, questionId });
  }

  private record(tx: Transaction, type: string, row: DeliveryRow, extra: Record<string, string> = {}): void {
    const data = { delivery: row.id, message: row.type, channel: row.channel, person: row.person || null, ...extra };
    this.foundation.audit.append(tx, { type, questionId: row.question_id, runId: row.run_id, data });
  }
}

function isStuck({ attempts, next_at, updated_at }: Pick<DeliveryRow, "attempts" | "next_at" | "updated_at">): boolean {
  return attempts >= ALERT_AFTER_ATTEMPTS || next_at - updated_at > 2 * LONG_PAUSE_MS;
}

async function lockIfOpen(tx: Transaction, { question_id }: DeliveryRow): Promise<boolean> {
  return question_id !== null && (await lockStatus(tx, question_id))?.status === "open";
}

function subjectOf({ type, question_id, run_id }: DeliveryRow): string {
  if (type === "question") return `question ${question_id}`;
  const about = question_id ?? run_id;
  return `the ${type} message${about ? ` of ${about}` : ""}`;
}
