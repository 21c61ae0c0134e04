import { setTimeout as delay } from "node:timers/promises";
import pg from "pg";
import { startPostgres } from "./postgres-server.js";

async function run(url: string, ...statements: string[]) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    for (const sql of statements) await client.query(sql);
  } finally {
    await client.end();
  }
}

const waitFor = (standbys: string) => [
  `ALTER SYSTEM SET synchronous_standby_names = '${standbys}'`,
  "SELECT pg_reload_conf()",
];
/** Its commit returns once the standby has all that came before it. */
const UNTIL_IN_SYNC = `DO $$ BEGIN
  WHILE NOT EXISTS (SELECT FROM pg_stat_replication WHERE sync_state = 'sync' AND state = 'streaming') LOOP
    PERFORM pg_sleep(0.05), pg_stat_clear_snapshot();
  END LOOP;
  PERFORM pg_logical_emit_message(true, 'in sync', '');
END $$`;

/** A primary and its synchronous standby, on two ports that they swap at each failover. */
export async function startPair({ fsync = false } = {}) {
  let primary = await startPostgres({ fsync });
  const follow = async (port?: number) => {
    const server = await startPostgres({ fsync, port, standbyOf: primary.url });
    await run(primary.url, ...waitFor("*"), UNTIL_IN_SYNC);
    return server;
  };
  let standby = await follow();
  return {
    /** Names both hosts. */
    url: primary.url.replace("@", `@127.0.0.1:${standby.port},`),
    get primary() {
      return primary;
    },
    get standby() {
      return standby;
    },
    async crash() {
      await primary.stop("immediate");
      await primary.start();
    },
    /** The primary dies for good. For `leaderlessMs` there is only a standby, which is then promoted and gets its own. */
    async failOver(leaderlessMs: number, meanwhile = async (): Promise<unknown> => undefined) {
      await run(primary.url, UNTIL_IN_SYNC);
      const lost = primary;
      await lost.stop("immediate");
      await Promise.all([lost.remove(), meanwhile(), delay(leaderlessMs)]);
      primary = standby;
      await run(primary.url, ...waitFor(""));
      await primary.promote();
      standby = await follow(lost.port);
    },
    remove: () => Promise.all([...new Set([primary, standby])].map((server) => server.remove())),
  };
}
