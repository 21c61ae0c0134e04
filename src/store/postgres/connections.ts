import { setTimeout as delay } from "node:timers/promises";
import pg from "pg";
import { HandraiseError } from "../../base/errors.js";
import type { Address } from "./address.js";
import { explain, isDisconnection, OnStandby } from "./postgres-errors.js";
import { type Result, Session, type Statement, StatementFailure } from "./session.js";

/** How long a call waits for a lock, or for a database that is restarting. */
export const PATIENCE_MS = 8000;
/** Short enough that a call still has time for the other hosts when one has vanished. */
const CONNECT_TO_ONE_OF_SEVERAL_MS = 3000;
const RECONNECT_AFTER_MS = 100;
/** The server ends the transaction of a frozen process after this long, which frees its locks. */
const FROZEN_AFTER_MS = 4000;

/** The pool. Idle connections do not keep the process alive, and lost ones are replaced from whichever host is the primary. */
export class Connections {
  readonly pool: pg.Pool;
  private readonly sessions = new WeakMap<pg.PoolClient, Session>();
  /** The place in `address.hosts` that new connections go to. */
  private host = 0;
  /** A store that was opened on a standby may read it. Any other would miss there what it has just written. */
  private needsPrimary: boolean;

  constructor(readonly address: Address) {
    this.needsPrimary = address.hosts.length > 1;
    const settings = (): pg.ClientConfig => ({ ...this.clientSettings(), pipeline: true });
    class Client extends pg.Client {
      constructor() {
        super(settings());
      }
    }
    const waiting = { connectionTimeoutMillis: PATIENCE_MS, idleTimeoutMillis: 60_000 };
    this.pool = new pg.Pool({ Client, max: 10, allowExitOnIdle: true, ...waiting });
    // Whoever uses the connection next gets its error; without a listener it would end the process.
    this.pool.on("error", () => {});
    this.pool.on("connect", (client) => client.on("error", () => {}));
  }

  clientSettings(): pg.ClientConfig {
    const { hosts } = this.address;
    return {
      connectionString: hosts[this.host],
      fallback_application_name: "handraise",
      connectionTimeoutMillis: hosts.length > 1 ? CONNECT_TO_ONE_OF_SEVERAL_MS : PATIENCE_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
    };
  }

  /** The caller releases it. */
  session(use: "read" | "write" = "read"): Promise<Session> {
    return this.connect(async (client) => {
      const session = this.sessions.get(client) ?? (await this.setUp(client));
      if (session.isOnStandby && (this.needsPrimary || use === "write")) throw new OnStandby(this.needsPrimary);
      return session;
    });
  }

  /**
   * Behind a pooler in transaction mode, clients take turns on the server's connections: two of them meet the same
   * backend, or one meets two. This comes before any setting, which would stay on a backend that others use.
   */
  async refuseTransactionPooling(): Promise<void> {
    const clients: pg.PoolClient[] = [];
    try {
      while (clients.length < 2) clients.push(await this.connect(async (client) => client));
      const backends: unknown[] = [];
      for (const client of [...clients, ...clients]) {
        const { rows } = await client.query("SELECT pg_backend_pid() || ' ' || pg_postmaster_start_time() AS backend");
        backends.push(rows[0].backend);
      }
      const [one, other, oneAgain, otherAgain] = backends;
      if (one !== other && one === oneAgain && other === otherAgain) return;
      const message = `The store ${this.address.shown} is behind a pooler in transaction mode, such as PgBouncer's pool_mode = transaction, which loses session settings and LISTEN. Connect to PostgreSQL directly, or use the pooler's session mode.`;
      throw new HandraiseError("invalid_config", message);
    } catch (error) {
      throw this.explain(error instanceof StatementFailure ? error : new StatementFailure(error));
    } finally {
      for (const client of clients) client.release();
    }
  }

  /** Runs a statement that is safe to repeat, waiting up to `retryForMs` for a database that cannot be reached. */
  async query<Row>(sql: string, params: Statement["params"] = [], retryForMs: number = PATIENCE_MS): Promise<Row[]> {
    let giveUpAt: number | undefined;
    for (;;) {
      let session: Session | undefined;
      try {
        session = await this.session();
        const [result] = await session.send([{ sql, params }]);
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

  /** Runs a query of another library's once, with pg's own ways of reading its rows. */
  async forward(config: pg.QueryConfig): Promise<pg.QueryResult> {
    let session: Session | undefined;
    try {
      session = await this.session("write");
      return await session.client.query(config);
    } catch (error) {
      session?.noteError(error);
      throw this.explain(session ? new StatementFailure(error) : error);
    } finally {
      session?.release();
    }
  }

  explain(error: unknown): unknown {
    return error instanceof StatementFailure ? explain(error.cause, this.address.shown) : error;
  }

  async close(): Promise<void> {
    if (!this.pool.ending) await this.pool.end();
  }

  /** Gives what `accept` makes of a connection. Each host gets a try, and so does each idle connection that it turns down. */
  private async connect<T>(accept: (client: pg.PoolClient) => Promise<T>): Promise<T> {
    const { length } = this.address.hosts;
    let standby: OnStandby | undefined;
    for (let tries = length + this.pool.idleCount; ; ) {
      if (this.pool.ending) throw new HandraiseError("closed", "The hub is closed. Open another.");
      const { host } = this;
      const isNew = this.pool.idleCount === 0;
      let client: pg.PoolClient | undefined;
      try {
        client = await this.pool.connect();
        return await accept(client);
      } catch (error) {
        client?.release(true);
        if (isNew && this.host === host) this.host = (host + 1) % length;
        if (!isDisconnection(error)) throw new StatementFailure(error);
        // That a host is a standby says more than that another is down.
        if (error instanceof OnStandby) standby = error;
        if (--tries <= 0) throw new StatementFailure(standby ?? error);
      }
    }
  }

  private async setUp(client: pg.PoolClient): Promise<Session> {
    const [, standby] = await Promise.all([
      client.query(sessionSettings(this.address)),
      client.query("SELECT WHERE pg_is_in_recovery()"),
    ]);
    const session = new Session(client, standby.rowCount === 1);
    this.needsPrimary ||= !session.isOnStandby;
    this.sessions.set(client, session);
    return session;
  }
}

export function isLost(error: unknown): boolean {
  return error instanceof StatementFailure && isDisconnection(error.cause);
}

export function pause(): Promise<void> {
  return delay(RECONNECT_AFTER_MS * (0.5 + Math.random()));
}

function sessionSettings({ schema }: Address): string {
  return `SET search_path = "${schema}"; SET jit = off; SET bytea_output = hex;
    SET default_transaction_isolation = 'read committed';
    SET lock_timeout = ${PATIENCE_MS}; SET idle_in_transaction_session_timeout = ${FROZEN_AFTER_MS};
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`;
}
