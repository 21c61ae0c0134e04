import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import Sqlite from "better-sqlite3";
import { runMigrations } from "graphile-worker";
import { describe, expect, test } from "vitest";
import { importStore } from "../../src/operations/import.js";
import { listTables } from "../../src/store/catalog.js";
import { STORE_FORMAT } from "../../src/store/migrations/index.js";
import { fakeClock, scriptedModel } from "../../src/testing/index.js";
import { filesWith, tablesWith } from "../proof/support.js";
import { startWithProvider } from "../sso/provider.js";
import { opened } from "../store/support.js";
import { failure, tempFolder } from "../support/hubs.js";
import { describePostgres, sqlOn } from "../support/postgres.js";
import { describeStores } from "../support/stores.js";
import { startSdk } from "../tracing/sdk.js";
import { effects, FLOWS, SAVED_AT, SCAN } from "./flows.js";

const FORMATS = Array.from({ length: STORE_FORMAT }, (_, index) => index + 1);
const fixture = (name: string) => new URL(`fixtures/${name}`, import.meta.url);

async function finish(store: string, newStore: string) {
  expect(await listTables(await opened(store))).toEqual(await listTables(await opened(newStore)));
  const clock = fakeClock(SAVED_AT);
  const spans = startSdk();
  const paged = [];
  const channels = [{ name: "pager", deliver: async ({ question }) => void paged.push(question.id) }];
  const { hub, server, signIn } = await startWithProvider(
    { a1: { email: "P1@Example.com", email_verified: true, groups: ["staff"] } },
    {},
    { store, clock, channels, flows: FLOWS, model: scriptedModel(["Refunded."]) },
  );
  effects.length = 0;
  expect(await (await opened(store)).all("SELECT seq FROM events WHERE proof IS NULL")).toEqual([]);
  const against = await hub.audit.checkpoint();

  expect(await hub.people.rank({ message: "Charged twice", topic: "billing" })).toMatchObject([{ person: "p1" }, {}]);
  expect(await hub.lessons.recall({ kind: "payout/agree" })).toMatchObject([{ text: "Quote in euros." }]);
  expect(await hub.autopilot.status()).toMatchObject([{ kind: "fee" }]);
  expect(await server.tokens.list()).toMatchObject([{ for: "billing-agent", role: "agent" }]);
  await hub.people.put({ id: "p1", contacts: { email: "p1@example.com" } });
  expect((await signIn("a1")).me.id).toBe("p1");
  expect((await hub.tenant("acme").questions.list()).items).toEqual([]);

  const { items: open } = await hub.questions.list();
  const [transfer, expiring] = open.filter(({ key }) => key !== null);
  expect((await hub.questions.list({ search: `${transfer.message} iban` })).items).toEqual([transfer]);
  expect((await hub.questions.list({ search: "XX00" })).items).toEqual([]);
  expect(JSON.stringify(transfer)).not.toContain("XX00");
  expect((await hub.questions.reveal(transfer.id, { by: "p2" })).content).toEqual({ iban: "XX00 1234" });
  expect(Buffer.from((await hub.questions.attachment(transfer.attachments[0].id)).data)).toEqual(SCAN);
  expect((await hub.answer(transfer.id, { by: "p2", outcome: "approved" })).status).toBe("decided");
  for (const { id, outcomes } of open.filter(({ runId }) => runId !== null)) {
    await hub.answer(id, { by: "p1", ...(outcomes.length > 0 ? { outcome: outcomes[0] } : { text: "Nothing." }) });
  }
  await hub.idle();
  await clock.advance("1m");
  await hub.idle();
  expect(paged).toEqual([expiring.id]);
  await clock.advance("3d");
  await hub.idle();

  // The audit log, because reading the question would expire it even without its timer.
  expect((await hub.audit.list({ type: "question.expired" })).items).toMatchObject([{ questionId: expiring.id }]);
  const { items: runs } = await hub.runs.list();
  const paid = { cents: 18_000n, due: new Date(0), outcome: "approved" };
  expect(Object.fromEntries(runs.map(({ flow, output, error }) => [flow, error ?? output]))).toEqual({
    article: { text: "Tides shorter", rounds: 2 },
    amount: paid,
    payout: paid,
    support: "Refunded.",
    notice: "Sent: Closed on Monday",
    relay: "Nothing.",
  });
  expect(effects).toEqual(["refund 40"]);
  expect(spans.named("handraise.wait")).toHaveLength(open.length);
  for (const { id, flow } of runs) {
    const own = spans.all().filter(({ attributes }) => attributes["handraise.run.id"] === id);
    const work = own.filter(({ name }) => /step|workflow/.test(name));
    expect(work.at(-1).name).toBe(`invoke_workflow ${flow}`);
    expect(new Set(work.map((span) => spans.parentOf(span)))).toEqual(new Set(spans.named(`handraise.start ${flow}`)));
  }
  expect((await hub.audit.verify({ against })).problem).toBeNull();
  await hub.erase({ question: transfer.id });
  for (const { id } of runs) await hub.erase({ run: id });
  expect([await tablesWith(hub, "xx00 1234"), filesWith(store, "xx00 1234")]).toEqual([[], []]);
  expect((await hub.audit.verify({ against })).problem).toBeNull();
  await (await opened(store)).transaction((tx) => tx.run("UPDATE events SET actor = 'p9' WHERE seq = 1"));
  expect((await hub.audit.verify()).problem).toMatchObject({ code: "changed", seq: 1 });
  expect(hub.logged).toEqual([]);
}

/** What a process of format 1 sends first, when it is still running after the upgrade. */
const STATEMENTS_OF_FORMAT_1 = {
  "reads a question": "SELECT id, status, deadline_at, progress, request FROM questions",
  "stores a question": "INSERT INTO questions (id, search) VALUES ('q', '')",
  "accepts a token": "SELECT subject, role, parent FROM credentials",
};

describeStores("an earlier release", ({ newStore }) => {
  test.each(FORMATS.slice(0, -1))("wrote an export of format %i, whose runs finish after import", async (format) => {
    const store = newStore();
    await importStore(await opened(store), fileURLToPath(fixture(`format-${format}.jsonl`)));
    await finish(store, newStore());
  });

  test("fails if it is still running, because it knows nothing of rules or tenants", async () => {
    const store = await opened(newStore());
    const ofJobs = store.dialect.name === "sqlite" ? ["SELECT key, task, payload, run_at, failures FROM jobs"] : [];
    for (const sql of [...Object.values(STATEMENTS_OF_FORMAT_1), ...ofJobs])
      expect((await failure(store.transaction((tx) => tx.run(sql)))).message).toMatch(/column/);
  });
});

describe("a released store on SQLite", () => {
  test("loses at the upgrade what format 1 had deleted", async () => {
    const store = join(tempFolder(), "old.db");
    copyFileSync(fixture("format-1.db"), store);
    new Sqlite(store).exec("CREATE TABLE gone AS SELECT printf('%.90000c', 'z') AS text; DROP TABLE gone").close();
    expect(filesWith(store, "zzzzzzzz")).toEqual([store]);
    await opened(store);
    expect(filesWith(store, "zzzzzzzz")).toEqual([]);
  });

  test.each(FORMATS)("of format %i opens whole, and its runs finish", async (format) => {
    const folder = tempFolder();
    copyFileSync(fixture(`format-${format}.db`), join(folder, "old.db"));
    await finish(join(folder, "old.db"), join(folder, "new.db"));
  });
});

describePostgres("a released store on PostgreSQL", ({ newStore }) => {
  test.each(FORMATS)("of format %i opens whole, and its runs finish", async (format) => {
    const store = newStore();
    const schema = new URL(store).searchParams.get("schema");
    await runMigrations({ connectionString: store, schema: `${schema}_jobs` });
    const dump = readFileSync(fixture(`format-${format}.sql`), "utf8");
    await sqlOn(store, dump.replace(/(?<=SCHEMA )handraise|\bhandraise(?=(_jobs)?"?\.(?!flow)|'[,)])/g, `${schema}`));
    await finish(store, newStore());
  });
});
