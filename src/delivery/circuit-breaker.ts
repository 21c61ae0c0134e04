import { messageOf } from "../base/errors.js";
import type { Foundation } from "../store/foundation.js";
import { deliveryError, retryingOf } from "./delivery-error.js";

/** Different messages are counted, so that a few bad addresses, however often they are retried, do not stop the rest. */
const FAILED_MESSAGES_UNTIL_DOWN = 25;
const PROBE_EVERY_MS = 1000;

/**
 * Backs off from a channel on which every message fails. Until one gets through, one message at a time tries it, and the
 * others fail at once. They count that as an attempt, so they still fall back to other channels and raise their alerts.
 */
export class CircuitBreaker {
  private readonly failedSinceSuccess = new Set<string>();
  private lastError = "";
  private nextProbeAt = 0;

  constructor(
    private readonly channel: string,
    private readonly foundation: Pick<Foundation, "clock" | "log">,
  ) {}

  get isDown(): boolean {
    return this.failedSinceSuccess.size >= FAILED_MESSAGES_UNTIL_DOWN;
  }

  /** `send` gives undefined where there was nothing to send, which says nothing about the channel. */
  async call<T>(messageId: string, send: () => Promise<T | undefined>): Promise<T | undefined> {
    const { clock, log } = this.foundation;
    const isProbe = this.isDown;
    if (isProbe && clock.now() < this.nextProbeAt) throw deliveryError(`The channel is down: ${this.lastError}`);
    if (isProbe) this.nextProbeAt = Number.POSITIVE_INFINITY;
    try {
      const sent = await send();
      if (sent === undefined) return undefined;
      if (this.isDown) log.info({ channel: this.channel }, `The channel "${this.channel}" works again.`);
      this.failedSinceSuccess.clear();
      return sent;
    } catch (error) {
      this.noteFailure(messageId, error);
      throw error;
    } finally {
      if (isProbe) this.nextProbeAt = clock.now() + PROBE_EVERY_MS;
    }
  }

  /** An error that is final, or that asks for a pause, is an answer from a service that works. */
  private noteFailure(messageId: string, error: unknown): void {
    const { retry = true, unreachable, retryAfterMs } = retryingOf(error);
    if (!retry || unreachable || retryAfterMs || this.isDown) return;
    this.failedSinceSuccess.add(messageId);
    this.lastError = messageOf(error);
    if (!this.isDown) return;
    const message = `The channel "${this.channel}" is down, and is tried with one message at a time: ${this.lastError}`;
    this.foundation.log.warn({ channel: this.channel }, message);
  }
}
