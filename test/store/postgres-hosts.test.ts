import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { delimiter, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { openStore } from "../../src/store/open-store.js";
import { failure, tempFolder } from "../support/hubs.js";
import { skipWithout } from "../support/outside.js";
import { freePort } from "../support/ports.js";
import { sqlOn } from "../support/postgres.js";
import { startPair } from "../support/postgres-pair.js";
import { findPostgres, serverUser, startPostgres } from "../support/postgres-server.js";
import { enqueue, keys, opened, put, takeJobs } from "./support.js";

const SLOW = 120_000;
const PGBOUNCER = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"]
  .map((folder) => join(folder, "pgbouncer"))
  .find(existsSync);
const withServers = describe.skipIf(skipWithout(findPostgres()));
const save = (store, key) => store.transaction(async (tx) => put(tx, key));

/** One address whose new connections can be led elsewhere, as a name in DNS can. */
async function movable(url: string) {
  const address = { url: "", port: Number(new URL(url).port) };
  const server = createServer((near) => {
    const far = connect(address.port, "127.0.0.1");
    near.on("error", () => far.destroy());
    far.on("error", () => near.destroy());
    near.pipe(far).pipe(near);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  address.url = Object.assign(new URL(url), { port: (server.address() as AddressInfo).port }).href;
  return address;
}

withServers("a primary with a standby (run .ci/install/postgres.sh)", { timeout: SLOW }, () => {
  let pair: Awaited<ReturnType<typeof startPair>>;
  beforeAll(async () => {
    pair = await startPair();
  }, SLOW);
  afterAll(() => pair?.remove());

  test("of several hosts the primary is found, past one that is down and a standby", async () => {
    const store = await opened(`${pair.url.replace("@", `@127.0.0.1:${await freePort()},`)}?schema=several`);
    await save(store, "a");
    expect(store.location).toMatch(/^postgres:\/\/handraise@(127\.0\.0\.1:\d+,?){3}\/postgres\?schema=several$/);
    expect(await sqlOn(`${pair.primary.url}?schema=several`, "SELECT hash FROM sources")).toEqual([{ hash: "a" }]);
  });

  test("a standby can be read by its own address, and several hosts with no primary are refused by name", async () => {
    await save(await opened(`${pair.primary.url}?schema=copied`), "a");
    const copy = `${pair.standby.url}?schema=copied`;
    await expect.poll(() => sqlOn(copy, "SELECT hash FROM sources")).toHaveLength(1);
    expect(await keys(await opened(copy))).toEqual(["a"]);
    const error = await failure(openStore(copy.replace("@", `@127.0.0.1:${await freePort()},`)));
    expect(error).toMatchObject({ code: "store_unavailable", message: expect.stringContaining("only a standby") });
  });

  test("a failover heals by itself, though the address leads to the standby for a while", async () => {
    const address = await movable(pair.primary.url);
    const stores = { one: await opened(address.url), several: await opened(pair.url) };
    const jobs = takeJobs(stores.one);
    await enqueue(stores.several, "early");
    await expect.poll(jobs.keys).toEqual(["early"]);
    await save(stores.one, "before");
    let saving: Promise<unknown> = Promise.resolve();
    await pair.failOver(2500, async () => {
      address.port = pair.standby.port;
      await delay(2000);
      saving = Promise.allSettled(Object.entries(stores).map(([name, store]) => save(store, name)));
    });
    expect(await saving).toMatchObject([{ status: "fulfilled" }, { status: "fulfilled" }]);
    expect(await keys(stores.several)).toEqual(["before", "one", "several"]);
    await enqueue(stores.several, "late");
    await expect.poll(jobs.keys).toContain("late");
  });

  test("a connection that has refused a write is not used again", async () => {
    const location = `${pair.primary.url}?schema=fenced`;
    const store = await opened(location);
    await store.transaction((tx) => tx.run("SET default_transaction_read_only = on"));
    const attempts = [];
    while (attempts.length < 12) attempts.push(await save(store, `${attempts.length}`).catch(({ code }) => code));
    expect(attempts.filter(Boolean)).toEqual(["store_read_only"]);
  });

  test.skipIf(skipWithout(PGBOUNCER))(
    "PgBouncer works in session mode, and its transaction mode is refused by name (run .ci/install/pgbouncer.sh)",
    async () => {
      const [folder, port] = [tempFolder(), await freePort()];
      const { username, password } = new URL(pair.primary.url);
      const target = `host=127.0.0.1 port=${pair.primary.port} dbname=postgres user=${username} password=${password}`;
      const databases = ["session", "transaction"].map((mode) => `by_${mode} = ${target} pool_mode=${mode}`);
      const listening = ["listen_addr = 127.0.0.1", `listen_port = ${port}`, "unix_socket_dir =", "auth_type = any"];
      chmodSync(folder, 0o755);
      writeFileSync(join(folder, "pooler.ini"), ["[databases]", ...databases, "[pgbouncer]", ...listening].join("\n"));
      const pooler = spawn(PGBOUNCER, ["pooler.ini"], { ...serverUser(), cwd: folder, stdio: "ignore" });
      onTestFinished(() => void pooler.kill());
      const address = (mode) => `postgres://${username}@127.0.0.1:${port}/by_${mode}?schema=pooled`;
      await expect.poll(() => sqlOn(address("session"), "SELECT 1")).toHaveLength(1);

      const store = await opened(address("session"));
      const jobs = takeJobs(store);
      await enqueue(store, "k");
      await expect.poll(jobs.keys).toEqual(["k"]);
      expect(await failure(openStore(address("transaction")))).toMatchObject({
        code: "invalid_config",
        message: expect.stringMatching(/pooler in transaction mode.*session mode/),
      });
    },
  );

  test("a server without encryption is named as such", async () => {
    const error = await failure(openStore(`${pair.primary.url}?sslmode=require`));
    expect(error.message).toMatch(/does not support SSL.*sslmode=disable/);
  });
});

withServers("a self-signed certificate (run .ci/install/postgres.sh)", { timeout: SLOW }, () => {
  test("is refused with advice, and each piece of the advice works", async () => {
    const server = await startPostgres({ withTls: true });
    onTestFinished(() => server.remove());
    const refusal = async (address) => (await failure(openStore(address))).message;
    const trusting = `?sslmode=require&sslrootcert=${server.certificate}`;
    expect(await refusal(`${server.url}?sslmode=require`)).toMatch(/self.signed.*sslrootcert=FILE.*sslmode=no-verify/);
    expect(await refusal(`${server.url}${trusting}.absent`)).toMatch(/server\.crt\.absent.*Check the files/);
    for (const address of [
      `${server.url}?sslmode=no-verify`,
      server.url.replace("127.0.0.1", "localhost") + trusting,
    ]) {
      const store = await opened(address);
      expect(await store.all("SELECT 1 FROM pg_stat_ssl WHERE ssl AND pid = pg_backend_pid()")).toHaveLength(1);
    }
  });
});
