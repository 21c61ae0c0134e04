import { deferred } from "../../base/deferred.js";
import type { Job, NewEventRow } from "../contract.js";
import { jobName, taskName } from "./graphile.js";
import type { Notice } from "./notices.js";
import { type Result, type Session, type Statement, StatementFailure } from "./session.js";

/**
 * A flight is the statements of one round trip. The server does not time a frozen client out between the messages of
 * a statement, so a flight must fit the socket's buffer, or else begin with its one large statement.
 */
const FLIGHT_BYTES = 64_000;
const FINISH = `SELECT finish_commit(${Array(15).fill("?").join(", ")})`;
const COMMIT: Statement = { sql: "COMMIT" };

export interface Owned extends Statement {
  /** The transaction of the caller whose statement it is. */
  readonly owner?: object;
}

/** What a caller that has succeeded leaves to be saved. */
interface Part {
  readonly unsent: readonly Owned[];
  readonly jobs: ReadonlyMap<string, Job | null>;
  readonly events: readonly NewEventRow[];
  readonly hasWritten: boolean;
}

/** One database transaction, which several callers use in turn. */
export class SharedCommit {
  /** Once set, the database has given up the transaction. */
  failure: StatementFailure | undefined;
  /** The number under which `commits` records it, from the moment that COMMIT may have left. */
  number: number | undefined;
  private waitsFor: SharedCommit | undefined;
  private readonly ending = deferred();
  private readonly unsent: Owned[];
  private readonly jobs = new Map<string, Job | null>();
  private readonly events: NewEventRow[] = [];
  private readonly claims: string[] = [];
  private hasWrites = false;
  private hasBegun = false;
  private sending: Promise<unknown> = Promise.resolve();

  /** `lockHolders` is common to the commits of one store. */
  constructor(
    readonly session: Session,
    lockTimeoutMs: number,
    private readonly lockHolders: Map<string, SharedCommit>,
  ) {
    // A prepared statement keeps its plan, and one that was made for a table of a few rows would go on reading it whole.
    this.unsent = [{ sql: `BEGIN; SET LOCAL lock_timeout = ${lockTimeoutMs}; SET LOCAL enable_seqscan = off` }];
  }

  /** The transaction of the caller whose statement failed, if it was one caller's. */
  get culprit(): object | undefined {
    return (this.failure?.statement as Owned | undefined)?.owner;
  }

  get notice(): Notice {
    let dueAt: number | null = null;
    for (const job of this.jobs.values()) if (job && (dueAt === null || job.runAt < dueAt)) dueAt = job.runAt;
    return { hasEvents: this.events.length > 0, dueAt };
  }

  get ended(): Promise<void> {
    return this.ending.promise;
  }

  eventTypes(): string[] {
    return this.events.map(({ type }) => type);
  }

  /** Notes that this commit takes a lock, unless another of the process has it. Then it gives that one. */
  claim(lock: string): SharedCommit | undefined {
    const holder = this.lockHolders.get(lock);
    if (holder) return holder === this ? undefined : holder;
    this.lockHolders.set(lock, this);
    this.claims.push(lock);
    return undefined;
  }

  /** Sends nothing more until it has claimed the lock. If that would be a deadlock, the database is left to break it. */
  queueFor(lock: string): void {
    this.sending = this.sending.then(async () => {
      for (let holder = this.claim(lock); holder && !holder.isBehind(this); holder = this.claim(lock)) {
        this.waitsFor = holder;
        await holder.ended;
        this.waitsFor = undefined;
      }
    });
  }

  accept({ unsent, jobs, events, hasWritten }: Part): void {
    this.hasWrites ||= hasWritten || unsent.length + jobs.size + events.length > 0;
    for (const statement of unsent) this.unsent.push(statement);
    for (const [key, job] of jobs) this.jobs.set(key, job);
    for (const event of events) this.events.push(event);
  }

  /** The results end with those of these statements. */
  send(statements: readonly Owned[]): Promise<Result[]> {
    this.hasBegun = true;
    const flights = intoFlights([...this.unsent.splice(0), ...statements]);
    const sent = this.sending.then(() => this.fly(flights));
    this.sending = sent.catch(() => {});
    return sent;
  }

  async commit(): Promise<void> {
    if (this.hasWrites) {
      this.number = ++this.session.commits;
      await this.send([this.finish(), COMMIT]);
    } else if (this.hasBegun) await this.send([COMMIT]);
  }

  async rollBack(): Promise<void> {
    await this.sending;
    if (this.session.isBroken) return;
    await this.session.send([{ sql: "ROLLBACK" }]).catch(() => {
      this.session.isBroken = true;
    });
  }

  /** Gives back its connection, and lets those go on who wait for its locks. */
  end(): void {
    this.session.release();
    for (const lock of this.claims) this.lockHolders.delete(lock);
    this.ending.resolve();
  }

  private isBehind(other: SharedCommit): boolean {
    return this.waitsFor === other || (this.waitsFor?.isBehind(other) ?? false);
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

  private finish(): Statement {
    const added = [...this.jobs.values()].filter((job) => job !== null);
    const lists = [
      [...this.jobs].filter(([, job]) => job === null).map(([key]) => jobName(key)),
      added.map(({ key }) => jobName(key)),
      added.map(taskName),
      added.map((job) => JSON.stringify(job)),
      added.map(({ runAt }) => runAt),
      ...(["at", "type", "questionId", "runId", "actor", "data", "proof"] as const).map((field) =>
        this.events.map((event) => event[field]),
      ),
      this.events.map(({ tenant = "" }) => tenant),
    ];
    return { sql: FINISH, params: [this.session.id, this.session.commits, ...lists] };
  }
}

function intoFlights(statements: readonly Owned[]): Owned[][] {
  const flights: Owned[][] = [[]];
  let bytes = 0;
  for (const statement of statements) {
    const size = 50 + sizeOf(statement.params);
    // COMMIT never travels apart from `finish_commit`, after which readers of events wait for it.
    if (bytes > 0 && bytes + size > FLIGHT_BYTES && statement !== COMMIT) {
      flights.push([]);
      bytes = 0;
    }
    flights.at(-1)?.push(statement);
    bytes += size;
  }
  return flights;
}

function sizeOf(value: unknown): number {
  if (Array.isArray(value)) return value.reduce((sum: number, item) => sum + sizeOf(item), 0);
  return typeof value === "string" || value instanceof Uint8Array ? value.length : 20;
}
