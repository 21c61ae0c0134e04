import { setTimeout as delay } from "node:timers/promises";
import pg from "pg";
import { startPostgres } from "./postgres-server.js";

async function run(url: string, sql: string) {
  const client = new pg.Client(url);
  await client.connect();
  return client.query(sql).finally(() => client.end());
}

async function waitFor(standbys: string, url: string) {
  await run(url, `ALTER SYSTEM SET synchronous_standby_names = '${standbys}'`);
  await run(url, "SELECT pg_reload_conf()");
}

async function untilInSync(url: string) {
  const inSync = "SELECT FROM pg_stat_replication WHERE sync_state = 'sync' AND state = 'streaming'";
  while ((await run(url, inSync)).rowCount === 0) await delay(50);
  // This commit returns once the standby has all that came before it.
  await run(url, "SELECT pg_logical_emit_message(true, 'in sync', '')");
}

/** A primary and its synchronous standby, on two ports that they swap at each failover. */
export async function startPair({ fsync = false } = {}) {
  let primary = await startPostgres({ fsync });
  const follow = async (port?: number) => {
    const server = await startPostgres({ fsync, port, standbyOf: primary.url });
    await waitFor("*", primary.url);
    await untilInSync(primary.url);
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
      await untilInSync(primary.url);
      const lost = primary;
      await lost.stop("immediate");
      await Promise.all([lost.remove(), meanwhile(), delay(leaderlessMs)]);
      primary = standby;
      await waitFor("", primary.url);
      await primary.promote();
      standby = await follow(lost.port);
    },
    remove: () => Promise.all([...new Set([primary, standby])].map((server) => server.remove())),
  };
}
