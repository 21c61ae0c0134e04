import type { Clock } from "../base/clock.js";
import { storeWideName } from "../base/store-wide-name.js";
import type {
  Dialect,
  Job,
  JobRunner,
  JobRunnerOptions,
  LockMode,
  NewEventRow,
  Param,
  Reader,
  Store,
  Transaction,
} from "./contract.js";

/** The store as one named tenant has it. `store` itself is the default tenant's. */
export function storeOf(store: Store, tenant: string | undefined): Store {
  const whole = store instanceof StoreView ? store.whole : store;
  return tenant ? new StoreView(whole, tenant, false) : whole;
}

/**
 * The store with no scope: its queries see every tenant's rows, and may name the `tenant` column. It is for finding
 * whose a credential or an id is, and for the operator's tools. `test/project/queries.test.ts` lists who may use it.
 */
export function acrossTenants(store: Store): Store {
  return new StoreView(storeOf(store, undefined), undefined, true);
}

/** As `acrossTenants`, for a read. */
export function readAcrossTenants(reader: Reader): Reader {
  return new ReaderView(reader, undefined, true);
}

/** For the operator's checks, which concern every tenant unless one was named. */
export function operatorsView(reader: Reader): Reader {
  return reader.tenant ? reader : readAcrossTenants(reader);
}

/** As `acrossTenants`, inside a transaction. It takes the keys of jobs as they are stored. */
export function writeAcrossTenants(tx: Transaction): Transaction {
  return new TransactionView(tx instanceof TransactionView ? tx.whole : tx, undefined, true);
}

class ReaderView<Whole extends Reader> implements Reader {
  readonly dialect: Dialect;

  constructor(
    readonly whole: Whole,
    readonly tenant: string | undefined,
    readonly isAcrossTenants: boolean,
  ) {
    this.dialect = whole.dialect;
  }

  all<Row>(sql: string, params?: readonly Param[]): Promise<Row[]> {
    return this.whole.all(sql, params);
  }

  get<Row>(sql: string, params?: readonly Param[]): Promise<Row | undefined> {
    return this.whole.get(sql, params);
  }
}

/** `compile` scopes the queries. This scopes the rest: locks, jobs and events. */
class TransactionView extends ReaderView<Transaction> implements Transaction {
  run(sql: string, params?: readonly Param[], expected?: number): Promise<number> {
    return this.whole.run(sql, params, expected);
  }

  write(sql: string, params?: readonly Param[]): void {
    this.whole.write(sql, params);
  }

  readAhead(table: string, sql: string, params: readonly Param[]): void {
    this.whole.readAhead(table, sql, params);
  }

  lock(name: string, mode: LockMode): void {
    this.whole.lock(storeWideName(this.tenant, name), mode);
  }

  enqueue(job: Job): void {
    this.whole.enqueue({ ...job, scope: this.tenant ?? job.scope, key: storeWideName(this.tenant, job.key) });
  }

  dequeue(key: string): void {
    this.whole.dequeue(storeWideName(this.tenant, key));
  }

  appendEvent(event: NewEventRow): void {
    this.whole.appendEvent({ ...event, tenant: this.tenant ?? event.tenant });
  }

  afterCommit(callback: () => void): void {
    this.whole.afterCommit(callback);
  }
}

class StoreView extends ReaderView<Store> implements Store {
  readonly clock: Clock = this.whole.clock;
  readonly location: string = this.whole.location;
  readonly leaseMs: number = this.whole.leaseMs;

  transaction<T>(work: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.whole.transaction((tx) => work(new TransactionView(tx, this.tenant, this.isAcrossTenants)));
  }

  snapshot<T>(read: (reader: Reader) => Promise<T>): Promise<T> {
    return this.whole.snapshot((reader) => read(new ReaderView(reader, this.tenant, this.isAcrossTenants)));
  }

  lastEventSeq(): Promise<number> {
    return this.whole.lastEventSeq();
  }

  onChange(listener: () => void): () => void {
    return this.whole.onChange(listener);
  }

  startJobs(options: JobRunnerOptions): JobRunner {
    return this.whole.startJobs(options);
  }

  close(): Promise<void> {
    return this.whole.close();
  }
}
