import type { Job, NewEventRow, Param, Transaction } from "../contract.js";
import { type Connection, sqliteDialect } from "./connection.js";

export class SqliteTransaction implements Transaction {
  readonly dialect = sqliteDialect;
  readonly callbacks: Array<() => void> = [];
  readonly enqueued: Job[] = [];
  readonly eventTypes: string[] = [];
  hasWritten = false;

  constructor(private readonly connection: Connection) {}

  async all<Row>(sql: string, params: readonly Param[] = []): Promise<Row[]> {
    return this.query(sql).all(params);
  }

  async get<Row>(sql: string, params: readonly Param[] = []): Promise<Row | undefined> {
    return this.query(sql).get(params);
  }

  async run(sql: string, params: readonly Param[] = []): Promise<number> {
    this.hasWritten = true;
    return this.connection.prepared(sql).run(...params).changes;
  }

  write(sql: string, params: readonly Param[] = []): void {
    this.hasWritten = true;
    this.connection.prepared(sql).run(...params);
  }

  readAhead(): void {
    // There is no round trip to save.
  }

  lock(): void {
    // The whole file is locked.
  }

  enqueue(job: Job): void {
    this.write(
      "INSERT OR REPLACE INTO jobs (key, task, scope, payload, run_at, failed_tries) VALUES (?, ?, ?, ?, ?, ?)",
      [job.key, job.task, job.scope ?? "", JSON.stringify(job.payload), job.runAt, job.failures],
    );
    this.enqueued.push(job);
  }

  dequeue(key: string): void {
    this.write("DELETE FROM jobs WHERE key = ?", [key]);
  }

  appendEvent({ at, type, questionId, runId, actor, data, proof, tenant = "" }: NewEventRow): void {
    const sql =
      "INSERT INTO events (at, type, question_id, run_id, actor, data, proof, tenant) VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
    this.write(sql, [at, type, questionId, runId, actor, data, proof, tenant]);
    this.eventTypes.push(type);
  }

  afterCommit(callback: () => void): void {
    this.callbacks.push(callback);
  }

  private query(sql: string): ReturnType<Connection["query"]> {
    const query = this.connection.query(sql);
    this.hasWritten ||= !query.isReadOnly;
    return query;
  }
}
