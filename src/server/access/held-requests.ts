import { HandraiseError } from "../../base/errors.js";
import { type Identity, partyOf } from "./caller.js";

const MOST_HELD = 5000;
const RETRY_AFTER_SECONDS = 5;

/** Counts the event streams, long polls and WebSockets that each caller has open. */
export class HeldRequests {
  private readonly counts = new Map<string, number>();

  isFull(caller: Identity): boolean {
    return (this.counts.get(partyOf(caller)) ?? 0) >= MOST_HELD;
  }

  /** Takes one of the caller's places until `over` aborts. */
  hold(caller: Identity, over: AbortSignal): void {
    if (over.aborted) return;
    if (this.isFull(caller)) {
      const message = `${caller.tenant ?? caller.id} has ${MOST_HELD} event streams, long polls and WebSockets open, which is the most for one ${caller.tenant ? "tenant" : "caller"}. Close some, or follow many questions on one event stream.`;
      throw new HandraiseError("rate_limited", message, { details: { retryAfter: RETRY_AFTER_SECONDS } });
    }
    this.add(partyOf(caller), 1);
    over.addEventListener("abort", () => this.add(partyOf(caller), -1));
  }

  private add(key: string, change: number): void {
    const count = (this.counts.get(key) ?? 0) + change;
    if (count > 0) this.counts.set(key, count);
    else this.counts.delete(key);
  }
}
