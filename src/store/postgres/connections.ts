import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import pg from "pg";
import { HandraiseError } from "../../base/errors.js";
import type { Address } from "./address.js";
import { Flight, type Result, type Statement } from "./flight.js";
import { explain, isDisconnection } from "./postgres-errors.js";

/** How long a call waits for a lock, or for a database that is restarting. */
export const PATIENCE_MS = 8000;
const RECONNECT_AFTER_MS = 100;
const REPLY_TIMEOUT_MS = 60_000;
/** The server ends the transaction of a frozen process after this long, which frees its locks. */
const FROZEN_AFTER_MS = 4000;

/** A statement that the driver or the server failed. */
export class StatementFailure extends Error {
  constructor(
    cause: unknown,
    readonly statement?: Statement,
  ) {
    super("A statement failed.", { cause });
  }
}

/** One connection, and what it has prepared. */
export class Session {
  readonly id = randomUUID();
  commits = 0;
  /** It is closed on release, instead of going back to the pool. */
  isSpent = false;
  private readonly prepared = new Map<string, string>();

  constructor(readonly client: pg.PoolClient) {}

  send(statements: readonly Statement[]): Promise<Result[]> {
    return new Promise((resolve, reject) => {
      const giveUp = (): unknown => this.client.connection.stream.destroy(new Error("it has stopped answering"));
      const timeout = setTimeout(giveUp, REPLY_TIMEOUT_MS).unref();
      const flight: Flight = new Flight(statements, this.prepared, (error) => {
        clearTimeout(timeout);
        if (!error) return resolve(flight.results);
        this.isSpent ||= isDisconnection(error);
        reject(new StatementFailure(error, statements[flight.results.length]));
      });
      this.client.query(flight);
    });
  }

  release(): void {
    this.client.release(this.isSpent);
  }
}

/** The pool. Idle connections do not keep the process alive, and lost ones are replaced. */
export class Connections {
  readonly pool: pg.Pool;
  private readonly sessions = new WeakMap<pg.PoolClient, Session>();

  constructor(readonly address: Address) {
    this.pool = new pg.Pool({ ...clientSettings(address), max: 10, idleTimeoutMillis: 60_000, allowExitOnIdle: true });
    // Whoever uses the connection next gets its error; without a listener it would end the process.
    this.pool.on("error", () => {});
    this.pool.on("connect", (client) => client.on("error", () => {}));
  }

  /** The caller releases it. */
  async session(): Promise<Session> {
    if (this.pool.ending) throw new HandraiseError("closed", "The hub is closed. Open another.");
    let client: pg.PoolClient | undefined;
    try {
      client = await this.pool.connect();
      let session = this.sessions.get(client);
      if (!session) {
        await client.query(sessionSettings(this.address));
        session = new Session(client);
        this.sessions.set(client, session);
      }
      return session;
    } catch (error) {
      client?.release(true);
      throw new StatementFailure(error);
    }
  }

  /** Runs a statement that is safe to repeat, waiting up to `retryForMs` for a database that cannot be reached. */
  async query<Row>(sql: string, params: Statement["params"] = [], retryForMs: number = PATIENCE_MS): Promise<Row[]> {
    let giveUpAt: number | undefined;
    for (;;) {
      let session: Session | undefined;
      try {
        session = await this.session();
        const [result] = await session.send([{ sql, params, wantsRows: true }]);
        return (result as Result).rows as Row[];
      } catch (error) {
        giveUpAt ??= performance.now() + retryForMs;
        if (!isLost(error) || performance.now() >= giveUpAt) throw this.explain(error);
      } finally {
        session?.release();
      }
      await pause();
    }
  }

  explain(error: unknown): unknown {
    return error instanceof StatementFailure ? explain(error.cause, this.address.shown) : error;
  }

  async close(): Promise<void> {
    if (!this.pool.ending) await this.pool.end();
  }
}

export function isLost(error: unknown): boolean {
  return error instanceof StatementFailure && isDisconnection(error.cause);
}

export function pause(): Promise<void> {
  return delay(RECONNECT_AFTER_MS * (0.5 + Math.random()));
}

export function clientSettings({ connectionString }: Address): pg.ClientConfig {
  return {
    connectionString,
    fallback_application_name: "handraise",
    connectionTimeoutMillis: PATIENCE_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  };
}

function sessionSettings({ schema }: Address): string {
  return `SET search_path = "${schema}"; SET jit = off; SET bytea_output = hex;
    SET default_transaction_isolation = 'read committed';
    SET lock_timeout = ${PATIENCE_MS}; SET idle_in_transaction_session_timeout = ${FROZEN_AFTER_MS};
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`;
}
