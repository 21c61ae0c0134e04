import { expect, test } from "vitest";
import type { GrantInput, Hub } from "../../src/index.js";
import { describeGrant, grantChoices } from "../../src/rules/grants/offers.js";
import { failure, openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { approve, openOffice, QUESTION, refund, TIERS } from "./support.js";

const WEEK = { for: "7d", uses: 3, same: ["customer"], atMost: { amount: 200 } };

async function give(hub: Hub, grant: GrantInput) {
  await approve(hub, (await refund(hub, 80)).id, "lead1", { grant });
  return (await hub.grants.list()).items[0];
}

describeStores("grants", ({ newStore }) => {
  test("a grant covers the same customer within its bound, until it is revoked", async () => {
    const { hub } = await openOffice(newStore());
    const { id, description } = await give(hub, WEEK);
    expect(description).toBe(
      'For 7 days, approves up to 3 more "refund" questions from the same asker where customer is "c1" and amount is at most 200, whatever else they hold.',
    );
    const covered = await refund(hub, 200, { key: "k" });
    expect(covered.decision).toMatchObject({
      outcome: "approved",
      source: "grant",
      by: "lead1",
      evidence: { grant: id },
    });
    await refund(hub, 200, { key: "k" });
    const others = [
      refund(hub, 201),
      refund(hub, 90, {}, "c2"),
      refund(hub, 90, { quorum: 2 }),
      refund(hub, 90, { needsPerson: true }),
    ];
    for (const { status } of await Promise.all(others)) expect(status).toBe("open");
    expect((await hub.grants.decisions(id)).items).toMatchObject([{ questionId: covered.id, grant: id, by: "lead1" }]);
    expect(await hub.grants.revoke(id.slice(0, 10), { by: "lead1" })).toMatchObject({ status: "revoked", used: 1 });
    expect((await refund(hub, 90)).status).toBe("open");
    expect(await hub.grants.list()).toEqual({ items: [], next: null });
  });

  test("uses is exact when hubs race", async () => {
    const store = newStore();
    const { hub, clock } = await openOffice(store);
    await give(hub, WEEK);
    const hubs = [hub, await openHub({ store, clock }), await openHub({ store, clock })];
    const asked = await Promise.all(Array.from({ length: 18 }, (_, index) => refund(hubs[index % 3], 100)));
    expect(asked.filter(({ decision }) => decision?.source === "grant")).toHaveLength(3);
    expect((await hub.grants.list({ status: "all" })).items).toMatchObject([{ status: "used", used: 3 }]);
  });
});

test("a bare grant covers only identical content, for a day", async () => {
  const { hub, clock } = await openOffice();
  await give(hub, {});
  expect((await refund(hub, 80, { content: { amount: 80, customer: "c1" } })).status).toBe("decided");
  expect((await refund(hub, 80, { content: { amount: 80, customer: "c1", to: "x" } })).status).toBe("open");
  await clock.advance("1d");
  expect((await refund(hub, 80)).status).toBe("open");
});

test("a bound takes only numbers, and a question must have grants, the kind and no form", async () => {
  const hub = await openHub();
  const offering = { grants: true };
  await approve(hub, (await refund(hub, 80, offering)).id, "p1", { grant: { atMost: { amount: 200 } } });
  for (const amount of ["90", null, undefined, [90], Number.NaN, -5])
    expect((await refund(hub, amount, offering)).status).toBe("open");
  for (const more of [
    {},
    { ...offering, kind: "other" },
    { ...offering, form: { type: "object" } },
    { ...offering, to: "p2" },
  ]) {
    expect((await refund(hub, 90, more)).status).toBe("open");
  }
  expect((await refund(hub, 90, offering, "c2")).status).toBe("decided");
});

test("without content, a grant covers only the same message", async () => {
  const hub = await openHub();
  const ask = (message: string) => hub.ask({ ...QUESTION, message, kind: "deploy", grants: true });
  await approve(hub, (await ask("To staging?")).id, "p1", { grant: {} });
  expect([(await ask("To staging?")).status, (await ask("To production?")).status]).toEqual(["decided", "open"]);
});

test("a grant decides only where its granter could decide alone now, and never beats a refusal", async () => {
  const { hub } = await openOffice();
  await give(hub, { same: ["customer"] });
  const status = async (...args: [number, object?]) => (await refund(hub, ...args)).status;
  expect([await status(400), await status(900)]).toEqual(["decided", "open"]);
  expect(await status(90, { requester: "lead1@example.com", quorum: { approvals: 1, excludeRequester: true } })).toBe(
    "open",
  );
  expect(await status(90, { to: { people: ["lead2"], strict: true } })).toBe("open");
  await hub.rules.set(`${TIERS}  - {name: odd, when: content.amount == 99, action: refuse}`);
  expect((await refund(hub, 99, { grants: true })).decision).toMatchObject({ outcome: "rejected", source: "rule" });
  await hub.people.put({ id: "lead1", groups: [] });
  expect(await status(90)).toBe("open");
  await hub.people.put({ id: "lead1", groups: ["leads"] });
  expect(await status(90)).toBe("decided");
  await hub.people.deactivate("lead1");
  expect(await status(90)).toBe("open");
});

test.each([
  [{ grant: { same: ["custmer"] } }, 'Did you mean "customer"'],
  [{ grant: { atMost: { customer: 1 } } }, "not a number"],
  [{ grant: { atMost: { amount: "200" } } }, "must be a number"],
  [{ grant: { uses: 0 } }, "whole number"],
  [{ grant: { for: "forever" } }, "not a duration"],
  [{ grant: { for: "1000d" } }, "at most 366 days"],
  [{ grant: { use: 1 } }, 'Did you mean "uses"'],
  [{ grant: {}, outcome: "rejected" }, "only with an approval"],
])("the answer %j is refused whole", async (more, expected) => {
  const { hub } = await openOffice();
  const { id } = await refund(hub, 80);
  expect(await failure(approve(hub, id, "lead1", more))).toMatchObject({
    code: "invalid_answer",
    message: expect.stringContaining(expected),
  });
  expect([(await hub.questions.get(id)).status, (await hub.grants.list()).items]).toEqual(["open", []]);
});

test("a question offers no grant unless it says so, or where several must approve", async () => {
  const { hub } = await openOffice();
  const [plain, large] = [await hub.ask(QUESTION), await refund(hub, 900, { grants: true })];
  expect((await failure(approve(hub, plain.id, "fin1", { grant: {} }))).message).toContain("offers no grants");
  expect((await failure(approve(hub, large.id, "fin1", { grant: {} }))).message).toContain("several approvals");
  expect([grantChoices(plain), grantChoices(large)]).toEqual([[], []]);
});

test("a grant goes by the edit, and shows no sensitive value", async () => {
  const { hub } = await openOffice();
  const sensitive = { sensitive: ["customer"] };
  const { id } = await refund(hub, 80, sensitive, "first-secret");
  await approve(hub, id, "lead1", { edited: { customer: "second-secret", amount: 80 }, grant: WEEK });
  expect((await refund(hub, 80, sensitive, "first-secret")).status).toBe("open");
  expect((await refund(hub, 80, sensitive, "second-secret")).status).toBe("decided");
  expect(JSON.stringify([await hub.grants.list(), await hub.audit.list()])).not.toContain("-secret");
});

test.each([
  [
    { customerId: "c1", amount: 80, currency: "EUR", note: "late" },
    { same: ["customerId", "currency"], atMost: { amount: 80 } },
  ],
  [{ command: "npm test", description: "Run the tests" }, { same: ["command"] }],
  [{ file_path: "a.ts", content: "x" }, { same: ["file_path"] }],
  [{ payee: { iban: "DE1" }, total: "80", lines: [1] }, { same: ["payee.iban", "total", "lines"] }],
  ["A draft", {}],
])("each ready-made grant for %j is accepted, and says what it allows", async (content, terms) => {
  const hub = await openHub();
  const question = await hub.ask({ ...QUESTION, kind: "call", content, grants: true });
  const choices = grantChoices(question);
  expect(choices.at(-1)?.grant).toMatchObject(terms);
  for (const [index, { grant, description }] of choices.entries()) {
    const kind = `call ${index}`;
    const asked = await hub.ask({ ...QUESTION, kind, content, grants: true });
    await approve(hub, asked.id, "p1", { grant });
    expect((await hub.grants.list({ kind })).items[0].description).toBe(describeGrant(asked, grant));
    expect(description).toBe(describeGrant(question, grant));
    expect((await hub.ask({ ...QUESTION, kind, content, grants: true })).decision?.source).toBe("grant");
  }
});
