import { expect, test, vi } from "vitest";
import { partsOf } from "../../src/hub/parts.js";
import { earlierAutomaticDecisions } from "../../src/store/migrations/002/rules.js";
import { openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { approve, openOffice, QUESTION, refund } from "./support.js";

test.each([[[]], [[{ kind: "refund", when: "content.amount < 50", action: "allow" as const }]]])(
  "after its first question, a hub waits for no query to judge by the rules %j",
  async (rules) => {
    const hub = await openHub();
    await hub.rules.set(rules);
    await refund(hub, 10);
    const { store } = partsOf(hub).foundation;
    const awaited = [vi.spyOn(store, "get"), vi.spyOn(store, "all")];
    const transaction = store.transaction.bind(store);
    vi.spyOn(store, "transaction").mockImplementation((work) =>
      transaction((tx) => {
        awaited.push(vi.spyOn(tx, "get"), vi.spyOn(tx, "all"), vi.spyOn(tx, "run"));
        return work(tx);
      }),
    );
    await refund(hub, 10);
    const onPolicy = () => awaited.flatMap((spy) => spy.mock.calls).filter(([sql]) => /policy|rule_|grants/.test(sql));
    expect(onPolicy()).toEqual([]);
    await hub.rules.get();
    expect(onPolicy()).not.toEqual([]);
  },
);

describeStores("the list of automatic decisions", ({ newStore }) => {
  test("is filled from the questions of a store that had none", async () => {
    const { hub, clock } = await openOffice(newStore(), "");
    const { id } = await hub.ask({ ...QUESTION, deadline: "1h", onExpiry: "rejected" });
    await hub.ask({ ...QUESTION, deadline: "1h" });
    await approve(hub, (await hub.ask(QUESTION)).id, "lead1");
    await clock.advance("1h");
    await hub.idle();
    const recorded = await hub.oversight.list();
    await partsOf(hub).foundation.store.transaction(async (tx) => {
      tx.write("DELETE FROM automatic_decisions");
      tx.write(earlierAutomaticDecisions(tx.dialect).replace(/;$/, ""));
    });
    expect(await hub.oversight.list()).toEqual(recorded);
    expect(recorded.items).toMatchObject([{ questionId: id, source: "default" }]);
  });
});
