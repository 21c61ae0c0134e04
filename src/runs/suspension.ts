import { setImmediate } from "node:timers";
import type { Clock } from "../base/clock.js";
import type { Waits } from "./head.js";
import { outlastOutage, READ_PATIENCE_MS } from "./outage.js";

/** A step, or the work of one `once` in it. Journalled calls are named and counted within their scope. */
export interface Scope {
  readonly prefix: string;
  readonly parent: Scope | undefined;
  readonly counts: Map<string, number>;
  /** How many calls in it, or in scopes under it, are waiting. */
  waiting: number;
}

interface Wait {
  scope: Scope;
  on?: string;
  until?: number;
  wake(): void;
}

export function newScope(prefix: string, parent?: Scope): Scope {
  return { prefix, parent, counts: new Map(), waiting: 0 };
}

/** A promise that never settles. A step that awaits it is dropped, and no `catch` of its own can prevent that. */
export function forever(): Promise<never> {
  return new Promise<never>(() => {});
}

/** Decides when a step can be dropped: some call waits, and no other journalled call is making progress. */
export class Suspension {
  private readonly waits = new Set<Wait>();
  private readonly working = new Set<Scope>();
  private readonly alarms: Array<() => void> = [];
  /** Ids that ended while the step ran, perhaps just before a call began to wait for them. */
  private readonly ended = new Set<string>();
  private bookkeeping = 0;
  private checkQueued = false;
  isOver = false;

  constructor(
    private readonly clock: Clock,
    private readonly suspend: (waits: Waits) => void,
  ) {}

  /** Runs the engine's own work for the step, which an outage of the store delays and does not fail. */
  patiently<T>(work: () => Promise<T>): Promise<T> {
    return outlastOutage(work, READ_PATIENCE_MS, () => this.isOver);
  }

  /** Runs a piece of a journalled call, during which the step is not dropped. */
  async busy<T>(work: () => Promise<T>): Promise<T> {
    if (this.isOver) return forever();
    this.bookkeeping++;
    try {
      return await this.patiently(work);
    } finally {
      this.bookkeeping--;
      this.checkSoon();
      if (this.isOver) await forever();
    }
  }

  /** Runs the user's work in a scope, during which the step is dropped only if that work itself waits. */
  async within<T>(scope: Scope, work: () => T | Promise<T>): Promise<T> {
    this.working.add(scope);
    try {
      return await work();
    } finally {
      this.working.delete(scope);
      this.checkSoon();
    }
  }

  wait(scope: Scope, target: { on: string } | { until: number }): Promise<void> {
    if ("on" in target && this.ended.delete(target.on)) return Promise.resolve();
    if (this.isOver) return forever();
    return new Promise<void>((resolve) => {
      const count = (change: number): void => {
        for (let each: Scope | undefined = scope; each; each = each.parent) each.waiting += change;
      };
      const wait: Wait = {
        scope,
        ...target,
        wake: () => {
          this.waits.delete(wait);
          count(-1);
          resolve();
        },
      };
      this.waits.add(wait);
      count(1);
      if ("until" in target) this.alarms.push(this.clock.at(target.until, wait.wake));
      this.checkSoon();
    });
  }

  /** A question or a child run has ended. */
  notice(id: string): void {
    const wait = [...this.waits].find(({ on }) => on === id);
    if (wait) wait.wake();
    else this.ended.add(id);
  }

  end(): void {
    this.isOver = true;
    for (const cancel of this.alarms) cancel();
  }

  /** After a turn of the event loop, so that the step's other branches reach their own calls first. */
  private checkSoon(): void {
    if (this.checkQueued || this.waits.size === 0) return;
    this.checkQueued = true;
    setImmediate(() => {
      this.checkQueued = false;
      const isStuck =
        this.waits.size > 0 && this.bookkeeping === 0 && [...this.working].every(({ waiting }) => waiting > 0);
      if (this.isOver || !isStuck) return;
      const times = [...this.waits].flatMap(({ until }) => until ?? []);
      const on = [...this.waits].flatMap((wait) => wait.on ?? []);
      this.suspend({ on, until: times.length > 0 ? Math.min(...times) : undefined });
    });
  }
}
