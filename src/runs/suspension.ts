import { setImmediate } from "node:timers";
import type { Clock } from "../base/clock.js";
import type { Waits } from "./head.js";
import { RETRY_READ_FOR_MS, retryDuringOutage } from "./outage.js";

/** A step, or the work of one `once` in it. Journalled calls are named and counted within their scope. */
export interface CallScope {
  readonly prefix: string;
  readonly parent: CallScope | undefined;
  readonly counts: Map<string, number>;
  /** How many calls in it, or in scopes under it, are waiting. */
  waiting: number;
}

interface Wait {
  scope: CallScope;
  on?: string;
  until?: number;
  wake(): void;
}

export function newScope(prefix: string, parent?: CallScope): CallScope {
  return { prefix, parent, counts: new Map(), waiting: 0 };
}

/** A promise that never settles. A step that awaits it is dropped, and no `catch` of its own can prevent that. */
export function forever(): Promise<never> {
  return new Promise<never>(() => {});
}

/** Decides when a step can be dropped: some call waits, and no other journalled call is making progress. */
export class Suspension {
  private readonly waits = new Set<Wait>();
  private readonly working = new Set<CallScope>();
  private readonly alarms: Array<() => void> = [];
  /** Ids that ended while the step ran, perhaps just before a call began to wait for them. */
  private readonly ended = new Set<string>();
  private busyCalls = 0;
  private checkQueued = false;
  isOver = false;

  constructor(
    private readonly clock: Clock,
    private readonly suspend: (waits: Waits) => void,
  ) {}

  /** Runs the engine's own work for the step. An outage of the store delays it, and does not fail the step. */
  retrying<T>(work: () => Promise<T>): Promise<T> {
    return retryDuringOutage(work, RETRY_READ_FOR_MS, () => this.isOver);
  }

  /** Runs a piece of a journalled call, during which the step is not dropped. */
  async busy<T>(work: () => Promise<T>): Promise<T> {
    if (this.isOver) return forever();
    this.busyCalls++;
    try {
      return await this.retrying(work);
    } finally {
      this.busyCalls--;
      this.checkSoon();
      if (this.isOver) await forever();
    }
  }

  /** Runs the user's work in a scope, during which the step is dropped only if that work itself waits. */
  async within<T>(scope: CallScope, work: () => T | Promise<T>): Promise<T> {
    this.working.add(scope);
    try {
      return await work();
    } finally {
      this.working.delete(scope);
      this.checkSoon();
    }
  }

  wait(scope: CallScope, target: { on: string } | { until: number }): Promise<void> {
    if ("on" in target && this.ended.delete(target.on)) return Promise.resolve();
    if (this.isOver) return forever();
    return new Promise<void>((resolve) => {
      const count = (change: number): void => {
        for (let each: CallScope | undefined = scope; each; each = each.parent) each.waiting += change;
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
  onEnded(id: string): void {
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
        this.waits.size > 0 && this.busyCalls === 0 && [...this.working].every(({ waiting }) => waiting > 0);
      if (this.isOver || !isStuck) return;
      const times = [...this.waits].flatMap(({ until }) => until ?? []);
      const on = [...this.waits].flatMap((wait) => wait.on ?? []);
      this.suspend({ on, until: times.length > 0 ? Math.min(...times) : undefined });
    });
  }
}
