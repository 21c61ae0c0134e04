import { randomUUID } from "node:crypto";
import type pg from "pg";
import type { Param } from "../contract.js";
import { isDisconnection, isReadOnly } from "./postgres-errors.js";

const REPLY_TIMEOUT_MS = 60_000;
/** int8, int2, int4, float4, float8 and numeric: all are numbers, as on SQLite. */
const NUMBER_TYPES = new Set([20, 21, 23, 700, 701, 1700]);
const BYTEA = 17;

/** Its own parsers, since the program around the hub may have changed pg's global ones. */
const TYPES = {
  getTypeParser: (type: number): ((text: string) => Param) =>
    NUMBER_TYPES.has(type) ? Number : type === BYTEA ? (text) => Buffer.from(text.slice(2), "hex") : String,
} as pg.CustomTypesConfig;

export interface Statement {
  readonly sql: string;
  /** Without any, even an empty list, `sql` is not prepared, and may be several statements. */
  readonly params?: ReadonlyArray<Param | readonly Param[]>;
}

export interface Result {
  rows: unknown[];
  rowCount: number | null;
}

/** A statement that the driver or the server failed. */
export class StatementFailure extends Error {
  constructor(
    cause: unknown,
    readonly statement?: Statement,
  ) {
    super("A statement failed.", { cause });
  }
}

/** One connection in pg's pipeline mode, and what it has prepared. */
export class Session {
  readonly id = randomUUID();
  commits = 0;
  /** The connection is gone, so what was sent last may or may not have been done. */
  isBroken = false;
  /** It is closed on release, instead of going back to the pool. */
  isSpent = false;
  private readonly prepared = new Map<string, { name: string; text: string }>();

  constructor(
    readonly client: pg.PoolClient,
    readonly isOnStandby: boolean,
  ) {}

  /** Sends the statements in one round trip, and fails with the first that fails. */
  send(statements: readonly Statement[]): Promise<Result[]> {
    const { stream } = this.client.connection;
    return new Promise((resolve, reject) => {
      const timeout = setTimeout(() => stream.destroy(new Error("it has stopped answering")), REPLY_TIMEOUT_MS).unref();
      const results: Result[] = [];
      let failure: StatementFailure | undefined;
      let unanswered = statements.length;
      stream.cork();
      for (const statement of statements) {
        this.client.query(this.configOf(statement), (error, result) => {
          if (error) {
            this.noteError(error);
            failure ??= new StatementFailure(error, statement);
          } else results.push(result);
          if (--unanswered > 0) return;
          clearTimeout(timeout);
          if (failure) reject(failure);
          else resolve(results);
        });
      }
      stream.uncork();
    });
  }

  /** A server that refuses writes may have been replaced, and only a new connection would find its successor. */
  noteError(error: unknown): void {
    this.isBroken ||= isDisconnection(error);
    this.isSpent ||= isReadOnly(error);
  }

  release(): void {
    this.client.release(this.isSpent || this.isBroken);
  }

  private configOf({ sql, params }: Statement): pg.QueryConfig {
    if (!params) return { text: sql };
    let known = this.prepared.get(sql);
    if (!known) {
      known = { name: `handraise_${this.prepared.size}`, text: numberParameters(sql) };
      this.prepared.set(sql, known);
    }
    return { name: known.name, text: known.text, values: params as unknown[], types: TYPES };
  }
}

/** Turns each `?` outside quotes into $1, $2 and so on. */
function numberParameters(sql: string): string {
  let count = 0;
  return sql.replace(/'[^']*'|"[^"]*"|\?/g, (part) => (part === "?" ? `$${++count}` : part));
}
