import { randomBytes } from "node:crypto";
import { isHandraiseError, messageOf } from "../base/errors.js";
import type { Logger } from "../base/logger.js";
import { storeWideName } from "../base/store-wide-name.js";
import { underParent } from "../base/tracing.js";
import type { Json } from "../base/values.js";
import type { Job, JobRunner, Store, Transaction } from "./contract.js";
import { Places, shareKey } from "./shares.js";
import { writeAcrossTenants } from "./tenants.js";

/** `all`: any due job. `caused`: only those that this process causes. `none`: they are left for others. */
export type JobMode = "all" | "caused" | "none";

/** Returning `againAt` keeps the job for that time. Throwing keeps it too, with a growing delay. */
export type JobHandler<Payload> = (payload: Payload, scope?: string) => Promise<{ againAt: number } | undefined>;

export interface NewJob {
  task: string;
  scope?: string;
  key: string;
  payload?: Json;
  /** Default: now. */
  runAt?: number;
  /** The id of an outermost run. Its caller is not told that it waits until this job has ended here. */
  holdsRun?: string | null;
  /** No job has had this key, so there is none to replace. */
  isNew?: boolean;
}

interface Caused {
  job: Job;
  holdsRun: string | null;
}

interface Inline extends Caused {
  /** Never rejects. */
  done: Promise<void>;
  /** How far the removal of its fallback has got. */
  fallback: "kept" | "removing" | "removed";
}

const POSTPONE_EVERY_MS = 1000;
const LONGEST_BACKOFF_MS = 300_000;

/**
 * Background work. The process that causes a job does it at once (inline) where it can. It also stores a fallback copy,
 * due one lease later, which it keeps postponing: if the process dies, another takes that copy.
 * `concurrency` holds for each share by itself (see `shares.ts`), so slow jobs delay only their own kind.
 */
export class Jobs {
  private readonly handlers = new Map<string, JobHandler<never>>();
  /** The jobs caused here that are under way. */
  private readonly inline = new Map<string, Inline>();
  /** The jobs caused here that wait for a place, or for an earlier job of their key: by share, and then by key. */
  private readonly backlog = new Map<string, Map<string, Caused>>();
  readonly places: Places;
  /** A fallback has a key of its own, so that renewing or removing it cannot undo what has been enqueued since. */
  private readonly fallbackSuffix = `@${randomBytes(6).toString("hex")}`;
  private runner: JobRunner | undefined;
  private postponer: NodeJS.Timeout | undefined;

  constructor(
    private readonly store: Store,
    private readonly log: Logger,
    public mode: JobMode,
    readonly concurrency: number,
  ) {
    this.places = new Places(concurrency);
  }

  handle<Payload>(task: string, handler: JobHandler<Payload>): void {
    const isNew = !this.handlers.has(task);
    this.handlers.set(task, handler);
    if (isNew) this.runner?.refresh();
  }

  handles(task: string): boolean {
    return this.handlers.has(task);
  }

  /** Begins to take stored jobs, once every handler that `open` knows of is in place. */
  start(): void {
    if (this.mode === "none") return;
    this.postponer = setInterval(() => this.postponeFallbacks(), POSTPONE_EVERY_MS).unref();
    if (this.mode !== "all") return;
    this.runner = this.store.startJobs({
      tasks: () => [...this.handlers.keys()],
      run: (job) => this.runStored(job),
      concurrency: this.concurrency,
      onError: (error) => this.report(error, "Background work"),
    });
  }

  /** The job is the transaction's tenant's. */
  enqueue(tx: Transaction, job: NewJob): void {
    const { tenant } = tx;
    if (!tenant) this.add(tx, job);
    else this.add(writeAcrossTenants(tx), { ...job, scope: tenant, key: storeWideName(tenant, job.key) });
  }

  private add(tx: Transaction, { task, scope, key, payload = null, runAt, holdsRun = null, isNew }: NewJob): void {
    const now = this.store.clock.now();
    const job: Job = { task, scope, key, payload, runAt: runAt ?? now, failures: 0 };
    const hasRoom = this.places.hasRoom(job) || this.mode === "caused" || holdsRun !== null;
    if (job.runAt > now || this.mode === "none" || !this.handlers.has(task) || !hasRoom) {
      tx.enqueue(job);
      return;
    }
    if (!isNew) tx.dequeue(key);
    tx.enqueue(this.fallbackFor(job));
    tx.afterCommit(() => {
      const waiting = this.backlog.get(shareKey(job)) ?? new Map<string, Caused>();
      this.backlog.set(shareKey(job), waiting.set(key, { job, holdsRun }));
      this.startIfFree({ job, holdsRun });
    });
  }

  /** Lets a handler end its job in its own last transaction. That saves an inline job the commit which would end it. */
  finish(tx: Transaction, key: string): void {
    const inline = this.inline.get(storeWideName(tx.tenant, key));
    if (inline) this.removeFallback(writeAcrossTenants(tx), inline);
  }

  /** The inline job whose `holdsRun` is this run, if any. */
  holding(rootRunId: string): Promise<void> | undefined {
    for (const { holdsRun, done } of this.inline.values()) if (holdsRun === rootRunId) return done;
    return undefined;
  }

  /** Resolves when the jobs caused here have ended. Says whether there were any. */
  async finishCaused(): Promise<boolean> {
    const hadWork = this.inline.size > 0;
    while (this.inline.size > 0) await Promise.all([...this.inline.values()].map(({ done }) => done));
    return hadWork;
  }

  async runDue(): Promise<void> {
    await this.runner?.runDue();
  }

  /** Takes no more stored jobs. Those caused here still run. */
  async stopTaking(): Promise<void> {
    if (this.mode === "all") this.mode = "caused";
    await this.runner?.stop();
  }

  stop(): void {
    this.mode = "none";
    this.backlog.clear();
    clearInterval(this.postponer);
  }

  private waitingWith(job: Job): Map<string, Caused> | undefined {
    return this.backlog.get(shareKey(job));
  }

  private startIfFree({ job, holdsRun }: Caused): void {
    if (this.inline.has(job.key) || (holdsRun === null && !this.places.hasRoom(job))) return;
    const waiting = this.waitingWith(job);
    waiting?.delete(job.key);
    if (waiting?.size === 0) this.backlog.delete(shareKey(job));
    this.places.take(job);
    // Deferred, so that the handler runs after the commit's other callbacks.
    const done = Promise.resolve().then(() => this.runInline(inline));
    const inline: Inline = { job, holdsRun, done, fallback: "kept" };
    this.inline.set(job.key, inline);
  }

  private async runInline(inline: Inline): Promise<void> {
    const { job } = inline;
    const again = await this.attempt(job);
    if (again || inline.fallback !== "removed") {
      inline.fallback = "removing";
      await this.save(job, async (tx) => {
        if (again) tx.enqueue(again);
        this.removeFallback(tx, inline);
      });
    }
    this.inline.delete(job.key);
    this.places.free(job);
    const successor = this.waitingWith(job)?.get(job.key);
    if (successor) this.startIfFree(successor);
    for (const next of this.waitingWith(job)?.values() ?? []) {
      if (!this.places.hasRoom(job)) break;
      this.startIfFree(next);
    }
  }

  /** Unless a later job of the same key is waiting, whose fallback it has become. */
  private removeFallback(tx: Transaction, inline: Inline): void {
    const { job } = inline;
    if (this.waitingWith(job)?.has(job.key)) return;
    inline.fallback = "removing";
    tx.dequeue(job.key + this.fallbackSuffix);
    tx.afterCommit(() => {
      inline.fallback = "removed";
    });
  }

  private async runStored(job: Job): Promise<void> {
    const key = job.key.replace(this.fallbackSuffix, "");
    const isInline = this.inline.has(key) || this.waitingWith(job)?.has(key);
    const again = isInline ? { ...job, runAt: this.store.clock.now() + this.store.leaseMs } : await this.attempt(job);
    // Returning removes the stored job, so its next run must be saved first, even while the hub is closing.
    while (again && !(await this.save(job, async (tx) => tx.enqueue(again)))) {
      await new Promise((resolve) => setTimeout(resolve, POSTPONE_EVERY_MS).unref());
    }
  }

  private fallbackFor(job: Job): Job {
    return { ...job, key: job.key + this.fallbackSuffix, runAt: this.store.clock.now() + this.store.leaseMs };
  }

  /** Gives the job to keep, if it is not finished. */
  private async attempt(job: Job): Promise<Job | undefined> {
    try {
      // A commit is shared, so the span that is active here may be any caller's.
      const result = await underParent(undefined, () => this.handlers.get(job.task)?.(job.payload as never, job.scope));
      return result && { ...job, runAt: result.againAt };
    } catch (error) {
      this.report(error, `The job ${job.key}`);
      const delay = Math.min(1000 * 2 ** job.failures, LONGEST_BACKOFF_MS);
      return { ...job, runAt: this.store.clock.now() + delay, failures: job.failures + 1 };
    }
  }

  private postponeFallbacks(): void {
    const waiting = [...this.backlog.values()].flatMap((share) => [...share.values()]);
    const running = [...this.inline.values()].filter(({ fallback }) => fallback === "kept");
    for (const { job } of [...running, ...waiting])
      void this.save(job, async (tx) => tx.enqueue(this.fallbackFor(job)));
  }

  /** False if saving failed and is worth trying again. It is not on a closed store, which keeps the job as it was. */
  private save(job: Job, work: (tx: Transaction) => Promise<void>): Promise<boolean> {
    return this.store.transaction(work).then(
      () => true,
      (error: unknown) => {
        this.report(error, `Saving the job ${job.key}`);
        return isHandraiseError(error, "closed");
      },
    );
  }

  private report(error: unknown, what: string): void {
    if (!isHandraiseError(error, "closed"))
      this.log.warn({}, `${what} failed and will be retried: ${messageOf(error)}`);
  }
}
