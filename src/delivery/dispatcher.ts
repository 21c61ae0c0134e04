import { DAY_MS } from "../base/duration.js";
import { isHandraiseError } from "../base/errors.js";
import type { Foundation } from "../store/foundation.js";
import { type AnyChannel, type Channel, isEventChannel } from "./channel.js";
import { deliveryError, retryingOf } from "./delivery-error.js";
import { type DeliveryRow, deliveriesOf, loadDelivery, loadForDigest } from "./delivery-table.js";
import { type Ledger, LONG_PAUSE_MS } from "./ledger.js";
import type { Messages, Sent } from "./messages.js";

export type Again = { againAt: number } | undefined;

/** A message this old was held up by an outage, and this many of them to one person go as one. */
const LATE_AFTER_MS = 60_000;
const FEWEST_LATE_FOLDED = 5;
const LONGEST_PAUSE_MS = DAY_MS;
const RECHECK_ORDER_MS = 5000;

/** Decides when a delivery goes out, and with which others. */
export class Dispatcher {
  private readonly pausedUntil = new Map<string, number>();
  private readonly turns = new Map<string, Promise<unknown>>();

  constructor(
    private readonly foundation: Foundation,
    private readonly messages: Messages,
    private readonly ledger: Ledger,
  ) {}

  /** Forgets what services have said about waiting. */
  resume(): void {
    this.pausedUntil.clear();
  }

  async attempt(channel: AnyChannel, id: string): Promise<Again> {
    const row = await loadDelivery(this.foundation.store, id);
    if (!this.isDue(row)) return laterFor(row);
    if (isEventChannel(channel)) {
      return (await this.waitForEarlier(row)) ?? this.send([row], row, () => this.messages.publish(channel, row));
    }
    const mayFold = row.in_digest === 1 || row.created_at <= this.foundation.clock.now() - LATE_AFTER_MS;
    if (!mayFold || !channel.notify || channel.blocking || (row.type !== "question" && row.type !== "reminder")) {
      return this.send([row], row, () => this.messages.send(channel, row));
    }
    return this.inTurn(`${row.channel}\n${row.person}`, () => this.sendFolded(channel, id));
  }

  private async sendFolded(channel: Channel, id: string): Promise<Again> {
    const { store, clock } = this.foundation;
    const row = await loadDelivery(store, id);
    if (!this.isDue(row)) return laterFor(row);
    const rows = await loadForDigest(store, row.channel, row.person, clock.now() - LATE_AFTER_MS);
    const folds = rows.length >= (row.in_digest ? 2 : FEWEST_LATE_FOLDED) && rows.some((other) => other.id === id);
    return folds
      ? this.send(rows, row, () => this.messages.sendDigest(channel, rows, row))
      : this.send([row], row, () => this.messages.send(channel, row));
  }

  /** Makes one attempt on behalf of `rows`, and says when `row` is next due. */
  private async send(rows: DeliveryRow[], row: DeliveryRow, call: () => Promise<Sent>): Promise<Again> {
    const { clock, store } = this.foundation;
    const pause = (this.pausedUntil.get(row.channel) ?? 0) - clock.now();
    if (pause > 0 && pause <= LONG_PAUSE_MS) return { againAt: clock.now() + pause };
    let sent: Sent;
    try {
      if (pause > 0) throw deliveryError("The service has asked for a pause.", { retryAfterMs: pause });
      sent = await call();
    } catch (error) {
      if (isHandraiseError(error, "closed")) throw error;
      const retryAfterMs = Math.min(retryingOf(error).retryAfterMs || 0, LONGEST_PAUSE_MS);
      if (retryAfterMs > 0) this.pausedUntil.set(row.channel, clock.now() + retryAfterMs);
      await this.ledger.failed(rows, error, retryAfterMs);
      return laterFor(await loadDelivery(store, row.id));
    }
    await this.ledger.sent(rows, sent);
    return undefined;
  }

  /** A program hears that a question was asked before it hears that it was settled. */
  private async waitForEarlier({ type, question_id, channel }: DeliveryRow): Promise<Again> {
    if (type !== "question.settled" || question_id === null) return undefined;
    const earlier = (await deliveriesOf(this.foundation.store, question_id)).find(
      (other) => other.type === "question.asked" && other.channel === channel && other.status === "pending",
    );
    return earlier && { againAt: Math.max(earlier.next_at, this.foundation.clock.now()) + RECHECK_ORDER_MS };
  }

  private isDue(row: DeliveryRow | undefined): row is DeliveryRow & { status: "pending" } {
    return row?.status === "pending" && (row.attempts === 0 || row.next_at <= this.foundation.clock.now());
  }

  private inTurn(key: string, work: () => Promise<Again>): Promise<Again> {
    const turn = (this.turns.get(key) ?? Promise.resolve()).then(work, work).finally(() => {
      if (this.turns.get(key) === turn) this.turns.delete(key);
    });
    this.turns.set(key, turn);
    return turn;
  }
}

function laterFor(row: DeliveryRow | undefined): Again {
  return row?.status === "pending" ? { againAt: row.next_at } : undefined;
}
