import type { Job, LockMode, NewEventRow, Param, Transaction } from "../contract.js";
import { postgresDialect } from "./dialect.js";
import type { Result } from "./session.js";
import type { Owned, SharedCommit } from "./shared-commit.js";

const TAKE_LOCK: Record<LockMode, string> = {
  shared: "SELECT pg_advisory_xact_lock_shared(hashtext(current_schema()), hashtext(?))",
  exclusive: "SELECT pg_advisory_xact_lock(hashtext(current_schema()), hashtext(?))",
};

interface Own extends Owned {
  readonly params: readonly Param[];
}

interface Announced extends Own {
  readonly table: string;
  result?: Result;
}

/** One caller's part of a commit. Its writes wait here, and travel with the next statement whose result is needed. */
export class PostgresTransaction implements Transaction {
  readonly dialect = postgresDialect;
  readonly unsent: Own[] = [];
  readonly jobs = new Map<string, Job | null>();
  readonly events: NewEventRow[] = [];
  readonly callbacks: Array<() => void> = [];
  /** Whether the database may hold a change of this caller's. */
  hasWritten = false;
  /** Set when it has stopped, with nothing written, for a lock that this other commit of the process holds. */
  blockedBy: SharedCommit | undefined;
  private announced: Announced[] = [];
  private readonly locks: string[] = [];
  private hasSentChange = false;

  /** Only a first try takes an `expected` number of rows on trust. */
  constructor(
    private readonly commit: SharedCommit,
    private readonly isFirstTry: boolean,
  ) {}

  private get hasUnsentWrites(): boolean {
    return this.unsent.some(({ sql }) => sql !== TAKE_LOCK.shared && sql !== TAKE_LOCK.exclusive);
  }

  async all<Row>(sql: string, params: readonly Param[] = []): Promise<Row[]> {
    const read = this.announced.find((ahead) => ahead.sql === sql && ahead.params.every((p, at) => p === params[at]));
    if (read) this.announced = this.announced.filter((other) => other !== read);
    return (read?.result ?? (await this.send(sql, params))).rows as Row[];
  }

  async get<Row>(sql: string, params: readonly Param[] = []): Promise<Row | undefined> {
    return (await this.all<Row>(sql, params))[0];
  }

  async run(sql: string, params: readonly Param[] = [], expected?: number): Promise<number> {
    if (expected === undefined || !this.isFirstTry) return (await this.send(sql, params)).rowCount ?? 0;
    this.write(`WITH changed AS (${sql} RETURNING 1) SELECT expect_rows(count(*), ${expected}) FROM changed`, params);
    return expected;
  }

  write(sql: string, params: readonly Param[] = []): void {
    this.forgetReadsChangedBy(sql);
    this.unsent.push({ sql, params, owner: this });
  }

  lock(name: string, mode: LockMode): void {
    if (this.locks.includes(`${mode} ${name}`)) return;
    this.locks.push(`${mode} ${name}`);
    // What was read before the lock may change while it is awaited.
    for (const read of this.announced) read.result = undefined;
    this.unsent.push({ sql: TAKE_LOCK[mode], params: [name], owner: this });
  }

  readAhead(table: string, sql: string, params: readonly Param[]): void {
    this.announced.push({ table, sql, params, owner: this });
  }

  enqueue(job: Job): void {
    this.jobs.set(job.key, job);
  }

  dequeue(key: string): void {
    this.jobs.set(key, null);
  }

  appendEvent(event: NewEventRow): void {
    this.events.push(event);
  }

  afterCommit(callback: () => void): void {
    this.callbacks.push(callback);
  }

  private async send(sql: string, params: readonly Param[]): Promise<Result> {
    const isRead = /^\s*SELECT\b/i.test(sql);
    if (!isRead) this.forgetReadsChangedBy(sql);
    const ahead = this.announced.filter(({ result }) => result === undefined);
    const statements = [...this.unsent, { sql, params, owner: this }, ...ahead];
    this.claimLocks(statements);
    this.hasWritten ||= this.hasUnsentWrites || !/^\s*(SELECT|INSERT|UPDATE|DELETE)\b/i.test(sql);
    this.hasSentChange ||= this.hasWritten || !isRead;
    this.unsent.length = 0;
    const results = await this.commit.send(statements);
    for (const read of ahead.reverse()) read.result = results.pop();
    const result = results.pop() as Result;
    this.hasWritten ||= !isRead && result.rowCount !== 0;
    return result;
  }

  /**
   * Two shared commits that waited for each other's rows would deadlock, so a caller steps aside while it still can.
   * A lock goes by its statement's first parameter. That is only a guess to save time: the database does the locking.
   */
  private claimLocks(statements: readonly Own[]): void {
    for (const { sql, params } of statements) {
      if (sql !== TAKE_LOCK.exclusive && !sql.endsWith(postgresDialect.forUpdate)) continue;
      const lock = String(params[0]);
      const holder = this.commit.claim(lock);
      if (!holder) continue;
      if (this.hasSentChange) this.commit.queueFor(lock);
      else this.blockedBy ??= holder;
    }
    if (this.blockedBy) throw new Error("This transaction will be run again, when a lock is free.");
  }

  private forgetReadsChangedBy(sql: string): void {
    if (this.announced.length > 0) this.announced = this.announced.filter(({ table }) => !sql.includes(table));
  }
}
