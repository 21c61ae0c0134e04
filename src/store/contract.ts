import type { Clock } from "../base/clock.js";
import type { Json } from "../base/values.js";

export type Param = string | number | Uint8Array | null;

/** All that a query may need to say differently on SQLite and PostgreSQL. */
export interface Dialect {
  readonly name: "sqlite" | "postgres";
  /** Ends a SELECT that locks its rows until the transaction ends. */
  readonly forUpdate: string;
  /** The type of a primary key that counts up, and never hands a number out twice. */
  readonly serial: string;
  readonly bytes: string;
  /** A test that `column` is in a list, which is bound to one parameter as `JSON.stringify(list)`. */
  inList(column: string, of: "text" | "integer"): string;
}

/** Runs SQL with `?` for parameters. Each distinct text is prepared once. Outside the store, use `query.ts` instead. */
export interface Reader {
  readonly dialect: Dialect;
  /** Whose rows the queries of `query.ts` reach. Undefined for the default tenant. See `tenants.ts`. */
  readonly tenant?: string;
  readonly isAcrossTenants?: boolean;
  all<Row>(sql: string, params?: readonly Param[]): Promise<Row[]>;
  get<Row>(sql: string, params?: readonly Param[]): Promise<Row | undefined>;
}

/** Work for some process to do at or after `runAt`. It may run more than once, so its handler is idempotent. */
export interface Job {
  /** Names the handler. A process takes only the tasks that it has a handler for. */
  readonly task: string;
  /** The named tenant whose work it is. With the task, it names the job's share of capacity. */
  readonly scope?: string;
  /** Names the piece of work, across all scopes. Enqueueing a key again replaces its job. */
  readonly key: string;
  readonly payload: Json;
  readonly runAt: number;
  /** How often its handler has thrown. */
  readonly failures: number;
}

export type LockMode = "shared" | "exclusive";

export interface Transaction extends Reader {
  /**
   * Runs a statement and gives the number of rows that it changed. Given the number that is `expected`, PostgreSQL saves
   * the round trip: it takes that on trust, and if it was wrong, runs this whole transaction again and asks.
   */
  run(sql: string, params?: readonly Param[], expected?: number): Promise<number>;
  /** A statement whose result is not needed. Later statements see its effect; its failure fails the transaction. */
  write(sql: string, params?: readonly Param[]): void;
  /**
   * Prefetches a read of `table`. On PostgreSQL it is sent with the next statement, to save a round trip, and its rows
   * serve the next identical read, unless this transaction has written to that table meanwhile.
   */
  readAhead(table: string, sql: string, params: readonly Param[]): void;
  /**
   * Holds a named lock from before the next statement until the transaction ends. It costs no round trip. On SQLite,
   * where transactions take turns anyway, it does nothing.
   */
  lock(name: string, mode: LockMode): void;
  enqueue(job: Job): void;
  dequeue(key: string): void;
  /** Adds a row to `events`. Rows may become visible out of the order of their `seq`: see `lastEventSeq`. */
  appendEvent(event: NewEventRow): void;
  /** Runs once the transaction is on disk, before its caller continues. */
  afterCommit(callback: () => void): void;
}

export interface NewEventRow {
  /** A tenant's transaction sets it. */
  tenant?: string;
  at: number;
  type: string;
  questionId: string | null;
  runId: string | null;
  actor: string | null;
  data: string | null;
  proof: string;
}

export interface JobRunnerOptions {
  /** Read again after each `refresh`. */
  tasks(): readonly string[];
  /** Never rejects. When it resolves the job is removed, unless its key was enqueued again meanwhile. */
  run(job: Job): Promise<void>;
  /** How many jobs of each share may run at once. */
  concurrency: number;
  onError(error: unknown): void;
}

/** Takes due jobs from the store. The job of a process that died is taken by another. */
export interface JobRunner {
  refresh(): void;
  /** Runs the jobs that are due now, and resolves when none is left. */
  runDue(): Promise<void>;
  /** Takes no more jobs, and resolves when those that are running have ended. */
  stop(): Promise<void>;
}

export interface Store extends Reader {
  /** The injected clock, or else the one that every process on this store shares. */
  readonly clock: Clock;
  /** The file's path, or the address without its password. */
  readonly location: string;
  /** How long a process may be silent before others take over its work. */
  readonly leaseMs: number;
  /**
   * Resolves once the work is on disk. Transactions share commits, may run side by side, and may be run again, so
   * `work` awaits nothing but `tx` (never this store, a model or the network) and has no other effects.
   */
  transaction<T>(work: (tx: Transaction) => Promise<T>): Promise<T>;
  /** Gives `read` the store as it was at one moment, for as long as it takes. Writers are not held up. */
  snapshot<T>(read: (reader: Reader) => Promise<T>): Promise<T>;
  /** The `seq` of the last event, once no lower one can still appear. A reader with a cursor that stops there skips none. */
  lastEventSeq(): Promise<number>;
  /** Calls back soon after any process has committed an event, and perhaps at other times. Returns the unsubscribe. */
  onChange(listener: () => void): () => void;
  startJobs(options: JobRunnerOptions): JobRunner;
  close(): Promise<void>;
}
