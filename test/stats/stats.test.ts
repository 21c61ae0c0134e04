import { expect, test } from "vitest";
import { openTeam, results } from "../people/team.js";
import { failure, openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

const MINUTE = 60_000;

describeStores("statistics", ({ newStore }) => {
  test("count what happened, in all and by day, kind and person", async () => {
    const { hub, ask, clock } = await openTeam([{ id: "p1" }, { id: "p2", hours: "sat 09:00-12:00" }], {
      store: newStore(),
    });
    const replies = [
      { outcome: "approved" },
      { outcome: "rejected" },
      { outcome: "approved", edited: { amount: 1 } },
      { text: "LGTM" },
    ];
    for (const [index, reply] of replies.entries()) {
      const { id } = await ask({ kind: "refund", content: { amount: 2 } });
      await clock.advance(`${10 * (index + 1)}m`);
      await hub.answer(id, { by: "p1", ...reply });
    }
    await clock.advance("1d");
    await ask({ kind: "publish", to: "p1", deadline: "1h", onExpiry: "approved" });
    await hub.withdraw((await ask({ kind: "publish" })).id);
    const held = await ask({ to: "p2" });
    await ask();
    await clock.advance("2h");

    const stats = await hub.stats({ since: "2030-01-07", interval: "day" });
    expect(stats.total).toEqual({
      ...{ byRule: 0, byGrant: 0, interruptionsSaved: 0 },
      ...{ questions: 8, byPeople: 4, byAutopilot: 0, expired: 1, withdrawn: 1, open: 2, solvedAlone: 0 },
      ...{
        interventionRate: 1,
        changed: 2,
        changeRate: 0.5,
        timeToAnswer: { medianMs: 25 * MINUTE, p90Ms: 40 * MINUTE },
      },
    });
    expect(stats.backlog).toEqual({ open: 2, held: 1, oldest: { question: held.id, ageMs: 120 * MINUTE } });
    expect(stats.timeline).toMatchObject([
      { start: "2030-01-07T00:00:00.000Z", byPeople: 4 },
      { start: "2030-01-08T00:00:00.000Z", questions: 4, timeToAnswer: null, changeRate: null },
    ]);
    expect(stats.byKind).toMatchObject([
      { kind: "refund", changed: 2 },
      { kind: "publish", expired: 1 },
      { kind: null, open: 2 },
    ]);
    expect(stats.byPerson).toMatchObject([
      { person: "p1", byPeople: 4, expired: 1 },
      { person: "p2", open: 1 },
    ]);
    expect((await hub.stats({ until: "2030-01-07" })).total.questions).toBe(4);
    expect(await hub.stats({ kind: "publish" })).toMatchObject({
      total: { questions: 2 },
      backlog: { open: 0, oldest: null },
    });
  });

  test("find the gates that are always approved unchanged", async () => {
    const { hub, ask } = await openTeam([], { store: newStore() });
    const review = async (kind, reply = {}) =>
      hub.answer((await ask({ kind, content: "a" })).id, { by: "p1", outcome: "approved", ...reply });
    await Promise.all(["stamp", "edited"].flatMap((kind) => Array.from({ length: 20 }, () => review(kind))));
    await Promise.all([review("edited", { edited: "b" }), review("rare")]);
    expect((await hub.stats()).alwaysApproved).toEqual([
      { kind: "stamp", approvals: 20, changeRateBelow: expect.closeTo(0.139, 3) },
    ]);
  });

  test("find skills in demand that few cover, and who could grow into them", async () => {
    const common = { billing: 0.8 };
    const roster = [
      { id: "p1", skills: { ...common, tax: 0.9 } },
      { id: "p2", skills: common },
      { id: "p3", skills: { ...common, tax: 0.3 } },
      { id: "p4" },
      { id: "p5" },
    ];
    const { hub, ask } = await openTeam(roster, { store: newStore() });
    await hub.people.record([...results("p4", "tax", 3), ...results("p5", "tax", 1, 9)]);
    for (const about of [{ topic: "Tax" }, { topic: "billing" }, { to: { skills: ["customs"] } }]) {
      await Promise.all([ask(about), ask(about), ask(about)]);
    }
    const [customs, tax, ...others] = (await hub.stats()).skillGaps;
    expect([customs, others]).toEqual([{ skill: "customs", questions: 3, coveredBy: [], couldGrow: [] }, []]);
    expect(tax).toMatchObject({
      skill: "tax",
      coveredBy: ["p1"],
      couldGrow: [{ person: "p3" }, { person: "p4" }, { person: "p2" }],
    });
    expect(tax.couldGrow[1].reasons).toEqual(["has answered 3 on it without fault"]);
  });
});

test.each([
  [{ since: "last week" }, "since must be"],
  [{ since: "2030-02-30" }, "since must be"],
  [{ since: "1d", until: "2d" }, "Swap them"],
  [{ since: "500w", interval: "hour" }, "shorter span"],
  [{ interval: "month" }, "hour, day or week"],
])("the query %j is refused", async (query, cause) => {
  expect((await failure((await openHub()).stats(query))).message).toContain(cause);
});
