import type { Clock } from "../../base/clock.js";
import type { JobRunner, JobRunnerOptions, Param, Reader, Store, Transaction } from "../contract.js";
import { parseAddress } from "./address.js";
import { Committer } from "./committer.js";
import { Connections } from "./connections.js";
import { followDatabaseClock } from "./database-clock.js";
import { postgresDialect } from "./dialect.js";
import { migrate } from "./migrate.js";
import { type Notice, Notices } from "./notices.js";
import { PostgresJobRunner } from "./postgres-job-runner.js";
import type { Session } from "./session.js";
import { SharedReads } from "./shared-reads.js";

const POLL_MS = 1000;

export async function openPostgres(address: string, clock?: Clock): Promise<Store> {
  const connections = new Connections(parseAddress(address));
  const closing = new AbortController();
  try {
    await connections.refuseTransactionPooling();
    await migrate(connections);
    return new PostgresStore(connections, clock ?? (await followDatabaseClock(connections, closing.signal)), closing);
  } catch (error) {
    await connections.close();
    throw error;
  }
}

export async function missingPostgres(address: string): Promise<string | undefined> {
  const connections = new Connections(parseAddress(address));
  const { schema, shown } = connections.address;
  try {
    await connections.refuseTransactionPooling();
    const tables = await connections.query("SELECT 1 FROM pg_tables WHERE schemaname = ? LIMIT 1", [schema], 0);
    return tables.length === 0 ? shown : undefined;
  } finally {
    await connections.close();
  }
}

class PostgresStore implements Store {
  readonly dialect = postgresDialect;
  readonly leaseMs = 3500;
  readonly location: string;
  private readonly listeners = new Set<() => void>();
  private readonly committer: Committer;
  private readonly reads: SharedReads;
  private readonly notices: Notices;
  private watcher: NodeJS.Timeout | undefined;
  private runner: PostgresJobRunner | undefined;

  constructor(
    private readonly connections: Connections,
    readonly clock: Clock,
    private readonly closing: AbortController,
  ) {
    this.location = connections.address.shown;
    this.committer = new Committer(connections, (notice) => {
      this.notices.send(notice);
      this.onNotice(notice);
    });
    this.reads = new SharedReads(connections);
    this.notices = new Notices(connections, (notice) => this.onNotice(notice));
  }

  all<Row>(sql: string, params: readonly Param[] = []): Promise<Row[]> {
    return this.reads.read<Row>(sql, params);
  }

  async get<Row>(sql: string, params: readonly Param[] = []): Promise<Row | undefined> {
    return (await this.reads.read<Row>(sql, params))[0];
  }

  async lastEventSeq(): Promise<number> {
    // Not among the shared reads, which would wait with it.
    return (await this.connections.query<{ seq: number }>("SELECT last_event_seq() AS seq"))[0]?.seq ?? 0;
  }

  transaction<T>(work: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.committer.transaction(work);
  }

  async snapshot<T>(read: (reader: Reader) => Promise<T>): Promise<T> {
    let session: Session | undefined;
    try {
      session = await this.connections.session();
      const send = session.send.bind(session);
      const all = async <Row>(sql: string, params: readonly Param[] = []): Promise<Row[]> =>
        (await send([{ sql, params }]))[0]?.rows as Row[];
      const get = async <Row>(sql: string, params?: readonly Param[]): Promise<Row | undefined> =>
        (await all<Row>(sql, params))[0];
      // Dropping the connection afterwards ends the transaction.
      session.isSpent = true;
      await all("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
      await all("SET LOCAL idle_in_transaction_session_timeout = 0");
      return await read({ dialect: this.dialect, all, get });
    } catch (error) {
      throw this.connections.explain(error);
    } finally {
      session?.release();
    }
  }

  onChange(listener: () => void): () => void {
    this.listeners.add(listener);
    this.watch();
    return () => this.listeners.delete(listener);
  }

  startJobs(options: JobRunnerOptions): JobRunner {
    this.runner = new PostgresJobRunner(this, this.connections, options);
    this.watch();
    return this.runner;
  }

  async close(): Promise<void> {
    this.closing.abort();
    clearInterval(this.watcher);
    this.listeners.clear();
    await this.committer.idle();
    await this.notices.close();
    await this.reads.flush();
    await this.connections.close();
  }

  private watch(): void {
    if (this.watcher || this.closing.signal.aborted) return;
    this.notices.keepListening();
    this.watcher = setInterval(() => {
      this.notices.keepListening();
      this.onNotice({ hasEvents: true, dueAt: null });
    }, POLL_MS).unref();
  }

  private onNotice({ hasEvents, dueAt }: Notice): void {
    if (dueAt !== null && dueAt <= this.clock.now()) this.runner?.refresh();
    else if (dueAt !== null) this.runner?.wakeAt(dueAt);
    if (hasEvents) for (const listener of this.listeners) listener();
  }
}
