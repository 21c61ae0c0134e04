import { expect, test } from "vitest";
import { AuditLog } from "../../src/store/audit-log.js";
import { failure } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { addEvent, increment, keys, opened, put, valueAt } from "./support.js";

const AWKWARD = `it's "quoted" \\ {a,b} ? $1 NULL \n\t é 🙂`;

describeStores("transactions", ({ newStore }) => {
  test("values come back as they went in", async () => {
    const store = await opened(newStore());
    const bytes = Uint8Array.from({ length: 300_000 }, (_, index) => index).subarray(3);
    await store.transaction(async (tx) => {
      put(tx, AWKWARD, AWKWARD.repeat(50_000));
      tx.write("INSERT INTO attachments (id, question_id, name, media_type, data) VALUES ('a', 'q', 'n', 'm', ?)", [
        bytes,
      ]);
      tx.write("INSERT INTO journal (run_id, seq, at, type) VALUES ('r', ?, ?, '?')", [1, Number.MAX_SAFE_INTEGER]);
      addEvent(tx, "NULL", AWKWARD, JSON.stringify("\0\ud800"));
    });
    expect((await valueAt(store, AWKWARD)) === AWKWARD.repeat(50_000)).toBe(true);
    expect(Buffer.compare((await store.get("SELECT data FROM attachments")).data, bytes)).toBe(0);
    expect(await store.get("SELECT at, type, step FROM journal")).toEqual({
      at: Number.MAX_SAFE_INTEGER,
      type: "?",
      step: null,
    });
    expect(await store.get("SELECT count(*) AS n, sum(seq) AS total, avg(seq) AS mean FROM journal")).toEqual({
      n: 1,
      total: 1,
      mean: 1,
    });
    const [event] = (await new AuditLog(store).list()).items;
    expect(event).toMatchObject({ type: "NULL", actor: AWKWARD, runId: null, data: "\0\ud800" });
    expect(
      await store.all(`SELECT hash FROM sources WHERE ${store.dialect.inList("hash", "text")}`, [
        JSON.stringify([AWKWARD, "x"]),
      ]),
    ).toHaveLength(1);
    expect(
      await store.all(`SELECT seq FROM journal WHERE ${store.dialect.inList("seq", "integer")}`, ["[1,2]"]),
    ).toEqual([{ seq: 1 }]);
  });

  test("a caller that fails leaves nothing, and spoils nothing for those that share its commit", async () => {
    const store = await opened(newStore());
    await store.transaction(async (tx) => put(tx, "taken"));
    const told: string[] = [];
    const caller = (key, then = async (_tx) => {}) =>
      store.transaction(async (tx) => {
        put(tx, key);
        addEvent(tx, key);
        tx.afterCommit(() => told.push(key));
        await then(tx);
      });
    const results = await Promise.allSettled([
      caller("a"),
      caller("throws at once", () => Promise.reject(new Error("no"))),
      caller("throws after a read", (tx) => tx.get("SELECT 1").then(() => Promise.reject(new Error("no")))),
      caller("b", (tx) => tx.get("SELECT 1")),
      caller("breaks a constraint", async (tx) => put(tx, "taken")),
      caller("c", (tx) => tx.get("SELECT 1")),
      caller("has bad SQL", (tx) => tx.get("SELECT nothing FROM sources")),
      caller("d"),
    ]);
    expect(results.map(({ status }) => status[0]).join("")).toBe("frrfrfrf");
    expect(await keys(store)).toEqual(["a", "b", "c", "d", "taken"]);
    expect(told.sort()).toEqual(["a", "b", "c", "d"]);
    expect((await store.all("SELECT type FROM events ORDER BY type")).map(({ type }) => type)).toEqual(told);
  });

  test("a transaction sees its own writes, and counts the rows that it changes", async () => {
    const store = await opened(newStore());
    const seen = await store.transaction(async (tx) => {
      put(tx, "a", "1");
      put(tx, "b", "2");
      return Promise.all([
        valueAt(tx, "a"),
        tx.run("UPDATE sources SET flow = 'f'"),
        tx.run("DELETE FROM sources WHERE hash = 'c'"),
      ]);
    });
    expect(seen).toEqual(["1", 2, 0]);
  });

  test("no update is lost between stores that lock rows in opposite orders", async () => {
    const location = newStore();
    const stores = await Promise.all([opened(location), opened(location), opened(location)]);
    await stores[0].transaction(async (tx) => ["x", "y"].map((key) => put(tx, key, "0")));
    const work = stores.map(async (store, index) => {
      for (let round = 0; round < 5; round++) {
        const order = index % 2 ? ["x", "y"] : ["y", "x"];
        const both = async (tx) => {
          for (const key of order) await increment(tx, key);
        };
        await Promise.all([store.transaction(both), store.transaction(both)]);
      }
    });
    await Promise.all(work);
    expect([await valueAt(stores[0], "x"), await valueAt(stores[1], "y")]).toEqual(["30", "30"]);
  });

  test("a reader with a cursor skips no event of concurrent writers", async () => {
    const location = newStore();
    const [reader, ...writers] = await Promise.all([1, 2, 3, 4].map(() => opened(location)));
    let writing = true;
    const written = Promise.all(
      writers.map(async (store) => {
        for (let round = 0; round < 60; round++) await store.transaction(async (tx) => addEvent(tx, "e"));
      }),
    ).finally(() => {
      writing = false;
    });
    const seen = [0];
    for (let isLast = false; !isLast; await new Promise(setImmediate)) {
      isLast = !writing;
      for await (const { seq } of new AuditLog(reader).all({ cursor: String(seen.at(-1)) })) seen.push(seq);
    }
    await written;
    expect(seen).toHaveLength(181);
  });

  test("one store hears of another's events", async () => {
    const location = newStore();
    const [here, there] = [await opened(location), await opened(location)];
    const stop = new AbortController();
    const next = new AuditLog(here).follow(0, stop.signal).next();
    await there.transaction(async (tx) => addEvent(tx, "hello"));
    expect((await next).value.type).toBe("hello");
    stop.abort();
  });

  test("a snapshot stays as it was, and holds up no writer", async () => {
    const store = await opened(newStore());
    await store.transaction(async (tx) => put(tx, "n", "1"));
    await store.snapshot(async (reader) => {
      expect(await valueAt(reader, "n")).toBe("1");
      await store.transaction((tx) => increment(tx, "n"));
      expect(await valueAt(reader, "n")).toBe("1");
    });
    await expect.poll(() => valueAt(store, "n")).toBe("2");
  });

  test("closing saves what was begun, and then refuses by name", async () => {
    const location = newStore();
    const store = await opened(location);
    const saving = store.transaction(async (tx) => put(tx, "a"));
    await store.close();
    await saving;
    await expect(keys(store)).rejects.toMatchObject({ code: "closed" });
    await expect(store.transaction(async (tx) => put(tx, "b"))).rejects.toMatchObject({ code: "closed" });
    expect(await keys(await opened(location))).toEqual(["a"]);
  });

  test("a store that is newer than the code is refused, naming both formats", async () => {
    const location = newStore();
    const store = await opened(location);
    const sql = store.dialect.name === "sqlite" ? "PRAGMA user_version = 99" : "UPDATE store_format SET format = 99";
    await store.transaction(async (tx) => tx.write(sql));
    await expect(opened(location)).rejects.toMatchObject({
      code: "store_too_new",
      message: expect.stringMatching(/format 99.*format 2\b/),
    });
  });
});

describeStores("reads made together", ({ newStore }) => {
  test("each get their own rows, and one that fails spoils no other", async () => {
    const store = await opened(newStore());
    const numbers = Array.from({ length: 70 }, (_, index) => index);
    const read = async (n: number) => (await store.get<{ n: number }>("SELECT CAST(? AS INTEGER) AS n", [n]))?.n;
    const [before, broken, after] = await Promise.all([
      read(-1),
      failure(store.all("SELECT * FROM no_such_table")),
      Promise.all(numbers.map(read)),
    ]);
    expect([before, after]).toEqual([-1, numbers]);
    expect(broken.message).toContain("no_such_table");
  });
});

describeStores("a read that was announced", ({ newStore }) => {
  const VALUE = "SELECT snapshot FROM sources WHERE hash = ?";

  test.each([
    ["nothing", async () => {}, "0"],
    ["a queued write", async (tx) => tx.write("UPDATE sources SET snapshot = '1'"), "1"],
    ["a write that was awaited", (tx) => tx.run("UPDATE sources SET snapshot = '2'"), "2"],
  ])("gives the current row after %s", async (_, between, expected) => {
    const store = await opened(newStore());
    await store.transaction(async (tx) => [put(tx, "a", "0"), put(tx, "b", "other")]);
    const seen = await store.transaction(async (tx) => {
      tx.readAhead("sources", VALUE, ["a"]);
      const other = await tx.get(VALUE, ["b"]);
      await between(tx);
      return [other, await tx.get(VALUE, ["a"])];
    });
    expect(seen).toEqual([{ snapshot: "other" }, { snapshot: expected }]);
  });
});

describeStores("a change whose number of rows is expected", ({ newStore }) => {
  test("gives the true number, and a wrong guess neither is saved nor spoils the others in its commit", async () => {
    const store = await opened(newStore());
    await store.transaction(async (tx) => [put(tx, "a", "0"), put(tx, "b", "0")]);
    const change = (hash) =>
      store.transaction(async (tx) => {
        const count = await tx.run("UPDATE sources SET snapshot = snapshot || '+' WHERE hash = ?", [hash], 1);
        put(tx, `${hash} changed ${count}`, "");
        return count;
      });
    expect(await Promise.all(["a", "missing", "b"].map(change))).toEqual([1, 0, 1]);
    expect(await change("gone")).toBe(0);
    const rows = await store.all("SELECT hash || snapshot AS row FROM sources ORDER BY hash");
    expect(rows.map(({ row }) => row).sort()).toEqual([
      "a changed 1",
      "a0+",
      "b changed 1",
      "b0+",
      "gone changed 0",
      "missing changed 0",
    ]);
  });
});
