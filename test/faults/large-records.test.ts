import { join } from "node:path";
import { expect, test } from "vitest";
import { ADMIN_TOKEN, callerAt, REFUND } from "../server/support.js";
import { cli, startCli } from "../support/cli.js";
import { openHub, tempFolder } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

// The large questions come to 190 MB, so a process with this heap dies if it holds them all.
const SMALL_HEAP = { NODE_OPTIONS: "--max-old-space-size=160" };
const COUNT = 52;
const large = (number) => `word${1000 + number} `.repeat(400_000);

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

describeStores("large records", ({ newStore }) => {
  test("are searched, listed, verified and exported by a process that cannot hold them all", async () => {
    const [store, cwd] = [newStore(), tempFolder()];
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
