import { sql } from "kysely";
import { expect, test } from "vitest";
import { listTables } from "../../src/store/catalog.js";
import type { Store } from "../../src/store/contract.js";
import { type Arg, all, queryBuilder, write } from "../../src/store/query.js";
import { STORE_WIDE_TABLES } from "../../src/store/scope.js";
import { table } from "../../src/store/table.js";
import { acrossTenants, storeOf } from "../../src/store/tenants.js";
import { opened } from "../store/support.js";
import { describeStores } from "../support/stores.js";

/** Columns whose values the store makes up, so that two tenants never have the same. */
const MINTED = /_id$|^(num|seq|question_num)$/;
const MINTED_ELSEWHERE = [
  ...["questions", "runs", "deliveries", "attachments", "lessons", "grants", "credentials"].map((one) => `${one}.id`),
  ...["chatdev_sessions.id", "solutions.id", "credentials.hash"],
];
/** A channel looks a key up before it knows whose it is. */
const SHARED_KEYS = ["channel_memory (channel, key)"];

async function unscopedTables(store: Store) {
  const tables = await listTables(store);
  return tables.filter(({ name, columns }) => columns.includes("tenant") === STORE_WIDE_TABLES.has(name));
}

async function keysThatTenantsShare(store: Store) {
  const keys = await store.all<{ name: string; columns: string }>(
    `SELECT t.name, (SELECT group_concat(name, ', ') FROM pragma_index_info(i.name)) AS columns
     FROM pragma_table_list t, pragma_index_list(t.name) i WHERE i."unique"`,
  );
  const tables = (await listTables(store)).map(({ name }) => name).filter((name) => !STORE_WIDE_TABLES.has(name));
  const isOwn = (name: string, column: string) =>
    column === "tenant" || MINTED.test(column) || MINTED_ELSEWHERE.includes(`${name}.${column}`);
  return keys
    .filter(({ name, columns }) => tables.includes(name) && !columns.split(", ").some((one) => isOwn(name, one)))
    .map(({ name, columns }) => `${name} (${columns})`);
}

test("each unique key includes the tenant, or an id that the store makes up", async () => {
  const store = await opened(":memory:");
  expect(await keysThatTenantsShare(store)).toEqual(SHARED_KEYS);
  await store.transaction(async (tx) => tx.write("CREATE TABLE notes (title TEXT PRIMARY KEY, tenant TEXT)"));
  expect(await keysThatTenantsShare(store)).toContain("notes (title)");
});

describeStores("the scope", ({ newStore }) => {
  const db = queryBuilder<{
    autopilot_modes: { kind: string; mode: string };
    routing_alerts: { cause: string; at: number };
    notes: { text: string };
  }>();
  const [modes, alerts] = [table(db, "autopilot_modes"), table(db, "routing_alerts")];

  test("covers every table that is not declared store-wide, and a query of one that lacks it fails", async () => {
    const store = await opened(newStore());
    expect(await unscopedTables(store)).toEqual([]);
    await store.transaction(async (tx) => tx.write("CREATE TABLE notes (text TEXT)"));
    expect(await unscopedTables(store)).toMatchObject([{ name: "notes" }]);
    await expect(table(db, "notes").filter(store, {})).rejects.toThrow(/tenant/);
  });

  test("reaches joins, subqueries, unions, raw conditions, copies and conflicts", async () => {
    const whole = await opened(newStore());
    const stores = [undefined, "acme", "globex"].map((name) => storeOf(whole, name));
    for (const [n, store] of stores.entries()) {
      await store.transaction(async (tx) => {
        modes.upsert(tx, { kind: "same" }, { mode: "first" });
        modes.upsert(tx, { kind: "same" }, { mode: `m${n}` });
        // Each has the alert that would join another's mode.
        alerts.insert(tx, { cause: `m${(n + 1) % 3}`, at: n });
      });
    }
    const mine = db.selectFrom("autopilot_modes").select("mode");
    const causes = db.selectFrom("routing_alerts").select("cause as mode");
    const reads = {
      plain: all(() => mine),
      rawOr: all(() => mine.where(sql<boolean>`1 = 1 or 1 = 0`)),
      alias: all(() => db.selectFrom("autopilot_modes as m").select("m.mode")),
      derived: all(() => db.selectFrom(mine.as("m")).select("mode")),
      cross: all(() => mine.crossJoin("routing_alerts")),
      left: all(() => mine.leftJoin("routing_alerts", "cause", "mode").where("cause", "is", null)),
      inRaw: all(() => mine.where(sql<boolean>`mode not in ${causes}`)),
      union: all(() => mine.unionAll(mine.innerJoin("routing_alerts", "cause", "mode"))),
    };
    for (const [n, store] of stores.entries()) {
      for (const [name, read] of Object.entries(reads)) expect(await read(store), name).toEqual([{ mode: `m${n}` }]);
    }

    const copy = write((at: Arg<number>) =>
      db
        .insertInto("routing_alerts")
        .columns(["cause", "at"])
        .expression(mine.select(sql`cast(${at} as bigint)`.as("at"))),
    );
    await stores[1].transaction(async (tx) => {
      copy(tx, 7);
      modes.update(tx, {}, { mode: "changed" });
    });
    await stores[0].transaction(async (tx) => alerts.delete(tx, {}));
    const rows = async (of: typeof modes | typeof alerts) =>
      (await of.filter(acrossTenants(whole), {})).map((row) => Object.values(row).join(" ")).sort();
    expect(await rows(modes)).toEqual(["same changed acme", "same m0 ", "same m2 globex"]);
    expect(await rows(alerts)).toEqual(["m0 2 globex", "m1 7 acme", "m2 1 acme"]);
  });

  test("refuses what it cannot confine", async () => {
    const store = await opened(newStore());
    const right = all(() => db.selectFrom("autopilot_modes").rightJoin("routing_alerts", "cause", "mode").selectAll());
    const raw = all(() => db.selectFrom(sql`autopilot_modes`.as("m")).selectAll());
    for (const query of [right, raw]) expect(() => query(store)).toThrow(/scoped/);
    const forged = { kind: "a", mode: "b", tenant: "acme" };
    await expect(store.transaction(async (tx) => modes.insert(tx, forged))).rejects.toThrow(/must not name its tenant/);
  });
});
