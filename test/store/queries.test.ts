import { expect, test, vi } from "vitest";
import { type Arg, all, type List, optional, queryBuilder } from "../../src/store/query.js";
import { table } from "../../src/store/table.js";
import { describeStores } from "../support/stores.js";
import { keys, opened, put, valueAt } from "./support.js";

const db = queryBuilder<{ sources: Record<"hash" | "flow" | "path" | "snapshot", string> }>();
const sources = table(db, "sources");
const hashes = db.selectFrom("sources").select("hash").orderBy("hash");
const AWKWARD = `it's "quoted" ? $1`;

describeStores("typed queries", ({ newStore }) => {
  async function filled() {
    const store = await opened(newStore());
    await store.transaction(async (tx) => {
      for (const key of ["a", "b", AWKWARD]) put(tx, key);
    });
    return store;
  }

  test("are built once for each shape of their arguments, and no value is in their text", async () => {
    const store = await filled();
    const sent = vi.spyOn(store, "all");
    const build = vi.fn((hash: Arg<string> | undefined) => hashes.where("hash", "=", optional(hash)));
    const find = all(build);
    for (const hash of ["a", AWKWARD]) expect(await find(store, hash)).toEqual([{ hash }]);
    expect(await find(store, "a\0")).toEqual([]);
    expect(build).toHaveBeenCalledTimes(1);
    expect(new Set(sent.mock.calls.map(([sql]) => sql)).size).toBe(1);
    expect(await find(store, undefined)).toHaveLength(3);
    expect(await find(store, "b")).toEqual([{ hash: "b" }]);
    expect(build).toHaveBeenCalledTimes(2);
  });

  test("take a list of any length, and only for in", async () => {
    const store = await filled();
    const among = all((list: List<string>) => hashes.where("hash", "in", list));
    expect(await among(store, [])).toEqual([]);
    expect(await among(store, [AWKWARD])).toEqual([{ hash: AWKWARD }]);
    expect(
      await among(
        store,
        Array.from({ length: 70_000 }, (_, n) => (n === 69_999 ? "b" : `${n}`)),
      ),
    ).toEqual([{ hash: "b" }]);
    const others = all((list: List<string>) => hashes.where("hash", "not in", list));
    for (const list of [[], ["a"]]) expect(() => others(store, list)).toThrow('A list needs "in".');
  });

  test("refuse an undefined value in a match, which would otherwise change every row", async () => {
    const store = await filled();
    await expect(store.transaction(async (tx) => sources.delete(tx, { hash: undefined }))).rejects.toThrow();
    expect(await keys(store)).toHaveLength(3);
  });

  test("say whether a row was new or matched, and upsert by the key", async () => {
    const store = await filled();
    const rest = { flow: "", path: "", snapshot: "new" };
    const outcomes = await store.transaction(async (tx) => {
      sources.upsert(tx, { hash: "b" }, rest);
      return [
        await sources.tryInsert(tx, { hash: "a", ...rest }),
        await sources.tryInsert(tx, { hash: "c", ...rest }),
        await sources.tryUpdate(tx, { hash: "d" }, rest),
      ];
    });
    expect(outcomes).toEqual([false, true, false]);
    expect(await Promise.all(["a", "b", "c"].map((key) => valueAt(store, key)))).toEqual(["", "new", "new"]);
  });
});
