import { tenantsWithEvents } from "../../store/audit-log.js";
import type { Store } from "../../store/contract.js";

/** Tells each named tenant's feed when it has new events, so that a commit costs one query and not one for each tenant. */
export class EventWatch {
  private readonly listeners = new Map<string, Set<() => void>>();
  private unsubscribe: (() => void) | undefined;
  /** Undefined where it is not known which tenants have news, so that all are told. */
  private position: number | undefined;
  private isLooking = false;
  private isStale = false;

  constructor(private readonly store: Store) {}

  /** As `Store.onChange`, for one tenant's events. */
  onChange(tenant: string | undefined, listener: () => void): () => void {
    if (tenant === undefined) return this.store.onChange(listener);
    const own = this.listeners.get(tenant) ?? new Set();
    this.listeners.set(tenant, own.add(listener));
    this.unsubscribe ??= this.store.onChange(() => void this.look());
    return () => {
      if (own.delete(listener) && own.size === 0) this.listeners.delete(tenant);
      if (this.listeners.size > 0) return;
      this.unsubscribe?.();
      this.unsubscribe = undefined;
      this.position = undefined;
    };
  }

  private async look(): Promise<void> {
    this.isStale = true;
    if (this.isLooking) return;
    this.isLooking = true;
    while (this.isStale && this.listeners.size > 0) {
      this.isStale = false;
      // After a fault every feed reads for itself, and reports the fault and tries again if it has one too.
      const changed = await this.changedTenants().catch(() => undefined);
      for (const tenant of changed ?? [...this.listeners.keys()]) {
        for (const listener of this.listeners.get(tenant) ?? []) listener();
      }
    }
    this.isLooking = false;
  }

  private async changedTenants(): Promise<string[] | undefined> {
    const [after, last] = [this.position, await this.store.lastEventSeq()];
    this.position = last;
    if (after === undefined) return undefined;
    return last > after ? tenantsWithEvents(this.store, after, last) : [];
  }
}
