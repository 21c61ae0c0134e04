import { MINUTE_MS } from "../../base/duration.js";
import { HandraiseError } from "../../base/errors.js";

const MOST_KEYS = 50_000;

/** A token bucket for each key: `perMinute` at once, and as many again in each minute. */
export class RateLimit {
  /** When each key's bucket will be full again. */
  private readonly fullAt = new Map<string, number>();
  private readonly cost: number;

  constructor(
    private readonly perMinute: number,
    private readonly what: string,
    private readonly now: () => number,
  ) {
    this.cost = MINUTE_MS / perMinute;
  }

  isSpent(key: string): boolean {
    return this.waitFor(key) > 0;
  }

  take(key: string): void {
    const wait = this.waitFor(key);
    if (wait > 0) {
      const retryAfter = Math.ceil(wait / 1000);
      const message = `That is more than ${this.perMinute} ${this.what} a minute. Try again in ${retryAfter} s.`;
      throw new HandraiseError("rate_limited", message, { details: { retryAfter } });
    }
    const fullAt = Math.max(this.fullAt.get(key) ?? 0, this.now()) + this.cost;
    // Setting it afresh keeps the map in order of last use.
    this.fullAt.delete(key);
    this.fullAt.set(key, fullAt);
    if (this.fullAt.size > MOST_KEYS) this.fullAt.delete(this.fullAt.keys().next().value as string);
  }

  private waitFor(key: string): number {
    return Math.round((this.fullAt.get(key) ?? 0) + this.cost - MINUTE_MS - this.now());
  }
}
