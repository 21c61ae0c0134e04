import type { Job } from "./contract.js";

/** The jobs of one task in one scope. Each share has places of its own, so that none can use up another's. */
export type Share = Pick<Job, "task" | "scope">;

/**
 * A runner looks for work among about this many of the soonest jobs. If a backlog fills all of these, it reads the first
 * job of each share instead, which takes time by the number of shares and not by the length of the backlog.
 */
export const LOOK_AHEAD = 500;

/** A scope has no line break, so two shares never have one key. */
export function shareKey({ task, scope = "" }: Share): string {
  return `${scope}\n${task}`;
}

/** Counts the places that are taken in each share. */
export class Places {
  private readonly taken = new Map<string, { share: Share; count: number; changedAt: number }>();

  constructor(private readonly perShare: number) {}

  hasRoom(share: Share): boolean {
    return (this.taken.get(shareKey(share))?.count ?? 0) < this.perShare;
  }

  /** Takes a place even where there is no room. */
  take({ task, scope }: Share): void {
    const share = { task, scope };
    const count = (this.taken.get(shareKey(share))?.count ?? 0) + 1;
    this.taken.set(shareKey(share), { share, count, changedAt: performance.now() });
  }

  free(share: Share): void {
    const entry = this.taken.get(shareKey(share));
    if (!entry) return;
    entry.changedAt = performance.now();
    if (--entry.count === 0) this.taken.delete(shareKey(share));
  }

  /** The shares without room, where no place has been taken or freed for this many milliseconds. */
  full(unchangedForMs = 0): Share[] {
    const since = performance.now() - unchangedForMs;
    const entries = [...this.taken.values()];
    return entries
      .filter(({ count, changedAt }) => count >= this.perShare && changedAt <= since)
      .map(({ share }) => share);
  }
}
