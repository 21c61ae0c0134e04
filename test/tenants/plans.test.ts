import { expect, test, vi } from "vitest";
import { countFailedDeliveries } from "../../src/delivery/delivery-table.js";
import { partsOf } from "../../src/hub/parts.js";
import { SqliteTransaction } from "../../src/store/sqlite/sqlite-transaction.js";
import { memo, REFUND } from "../server/support.js";
import { openHub } from "../support/hubs.js";

/** A walk through all the rows of a large table, or through all of one tenant's. */
const WALK =
  /^SCAN (questions|runs|events|deliveries|assignments|journal)$|INDEX tenant_(questions|runs|events|deliveries)_by_\w+ \(tenant=\?\)$/;

test.each([undefined, "acme"])("a review cycle and the open lists of the tenant %s walk no history", async (tenant) => {
  const root = await openHub({ flows: [memo], channels: [{ name: "chat", deliver() {}, settled() {} }] });
  const { store } = partsOf(root).foundation;
  const spies = [store, SqliteTransaction.prototype].flatMap((on) => [vi.spyOn(on, "all"), vi.spyOn(on, "get")]);
  spies.push(...(["run", "write"] as const).map((method) => vi.spyOn(SqliteTransaction.prototype, method) as never));
  const hub = tenant ? root.tenant(tenant) : root;

  await hub.people.put({ id: "p1", limits: { open: 5 } });
  const run = await hub.start("memo", { text: "Hi", to: "p1" }, { key: "k" });
  await hub.ask({ ...REFUND, key: "k", deadline: "1h" });
  for (const order of ["oldest", "newest", "urgent"] as const) {
    for (const filter of [{}, { answerableBy: "p1" }, { runId: run.id }])
      await hub.questions.list({ order, ...filter });
  }
  await hub.answer(run.questions[0].id.slice(0, 9), { by: "p1", outcome: "approved" });
  await hub.idle();
  await hub.runs.history(run.id);
  await hub.runs.list({ status: "waiting" });
  await countFailedDeliveries(partsOf(hub).foundation.store);

  const statements = new Map(spies.flatMap(({ mock }) => mock.calls).map(([sql, params]) => [sql, params]));
  vi.restoreAllMocks();
  // A query with an empty list ends at once.
  const scoped = [...statements].filter(([sql]) => sql.includes('"tenant" =') && !sql.includes("(1 = 0)"));
  expect(scoped.length).toBeGreaterThan(30);
  for (const [sql, params] of scoped) {
    const plan = await store.all<{ detail: string }>(`EXPLAIN QUERY PLAN ${sql}`, params);
    expect
      .soft(
        plan.map(({ detail }) => detail).filter((step) => WALK.test(step)),
        sql,
      )
      .toEqual([]);
  }
});
