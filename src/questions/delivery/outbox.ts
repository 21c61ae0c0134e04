import { isoTime } from "../../base/clock.js";
import { HandraiseError, messageOf } from "../../base/errors.js";
import { checkName } from "../../base/options.js";
import type { Json } from "../../base/values.js";
import type { Transaction } from "../../store/contract.js";
import type { Answering } from "../answering.js";
import { idsOf, type Lifecycle } from "../lifecycle.js";
import type { SettlementWatch } from "../settlement-watch.js";
import { assigneesOf, type StoredQuestion, toMaskedRecord } from "../stored-question.js";
import type { Channel } from "./channel.js";

export interface DeliveryRecord {
  channel: string;
  person: string | null;
  /** `skipped`: the question was settled before it went out. */
  status: "pending" | "sent" | "failed" | "skipped";
  attempts: number;
  receipt: Json;
  error: string | null;
  updatedAt: string;
}

interface DeliveryRow {
  channel: string;
  person: string;
  status: DeliveryRecord["status"];
  attempts: number;
  receipt: string | null;
  error: string | null;
  updated_at: number;
}
type Address = [questionId: string, person: string];

const MOST_ATTEMPTS = 10;
const ONE_DELIVERY = "question_id = ? AND channel = ? AND person = ?";

/** Stored before told: a delivery commits with its question, and a job sends it. */
export class Outbox {
  private readonly channels = new Map<string, Channel>();

  constructor(
    private readonly lifecycle: Lifecycle,
    private readonly answering: Answering,
    private readonly watch: SettlementWatch,
  ) {
    lifecycle.seams.observers.push((tx, { type, question }) => {
      if (type === "asked" || type === "assigned") return this.plan(tx, question);
      return type === "settled" ? this.planClosing(tx, question) : undefined;
    });
  }

  add(channel: Channel): void {
    const name = checkName(channel?.name, "A channel's name", "invalid_config");
    if (typeof channel.deliver !== "function") {
      throw new HandraiseError("invalid_config", `The channel "${name}" needs a deliver function.`);
    }
    this.channels.set(name, channel);
    const { jobs } = this.lifecycle.foundation;
    jobs.handle<Address>(`deliver:${name}`, (address) => this.send(channel, address));
    jobs.handle<Address>(`close:${name}`, (address) => this.close(channel, address));
  }

  async list(questionId: string): Promise<DeliveryRecord[]> {
    const sql = "SELECT * FROM deliveries WHERE question_id = ? ORDER BY channel, person";
    const rows = await this.lifecycle.foundation.store.all<DeliveryRow>(sql, [questionId]);
    return rows.map(({ channel, person, status, attempts, receipt, error, updated_at }) => ({
      channel,
      person: person || null,
      status,
      attempts,
      receipt: JSON.parse(receipt ?? "null"),
      error,
      updatedAt: isoTime(updated_at),
    }));
  }

  private async plan(tx: Transaction, question: StoredQuestion): Promise<void> {
    const { jobs, clock } = this.lifecycle.foundation;
    const general = [...this.channels.values()].filter(({ onlyWhenNamed }) => !onlyWhenNamed);
    const people = question.asked.to === undefined ? ["", ...assigneesOf(question)] : assigneesOf(question);
    for (const name of question.asked.channels ?? general.map((channel) => channel.name)) {
      for (const person of people) {
        const added = await tx.run(
          `INSERT INTO deliveries (question_id, channel, person, status, attempts, updated_at)
           VALUES (?, ?, ?, 'pending', 0, ?) ON CONFLICT DO NOTHING`,
          [question.id, name, person, clock.now()],
        );
        const holdsRun = this.channels.get(name)?.blocking ? question.rootId : null;
        if (added > 0) jobs.enqueue(tx, { ...jobFor("deliver", name, [question.id, person]), holdsRun });
      }
    }
  }

  private async planClosing(tx: Transaction, { id }: StoredQuestion): Promise<void> {
    const sql = "SELECT channel, person FROM deliveries WHERE question_id = ? AND status = 'sent'";
    for (const { channel, person } of await tx.all<DeliveryRow>(sql, [id]))
      this.enqueueClosing(tx, channel, [id, person]);
  }

  private enqueueClosing(tx: Transaction, name: string, address: Address): void {
    const channel = this.channels.get(name);
    if (!channel || channel.settled) this.lifecycle.foundation.jobs.enqueue(tx, jobFor("close", name, address));
  }

  private async send(channel: Channel, address: Address): Promise<{ againAt: number } | undefined> {
    const { store, clock, audit, log } = this.lifecycle.foundation;
    const [id, person] = address;
    const row = await this.row(channel, address);
    if (row?.status !== "pending") return undefined;
    const question = await this.lifecycle.load(id);
    const attempts = row.attempts + 1;
    let result: Pick<DeliveryRecord, "status" | "receipt" | "error"> = {
      status: "skipped",
      receipt: null,
      error: null,
    };
    try {
      if (question.status === "open")
        result = { ...result, status: "sent", receipt: await this.deliver(channel, question, person) };
    } catch (error) {
      result = {
        ...result,
        status: attempts < MOST_ATTEMPTS ? "pending" : "failed",
        error: messageOf(error).replaceAll("\0", ""),
      };
      log.warn({ questionId: id }, `The channel "${channel.name}" did not deliver question ${id}: ${result.error}`);
    }
    const { status, receipt, error } = result;
    await store.transaction(async (tx) => {
      // Locked, so that either this or the settling transaction sees that there is a message to close.
      const latest = await this.lifecycle.lock(tx, question);
      tx.write(
        `UPDATE deliveries SET status = ?, attempts = ?, receipt = ?, error = ?, updated_at = ? WHERE ${ONE_DELIVERY}`,
        [status, attempts, JSON.stringify(receipt), error, clock.now(), id, channel.name, person],
      );
      if (status === "skipped") return;
      const data = { channel: channel.name, person: person || null, error: error ?? undefined };
      audit.append(tx, { type: status === "sent" ? "delivery.sent" : "delivery.failed", ...idsOf(question), data });
      if (status === "sent" && latest.status !== "open") this.enqueueClosing(tx, channel.name, address);
    });
    return status === "pending" ? { againAt: clock.now() + 1000 * 2 ** row.attempts } : undefined;
  }

  private async deliver(channel: Channel, question: StoredQuestion, person: string): Promise<Json> {
    const { closed } = this.lifecycle.foundation;
    const over = new AbortController();
    const abort = (): void => over.abort();
    const stopListening = this.watch.listen(question.id, abort);
    closed.addEventListener("abort", abort);
    try {
      const result = await channel.deliver({
        question: toMaskedRecord(question),
        person: person || null,
        idempotencyKey: `${question.id}:${channel.name}:${person}`,
        signal: over.signal,
        answer: (given) => {
          const answer = typeof given === "string" ? { text: given } : given;
          const by = (typeof given === "string" ? undefined : given.by) ?? (person || channel.name);
          return this.answering.answer(question.id, { ...answer, by, channel: channel.name });
        },
      });
      return result?.receipt ?? null;
    } finally {
      stopListening();
      closed.removeEventListener("abort", abort);
    }
  }

  private async close(channel: Channel, address: Address): Promise<undefined> {
    const row = await this.row(channel, address);
    if (!row) return;
    const question = toMaskedRecord(await this.lifecycle.load(address[0]));
    await channel.settled?.({ question, person: row.person || null, receipt: JSON.parse(row.receipt ?? "null") });
  }

  private row(channel: Channel, [id, person]: Address): Promise<DeliveryRow | undefined> {
    return this.lifecycle.foundation.store.get(`SELECT * FROM deliveries WHERE ${ONE_DELIVERY}`, [
      id,
      channel.name,
      person,
    ]);
  }
}

function jobFor(
  action: "deliver" | "close",
  channel: string,
  address: Address,
): { task: string; key: string; payload: Address } {
  return { task: `${action}:${channel}`, key: `${action}:${channel}:${address.join(":")}`, payload: address };
}
