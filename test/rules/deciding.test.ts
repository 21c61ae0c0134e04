import fc from "fast-check";
import { expect, test } from "vitest";
import { briefing } from "../../src/channels/index.js";
import { defineFlow } from "../../src/index.js";
import { Condition, compileWhen } from "../../src/rules/condition.js";
import { failure, openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { approve, openOffice, QUESTION, refund, TIERS } from "./support.js";

const payout = defineFlow("pay")
  .start("draft", ({ state }) => ({ amount: state.amount }), { humanFeedback: { ...QUESTION, kind: "refund" } })
  .listen("send", "approved", () => "sent")
  .listen("drop", "rejected", () => "dropped");

describeStores("rules", ({ newStore }) => {
  test("tiers allow, ask a lead, or ask two of finance, and a refusal wins", async () => {
    const { hub } = await openOffice(newStore());
    expect((await refund(hub, 49.5)).decision).toMatchObject({
      outcome: "approved",
      source: "rule",
      by: null,
      evidence: { rule: "small refunds", version: 1 },
    });
    expect(await refund(hub, 100, { to: "other" })).toMatchObject({
      assignees: ["lead1", "lead2"],
      to: { groups: ["leads"], strict: true },
      rule: { name: "other refunds", version: 1 },
    });
    const large = await refund(hub, 900, { requester: "fin1@example.com" });
    expect((await failure(approve(hub, large.id, "fin1"))).message).toContain("someone else must approve");
    expect((await approve(hub, large.id, "fin2")).status).toBe("recorded");
    expect((await approve(hub, large.id, "fin3")).status).toBe("decided");
    const refused = await hub.ask({ ...QUESTION, kind: "a/b/delete_user", quorum: 2 });
    expect(refused.decision).toMatchObject({
      outcome: "rejected",
      source: "rule",
      text: "Nothing is deleted by an agent.",
    });
    expect((await failure(approve(hub, refused.id, "lead1"))).message).toContain('by the rule "never delete"');
    expect(await hub.ask({ ...QUESTION, kind: "memo" })).toMatchObject({ status: "open", to: null });
  });

  test("a change holds in another process from its next question, in a run too", async () => {
    const store = newStore();
    const [admin, worker] = [await openHub({ store }), await openHub({ store, flows: [payout] })];
    const change = (action: "allow" | "refuse") => admin.rules.set([{ name: "all", action }]);
    expect((await refund(worker, 10)).status).toBe("open");
    await change("allow");
    const asked = await Promise.all([1, 2, 3].map((amount) => refund(worker, amount)));
    expect(asked.map(({ decision }) => decision?.outcome)).toEqual(["approved", "approved", "approved"]);
    expect((await worker.start(payout, { amount: 1 })).output).toBe("sent");
    await change("refuse");
    expect((await worker.start(payout, { amount: 1 })).output).toBe("dropped");
    await change("allow");
    await refund(worker, 10);
    await admin.oversight.pause();
    expect((await refund(worker, 10, { key: "k" })).status).toBe("open");
    expect((await worker.questions.list({ status: "all" })).items).toHaveLength(8);
  });

  test("a key and a waiting question keep the version that they were asked under", async () => {
    const { hub } = await openOffice(newStore());
    const [small, waiting] = [await refund(hub, 10, { key: "a" }), await refund(hub, 100, { key: "b" })];
    await hub.rules.set(TIERS.replace("> 500", "> 5"));
    expect((await refund(hub, 10, { key: "a" })).id).toBe(small.id);
    expect((await refund(hub, 100, { key: "b" })).id).toBe(waiting.id);
    expect((await refund(hub, 100)).quorum?.approvals).toBe(2);
    expect((await approve(hub, waiting.id, "lead1", { edited: { customer: "c1", amount: 120 } })).status).toBe(
      "decided",
    );
    expect((await failure(refund(hub, 10, { key: "a", needsPerson: true }))).code).toBe("key_conflict");
    expect((await failure(refund(hub, 10, { key: "a", kind: "x/delete_y" }))).code).toBe("key_conflict");
  });

  test("versions say who changed what, and of racing changes each gets its own", async () => {
    const { hub } = await openOffice(newStore());
    expect((await hub.rules.set(TIERS)).version).toBe(1);
    const { rules } = await hub.rules.get();
    const next = [{ ...rules[1], when: "content.amount > 300" }, rules[2], { name: "new", action: "ask" as const }];
    expect(await hub.rules.set(next, { by: "lead1@example.com", ifVersion: 1 })).toMatchObject({
      version: 2,
      by: "lead1",
      changes: [
        { rule: "large refunds", change: "changed" },
        { rule: "new", change: "added" },
        { rule: "never delete", change: "removed" },
        { rule: "other refunds", change: "removed" },
      ],
    });
    expect((await failure(hub.rules.set([], { ifVersion: 1 }))).code).toBe("out_of_date");
    await Promise.all(["a", "b", "c"].map((name) => hub.rules.set([{ name, action: "ask" }])));
    expect((await hub.rules.history()).items.map(({ version }) => version)).toEqual([5, 4, 3, 2, 1]);
    expect((await hub.rules.get(1)).text).toBe(TIERS);
  });
});

test.each([
  ["a quorum", { quorum: 1 }],
  ["a form", { form: { type: "object" } }],
  ["needsPerson", { needsPerson: true }],
  ["no outcome that approves", { outcomes: ["red", "green"] }],
  ["two outcomes that approve", { outcomes: ["approved", { name: "ship", means: "approve" as const }] }],
])("allow does not pass a question with %s", async (_, more) => {
  const { hub } = await openOffice();
  expect(await refund(hub, 10, more)).toMatchObject({ status: "open", assignees: ["lead1", "lead2"] });
});

test("a rule never makes a question easier to approve than its asker did", async () => {
  const { hub } = await openOffice();
  expect((await refund(hub, 900, { quorum: 3 })).quorum).toEqual({ approvals: 3, veto: true, excludeRequester: true });
  expect((await refund(hub, 100, { to: { people: ["lead2", "other"], strict: true } })).assignees).toEqual(["lead2"]);
});

test("no hand-over, escalation or deadline leads past a rule's audience", async () => {
  const { hub, clock } = await openOffice();
  const { id } = await refund(hub, 100, {
    deadline: "2h",
    onExpiry: "approved",
    escalate: { after: "1h", to: "other" },
  });
  expect((await failure(hub.questions.handOver(id, { by: "lead1", to: "other" }))).message).toContain("strict");
  await clock.advance("1h");
  await hub.idle();
  expect((await failure(approve(hub, id, "other"))).code).toBe("forbidden");
  await clock.advance("1h");
  expect((await hub.questions.get(id)).status).toBe("expired");
});

test.each(["content.missing > 1", "content.amount", "content.customer > 1"])(
  "after the condition %s, nothing allows",
  async (when) => {
    const hub = await openHub();
    const all = { name: "all", action: "allow" } as const;
    for (const action of ["allow", "ask", "refuse"] as const) {
      await hub.rules.set([{ name: "odd", when, action }, all]);
      expect((await refund(hub, 10)).status).toBe("open");
    }
    await hub.rules.set([all, { name: "odd", when, action: "refuse" }]);
    expect((await refund(hub, 10)).status).toBe("open");
    await hub.rules.set([{ name: "odd", when, action: "ask" }, all, { name: "no", action: "refuse" }]);
    expect((await refund(hub, 10)).decision?.outcome).toBe("rejected");
  },
);

test("an approver is told which rule the question is under", async () => {
  const { hub } = await openOffice();
  expect(briefing(await refund(hub, 100)).facts).toContainEqual({
    about: "rule",
    text: 'Asked under the rule "other refunds".',
  });
});

test("an amount that is text goes to those who judge large amounts", async () => {
  const { hub } = await openOffice();
  expect((await refund(hub, "9000")).assignees).toEqual(["fin1", "fin2", "fin3"]);
});

test("a condition that fails does not take a question from a stricter rule that matches", async () => {
  const vip = "rules:\n  - {name: vip, kind: refund, when: content.isVip, action: ask, to: other}";
  const { hub } = await openOffice(":memory:", TIERS.replace("rules:", vip));
  expect([(await refund(hub, 900)).rule?.name, (await refund(hub, 10)).rule?.name]).toEqual(["large refunds", "vip"]);
});

test("a refusal that no single outcome can state still bars approval", async () => {
  const { hub } = await openOffice();
  const { id, status } = await hub.ask({ message: "Go?", kind: "a/delete_b", outcomes: ["approved", "later"] });
  expect(status).toBe("open");
  expect((await failure(approve(hub, id, "lead1"))).code).toBe("forbidden");
  expect((await hub.answer(id, { by: "lead1", outcome: "later" })).status).toBe("decided");
});

test("an edit is judged again", async () => {
  const blocked = "  - {name: blocked, kind: refund, when: 'content.customer == \"c9\"', action: refuse}";
  const { hub } = await openOffice(":memory:", `${TIERS}${blocked}`);
  const { id } = await refund(hub, 100);
  const edit = (edited: object) => approve(hub, id, "lead1", { edited });
  expect((await failure(edit({ customer: "c1", amount: 90_000 }))).message).toContain(
    '"large refunds" needs 2 approvals',
  );
  expect((await failure(edit({ customer: "c9", amount: 100 }))).message).toContain('"blocked" refuses');
  expect((await failure(edit({ amount: 100 }))).message).toContain("may refuse");
  expect((await failure(edit({ customer: "c1" }))).code).toBe("invalid_answer");
  expect((await edit({ customer: "c1", amount: 400 })).question.decision?.edited).toEqual({
    customer: "c1",
    amount: 400,
  });
});

test("an edit cannot carry a question that was under no rule into one", async () => {
  const { hub } = await openOffice(":memory:", "- {name: big, when: content.amount > 500, action: ask, to: finance}");
  const { id } = await refund(hub, 100);
  const edited = { customer: "c1", amount: 900 };
  expect((await failure(approve(hub, id, "lead1", { edited }))).details).toMatchObject({ rule: "big" });
  expect((await approve(hub, id, "fin1", { edited })).status).toBe("decided");
});

test.each([
  ["    acton: allow", /4:5: .*Did you mean "action"/],
  ["    action: alow", /4:5: .*Did you mean "allow"/],
  ["    when: content.amount >\n    action: allow", /4:5: .*Bad expression/],
  ["    when: contnet.amount > 1\n    action: allow", /4:5: .*Did you mean "content"/],
  ["    when:\n    action: allow", /4:5: .*is empty/],
  ["    command: [git *]\n    action: allow", /4:5: .*leading words/],
  ["    command: ls | wc\n    action: allow", /4:5: .*leading words/],
  ["    to: finance\n    action: allow", /4:5: .*asks nobody/],
  ["    quorum: 0\n    action: ask", /4:5: .*whole number/],
  ["    action: ask\n  - name: a\n    action: ask", /5:5: .*Another rule has this name/],
  ["\taction: ask", /4:1: .*tabs/],
])("a bad rule is refused with its line, and changes nothing: %j", async (rest, expected) => {
  const { hub } = await openOffice();
  const error = await failure(hub.rules.set(`rules:\n  - {name: a, action: ask}\n  - name: b\n${rest}\n`));
  expect([error.code, error.message]).toEqual(["invalid_input", expect.stringMatching(expected)]);
  expect((await hub.rules.get()).version).toBe(1);
});

test("an empty file does not drop the rules, and an empty list does", async () => {
  const { hub } = await openOffice();
  expect((await failure(hub.rules.set("# nothing\n"))).message).toContain("rules: []");
  await hub.rules.set("\ufeffrules: []\r\n");
  expect(await refund(hub, 10)).toMatchObject({ status: "open", to: null });
});

test("test explains which rule applies and why, and stores nothing", async () => {
  const { hub } = await openOffice();
  const trial = { kind: "refund", content: { amount: 10 } };
  expect(await hub.rules.test(trial)).toMatchObject({
    action: "allow",
    rule: "small refunds",
    steps: [
      { rule: "large refunds", result: "Its condition is false." },
      { rule: "small refunds", result: "It matches." },
    ],
  });
  expect(await hub.rules.test({ kind: "memo" })).toMatchObject({ action: "ask", rule: null });
  const rules = [{ name: "bot", when: 'asker == "bot" && "x" in tags', action: "refuse" as const }];
  expect((await hub.rules.test({ asker: "bot", tags: ["x"] }, { rules })).action).toBe("refuse");
  expect((await hub.questions.list({ status: "all" })).items).toEqual([]);
});

test("replay counts the questions saved, and lists what people decided otherwise", async () => {
  const { hub } = await openOffice();
  await refund(hub, 10);
  const [fine, bad, changed] = [await refund(hub, 60), await refund(hub, 70), await refund(hub, 80)];
  await refund(hub, 300);
  await approve(hub, fine.id, "lead1");
  await hub.answer(bad.id, { by: "lead2", outcome: "rejected" });
  await approve(hub, changed.id, "lead1", { edited: { customer: "c1", amount: 55 } });
  expect(await hub.rules.replay(TIERS.replace("< 50", "< 100"))).toMatchObject({
    questions: 5,
    allowed: 4,
    fewer: 3,
    differing: 2,
    differences: [
      { questionId: bad.id, rule: "small refunds", outcome: "rejected", by: "lead2" },
      { questionId: changed.id, edited: true },
    ],
  });
  expect((await hub.rules.replay([])).fewer).toBe(-1);
  expect((await hub.rules.get()).version).toBe(1);
});

test("replay counts every difference, and lists only the oldest thousand, in short", async () => {
  const hub = await openHub();
  const reject = async (message) => {
    const { id } = await hub.ask({ ...QUESTION, message });
    await hub.answer(id, { by: "p1", outcome: "rejected" });
  };
  await reject("Long. ".repeat(1000));
  await Promise.all(Array.from({ length: 1001 }, () => reject("Short?")));
  const { differing, differences } = await hub.rules.replay([{ action: "allow" }]);
  expect([differing, differences.length, differences[0].message.length]).toEqual([1002, 1000, 200]);
});

test("the quick test of a condition never differs from CEL", () => {
  const literal = fc.constantFrom("0", "5", "5.0", "5.5", '"5"', '"a"', "true");
  const comparison = fc.tuple(
    fc.constantFrom("content.a", "content.b.c"),
    fc.constantFrom("==", "<", "<=", ">", ">=", "!="),
    literal,
  );
  const call = fc.constantFrom(
    ...["startsWith", "endsWith", "contains", "matches"].map((method) => `content.a.${method}("a")`),
    ...['content.a in ["a", "b"]', 'content.a in ["b", 5]', '"a" in content.b.c'],
  );
  const part = fc.oneof(
    comparison.map((words) => words.join(" ")),
    call,
  );
  const source = fc.tuple(part, fc.constantFrom("&&", "||"), part).map((parts) => parts.join(" "));
  const value = fc.constantFrom(
    0,
    5,
    5.5,
    -1,
    1e20,
    5n,
    "5",
    "a",
    "ba",
    ["a"],
    ["b"],
    [5],
    true,
    null,
    undefined,
    Number.NaN,
  );
  const attempt = (work: () => unknown) => {
    try {
      return work();
    } catch {
      return "fails";
    }
  };
  const property = fc.property(source, value, value, (when, a, c) => {
    const scope = { content: { a, b: { c } } };
    expect(attempt(() => new Condition(when).holds(scope))).toBe(attempt(() => compileWhen(when).evaluate(scope)));
  });
  fc.assert(property, { seed: 17, numRuns: 1000 });
});
