import { resolve } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { type Clock, realClock } from "../../base/clock.js";
import { deferred } from "../../base/deferred.js";
import type { JobRunner, JobRunnerOptions, Param, Reader, Store, Transaction } from "../contract.js";
import { reachFaultPoint } from "../fault-points.js";
import { Connection, MEMORY, sqliteDialect } from "./connection.js";
import { explain } from "./sqlite-errors.js";
import { SqliteJobRunner } from "./sqlite-job-runner.js";
import { SqliteTransaction } from "./sqlite-transaction.js";

/** SQLite cannot signal another process, so the file's change counter is polled, once for the whole hub. */
const POLL_MS = 100;
const MOST_PER_COMMIT = 256;
const LONGEST_TURN_MS = 25;

interface Queued {
  work(tx: Transaction): Promise<unknown>;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}
type Attempt = { tx: SqliteTransaction; value: unknown } | { error: unknown };

export async function openSqlite(path: string, clock: Clock = realClock()): Promise<Store> {
  return new SqliteStore(await Connection.open(path === MEMORY ? path : resolve(path)), clock);
}

class SqliteStore implements Store {
  readonly dialect = sqliteDialect;
  readonly leaseMs = 3500;
  readonly location: string;
  private readonly queue: Queued[] = [];
  private readonly listeners = new Set<() => void>();
  private readonly watcher: NodeJS.Timeout | undefined;
  private runner: SqliteJobRunner | undefined;
  private draining: Promise<void> | undefined;
  /** Set while uncommitted rows are visible on the connection. */
  private committing: Promise<unknown> | undefined;
  private dataVersion: unknown;
  /** When the first read of this turn of the event loop began. */
  private turnBeganAt: number | undefined;
  /** Shared by the reads that wait: with a timer each, waking thousands of them would use up the next turn. */
  private turnEnded: Promise<void> | undefined;

  constructor(
    private readonly connection: Connection,
    readonly clock: Clock,
  ) {
    this.location = connection.path;
    if (this.location !== MEMORY) this.watcher = setInterval(() => this.poll(), POLL_MS).unref();
  }

  all<Row>(sql: string, params: readonly Param[] = []): Promise<Row[]> {
    return this.read(() => this.connection.query(sql).all<Row>(params));
  }

  get<Row>(sql: string, params: readonly Param[] = []): Promise<Row | undefined> {
    return this.read(() => this.connection.query(sql).get<Row>(params));
  }

  async lastEventSeq(): Promise<number> {
    return (await this.get<{ seq: number | null }>("SELECT max(seq) AS seq FROM events"))?.seq ?? 0;
  }

  transaction<T>(work: (tx: Transaction) => Promise<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.queue.push({ work, resolve, reject });
      this.draining ??= this.drain();
    });
  }

  async snapshot<T>(read: (reader: Reader) => Promise<T>): Promise<T> {
    // No second connection can reach a store in memory.
    if (this.location === MEMORY) return this.transaction(read);
    const connection = await Connection.open(this.location);
    try {
      connection.db.exec("BEGIN");
      return await read(new SqliteTransaction(connection));
    } finally {
      connection.close();
    }
  }

  onChange(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  startJobs(options: JobRunnerOptions): JobRunner {
    this.runner = new SqliteJobRunner(this, options);
    return this.runner;
  }

  async close(): Promise<void> {
    clearInterval(this.watcher);
    this.listeners.clear();
    while (this.draining) await this.draining;
    this.connection.close();
  }

  /** A read needs no I/O, so a loop of them, as in an export or in statistics, would never let other work in. */
  private async read<T>(query: () => T): Promise<T> {
    while (this.committing || this.hasHadLongTurn()) await (this.committing ?? this.turnEnded);
    try {
      return query();
    } catch (error) {
      throw explain(error, this.location);
    }
  }

  private hasHadLongTurn(): boolean {
    if (this.turnBeganAt !== undefined) return performance.now() - this.turnBeganAt > LONGEST_TURN_MS;
    this.turnBeganAt = performance.now();
    this.turnEnded = nextTurn().then(() => {
      this.turnBeganAt = undefined;
    });
    return false;
  }

  /** Everything queued during one turn of the event loop shares a commit, and so one wait for the disk. */
  private async drain(): Promise<void> {
    do {
      await nextTurn();
      const batch = this.queue.splice(0, MOST_PER_COMMIT);
      const attempts = await this.commit(batch).catch((error: unknown): Attempt[] => batch.map(() => ({ error })));
      for (const [index, attempt] of attempts.entries()) this.report(batch[index] as Queued, attempt);
      for (const listener of this.listeners) listener();
    } while (this.queue.length > 0);
    this.draining = undefined;
  }

  private async commit(batch: readonly Queued[]): Promise<Attempt[]> {
    try {
      return await this.connection.whenUnlocked(() => {
        this.connection.prepared("BEGIN IMMEDIATE").run();
        const { promise, resolve: end } = deferred();
        this.committing = promise;
        return this.attemptAll(batch).finally(() => {
          this.committing = undefined;
          end();
        });
      });
    } catch (error) {
      throw explain(error, this.location);
    }
  }

  private async attemptAll(batch: readonly Queued[]): Promise<Attempt[]> {
    const { connection } = this;
    try {
      if (batch.length > 1) connection.prepared("SAVEPOINT batch").run();
      const attempts = await this.takeTurns(batch, false);
      const events = (): string[] => attempts.flatMap((attempt) => ("tx" in attempt ? attempt.tx.eventTypes : []));
      reachFaultPoint("before-commit", events);
      connection.checkStillOnDisk();
      connection.prepared("COMMIT").run();
      reachFaultPoint("after-commit", events);
      return attempts;
    } finally {
      if (connection.db.inTransaction) connection.prepared("ROLLBACK").run();
    }
  }

  /** A savepoint for each caller copies every page that it changes, so they are used only once one has to be undone. */
  private async takeTurns(batch: readonly Queued[], withSavepoints: boolean): Promise<Attempt[]> {
    const { connection } = this;
    const attempts: Attempt[] = [];
    for (const { work } of batch) {
      const tx = new SqliteTransaction(connection);
      if (withSavepoints) connection.prepared("SAVEPOINT work").run();
      try {
        attempts.push({ tx, value: await work(tx) });
      } catch (error) {
        // A full disk makes SQLite roll the whole transaction back.
        if (batch.length === 1 || !connection.db.inTransaction) throw error;
        if (withSavepoints) connection.prepared("ROLLBACK TO work").run();
        else if (tx.hasWritten) {
          connection.prepared("ROLLBACK TO batch").run();
          return this.takeTurns(batch, true);
        }
        attempts.push({ error: explain(error, this.location) });
      }
      if (withSavepoints) connection.prepared("RELEASE work").run();
    }
    return attempts;
  }

  private report(queued: Queued, attempt: Attempt): void {
    if ("error" in attempt) {
      queued.reject(attempt.error);
      return;
    }
    for (const job of attempt.tx.enqueued) this.runner?.expect(job);
    for (const callback of attempt.tx.callbacks) callback();
    queued.resolve(attempt.value);
  }

  private poll(): void {
    if (this.committing || (this.listeners.size === 0 && !this.runner)) return;
    try {
      const version = this.connection.prepared("PRAGMA data_version").pluck().get();
      if (version === this.dataVersion) return;
      this.dataVersion = version;
    } catch {
      // The next poll tries again, and any real use of the store reports the fault.
      return;
    }
    this.runner?.refresh();
    for (const listener of this.listeners) listener();
  }
}
