import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { partsOf } from "../../src/hub/parts.js";
import { exportStore } from "../../src/operations/export.js";
import { importStore } from "../../src/operations/import.js";
import { prune } from "../../src/operations/prune.js";
import { SearchIndex } from "../../src/questions/search/search-index.js";
import { openStore } from "../../src/store/open-store.js";
import { fakeClock } from "../../src/testing/index.js";
import { openHub, tempFolder } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

const found = async (hub, search: string, filter = {}) =>
  (await hub.questions.list({ search, status: "all", ...filter })).items.map(({ message }) => message);
const indexed = async (hub) => {
  await hub.idle();
  return (await partsOf(hub).foundation.store.all("SELECT question_num FROM question_words")).length;
};
const filler = (characters: number) => "lorem ipsum ".repeat(characters / 12);

describeStores("search", ({ newStore }) => {
  it.each(["the index", "a scan"])("finds words in the message and the masked content, and ids, by %s", async (way) => {
    const hub = await openHub({ store: newStore() });
    if (way === "a scan") {
      const behind = vi.spyOn(SearchIndex.prototype, "addBatch").mockResolvedValue(false);
      onTestFinished(() => behind.mockRestore());
    }
    const long = await hub.ask({ message: "Long", content: `zebra ${filler(96_000)} giraffe ${filler(12_000)} okapi` });
    await hub.ask({ message: "Data", content: { lines: [{ order_id: "INV001234", total: 4711 }], note: "one\ntwo" } });
    await hub.ask({ message: "Café Zürich", content: "東京タワーへ行く Οδός", tags: ["travel"] });
    await hub.ask({ message: "Secret", content: { card: "4000123412341234", holder: "visible" }, sensitive: ["card"] });
    const cases = {
      Long: ["giraffe", "GIRAFFE zebra", "gira", long.id, long.id.slice(0, 19)],
      Data: ["4711", "inv001234", "001234", "order_id", "two", "'4711' & (\"two\"*"],
      "Café Zürich": ["cafe zurich", "ZÜRICH", "タワー", "京", "οδος", "travel"],
      Secret: ["visible"],
    };
    for (const [message, searches] of Object.entries(cases))
      for (const search of searches) expect(await found(hub, search), search).toEqual([message]);
    for (const search of ["okapi", "zebra 4711", "4000123412341234", "40001234", "%", "\0", "京東", "message"])
      expect(await found(hub, search), search).toEqual([]);
    expect(await found(hub, "  ")).toHaveLength(4);
  });

  it("pages through a word that thousands have, alike before and after the index has caught up", async () => {
    const clock = fakeClock();
    const hub = await openHub({ store: newStore(), clock, routing: { flood: false } });
    const ask = (n: number) =>
      hub.ask({
        message: `Parcel ${n}`,
        content: n % 100 === 7 ? "lost" : "crushed",
        ...(n % 700 === 0 && { to: "p1" }),
      });
    await Promise.all(Array.from({ length: 2100 }, (_, n) => ask(n)));
    const searchAll = async () => {
      const filter = { search: "crushed parcel", order: "urgent", limit: 1000 } as const;
      const first = await hub.questions.list(filter);
      const second = await hub.questions.list({ ...filter, cursor: first.next });
      const third = await hub.questions.list({ ...filter, cursor: second.next });
      const ids = [first, second, third].flatMap(({ items }) => items.map(({ id }) => id));
      expect([ids.length, new Set(ids).size, third.next]).toEqual([2079, 2079, null]);
      expect(await found(hub, "crushed", { status: "open", answerableBy: "p1", assignee: "p1" })).toHaveLength(3);
      expect(await found(hub, "parcel lost", { order: "newest" })).toHaveLength(21);
      expect(await found(hub, "crushed lost")).toEqual([]);
      return ids;
    };
    const early = await searchAll();
    expect(await indexed(hub)).toBeLessThan(2100);
    await clock.advance("1s");
    expect(await indexed(hub)).toBe(2100);
    expect(await searchAll()).toEqual(early);
  });

  it("finds what another process stored, what was imported, and nothing that was pruned", async () => {
    const [store, clock] = [newStore(), fakeClock()];
    const [hub, other] = [await openHub({ store, clock }), await openHub({ store, clock })];
    const old = await other.ask({ message: "Old aardvark" });
    expect(await found(hub, "aardvark")).toEqual(["Old aardvark"]);
    await other.ask({ message: "New aardvark" });

    const file = join(tempFolder(), "export.jsonl");
    await exportStore(partsOf(hub).foundation.store, file);
    const copy = newStore();
    const target = await openStore(copy);
    await importStore(target, file).finally(() => target.close());
    expect(await found(await openHub({ store: copy }), "aardvark")).toEqual(["Old aardvark", "New aardvark"]);

    await hub.withdraw(old.id);
    await clock.advance("2d");
    const { store: raw } = partsOf(hub).foundation;
    await prune(raw, { olderThanMs: 1000 });
    expect(await found(hub, "aardvark")).toEqual(["New aardvark"]);
    expect(await raw.all("SELECT words FROM question_words WHERE words LIKE '% old %'")).toEqual([]);
  });

  it("indexes nothing during a burst of asking, and all of it once that is over", async () => {
    const clock = fakeClock();
    const hub = await openHub({ store: newStore(), clock, routing: { flood: false } });
    await Promise.all(Array.from({ length: 500 }, () => hub.ask({ message: "Go?" })));
    expect(await indexed(hub)).toBe(0);
    await clock.advance("1m");
    expect(await indexed(hub)).toBe(500);
  });

  it("lists the settled by when they were settled", async () => {
    const clock = fakeClock();
    const hub = await openHub({ store: newStore(), clock });
    const ids = [];
    for (const message of ["a", "b", "c", "open"]) ids.push((await hub.ask({ message })).id);
    for (const id of [ids[1], ids[2], ids[0]]) await hub.withdraw(id).then(() => clock.advance("1m"));
    const page = await hub.questions.list({ status: "all", order: "settled", limit: 2 });
    const rest = await hub.questions.list({ status: "all", order: "settled", cursor: page.next });
    expect([...page.items, ...rest.items].map(({ message }) => message)).toEqual(["a", "c", "b"]);
  });
});
