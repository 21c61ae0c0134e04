import { checkName } from "../base/options.js";

const MOST_KEPT = 500;
const KEPT_FOR_MS = 60_000;

/** A tenant needs no creating, so any name that could be stored will do. The default tenant's, which is empty, will not. */
export function checkTenant(name: unknown): string {
  return checkName(name, "A tenant's name", "invalid_input");
}

/**
 * Keeps something for each tenant that was lately in use, and builds it again for one that comes back. Work under way
 * goes on with the one that it has, so two may exist for a while, as they do in two processes.
 */
export class TenantCache<Value> {
  /** In order of last use. */
  private readonly kept = new Map<string, { value: Value; usedAt: number }>();
  private sweeper: NodeJS.Timeout | undefined;

  constructor(private readonly build: (tenant: string) => Value) {}

  get(tenant: string): Value {
    const value = this.kept.get(tenant)?.value ?? this.build(tenant);
    this.kept.delete(tenant);
    this.kept.set(tenant, { value, usedAt: performance.now() });
    if (this.kept.size > MOST_KEPT) this.kept.delete(this.kept.keys().next().value as string);
    this.sweeper ??= setInterval(() => this.sweep(), KEPT_FOR_MS / 2).unref();
    return value;
  }

  clear(): void {
    this.kept.clear();
    clearInterval(this.sweeper);
    this.sweeper = undefined;
  }

  private sweep(): void {
    for (const [tenant, { usedAt }] of this.kept) {
      if (performance.now() - usedAt < KEPT_FOR_MS) return;
      this.kept.delete(tenant);
    }
    this.clear();
  }
}
