import { endsWithin } from "../base/clock.js";
import { formatDuration } from "../base/duration.js";
import { HandraiseError, isHandraiseError, messageOf } from "../base/errors.js";
import type { Logger } from "../base/logger.js";
import { type LateJobs, lateJobs } from "./catalog.js";
import type { Job, Store } from "./contract.js";
import type { Places } from "./shares.js";

const LATE_AFTER_MS = 5000;
const LOOK_EVERY_MS = 2500;
const LOOKS_PER_PROBE = 12;
const REPEAT_WARNING_MS = 60_000;
const PROBE_PATIENCE_MS = 5000;
/** No process has this task. It is as large as a small commit, since a nearly full disk may take a smaller one. */
const PROBE: Job = { task: "probe", key: "probe", payload: " ".repeat(16_384), runAt: Date.UTC(9000), failures: 0 };

/** Rejects unless a commit reaches the store's disk. A statement that changes no row would not show that. */
export async function probeStore(store: Store): Promise<void> {
  await store.transaction(async (tx) => tx.enqueue(PROBE));
  await store.transaction(async (tx) => tx.dequeue(PROBE.key));
}

/** The jobs that should have been taken a while ago, by task. */
export function findLateJobs(store: Store): Promise<LateJobs[]> {
  return lateJobs(store, store.clock.now() - LATE_AFTER_MS);
}

export function describeLate({ task, count, since }: LateJobs, now: number): string {
  const need = task.startsWith("run:") ? ` that has the flow "${task.slice("run:".length)}"` : "";
  return `Late "${task}" jobs: ${count}, by up to ${formatDuration(now - since)}. Start a worker or server${need}, or see what holds up those that run.`;
}

/** What health checks, metrics and the log say of the store and of background work. */
export class Health {
  /** Anyone may ask for health, so all who ask at one time share a probe. */
  private probe: Promise<unknown> | undefined;
  private readonly warnedAt = new Map<string, number>();
  private wasLate = new Set<string>();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly store: Store,
    private readonly log: Logger,
    private readonly places: readonly Places[],
  ) {}

  /** Why the store cannot be written to, or undefined if it can. */
  async storeFault(): Promise<unknown> {
    this.probe ??= probeStore(this.store)
      .catch((error: unknown) => error)
      .finally(() => {
        this.probe = undefined;
      });
    const result = this.probe;
    if (await endsWithin(result, PROBE_PATIENCE_MS)) return result;
    const patience = formatDuration(PROBE_PATIENCE_MS);
    return new HandraiseError("store_unavailable", `The store ${this.store.location} took no write for ${patience}.`);
  }

  /** The tasks with a share whose places are all taken here, by work of which none has ended for a while. */
  stalledTasks(): string[] {
    return [...new Set(this.places.flatMap((places) => places.full(LATE_AFTER_MS).map(({ task }) => task)))];
  }

  /** Logs any trouble from now on, until `stop`. */
  watch(looks = 1): void {
    this.timer = setTimeout(async () => {
      await this.look(looks % LOOKS_PER_PROBE === 0).catch((error: unknown) => this.reportFault(error));
      if (this.timer) this.watch(looks + 1);
    }, LOOK_EVERY_MS).unref();
  }

  stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private async look(withProbe: boolean): Promise<void> {
    for (const task of this.stalledTasks()) {
      const message = `Every place for "${task}" jobs is taken by slow work, so more of them must wait. Other jobs go on.`;
      if (this.isNews(`stalled ${task}`)) this.log.warn({ task }, message);
    }
    const late = await findLateJobs(this.store);
    for (const jobs of late) {
      // Only at the second look, since a process that has just started has yet to catch up.
      if (this.wasLate.has(jobs.task) && this.isNews(`late ${jobs.task}`))
        this.log.warn({ task: jobs.task }, describeLate(jobs, this.store.clock.now()));
    }
    this.wasLate = new Set(late.map(({ task }) => task));
    const fault = withProbe && (await this.storeFault());
    if (fault) throw fault;
  }

  private reportFault(error: unknown): void {
    if (!isHandraiseError(error, "closed") && this.isNews("store")) this.log.error({}, messageOf(error));
  }

  private isNews(subject: string): boolean {
    const now = performance.now();
    if (now - (this.warnedAt.get(subject) ?? -REPEAT_WARNING_MS) < REPEAT_WARNING_MS) return false;
    this.warnedAt.set(subject, now);
    return true;
  }
}
