import { describe, expect, test } from "vitest";
import { failure, openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { openTeam, results } from "./team.js";

const THREE = [{ id: "p1" }, { id: "p2" }, { id: "p3" }];
const order = async (hub, work) => (await hub.people.rank(work)).map(({ person }) => person);

describe("ranking", () => {
  test("goes by declared skill where there is no record, named by topic, tag or word", async () => {
    const { hub } = await openTeam([
      { id: "p1" },
      { id: "p2", skills: { refund: 0.4 } },
      { id: "p3", skills: { Refund: 0.9 } },
    ]);
    for (const work of [{ topic: "REFUND" }, { tags: ["refund"] }, { message: "Two refunds are due" }]) {
      expect(await order(hub, work)).toEqual(["p3", "p2", "p1"]);
    }
    expect((await hub.people.rank({ topic: "refund" }))[0].reasons).toContain("declares refund at 0.9");
  });

  test("results on the topic overrule what was declared", async () => {
    const { hub } = await openTeam([{ id: "p1", skills: { tax: 0.9 } }, { id: "p2" }]);
    await hub.people.record([...results("p1", "tax", 2, 8), ...results("p2", "tax", 9, 1)]);
    const [first] = await hub.people.rank({ topic: "tax" });
    expect(first.person).toBe("p2");
    expect(first.reasons).toContain("was right on 9 of 10 such questions with a verdict");
  });

  test("one lucky result is shrunk toward the person's other results", async () => {
    const { hub } = await openTeam(THREE.slice(0, 2));
    await hub.people.record([...results("p1", "tax", 1), ...results("p1", "legal", 4, 16)]);
    await hub.people.record([...results("p2", "tax", 2, 1), ...results("p2", "legal", 18, 2)]);
    expect(await order(hub, { topic: "tax" })).toEqual(["p2", "p1"]);
  });

  test("a newcomer stands between a good record and a poor one", async () => {
    const { hub } = await openTeam(THREE);
    await hub.people.record([...results("p1", "tax", 2, 8), ...results("p3", "tax", 9, 1)]);
    expect(await order(hub, { topic: "tax" })).toEqual(["p3", "p2", "p1"]);
  });

  test.each([
    ["words", { message: "Parcel lost at customs" }, { message: "customs hold on parcels" }],
    ["parts of tags", { tags: ["src/billing/invoice.ts"] }, { tags: ["test/billing/tax.ts"] }],
    ["text without spaces", { message: "請求書の金額が違います" }, { message: "請求書を再発行" }],
  ])("finds like work by %s, ahead of someone busier", async (_, past, present) => {
    const { hub } = await openTeam(THREE);
    await hub.people.record([
      { person: "p3", ...past },
      ...Array(10).fill({ person: "p1", message: "Reset a password" }),
    ]);
    expect((await order(hub, present))[0]).toBe("p3");
  });

  test("recent work counts for more than old work", async () => {
    const { hub, clock } = await openTeam(THREE);
    const work = { message: "Renew the certificate", correct: true };
    await hub.people.record([
      ...Array(3).fill({ person: "p1", ...work, at: new Date(clock.now() - 3e10) }),
      { person: "p2", ...work },
    ]);
    expect(await order(hub, { message: "certificate expired" })).toEqual(["p2", "p1", "p3"]);
  });

  test("learns the team's own habit, here that nobody takes two in a row", async () => {
    const { hub, clock } = await openTeam(THREE.slice(0, 2));
    const turn = (index) => ({
      person: `p${1 + (index % 2)}`,
      message: "Check the till",
      at: new Date(clock.now() - (400 - index) * 60_000),
    });
    await hub.people.record(Array.from({ length: 300 }, (_, index) => turn(index)));
    for (let index = 300; index < 304; index++) {
      const { person, ...work } = turn(index);
      const [first] = await hub.people.rank(work);
      expect(first.person).toBe(person);
      expect(first.reasons.join()).toMatch(/would take about \d+% of such work/);
      await hub.people.record(turn(index));
    }
  });

  test("habits give way where mistakes are common", async () => {
    const { hub, clock } = await openTeam(THREE.slice(0, 2));
    const turn = (_, index) => ({
      person: `p${1 + (index % 2)}`,
      message: "Check the till",
      correct: index % 3 !== 0,
      at: new Date(clock.now() - (400 - index) * 60_000),
    });
    await hub.people.record(Array.from({ length: 300 }, turn));
    const ranking = await hub.people.rank({ message: "Check the till" });
    expect(ranking.flatMap(({ reasons }) => reasons).join()).not.toContain("would take about");
  });

  test("old results count at once in a long record, and old texts soon after", async () => {
    const { hub } = await openTeam(THREE);
    await hub.people.record([
      { person: "p3", message: "Parcel lost at customs" },
      ...results("p2", "tax", 9),
      ...results("p1", "tax", 1, 8),
    ]);
    await hub.people.record(Array(2500).fill({ person: "p1", message: "Reset a password" }));
    expect((await order(hub, { topic: "tax" }))[0]).toBe("p2");
    const reasons = async () => (await hub.people.rank({ message: "customs", among: ["p3"] }))[0].reasons.join();
    await expect.poll(reasons).toContain("handled 1 question");
  });

  test("leaves out the deactivated, and refuses bad records whole", async () => {
    const { hub } = await openTeam([{ id: "p1" }, { id: "p2", active: false }]);
    expect(await order(hub, {})).toEqual(["p1"]);
    for (const [bad, cause] of [
      [{ person: "p11" }, 'Did you mean "p1"?'],
      [{ person: "p1", at: new Date("never") }, "valid Date"],
      [{ person: "p1", correct: "no" }, "true or false"],
      [{ person: "p1", tag: "x" }, 'Did you mean "tags"?'],
    ]) {
      expect((await failure(hub.people.record([{ person: "p1" }, bad]))).message).toContain(cause);
    }
    expect((await hub.people.trackRecord("p1")).answered).toBe(0);
  });
});

describeStores("the track record", ({ newStore }) => {
  test("fills from answers and verdicts, and another process sees each change", async () => {
    const store = newStore();
    const { hub, ask, clock } = await openTeam(THREE, { store });
    const other = await openHub({ store, clock });
    expect((await order(other, { topic: "tax" }))[0]).toBe("p1");
    const question = await ask({ topic: "Tax" });
    expect((await failure(hub.people.verdict(question.id, { correct: true }))).code).toBe("wrong_status");
    await clock.advance("5m");
    await hub.answer(question.id, { by: "p2", outcome: "approved" });
    expect((await order(other, { topic: "tax" }))[0]).toBe("p2");

    await hub.people.verdict(question.id, { correct: false });
    expect((await order(other, { topic: "tax" })).at(-1)).toBe("p2");
    await hub.people.verdict(question.id, { correct: true });
    expect((await order(other, { topic: "tax" }))[0]).toBe("p2");
    const tax = { answered: 1, right: 1, wrong: 0 };
    expect(await other.people.trackRecord("p2")).toEqual({ ...tax, meanResponseMs: 300_000, topics: { tax } });
  });

  test("a wrong decision counts for whoever voted against it", async () => {
    const { hub, ask } = await openTeam(THREE, { store: newStore() });
    const { id } = await ask({ quorum: { approvals: 2, veto: false } });
    for (const [by, outcome] of [
      ["p1", "approved"],
      ["p2", "rejected"],
      ["p3", "approved"],
    ])
      await hub.answer(id, { by, outcome });
    await hub.people.verdict(id, { correct: false });
    expect(await hub.people.trackRecord("p1")).toMatchObject({ right: 0, wrong: 1 });
    expect(await hub.people.trackRecord("p2")).toMatchObject({ right: 1, wrong: 0 });
  });

  test("learns from the content, but not from its sensitive fields", async () => {
    const { hub, ask } = await openTeam(THREE, { store: newStore() });
    const { id } = await ask({ content: { reason: "damaged", iban: "secretiban" }, sensitive: ["iban"] });
    await hub.answer(id, { by: "p3", outcome: "approved" });
    const reasonsFor = async (message) => (await hub.people.rank({ message, among: ["p3"] }))[0].reasons.join();
    expect(await reasonsFor("damaged")).toContain("handled 1 question");
    expect(await reasonsFor("secretiban")).toContain("handled no question");
  });
});
