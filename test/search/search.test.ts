import { join } from "node:path";
import { expect, it } from "vitest";
import { partsOf } from "../../src/hub/parts.js";
import { exportStore } from "../../src/operations/export.js";
import { importStore } from "../../src/operations/import.js";
import { prune } from "../../src/operations/prune.js";
import { openStore } from "../../src/store/open-store.js";
import { fakeClock } from "../../src/testing/index.js";
import { openHub, tempFolder } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

const found = async (hub, search: string, filter = {}) =>
  (await hub.questions.list({ search, status: "all", ...filter })).items.map(({ message }) => message);
const filler = (characters: number) => "lorem ipsum ".repeat(characters / 12);

describeStores("search", ({ newStore }) => {
  it("finds words anywhere in the message and the masked content, and ids", async () => {
    const hub = await openHub({ store: newStore() });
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
    for (const search of ["okapi", "zebra 4711", "4000123412341234", "40001234", "%", "\0", "京東"])
      expect(await found(hub, search), search).toEqual([]);
    expect(await found(hub, "  ")).toHaveLength(4);
  });

  it("pages through a word that thousands have, within a person's own questions", async () => {
    const hub = await openHub({ store: newStore(), routing: { flood: false } });
    const ask = (n: number) =>
      hub.ask({
        message: `Parcel ${n}`,
        content: n % 100 === 7 ? "lost" : "crushed",
        ...(n % 700 === 0 && { to: "p1" }),
      });
    await Promise.all(Array.from({ length: 2100 }, (_, n) => ask(n)));
    const first = await hub.questions.list({ search: "crushed parcel", order: "urgent", limit: 1000 });
    const second = await hub.questions.list({
      search: "crushed parcel",
      order: "urgent",
      limit: 1000,
      cursor: first.next,
    });
    const third = await hub.questions.list({ search: "crushed parcel", order: "urgent", cursor: second.next });
    expect(new Set([first, second, third].flatMap(({ items }) => items.map(({ id }) => id))).size).toBe(2079);
    expect(await found(hub, "crushed", { assignee: "p1" })).toHaveLength(3);
    expect(await found(hub, "parcel lost")).toHaveLength(21);
    expect(await found(hub, "crushed lost")).toEqual([]);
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
    const indexed = () =>
      hub.idle().then(() => partsOf(hub).foundation.store.all("SELECT question_num FROM question_words"));
    await Promise.all(Array.from({ length: 500 }, () => hub.ask({ message: "Go?" })));
    expect(await indexed()).toHaveLength(0);
    await clock.advance("1m");
    expect(await indexed()).toHaveLength(500);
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
