import { expect, onTestFinished, test, vi } from "vitest";
import { askAbout, seedAudits, work } from "../autopilot/tickets.js";
import { failure, openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { approve, openOffice, QUESTION, refund, TIERS } from "./support.js";

const AUDITED = TIERS.replace("action: allow", "action: allow\n    audit: 0.1");

describeStores("oversight", ({ newStore }) => {
  test("one list has all that was decided without a person, and each can be marked", async () => {
    const { hub, clock } = await openOffice(newStore());
    const [ruled, asked] = [await refund(hub, 10), await refund(hub, 80)];
    await approve(hub, asked.id, "lead1", { grant: {} });
    await refund(hub, 80);
    await hub.ask({ ...QUESTION, deadline: "1h", onExpiry: "rejected" });
    await clock.advance("1h");
    await hub.idle();
    expect((await hub.oversight.list()).items).toMatchObject([
      { source: "default", outcome: "rejected" },
      { source: "grant", by: "lead1" },
      { source: "rule", rule: "small refunds", questionId: ruled.id, review: null },
    ]);
    await hub.oversight.mark(ruled.id, { verdict: "right" });
    await hub.oversight.mark(ruled.id, { verdict: "wrong", by: "lead1", note: "A duplicate." });
    expect((await hub.oversight.list({ verdict: "wrong" })).items).toMatchObject([
      { review: { by: "lead1", note: "A duplicate." } },
    ]);
    expect((await failure(hub.oversight.mark(asked.id, { verdict: "wrong" }))).code).toBe("wrong_status");
    const { next } = await hub.oversight.list({ limit: 2 });
    expect((await hub.oversight.list({ cursor: next })).items).toHaveLength(1);
    const { interruptionsSaved, rules } = await hub.oversight.status();
    expect([interruptionsSaved, rules[1]]).toEqual([
      2,
      { rule: "small refunds", action: "allow", decided: 1, checked: 1, disagreed: 1, disputed: false },
    ]);
    expect((await hub.stats()).total).toMatchObject({
      questions: 4,
      byPeople: 1,
      byRule: 1,
      byGrant: 1,
      interruptionsSaved: 2,
    });
  });

  test("audits go to people, and say once when they start to disagree", async () => {
    const { hub } = await openOffice(newStore(), AUDITED);
    const random = vi.spyOn(Math, "random").mockReturnValue(0.11);
    onTestFinished(() => random.mockRestore());
    expect((await refund(hub, 10)).status).toBe("decided");
    random.mockReturnValue(0.09);
    const disputed = async () => (await hub.oversight.status()).rules[1].disputed;
    const seen = [];
    for (const outcome of ["approved", "rejected", "rejected", "rejected"]) {
      const audit = await refund(hub, 10);
      expect(audit.assignees).toEqual(["lead1", "lead2"]);
      await hub.answer(audit.id, { by: "lead1", outcome });
      seen.push(await disputed());
    }
    expect(seen).toEqual([false, false, true, true]);
    expect(hub.logged).toEqual([expect.stringContaining('disagree with the rule "small refunds"')]);
    expect((await hub.audit.list({ type: "rule.disputed" })).items).toHaveLength(1);
    await hub.rules.set(AUDITED.replace("> 500", "> 400"));
    expect(await disputed()).toBe(true);
    await hub.rules.set(AUDITED.replace("< 50", "< 5"));
    expect(await disputed()).toBe(false);
  });
});

test("one switch sends everything back to people, and refusals and audiences still hold", async () => {
  const { hub } = await openOffice();
  await approve(hub, (await refund(hub, 80)).id, "lead1", { grant: {} });
  expect((await hub.oversight.pause({ by: "lead1", reason: "An incident." })).paused).toMatchObject({ by: "lead1" });
  for (const amount of [10, 80])
    expect(await refund(hub, amount)).toMatchObject({ status: "open", assignees: ["lead1", "lead2"] });
  expect((await hub.ask({ ...QUESTION, kind: "a/delete_b" })).decision?.outcome).toBe("rejected");
  await hub.oversight.resume();
  for (const amount of [10, 80]) expect((await refund(hub, amount)).status).toBe("decided");
});

test("autopilot yields to a rule and to the switch, and counts a verdict once", async () => {
  seedAudits();
  const hub = await openHub();
  await work(hub, 120);
  seedAudits(() => 0.999);
  const ask = (more = {}) => askAbout(hub, "please invoice help refund today", more);
  const { id, decision } = await ask();
  expect(decision?.source).toBe("autopilot");
  const [before] = await hub.autopilot.status();
  for (const verdict of ["right", "wrong", "wrong"] as const) await hub.oversight.mark(id, { verdict });
  expect(await hub.autopilot.status()).toMatchObject([
    { audited: before.audited + 1, overruled: before.overruled + 1 },
  ]);

  await hub.rules.set([{ when: '"legal" in tags', action: "ask", to: "p2" }]);
  expect([(await ask({ tags: ["legal"] })).status, (await ask({ needsPerson: true })).status]).toEqual([
    "open",
    "open",
  ]);
  await hub.oversight.pause();
  expect((await ask()).status).toBe("open");
});
