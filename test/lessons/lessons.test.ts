import { describe, expect, it } from "vitest";
import { openHub } from "../support/hubs.js";
import { startModelServer } from "../support/model-server.js";
import { describeStores } from "../support/stores.js";

const texts = (lessons) => lessons.map(({ text }) => text);

async function lessonsOn(store, options = {}) {
  const hub = await openHub({ store, ...options });
  return Object.assign(hub.lessons, { hub });
}

async function crowd(lessons, kind = "news") {
  await lessons.add({ kind, text: "Quote prices in euros, with the tax." });
  for (let n = 0; n < 15; n++) await lessons.add({ kind, text: `Follow house rule ${n} for the headline.` });
}

describeStores("lessons", ({ newStore }) => {
  it("adds, edits, retires and restores, on record", async () => {
    const lessons = await lessonsOn(newStore());
    const { id } = await lessons.add({ text: " Cite sources. ", kind: "news", by: "p1" });
    expect(await lessons.edit(id.slice(0, 8), { text: "Cite 100% of\0 sources." })).toMatchObject({
      id,
      origins: [{ by: "p1" }],
    });
    expect((await lessons.list({ search: "cite 100%" })).items).toHaveLength(1);
    expect((await lessons.list({ search: "c%s" })).items).toEqual([]);
    await lessons.retire(id, { by: "p2" });
    expect([await lessons.recall({ kind: "news" }), (await lessons.list()).items]).toEqual([[], []]);
    await expect(lessons.accept(id)).rejects.toThrow(/Restore it instead/);
    await lessons.restore(id);
    expect(await lessons.recall({ kind: "news" })).toMatchObject([{ id, status: "active" }]);
    const events = (await lessons.hub.audit.list()).items.map(({ type, actor }) => `${type} ${actor}`);
    expect(events).toEqual(["lesson.added p1", "lesson.edited null", "lesson.retired p2", "lesson.restored null"]);
  });

  it("merges near-duplicates that arrive together from two hubs", async () => {
    const store = newStore();
    const [one, other] = [await lessonsOn(store), await lessonsOn(store)];
    await Promise.all([one.add({ text: "Always cite your sources." }), other.add({ text: "please cite the source" })]);
    expect((await one.list()).items).toMatchObject([{ origins: [{}, {}] }]);
  });

  it("recalls all up to ten, and beyond that the most relevant first", async () => {
    const lessons = await lessonsOn(newStore());
    await crowd(lessons);
    const query = `${"The filler. ".repeat(500)} The price is 4 dollars before tax. "') OR *`;
    const recalled = await lessons.recall({ kind: "news", query });
    expect([recalled.length, recalled[0].text]).toEqual([10, "Quote prices in euros, with the tax."]);
    expect(await lessons.recall({ kind: "news", limit: 16 })).toHaveLength(16);
    expect(await lessons.recall({ kind: "sport", query })).toEqual([]);
    const page = await lessons.list({ limit: 10 });
    expect((await lessons.list({ cursor: page.next })).items).toHaveLength(6);
  });

  it("ranks a rare word over a common one, and a short lesson over a long one, in any script", async () => {
    const lessons = await lessonsOn(newStore());
    const given = [
      "Name tides.",
      "Name tides beside moon phases.",
      "Name authors.",
      "价格要含税",
      "Name ports.",
      "Smile.",
    ];
    for (const text of given) await lessons.add({ kind: "news", text });
    const top = async (query, limit) => texts(await lessons.recall({ kind: "news", query, limit }));
    expect(await top("the name of the tide", 2)).toEqual(given.slice(0, 2));
    expect(await top("name, name, name and smile", 1)).toEqual(["Smile."]);
    expect(await top("这个价格", 1)).toEqual(["价格要含税"]);
    expect(await top("", 1)).toEqual(["Smile."]);
  });

  it("sees what another hub changes, moves or erases", async () => {
    const store = newStore();
    const [reader, writer] = [await lessonsOn(store), await lessonsOn(store)];
    await crowd(writer);
    const top = async (query) => (await reader.recall({ kind: "news", query }))[0];
    const { id } = await top("prices");
    await writer.edit(id, { text: "Name the photographer." });
    expect((await top("photographer")).id).toBe(id);
    await writer.edit(id, { kind: "photos" });
    expect((await top("photographer")).id).not.toBe(id);

    const question = await writer.hub.ask({ message: "Fine?", kind: "news", learn: true });
    await writer.hub.answer(question.id, { by: "p1", text: "Mind the customer's address" });
    await writer.hub.close();
    expect((await top("address")).form).toBe("note");
    const eraser = await openHub({ store });
    expect((await eraser.erase({ question: question.id })).rows.lessons).toBe(1);
    expect(texts(await reader.recall({ kind: "news", query: "address" }))).toEqual(
      Array(10).fill(expect.stringContaining("house rule")),
    );
  });

  it("embeds each lesson once, and falls back on full text when the embedder is down", async () => {
    const store = newStore();
    const server = await startModelServer();
    const recallAnew = async () =>
      (await lessonsOn(store, { embedder: server.model })).recall({ kind: "news", query: "prices in euros" });
    await crowd(await lessonsOn(store));
    for (let hubs = 0; hubs < 2; hubs++) expect((await recallAnew())[0].text).toContain("euros");
    expect(server.requests.map(({ body }) => body.input.length)).toEqual([1, 16, 1]);
    await server.close();
    expect((await recallAnew())[0].text).toContain("euros");
  });
});

describe("without a model", () => {
  it.each([
    ["Refund up to 100.", "Refund up to 1000."],
    ["Refund up to 1.5", "Refund up to 15"],
    ["Flag totals > 100", "Flag totals < 100"],
    ["Use metres, not feet", "Use feet, not metres"],
    ["Quote in $", "Quote in €"],
    ["引用来源", "使用公制"],
  ])("keeps %j and %j apart", async (...pair) => {
    const lessons = await lessonsOn(":memory:");
    for (const text of pair) await lessons.add({ text });
    expect(texts(await lessons.recall())).toEqual(pair);
  });

  it("supersedes a lesson by its plain opposite or by name, and back again", async () => {
    const lessons = await lessonsOn(":memory:");
    for (const text of ["Always use emoji.", "Don’t use emoji"]) await lessons.add({ text });
    expect(texts(await lessons.recall())).toEqual(["Don’t use emoji"]);
    const { id } = await lessons.add({ text: "Use emoji" });
    await lessons.add({ text: "One emoji at most", replaces: [id] });
    expect(texts(await lessons.recall())).toEqual(["One emoji at most"]);
  });

  it.each([
    [(lessons) => lessons.add({ text: " " }), /needs some text/],
    [(lessons) => lessons.add({ text: "x".repeat(2001) }), /at most 2000/],
    [(lessons) => lessons.add({ text: "x", knid: "a" }), /Did you mean "kind"/],
    [(lessons) => lessons.retire("lnone"), /no lesson "lnone"/],
    [(lessons) => lessons.list({ status: "old" }), /status must be one of/],
  ])("refuses bad input", async (act, message) => {
    await expect(act(await lessonsOn(":memory:"))).rejects.toThrow(message);
  });
});
