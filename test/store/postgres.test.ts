import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { inspect } from "node:util";
import pg from "pg";
import { expect, onTestFinished, test, vi } from "vitest";
import { deferred } from "../../src/base/deferred.js";
import { AuditLog } from "../../src/store/audit-log.js";
import { openStore } from "../../src/store/open-store.js";
import { freePort } from "../support/ports.js";
import { describePostgres, sqlOn } from "../support/postgres.js";
import { addEvent, enqueue, increment, keys, opened, put, takeJobs, valueAt } from "./support.js";

/** Stands between a store and the test's server, and can break the line at a COMMIT. */
async function relay(location: string) {
  const target = new URL(location);
  const sockets = new Set<Socket>();
  const line = {
    lose: "nothing" as "nothing" | "commit" | "reply",
    isDown: false,
    staysDown: false,
    mutesListen: false,
  };
  const server = createServer((near) => {
    if (line.isDown) return void near.destroy();
    const far = connect(Number(target.port || 5432), target.hostname);
    let losesReply = false;
    const cut = () => [near, far].map((socket) => socket.destroy());
    for (const socket of [near, far]) sockets.add(socket.on("error", cut).on("close", cut));
    far.on("data", (bytes) => (losesReply ? cut() : near.write(bytes)));
    near.on("data", (bytes) => {
      if (line.mutesListen && bytes.includes("LISTEN")) return;
      if (line.isDown) return cut();
      const lose = bytes.includes("doomed event") ? line.lose : "nothing";
      if (lose !== "nothing") Object.assign(line, { lose: "nothing", isDown: line.staysDown });
      losesReply = lose === "reply";
      if (lose === "commit") cut();
      else far.write(bytes);
    });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  const url = Object.assign(new URL(location), { hostname: "127.0.0.1", port: (server.address() as AddressInfo).port });
  return { line, url: url.href };
}

function changed(location: string, parts: object) {
  return Object.assign(new URL(location), parts).href;
}

describePostgres("the PostgreSQL store", ({ newStore }) => {
  test.each(["commit", "reply"] as const)("work is done exactly once when the %s is lost on the way", async (lose) => {
    const { line, url } = await relay(newStore());
    const store = await opened(url);
    await store.transaction(async (tx) => put(tx, "n", "0"));
    line.lose = lose;
    let told = 0;
    await store.transaction(async (tx) => {
      await increment(tx, "n");
      addEvent(tx, "doomed event");
      tx.afterCommit(() => told++);
    });
    expect([line.lose, await valueAt(store, "n"), told]).toEqual(["nothing", "1", 1]);
  });

  test("in a long outage it says whether the work may have been saved, and it recovers afterwards", async () => {
    const { line, url } = await relay(newStore());
    const [store, other] = [await opened(url), await opened(url)];
    const { keys: begun, errors } = takeJobs(store);
    Object.assign(line, { lose: "reply", staysDown: true });
    const unknown = store.transaction(async (tx) => addEvent(tx, "doomed event")).catch((error) => error);
    await expect.poll(() => line.isDown).toBe(true);
    // The read goes first and uses up the pooled connection, on which a write's outcome would be unknown too.
    const unread = keys(other).catch((error) => error);
    const unsaved = other.transaction(async (tx) => put(tx, "a")).catch((error) => error);
    expect(await unread).toMatchObject({ code: "store_unavailable" });
    expect(await unknown).toMatchObject({ code: "store_unavailable", details: { outcome: "unknown" } });
    expect(await unsaved).toMatchObject({
      code: "store_unavailable",
      message: expect.stringContaining("nothing was saved"),
    });
    expect(errors).toHaveLength(1);

    line.isDown = false;
    await enqueue(other, "after");
    await expect.poll(begun).toEqual(["after"]);
    expect(await keys(store)).toEqual([]);
  });

  test("without notifications, jobs and events are only late", async () => {
    const location = newStore();
    const { line, url } = await relay(location);
    line.mutesListen = true;
    const [deaf, other] = [await opened(url), await opened(location)];
    const { runner, keys: begun } = takeJobs(deaf);
    const heard = deferred();
    deaf.onChange(heard.resolve);
    await runner.runDue();
    await enqueue(other, "k");
    await heard.promise;
    await expect.poll(begun).toEqual(["k"]);
  });

  test("a transaction that hangs loses its locks, holds up nothing else, and cannot write what it had planned", async () => {
    const location = newStore();
    const [frozen, store] = [await opened(location), await opened(location)];
    await store.transaction(async (tx) => put(tx, "n", "0"));
    const [locked, thaw] = [deferred(), deferred()];
    const late = frozen.transaction(async (tx) => {
      await increment(tx, "n");
      locked.resolve();
      await thaw.promise;
    });
    await locked.promise;
    const order: string[] = [];
    await Promise.all([
      store.transaction((tx) => increment(tx, "n")).then(() => order.push("blocked")),
      store.transaction(async (tx) => put(tx, "free")).then(() => order.push("free")),
    ]);
    thaw.resolve();
    await late;
    expect([order, await valueAt(store, "n")]).toEqual([["free", "blocked"], "2"]);
  });

  test("a slow caller holds up none who come after it", async () => {
    const store = await opened(newStore());
    const thaw = deferred();
    const first = store.transaction(async (tx) => {
      put(tx, "first");
      await thaw.promise;
    });
    await store.transaction(async (tx) => put(tx, "second"));
    expect(await keys(store)).toEqual(["second"]);
    thaw.resolve();
    await first;
  });

  test("a caller whose row another commit of the process holds steps aside, and those behind it go on", async () => {
    const store = await opened(newStore());
    await store.transaction(async (tx) => put(tx, "n", "0"));
    const [locked, thaw] = [deferred(), deferred()];
    const holder = store.transaction(async (tx) => {
      await increment(tx, "n");
      locked.resolve();
      await thaw.promise;
    });
    await locked.promise;
    let runs = 0;
    const neighbour = store.transaction(async (tx) => put(tx, `neighbour ${++runs}`));
    const blocked = store.transaction(async (tx) => {
      put(tx, "once");
      await increment(tx, "n");
    });
    await neighbour;
    thaw.resolve();
    await Promise.all([holder, blocked]);
    expect([await keys(store), await valueAt(store, "n")]).toEqual([["n", "neighbour 1", "once"], "2"]);
  });

  test("callers that have written and then need each other's rows both get through", async () => {
    const store = await opened(newStore());
    await store.transaction(async (tx) => ["x", "y"].map((key) => put(tx, key, "0")));
    const holds = { x: deferred(), y: deferred() };
    const cross = (first, second) =>
      store.transaction(async (tx) => {
        await increment(tx, first);
        await tx.get("SELECT 1");
        holds[first].resolve();
        await holds[second].promise;
        await increment(tx, second);
      });
    await Promise.all([cross("x", "y"), cross("y", "x")]);
    expect([await valueAt(store, "x"), await valueAt(store, "y")]).toEqual(["2", "2"]);
  });

  test("a commit that is slow to finish holds up no other, and a reader of events does not pass it", async () => {
    const location = newStore();
    const [slow, quick] = [await opened(location), await opened(location)];
    const gate = new pg.Client(location);
    await gate.connect();
    onTestFinished(() => gate.end());
    await gate.query("SELECT pg_advisory_lock(pg_backend_pid())");
    const [{ pid }] = (await gate.query("SELECT pg_backend_pid() AS pid")).rows;
    await sqlOn(
      location,
      `CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0
         AS 'BEGIN PERFORM pg_advisory_xact_lock(${pid}); RETURN NULL; END';
       CREATE CONSTRAINT TRIGGER linger AFTER INSERT ON events INITIALLY DEFERRED
         FOR EACH ROW WHEN (NEW.type = 'slow') EXECUTE FUNCTION linger()`,
    );
    const waiters = async () =>
      (await sqlOn(location, `SELECT FROM pg_locks WHERE NOT granted AND ${pid} = ANY (pg_blocking_pids(pid))`)).length;
    const lingering = slow.transaction(async (tx) => addEvent(tx, "slow"));
    await expect.poll(waiters).toBe(1);
    await quick.transaction(async (tx) => addEvent(tx, "quick"));
    expect(await quick.all("SELECT seq, type FROM events")).toEqual([{ seq: 2, type: "quick" }]);

    const page = new AuditLog(quick).list();
    const readers = `SELECT FROM pg_stat_activity WHERE wait_event = 'advisory' AND query LIKE '%last_event_seq%'`;
    await expect.poll(() => sqlOn(location, readers)).not.toHaveLength(0);
    await gate.query("SELECT pg_advisory_unlock_all()");
    await lingering;
    expect((await page).items.map(({ type }) => type)).toEqual(["slow", "quick"]);
  });

  test("a named lock is shared or exclusive, and what was announced is read after it", async () => {
    const location = newStore();
    const [one, other] = [await opened(location), await opened(location)];
    await one.transaction(async (tx) => put(tx, "n", "0"));
    const [locked, thaw, asked] = [deferred(), deferred(), deferred()];
    const holder = one.transaction(async (tx) => {
      tx.lock("it", "shared");
      await increment(tx, "n");
      locked.resolve();
      await thaw.promise;
    });
    await locked.promise;
    const read = (mode, then = () => {}) =>
      other.transaction(async (tx) => {
        tx.readAhead("sources", "SELECT snapshot FROM sources WHERE hash = ?", ["n"]);
        await tx.get("SELECT 1");
        tx.lock("it", mode);
        then();
        return valueAt(tx, "n");
      });
    expect(await read("shared")).toBe("0");
    const exclusive = read("exclusive", asked.resolve);
    await asked.promise;
    await keys(other);
    thaw.resolve();
    await holder;
    expect(await exclusive).toBe("1");
  });

  test("time is the database's, whatever this host's date", async () => {
    const location = newStore();
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 86_400_000 });
    onTestFinished(() => void vi.useRealTimers());
    const store = await opened(location);
    const ours = store.clock.now();
    const [{ now }] = await sqlOn(location, "SELECT extract(epoch FROM clock_timestamp())::float8 * 1000 AS now");
    expect(now - ours).toBeGreaterThanOrEqual(0);
    expect(now - ours).toBeLessThan(60_000);
  });

  test("a schema that holds other tables is left alone", async () => {
    const location = newStore();
    await sqlOn(
      location,
      `CREATE SCHEMA ${new URL(location).searchParams.get("schema")}; CREATE TABLE orders (id int)`,
    );
    await expect(openStore(location)).rejects.toThrow(/another program's tables.*\?schema=NAME/);
  });

  test("a server that only reads is named as such", async () => {
    const location = newStore();
    await opened(location);
    const store = await opened(`${location}&options=-c%20default_transaction_read_only%3Don`);
    await expect(store.transaction(async (tx) => put(tx, "a"))).rejects.toMatchObject({ code: "store_read_only" });
    expect(await keys(store)).toEqual([]);
  });

  test("a NUL and an endless key are refused by name", async () => {
    const store = await opened(newStore());
    const long = Array.from({ length: 3000 }, (_, index) => ((index * index) % 7919).toString(36)).join("");
    await expect(store.transaction(async (tx) => put(tx, "a\0"))).rejects.toMatchObject({ code: "invalid_input" });
    await expect(store.transaction(async (tx) => put(tx, long))).rejects.toMatchObject({ code: "too_large" });
  });

  test("a bad address is explained, and its password never shown", async () => {
    const good = changed(newStore(), { password: "hunter2" });
    const nobody = `127.0.0.1:${await freePort()}`;
    const cases = [
      [changed(good, { username: "stranger" }), "store_unavailable"],
      [changed(good, { pathname: "/absent" }), "store_unavailable"],
      [`postgres://u:hunter2@${nobody}/db`, "store_unavailable"],
      [`postgresql://u@${nobody}/db?password=hunter2`, "store_unavailable"],
      [`postgres://u:hunter2@${nobody}/db?schema=a"b`, "invalid_config"],
      [`postgres://u:x/hunter2@${nobody}/db`, "invalid_config"],
      [`postgres://u:12/hunter2@${nobody}/db`, "invalid_config"],
      [`postgres://u:12#hunter2@${nobody}/db`, "invalid_config"],
      [`mysql://u:hunter2@${nobody}/db`, "invalid_config"],
    ];
    for (const [address, code] of cases) {
      const error = await openStore(address).catch((error) => error);
      expect(error, address).toMatchObject({ name: "HandraiseError", code });
      expect(inspect(error, { depth: 9 })).not.toContain("hunter2");
    }
  });
});
