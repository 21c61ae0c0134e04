import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { partsOf } from "../../src/hub/parts.js";
import { defineFlow } from "../../src/index.js";
import { fakeClock } from "../../src/testing/fake-clock.js";
import { ADMIN_TOKEN, callerAt, REFUND, startServer } from "../server/support.js";
import { cli, startCli } from "../support/cli.js";
import { openHub, tempFolder } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

// A process with this heap dies if it holds all the large texts, which come to 190 MB in memory.
const SMALL_HEAP = { NODE_OPTIONS: "--max-old-space-size=160" };
const COUNT = 26;
const LONG_NOTE = "x".repeat(250_000);
/** 3.6 MB in the store. The one Cyrillic letter makes V8 keep two bytes for every character. */
const large = (number) => `ж ${`word${1000 + number} `.repeat(400_000)}`;

async function serveWithSmallHeap(store: string) {
  const env = { ...SMALL_HEAP, HANDRAISE_ADMIN_TOKEN: ADMIN_TOKEN };
  const server = startCli(["serve", "--port", "0", "--store", store], { cwd: tempFolder(), env });
  const [, url] = await server.printed(/listening on (\S+)/);
  return callerAt(url, { authorization: `Bearer ${ADMIN_TOKEN}` });
}

/** The items of each page of a list. */
async function pagesOf(list) {
  const pages = [];
  for (let cursor = undefined; cursor !== null; ) {
    const { items, next } = await list({ cursor });
    pages.push(items);
    cursor = next;
  }
  return pages;
}

test("large questions are searched, listed, verified and exported by a process that cannot hold them all", async () => {
  const [store, cwd] = [join(tempFolder(), "store.db"), tempFolder()];
  const hub = await openHub({ store, jobs: "none" });
  await hub.rules.set([{ action: "allow" }]);
  const ids = [];
  for (let number = 0; number < COUNT; number++) ids.push((await hub.ask({ ...REFUND, content: large(number) })).id);

  const admin = await serveWithSmallHeap(store);
  expect((await admin.get("/v1/questions?status=all&brief=true&search=word1001")).body.items).toMatchObject([
    { id: ids[1] },
  ]);
  const decisions = await pagesOf(
    async ({ cursor }) => (await admin.get(`/v1/oversight/decisions${cursor ? `?cursor=${cursor}` : ""}`)).body,
  );
  expect(decisions.flat().map(({ questionId }) => questionId)).toEqual(ids.toReversed());

  const run = (...args) => cli([...args, "--store", store, "--json"], { cwd, env: SMALL_HEAP });
  expect(await run("audit", "verify")).toMatchObject({ code: 0, json: { questions: COUNT } });
  expect(await run("export", "all.jsonl")).toMatchObject({ code: 0, json: { rows: { questions: COUNT } } });
});

describeStores("large records", ({ newStore }) => {
  test("are each found, verified and exported once, though they take several batches", async () => {
    const [store, cwd] = [newStore(), tempFolder()];
    const hub = await openHub({ store });
    const ids = [];
    for (const content of ["a", large(1), large(2), "b", large(3), "last"])
      ids.push((await hub.ask({ ...REFUND, content })).id);
    expect((await hub.questions.list({ search: "last" })).items).toMatchObject([{ id: ids.at(-1) }]);
    expect(await hub.audit.verify()).toMatchObject({ questions: 6 });
    await cli(["export", "all.jsonl", "--store", store], { cwd });
    const lines = readFileSync(join(cwd, "all.jsonl"), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(lines.flatMap(({ table, row }) => (table === "questions" && row ? row.id : []))).toEqual(ids);
  });

  test("end a page of the rules' history early, and none is left out", async () => {
    const hub = await openHub({ store: newStore() });
    for (let number = 1; number <= 6; number++)
      await hub.rules.set(`# ${"x".repeat(1_900_000)}\nrules: [{ kind: k${number}, action: allow }]`);
    const pages = await pagesOf((page) => hub.rules.history(page));
    expect(pages.map((page) => page.map(({ version }) => version))).toEqual([
      [6, 5, 4, 3],
      [2, 1],
    ]);
  });

  test("count their notes too, in the list of automatic decisions", async () => {
    const hub = await openHub({ store: newStore() });
    await hub.rules.set([{ action: "allow" }]);
    for (let number = 0; number < 40; number++)
      await hub.oversight.mark((await hub.ask(REFUND)).id, { verdict: "right", by: "p1", note: LONG_NOTE });
    expect((await pagesOf((page) => hub.oversight.list(page))).map(({ length }) => length)).toEqual([33, 7]);
  });

  test("of many long notes are cut short in a history, and are all verified and erased", async () => {
    const hub = await openHub({ store: newStore() });
    await hub.rules.set([{ action: "allow" }]);
    const { id } = await hub.ask(REFUND);
    for (let number = 0; number < 40; number++)
      await hub.oversight.mark(id, { verdict: "right", by: "p1", note: LONG_NOTE });
    const notes = async () => (await hub.questions.history(id)).flatMap(({ data }) => data.note?.length ?? []);
    expect(await notes()).toEqual([...Array(33).fill(LONG_NOTE.length), ...Array(7).fill(201)]);
    await hub.erase({ question: id });
    expect(await notes()).toEqual([]);
    expect((await hub.audit.verify()).problem).toBeFalsy();
  });
});

test("a run is read and cancelled without the outputs of its children", async () => {
  const store = join(tempFolder(), "store.db");
  const child = defineFlow("child").start("work", () => large(0));
  const parent = defineFlow("parent", { children: [child] }).start("work", async ({ runFlow, askAndWait }) => {
    for (let number = 0; number < COUNT; number++) await runFlow(child);
    await askAndWait(REFUND);
  });
  const { id } = await (await openHub({ store })).start(parent);
  const admin = await serveWithSmallHeap(store);
  expect((await admin.get(`/v1/runs/${id}`)).body).toMatchObject({ status: "waiting" });
  expect((await admin.post(`/v1/runs/${id}/cancel`, {})).body).toMatchObject({ status: "cancelled" });
});

test("a digest of large questions lists a few, and counts the rest", async () => {
  const clock = fakeClock();
  const digests = [];
  const notify = ({ questions, more }) => void digests.push([questions.length, more]);
  const hub = await openHub({ clock, channels: [{ name: "chat", deliver() {}, notify }] });
  await hub.people.put({ id: "p1" });
  for (let number = 0; number < 5; number++)
    await hub.ask({ ...REFUND, to: "p1", priority: "low", content: large(number) });
  await clock.advance("2d");
  expect(digests).toEqual([[3, 2]]);
});

test("a grant shows only the start of a long value, and still compares all of it", async () => {
  const hub = await openHub();
  const ask = (end) => hub.ask({ ...REFUND, kind: "mail", grants: true, content: { body: "x".repeat(5000) + end } });
  await hub.answer((await ask("a")).id, { by: "p1", outcome: "approved", grant: { same: ["body"] } });
  await hub.answer((await ask("b")).id, { by: "p1", outcome: "approved", grant: { same: ["body"] } });
  expect((await hub.grants.list()).items.map(({ same }) => same)).toEqual(
    Array(2).fill({ body: `${"x".repeat(1000)}…` }),
  );
  const statuses = await Promise.all(["a", "b", "c"].map(async (end) => (await ask(end)).status));
  expect(statuses).toEqual(["decided", "decided", "open"]);
});

test("a bulk withdrawal counts its reason once for each question", async () => {
  const { hub, admin } = await startServer();
  const ids = await Promise.all(Array.from({ length: 150 }, async () => (await hub.ask(REFUND)).id));
  expect((await admin.post("/v1/withdrawals", { ids, reason: LONG_NOTE })).status).toBe(413);
  expect((await admin.post("/v1/withdrawals", { ids, reason: "Not needed" })).body.items).toHaveLength(150);
});

test("a wait by the start of an id ends with its question, though another has come to share that start", async () => {
  const { hub, admin } = await startServer();
  const { id } = await hub.ask(REFUND);
  const waitFor = vi.spyOn(partsOf(hub).questions, "waitFor");
  const waiting = admin.get(`/v1/questions/${id.slice(0, 2)}?wait=120`);
  await expect.poll(() => waitFor).toHaveBeenCalled();
  while (!(await hub.ask(REFUND)).id.startsWith(id.slice(0, 2)));
  await hub.answer(id, { by: "p1", outcome: "approved" });
  expect((await waiting).body).toMatchObject({ id, status: "decided" });
});

test("those who wait for a large question do not each keep it in the server's memory", async () => {
  const store = join(tempFolder(), "store.db");
  const hub = await openHub({ store, jobs: "none" });
  const { id } = await hub.ask({ ...REFUND, content: large(0) });
  const admin = await serveWithSmallHeap(store);
  const waits = [];
  for (let number = 0; number < COUNT; number++) {
    waits.push(admin.get(`/v1/questions/${id}?wait=120`).then(({ body }) => body.status));
    // Only one at a time is being loaded, and the rest are waiting.
    await admin.get(`/v1/questions/${id}/history`);
  }
  await hub.answer(id, { by: "p1", outcome: "approved" });
  expect(await Promise.all(waits)).toEqual(Array(COUNT).fill("decided"));
});
