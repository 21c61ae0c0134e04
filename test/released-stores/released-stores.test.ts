import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { runMigrations } from "graphile-worker";
import { describe, expect, test } from "vitest";
import { createServer } from "../../src/server/index.js";
import { listTables } from "../../src/store/catalog.js";
import { STORE_FORMAT } from "../../src/store/migrations/index.js";
import { fakeClock, scriptedModel } from "../../src/testing/index.js";
import { tablesWith } from "../proof/support.js";
import { opened } from "../store/support.js";
import { openHub, tempFolder } from "../support/hubs.js";
import { describePostgres, sqlOn } from "../support/postgres.js";
import { effects, FLOWS, SAVED_AT, SCAN } from "./flows.js";

const FORMATS = Array.from({ length: STORE_FORMAT }, (_, index) => index + 1);
const fixture = (name: string) => new URL(`fixtures/${name}`, import.meta.url);

async function finish(store: string, newStore: string) {
  expect(await listTables(await opened(store))).toEqual(await listTables(await opened(newStore)));
  const clock = fakeClock(SAVED_AT);
  const hub = await openHub({ store, clock, flows: FLOWS, model: scriptedModel(["Refunded."]) });
  effects.length = 0;
  expect(await (await opened(store)).all("SELECT seq FROM events WHERE proof IS NULL")).toEqual([]);
  const against = await hub.audit.checkpoint();

  expect(await hub.people.rank({ message: "Charged twice", topic: "billing" })).toMatchObject([{ person: "p1" }, {}]);
  expect(await hub.lessons.recall({ kind: "payout/agree" })).toMatchObject([{ text: "Quote in euros." }]);
  expect(await hub.autopilot.status()).toMatchObject([{ kind: "fee" }]);
  const server = createServer(hub, { inbox: false });
  expect(await server.tokens.list()).toMatchObject([{ for: "billing-agent", role: "agent" }]);
  await server.close();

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
  expect((await hub.audit.verify({ against })).problem).toBeNull();
  await hub.erase({ question: transfer.id });
  for (const { id } of runs) await hub.erase({ run: id });
  expect(await tablesWith(hub, "xx00 1234")).toEqual([]);
  expect((await hub.audit.verify({ against })).problem).toBeNull();
  await (await opened(store)).transaction((tx) => tx.run("UPDATE events SET actor = 'p9' WHERE seq = 1"));
  expect((await hub.audit.verify()).problem).toMatchObject({ code: "changed", seq: 1 });
  expect(hub.logged).toEqual([]);
}

describe("a released store on SQLite", () => {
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
