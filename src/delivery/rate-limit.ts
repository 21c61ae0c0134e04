/** How long a tenant waits after a pause, for each tenant that goes before it. */
const HEAD_START_MS = 1000;
const MOST_HEAD_STARTS = 5;

/** Undefined for the default tenant. */
type Tenant = string | undefined;

/**
 * The pause that one channel's service has asked for with `Retry-After`. All tenants share the service's allowance, so all
 * of them wait. Afterwards those that have lately sent less go first, or a long queue could use up every new allowance.
 */
export class RateLimit {
  private pausedUntil = 0;
  /** Counted from the first pause, and halved at each new one so that old traffic is forgotten. */
  private readonly sent = new Map<Tenant, number>();
  private readonly waiting = new Set<Tenant>();

  /** What is left of the pause that the service asked for. */
  pauseLeft(now: number): number {
    return Math.max(0, this.pausedUntil - now);
  }

  /** When a tenant that has a message may try it, if not now. It then counts as waiting until it has sent one. */
  turnOf(tenant: Tenant, now: number): number | undefined {
    if (now >= this.pausedUntil + MOST_HEAD_STARTS * HEAD_START_MS) return undefined;
    const own = this.sent.get(tenant) ?? 0;
    const ahead = [...this.waiting].filter((other) => (this.sent.get(other) ?? 0) < own);
    const turn = this.pausedUntil + Math.min(ahead.length, MOST_HEAD_STARTS) * HEAD_START_MS;
    if (turn <= now) return undefined;
    this.waiting.add(tenant);
    // Who is ahead is known only once the pause is over.
    return now < this.pausedUntil ? this.pausedUntil : turn;
  }

  noteSent(tenant: Tenant): void {
    if (this.pausedUntil === 0) return;
    this.sent.set(tenant, (this.sent.get(tenant) ?? 0) + 1);
    this.waiting.delete(tenant);
  }

  /** The service has refused a message of this tenant, for `pauseMs`. */
  noteRefused(tenant: Tenant, now: number, pauseMs: number): void {
    if (now >= this.pausedUntil) {
      for (const [other, count] of this.sent) this.sent.set(other, count / 2);
    }
    this.pausedUntil = now + pauseMs;
    this.waiting.add(tenant);
  }
}
