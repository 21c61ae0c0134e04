import { ByteBudget } from "../base/byte-budget.js";
import { MOST } from "../base/fixed-limits.js";
import type { Foundation } from "../store/foundation.js";
import { CircuitBreaker } from "./circuit-breaker.js";
import { RateLimit } from "./rate-limit.js";

/** What this process knows of the services behind its channels. It holds for every tenant, since they share those. */
export class ChannelStates {
  readonly inFlight = new ByteBudget(MOST.channelBytes);
  private readonly breakers = new Map<string, CircuitBreaker>();
  private readonly rateLimits = new Map<string, RateLimit>();
  private readonly queues = new Map<string, Promise<unknown>>();

  constructor(private readonly foundation: Pick<Foundation, "clock" | "log">) {}

  clearPauses(): void {
    this.rateLimits.clear();
    this.breakers.clear();
  }

  down(): string[] {
    return [...this.breakers].filter(([, breaker]) => breaker.isDown).map(([name]) => name);
  }

  breakerOf(channel: string): CircuitBreaker {
    const breaker = this.breakers.get(channel) ?? new CircuitBreaker(channel, this.foundation);
    this.breakers.set(channel, breaker);
    return breaker;
  }

  rateLimitOf(channel: string): RateLimit {
    const limit = this.rateLimits.get(channel) ?? new RateLimit();
    this.rateLimits.set(channel, limit);
    return limit;
  }

  /** Runs `work` after all earlier work with this key. */
  serialise<T>(key: string, work: () => Promise<T>): Promise<T> {
    const queued = (this.queues.get(key) ?? Promise.resolve()).then(work, work).finally(() => {
      if (this.queues.get(key) === queued) this.queues.delete(key);
    });
    this.queues.set(key, queued);
    return queued;
  }
}
