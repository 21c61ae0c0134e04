import { DAY_MS } from "../base/duration.js";
import { isHandraiseError } from "../base/errors.js";
import { storeWideName } from "../base/store-wide-name.js";
import { fromRow } from "../questions/question-table.js";
import type { StoredQuestion } from "../questions/stored-question.js";
import type { Foundation } from "../store/foundation.js";
import { type AttemptRecorder, LONG_PAUSE_MS } from "./attempt-recorder.js";
import { type AnyChannel, type Channel, isEventChannel } from "./channel.js";
import type { ChannelStates } from "./channel-states.js";
import { deliveryError, retryingOf } from "./delivery-error.js";
import {
  type DeliveryRow,
  deliveriesOf,
  loadDelivery,
  loadForDigest,
  loadSmallDelivery,
  loadSmallQuestionOf,
  sizeOfDelivery,
} from "./delivery-table.js";
import type { Sender, Sent } from "./sender.js";
import { inDeliverySpan } from "./spans.js";

export type NextAttempt = { againAt: number } | undefined;

/** A message that is this late was held up by an outage. Enough of them to one person are sent as one digest. */
const LATE_AFTER_MS = 60_000;
const FEWEST_LATE_FOR_DIGEST = 5;
const LONGEST_PAUSE_MS = DAY_MS;
const RECHECK_ORDER_MS = 5000;

/** Decides when a delivery goes out, and with which others. */
export class Dispatcher {
  constructor(
    private readonly foundation: Foundation,
    private readonly sender: Sender,
    private readonly recorder: AttemptRecorder,
    private readonly states: ChannelStates,
  ) {}

  /** Forgets each `Retry-After` and which channels are down, so that a replay goes out at once. */
  clearPauses(): void {
    // They protect a service that all tenants share.
    if (!this.foundation.store.tenant) this.states.clearPauses();
  }

  /** The channels on which every message has lately failed in this process. */
  channelsDown(): string[] {
    return this.states.down();
  }

  async attempt(channel: AnyChannel, id: string): Promise<NextAttempt> {
    const { store } = this.foundation;
    const [row, small] = await Promise.all([loadSmallDelivery(store, id), loadSmallQuestionOf(store, id)]);
    if (row && (small || !row.question_id)) return this.attemptIfDue(channel, row, small && fromRow(small));
    // An endpoint that hangs would otherwise keep a whole share of large messages in memory.
    const room = this.states.inFlight.claim(channel.name, await sizeOfDelivery(store, id));
    try {
      await room.ready;
      return await this.attemptIfDue(channel, await loadDelivery(store, id));
    } finally {
      room.release();
    }
  }

  private async attemptIfDue(
    channel: AnyChannel,
    row: DeliveryRow | undefined,
    question?: StoredQuestion,
  ): Promise<NextAttempt> {
    if (!this.isDue(row)) return nextAttemptOf(row);
    if (isEventChannel(channel)) {
      return (
        (await this.waitForEarlier(row)) ?? this.send([row], row, () => this.sender.publish(channel, row, question))
      );
    }
    const mayJoinDigest = row.in_digest === 1 || row.created_at <= this.foundation.clock.now() - LATE_AFTER_MS;
    const takesDigests = channel.notify && !channel.blocking && !channel.withoutDigests;
    if (!mayJoinDigest || !takesDigests || (row.type !== "question" && row.type !== "reminder")) {
      return this.send([row], row, () => this.sender.send(channel, row, question));
    }
    return this.states.serialise(storeWideName(this.foundation.store.tenant, `${row.channel}\n${row.person}`), () =>
      this.sendAloneOrInDigest(channel, row.id),
    );
  }

  private async sendAloneOrInDigest(channel: Channel, id: string): Promise<NextAttempt> {
    const { store, clock } = this.foundation;
    const row = await loadDelivery(store, id);
    if (!this.isDue(row)) return nextAttemptOf(row);
    const rows = await loadForDigest(store, row.channel, row.person, clock.now() - LATE_AFTER_MS);
    const isDigest =
      rows.length >= (row.in_digest ? 2 : FEWEST_LATE_FOR_DIGEST) && rows.some((other) => other.id === id);
    return isDigest
      ? this.send(rows, row, () => this.sender.sendDigest(channel, rows, row))
      : this.send([row], row, () => this.sender.send(channel, row));
  }

  /** Makes one attempt on behalf of `rows`, and says when `row` is next due. */
  private async send(rows: DeliveryRow[], row: DeliveryRow, call: () => Promise<Sent>): Promise<NextAttempt> {
    const { clock, store } = this.foundation;
    const limit = this.states.rateLimitOf(row.channel);
    const turn = limit.turnOf(store.tenant, clock.now());
    const pause = limit.pauseLeft(clock.now());
    if (turn !== undefined && pause <= LONG_PAUSE_MS) return { againAt: turn };
    let sent: Sent;
    try {
      if (pause > 0) throw deliveryError("The service has asked for a pause.", { retryAfterMs: pause });
      sent = await this.states.breakerOf(row.channel).call(row.id, () => inDeliverySpan(store, row, call));
    } catch (error) {
      if (isHandraiseError(error, "closed")) throw error;
      const retryAfterMs = Math.min(retryingOf(error).retryAfterMs || 0, LONGEST_PAUSE_MS);
      if (retryAfterMs > 0) limit.noteRefused(store.tenant, clock.now(), retryAfterMs);
      await this.recorder.failed(rows, error, retryAfterMs);
      return nextAttemptOf(await loadDelivery(store, row.id));
    }
    if (sent) limit.noteSent(store.tenant);
    await this.recorder.sent(rows, sent);
    return undefined;
  }

  /** Holds `question.settled` back until `question.asked` has gone to the same channel. */
  private async waitForEarlier({ type, question_id, channel }: DeliveryRow): Promise<NextAttempt> {
    if (type !== "question.settled" || question_id === null) return undefined;
    const earlier = (await deliveriesOf(this.foundation.store, question_id)).find(
      (other) => other.type === "question.asked" && other.channel === channel && other.status === "pending",
    );
    return earlier && { againAt: Math.max(earlier.next_at, this.foundation.clock.now()) + RECHECK_ORDER_MS };
  }

  private isDue(row: DeliveryRow | undefined): row is DeliveryRow & { status: "pending" } {
    return row?.status === "pending" && (row.attempts === 0 || row.next_at <= this.foundation.clock.now());
  }
}

function nextAttemptOf(row: DeliveryRow | undefined): NextAttempt {
  return row?.status === "pending" ? { againAt: row.next_at } : undefined;
}
