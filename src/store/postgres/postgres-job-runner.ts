import type { RunOnceOptions } from "graphile-worker";
import type pg from "pg";
import { isoTime } from "../../base/clock.js";
import type { Job, JobRunner, JobRunnerOptions, Store } from "../contract.js";
import { Places, type Share } from "../shares.js";
import type { Connections } from "./connections.js";
import { type Graphile, graphileOptions, jobName, loadGraphile, scopedPrefix, taskName } from "./graphile.js";
import { explain } from "./postgres-errors.js";
import { arrayLiteral } from "./routines.js";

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
  private readonly jobTable: string;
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
    this.jobTable = `"${connections.address.jobSchema}"._private_jobs`;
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
    const sql = `UPDATE ${this.jobTable} SET locked_at = to_timestamp(?::float8 / 1000) WHERE id IN (
      SELECT id FROM ${this.jobTable} WHERE locked_at IS NOT NULL AND locked_by = ANY (?) FOR UPDATE SKIP LOCKED)`;
    this.connections
      .query(sql, [this.store.clock.now(), this.workerIds()], 0)
      .catch((error: unknown) => this.pauseAfter(error));
  }

  private async poll(): Promise<void> {
    if (this.stopped || this.isPaused) return;
    await this.recoverLostJobs();
    const { concurrency } = this.options;
    const tasks = this.options.tasks();
    const names = [tasks.map(jobName), tasks.map(scopedPrefix), this.places.full().map(taskName)];
    const next = await this.connections.query<{ payload: string }>(
      `SELECT payload FROM ${this.jobTable} WHERE is_available AND task_id = ANY (ARRAY(
         SELECT id FROM "${this.connections.address.jobSchema}"._private_tasks
         WHERE (identifier = ANY (?) OR split_part(identifier, '/', 1) = ANY (?)) AND identifier <> ALL (?)))
       ORDER BY priority, run_at LIMIT ?`,
      [...names.map(arrayLiteral), concurrency],
      0,
    );
    this.hasReported = false;
    const now = this.store.clock.now();
    for (const { payload } of next) {
      const job: Job = JSON.parse(payload);
      if (job.runAt > now) return this.wakeAt(job.runAt);
      if (this.places.hasRoom(job)) await this.startWorker(job);
    }
    // Due jobs of other shares may be behind these.
    if (next.length === concurrency) this.refresh();
  }

  private async recoverLostJobs(): Promise<void> {
    const [oldest] = await this.connections.query<{ at: number }>(
      `SELECT ceil(extract(epoch FROM locked_at) * 1000) AS at FROM ${this.jobTable}
       WHERE locked_at IS NOT NULL AND locked_by <> ALL (?) ORDER BY locked_at LIMIT 1`,
      [this.workerIds()],
      0,
    );
    if (!oldest) return;
    const silentSince = this.store.clock.now() - this.store.leaseMs;
    if (oldest.at > silentSince) this.wakeAt(oldest.at + this.store.leaseMs);
    else await this.connections.query("SELECT recover_jobs(?, ?)", [silentSince + 1, this.workerIds()], 0);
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
    this.graphile.options.set(name, options);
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
    const takesJob = config.name?.startsWith("get_job");
    if (takesJob && (this.stopped || this.isPaused)) return NO_ROWS;
    const readsTime = takesJob || config.name?.startsWith("clear_stale_locks");
    // With `useNodeTime` the last parameter is this host's time, which is replaced by the store's.
    const values = readsTime ? config.values?.with(-1, isoTime(this.store.clock.now())) : config.values;
    try {
      return await this.connections.pool.query({ ...config, values });
    } catch (error) {
      // graphile-worker caches the task ids by its options object, and may just have cached NO_ROWS, so start afresh.
      this.graphile = undefined;
      this.pauseAfter(explain(error, this.store.location));
      return NO_ROWS;
    }
  }

  private workerIds(): string {
    return arrayLiteral([...this.workers.keys()]);
  }

  private pauseAfter(error: unknown): void {
    this.isPaused = true;
    if (!this.hasReported && !this.stopped) this.options.onError(error);
    this.hasReported = true;
  }
}
