import type { RunOnceOptions } from "graphile-worker";
import type pg from "pg";
import type { Job, JobRunner, JobRunnerOptions, Store } from "../contract.js";
import { Places, type Share } from "../shares.js";
import type { Connections } from "./connections.js";
import { type Graphile, graphileOptions, jobName, loadGraphile, scopedPrefix, taskName } from "./graphile.js";
import { adapted, JobTable, takesJob } from "./job-table.js";
import { explain } from "./postgres-errors.js";

const POLL_MS = 1000;
const NO_ROWS = { rows: [] };

/**
 * graphile-worker takes, locks and completes the jobs. Its workers are started only while jobs are due and end when
 * none is left, so that an idle hub holds no timers of theirs and the store's clock decides what is due.
 */
export class PostgresJobRunner implements JobRunner {
  /** The workers that are running, by the name that they lock jobs under. */
  private readonly workers = new Map<string, Promise<void>>();
  private readonly places: Places;
  private readonly ticker = setInterval(() => this.tick(), POLL_MS).unref();
  private readonly table: JobTable;
  /** The options are by task name, because graphile-worker caches one list of task ids for each options object. */
  private graphile: { library: Graphile; options: Map<string, RunOnceOptions> } | undefined;
  private timer: { at: number; cancel(): void } | undefined;
  private polling: Promise<void> = Promise.resolve();
  private pollQueued = false;
  /** After a fault no job is taken until the next tick. */
  private isPaused = false;
  private hasReported = false;
  private stopped = false;

  constructor(
    private readonly store: Store,
    private readonly connections: Connections,
    private readonly options: JobRunnerOptions,
  ) {
    this.table = new JobTable(connections);
    this.places = new Places(options.concurrency);
    this.refresh();
  }

  refresh(): void {
    if (this.pollQueued) return;
    this.pollQueued = true;
    this.polling = this.polling.then(() => {
      this.pollQueued = false;
      return this.poll().catch((error: unknown) => this.pauseAfter(error));
    });
  }

  wakeAt(at: number): void {
    if (this.stopped || (this.timer && this.timer.at <= at)) return;
    this.timer?.cancel();
    const cancel = this.store.clock.at(at, () => {
      this.timer = undefined;
      return this.runDue();
    });
    this.timer = { at, cancel };
  }

  async runDue(): Promise<void> {
    for (;;) {
      this.refresh();
      await this.polling;
      if (this.workers.size === 0) return;
      await Promise.all(this.workers.values());
    }
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.timer?.cancel();
    await this.polling;
    await Promise.all(this.workers.values());
    clearInterval(this.ticker);
  }

  /** Renews the locks of the running jobs, and polls in case a notification was missed. */
  private tick(): void {
    if (this.connections.pool.ending) {
      clearInterval(this.ticker);
      return;
    }
    this.isPaused = false;
    this.refresh();
    if (this.workers.size === 0) return;
    this.table.renew(this.workerIds(), this.store.clock.now()).catch((error: unknown) => this.pauseAfter(error));
  }

  private async poll(): Promise<void> {
    if (this.stopped || this.isPaused) return;
    await this.recoverLostJobs();
    const { concurrency } = this.options;
    const tasks = this.options.tasks();
    const except = this.places.full().map(taskName);
    const next = await this.table.next(
      { names: tasks.map(jobName), prefixes: tasks.map(scopedPrefix), except },
      concurrency,
    );
    this.hasReported = false;
    const now = this.store.clock.now();
    for (const job of next) {
      if (job.runAt > now) return this.wakeAt(job.runAt);
      if (this.places.hasRoom(job)) await this.startWorker(job);
    }
    // Due jobs of other shares may be behind these.
    if (next.length === concurrency) this.refresh();
  }

  private async recoverLostJobs(): Promise<void> {
    const oldest = await this.table.oldestRenewal(this.workerIds());
    if (oldest === undefined) return;
    const silentSince = this.store.clock.now() - this.store.leaseMs;
    if (oldest > silentSince) this.wakeAt(oldest + this.store.leaseMs);
    else await this.table.recover(silentSince + 1, this.workerIds());
  }

  private async startWorker(share: Share): Promise<void> {
    const { jobSchema, shown } = this.connections.address;
    if (!this.graphile) {
      const library = await loadGraphile(this.connections).catch((error: unknown) => {
        throw explain(error, shown);
      });
      this.graphile = { library, options: new Map() };
    }
    // graphile-worker does not wait for the query that completes a job, so that is done here.
    let queries: Promise<unknown> = Promise.resolve();
    const query = (config: pg.QueryConfig): Promise<unknown> => {
      queries = queries.then(() => this.queryForWorker(config));
      return queries;
    };
    const { library } = this.graphile;
    const name = taskName(share);
    const options = this.graphile.options.get(name) ?? { ...graphileOptions(library, jobSchema), useNodeTime: true };
    // Nothing is kept for a tenant, of which there may be many thousands.
    if (!share.scope) this.graphile.options.set(name, options);
    const tasks = { [name]: (job: unknown): Promise<void> => this.options.run(job as Job) };
    const worker = library.runTaskListOnce(options, tasks, { query } as unknown as pg.PoolClient);
    this.places.take(share);
    const done = worker.promise
      .catch((error: unknown) => this.pauseAfter(error))
      .then(() => queries)
      .then(() => {
        this.workers.delete(worker.id);
        this.places.free(share);
        this.refresh();
      });
    this.workers.set(worker.id, done);
  }

  /** Never rejects, since graphile-worker would let that end the process. Given no job, a worker ends. */
  private async queryForWorker(config: pg.QueryConfig): Promise<unknown> {
    if (takesJob(config) && (this.stopped || this.isPaused)) return NO_ROWS;
    try {
      return await this.connections.forward(adapted(config, this.store.clock.now()));
    } catch (error) {
      // graphile-worker caches the task ids by its options object, and may just have cached NO_ROWS, so start afresh.
      this.graphile = undefined;
      this.pauseAfter(error);
      return NO_ROWS;
    }
  }

  private workerIds(): string[] {
    return [...this.workers.keys()];
  }

  private pauseAfter(error: unknown): void {
    this.isPaused = true;
    if (!this.hasReported && !this.stopped) this.options.onError(error);
    this.hasReported = true;
  }
}
