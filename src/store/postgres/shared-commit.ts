import { isDeepStrictEqual } from "node:util";
import type { Job, NewEventRow, Param, Transaction } from "../contract.js";
import { type Session, StatementFailure } from "./connections.js";
import { postgresDialect } from "./dialect.js";
import type { Result, Statement } from "./flight.js";
import { jobName, taskName } from "./graphile.js";
import { encodeNotice, type Notice } from "./notices.js";
import { arrayLiteral } from "./routines.js";

/**
 * A flight is the statements of one round trip. The server times a frozen client out only between flights, so a flight
 * must fit the socket's buffer, or else begin with its one large statement.
 */
const FLIGHT_BYTES = 64_000;
const FINISH = `SELECT finish_commit(${Array(14).fill("?").join(", ")})`;

interface Owned extends Statement {
  readonly owner?: PostgresTransaction;
}

interface Announced extends Owned {
  readonly table: string;
  result?: Result;
}

/** One caller's part of a commit. Its writes wait here, and travel with the next statement whose result is needed. */
export class PostgresTransaction implements Transaction {
  readonly dialect = postgresDialect;
  readonly unsent: Owned[] = [];
  readonly jobs = new Map<string, Job | null>();
  readonly events: NewEventRow[] = [];
  readonly callbacks: Array<() => void> = [];
  hasWritten = false;
  private announced: Announced[] = [];

  constructor(private readonly commit: SharedCommit) {}

  async all<Row>(sql: string, params: readonly Param[] = []): Promise<Row[]> {
    const read = this.announced.find((ahead) => ahead.sql === sql && isDeepStrictEqual(ahead.params, params));
    if (read) this.announced = this.announced.filter((other) => other !== read);
    return (read?.result ?? (await this.send(sql, params, true))).rows as Row[];
  }

  async get<Row>(sql: string, params: readonly Param[] = []): Promise<Row | undefined> {
    return (await this.all<Row>(sql, params))[0];
  }

  async run(sql: string, params: readonly Param[] = []): Promise<number> {
    return (await this.send(sql, params, false)).count;
  }

  write(sql: string, params: readonly Param[] = []): void {
    this.forgetReadsChangedBy(sql);
    this.unsent.push({ sql, params, owner: this });
  }

  readAhead(table: string, sql: string, params: readonly Param[]): void {
    this.announced.push({ table, sql, params, wantsRows: true, owner: this });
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

  private async send(sql: string, params: readonly Param[], wantsRows: boolean): Promise<Result> {
    this.hasWritten ||= this.unsent.length > 0 || !/^\s*(SELECT|INSERT|UPDATE|DELETE)\b/i.test(sql);
    const isRead = /^\s*SELECT\b/i.test(sql);
    if (!isRead) this.forgetReadsChangedBy(sql);
    const ahead = this.announced.filter(({ result }) => result === undefined);
    const results = await this.commit.send([
      ...this.unsent.splice(0),
      { sql, params, wantsRows, owner: this },
      ...ahead,
    ]);
    for (const read of ahead.reverse()) read.result = results.pop();
    const result = results.pop() as Result;
    this.hasWritten ||= result.count > 0 && !isRead;
    return result;
  }

  private forgetReadsChangedBy(sql: string): void {
    if (this.announced.length > 0) this.announced = this.announced.filter(({ table }) => !sql.includes(table));
  }
}

/** One database transaction, which several callers use in turn. */
export class SharedCommit {
  /** Once set, the database has given up the transaction. */
  failure: StatementFailure | undefined;
  /** The number under which `commits` records it, from the moment that COMMIT may have left. */
  number: number | undefined;
  private readonly unsent: Owned[];
  private readonly jobs = new Map<string, Job | null>();
  private readonly events: NewEventRow[] = [];
  private hasWrites = false;
  private sending: Promise<unknown> = Promise.resolve();

  constructor(
    readonly session: Session,
    lockTimeoutMs: number,
  ) {
    this.unsent = ["BEGIN", `SET LOCAL lock_timeout = ${lockTimeoutMs}`].map((sql) => ({ sql, params: [] }));
  }

  /** The caller whose statement failed, if it was one caller's. */
  get culprit(): PostgresTransaction | undefined {
    return (this.failure?.statement as Owned | undefined)?.owner;
  }

  get notice(): Notice {
    let dueAt: number | null = null;
    for (const job of this.jobs.values()) if (job && (dueAt === null || job.runAt < dueAt)) dueAt = job.runAt;
    return { hasEvents: this.events.length > 0, dueAt };
  }

  eventTypes(): string[] {
    return this.events.map(({ type }) => type);
  }

  /** Takes over the unsent writes, jobs and events of a caller that succeeded. */
  accept(tx: PostgresTransaction): void {
    this.hasWrites ||= tx.hasWritten || tx.unsent.length + tx.jobs.size + tx.events.length > 0;
    for (const statement of tx.unsent) this.unsent.push(statement);
    for (const [key, job] of tx.jobs) this.jobs.set(key, job);
    for (const event of tx.events) this.events.push(event);
  }

  /** The results end with those of these statements. */
  send(statements: readonly Owned[]): Promise<Result[]> {
    const flights = intoFlights([...this.unsent.splice(0), ...statements]);
    const sent = this.sending.then(() => this.fly(flights));
    this.sending = sent.catch(() => {});
    return sent;
  }

  async commit(sender: string): Promise<void> {
    const end = { sql: "COMMIT", params: [] };
    if (this.hasWrites) this.number = ++this.session.commits;
    await this.send(this.hasWrites ? [this.finish(sender), end] : [end]);
  }

  async rollBack(): Promise<void> {
    await this.sending;
    if (this.session.isSpent) return;
    await this.session.client.query("ROLLBACK").catch(() => {
      this.session.isSpent = true;
    });
  }

  private async fly(flights: readonly Owned[][]): Promise<Result[]> {
    if (this.failure) throw this.failure;
    try {
      const results: Result[] = [];
      for (const flight of flights) results.push(...(await this.session.send(flight)));
      return results;
    } catch (error) {
      this.failure = error instanceof StatementFailure ? error : new StatementFailure(error);
      throw this.failure;
    }
  }

  private finish(sender: string): Statement {
    const added = [...this.jobs.values()].filter((job) => job !== null);
    const lists = [
      [...this.jobs].filter(([, job]) => job === null).map(([key]) => jobName(key)),
      added.map(({ key }) => jobName(key)),
      added.map(taskName),
      added.map((job) => JSON.stringify(job)),
      added.map(({ runAt }) => runAt),
      ...(["at", "type", "questionId", "runId", "actor", "data"] as const).map((field) =>
        this.events.map((event) => event[field]),
      ),
    ];
    const notice = encodeNotice(this.notice, sender);
    return { sql: FINISH, params: [this.session.id, this.session.commits, notice, ...lists.map(arrayLiteral)] };
  }
}

function intoFlights(statements: readonly Owned[]): Owned[][] {
  const flights: Owned[][] = [[]];
  let bytes = 0;
  for (const statement of statements) {
    let size = 50;
    for (const param of statement.params) size += typeof param === "number" ? 20 : (param?.length ?? 0);
    // COMMIT never travels apart from `finish_commit`, whose lock holds up every other process.
    if (bytes > 0 && bytes + size > FLIGHT_BYTES && statement.sql !== "COMMIT") {
      flights.push([]);
      bytes = 0;
    }
    flights.at(-1)?.push(statement);
    bytes += size;
  }
  return flights;
}
