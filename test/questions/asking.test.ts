import { expect, test } from "vitest";
import { z } from "zod";
import { fakeClock } from "../../src/testing/index.js";
import { failure, openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

const refund = { message: "Refund?", content: { order: "A-1", amount: 180 }, outcomes: ["approved", "rejected"] };

describeStores("asking", ({ newStore }) => {
  test("a key gives the same question, in any process, and a different question under it is a conflict", async () => {
    const store = newStore();
    const [one, two] = [await openHub({ store }), await openHub({ store })];
    const asked = await Promise.all([one, two, one].map((hub) => hub.ask({ ...refund, key: "k" })));
    expect(new Set(asked.map(({ id }) => id)).size).toBe(1);
    expect((await two.ask({ ...refund, key: "k", content: { amount: 180, order: "A-1" } })).id).toBe(asked[0].id);
    const changes = [
      { message: "Other?" },
      { content: { order: "A-1", amount: 1800 } },
      { outcomes: ["approved"] },
      { form: { type: "object" } },
    ];
    for (const change of changes) {
      const error = await failure(two.ask({ ...refund, key: "k", ...change }));
      expect(error).toMatchObject({ code: "key_conflict", message: expect.stringContaining(Object.keys(change)[0]) });
    }
  });

  test("waitFor sees an answer given through another hub, and a new hub finds what is open", async () => {
    const store = newStore();
    const asker = await openHub({ store });
    const { id } = await asker.ask(refund);
    const waiting = asker.waitFor(id);
    const other = await openHub({ store });
    expect((await other.questions.list()).items.map((question) => question.id)).toEqual([id]);
    await other.answer(id.slice(0, 8), { by: "p1", text: "fine by me" });
    expect(await waiting).toMatchObject({
      status: "decided",
      decision: { outcome: "approved", by: "p1", source: "person" },
    });
  });

  test("a deadline expires the question, unless the author wrote what it decides", async () => {
    const clock = fakeClock();
    const hub = await openHub({ store: newStore(), clock });
    const plain = await hub.ask({ ...refund, deadline: "4h", defaultOutcome: "approved" });
    const written = await hub.ask({ ...refund, deadline: "4h", onExpiry: "rejected" });
    const waiting = hub.waitFor(plain.id);
    await clock.advance("3h 59m");
    expect((await hub.questions.list()).items).toHaveLength(2);
    await clock.advance("1m");
    expect(await waiting).toMatchObject({ status: "expired", decision: null });
    expect((await hub.questions.get(written.id)).decision).toMatchObject({
      outcome: "rejected",
      source: "default",
      by: null,
    });
  });

  test("a deadline holds where no timer runs: reads and answers check it", async () => {
    const clock = fakeClock();
    const hub = await openHub({ store: newStore(), clock, jobs: "none" });
    const [read, listed, answered] = await Promise.all([1, 2, 3].map(() => hub.ask({ ...refund, deadline: "1h" })));
    await clock.advance("1h");
    const error = await failure(hub.answer(answered.id, { by: "p1", outcome: "approved" }));
    expect(error).toMatchObject({ code: "already_settled", details: { question: { status: "expired" } } });
    expect((await hub.questions.get(read.id)).status).toBe("expired");
    expect((await hub.questions.list({ status: "expired" })).items.map(({ id }) => id)).toContain(listed.id);
  });

  test("lists filter, sort and page without gaps", async () => {
    const hub = await openHub({ store: newStore() });
    const ids: string[] = [];
    for (let index = 0; index < 7; index++) {
      const priority = index === 5 ? "urgent" : "normal";
      const deadline = index === 3 ? "1h" : undefined;
      ids.push((await hub.ask({ message: `Item ${index} at 100%`, kind: `k${index % 2}`, priority, deadline })).id);
    }
    await hub.withdraw(ids[0], { by: "p1", reason: "not needed" });
    const all = async (filter: object) => {
      const found: number[] = [];
      let cursor: string | null = null;
      do {
        const page = await hub.questions.list({ ...filter, limit: 2, cursor });
        found.push(...page.items.map(({ id }) => ids.indexOf(id)));
        cursor = page.next;
      } while (cursor);
      return found;
    };
    expect(await all({})).toEqual([1, 2, 3, 4, 5, 6]);
    expect(await all({ order: "urgent" })).toEqual([5, 3, 1, 2, 4, 6]);
    expect(await all({ status: "all", kind: "k0", order: "newest" })).toEqual([6, 4, 2, 0]);
    expect(await all({ search: "ITEM 4" })).toEqual([4]);
    expect(await all({ search: "item _" })).toEqual([]);
    expect((await failure(hub.questions.list({ cursor: "x" }))).code).toBe("invalid_input");
  });

  test("values that JSON would change come back as they were, attachments too", async () => {
    const store = newStore();
    const content = {
      at: new Date(0),
      big: 2n ** 70n,
      map: new Map([[1, new Set(["a"])]]),
      numbers: [Number.NaN, -0, undefined],
      bytes: Buffer.from([0, 255]),
      text: "nul \0 half \ud800",
      $hr: ["date", "not ours"],
    };
    const data = Buffer.from([0, 1, 254]);
    const { id } = await (await openHub({ store })).ask({
      message: "Look",
      content,
      attachments: [{ name: "a.bin", data }],
    });
    const hub = await openHub({ store });
    const question = await hub.questions.get(id);
    expect(question.content).toStrictEqual(content);
    expect(Buffer.from((await hub.questions.attachment(question.attachments[0].id)).data)).toEqual(data);
  });
});

test("waitFor gives up on its timeout or its signal, and leaves the question open", async () => {
  const clock = fakeClock();
  const hub = await openHub({ clock });
  const { id } = await hub.ask(refund);
  const controller = new AbortController();
  const waits = [hub.waitFor(id, { timeout: "1m" }), hub.waitFor(id, { signal: controller.signal })].map(failure);
  controller.abort();
  await clock.advance("1m");
  expect((await Promise.all(waits)).map(({ code }) => code)).toEqual(["timeout", "aborted"]);
  expect((await hub.questions.get(id)).status).toBe("open");
});

test("closing a hub ends its waits, and later calls say that it is closed", async () => {
  const hub = await openHub();
  const waiting = failure(hub.waitFor((await hub.ask(refund)).id));
  await hub.close();
  expect([(await waiting).code, (await failure(hub.ask(refund))).code]).toEqual(["closed", "closed"]);
});

const circular: Record<string, unknown> = {};
circular.self = circular;
const deep = Array.from({ length: 101 }).reduce((inner) => [inner], 1);
const bomb = Array.from({ length: 60 }).reduce((inner) => [inner, inner], "x");

test.each([
  ["invalid_question", 'Did you mean "quorum"', { quorom: 2 }],
  ["invalid_question", "not among the outcomes", { defaultOutcome: "maybe" }],
  ["invalid_question", "needs a deadline", { onExpiry: "rejected" }],
  ["invalid_question", "not a duration", { deadline: "4 fortnights" }],
  ["invalid_question", "names nobody", { to: [] }],
  ["invalid_question", "cannot be stored as JSON Schema", { form: z.object({ at: z.date() }) }],
  ["invalid_question", "refine()", { form: z.object({ n: z.number().refine((n) => n < 5) }) }],
  ["invalid_question", "cannot be stored as JSON Schema", { form: { type: "nonsense" } }],
  ["unstorable_value", "a function at pay", { content: { pay() {} } }],
  ["unstorable_value", "an instance of URL at links.0", { content: { links: [new URL("https://example.com")] } }],
  ["unstorable_value", "at self", { content: circular }],
  ["too_large", "content limit of 4 MB", { content: "é".repeat(2_100_000) }],
  ["too_large", "content limit", { content: bomb }],
  ["too_large", "100 levels", { content: deep }],
  ["too_large", "attachment limit of 25 MB", { attachments: [{ name: "big", data: Buffer.alloc(26 * 2 ** 20) }] }],
])("a bad question is refused with %s (%s), and nothing is stored", async (code, message, change) => {
  const hub = await openHub();
  expect(await failure(hub.ask({ ...refund, ...change } as never))).toMatchObject({
    code,
    message: expect.stringContaining(message),
  });
  expect((await hub.questions.list({ status: "all" })).items).toEqual([]);
});

test("what the asker changes afterwards does not change the question", async () => {
  const hub = await openHub();
  const content = { amount: 40 };
  const asking = hub.ask({ ...refund, content });
  content.amount = 400;
  expect((await hub.questions.get((await asking).id)).content).toEqual({ amount: 40 });
});

test("an id that matches nothing, or several questions, is said to", async () => {
  const hub = await openHub();
  const [first] = await Promise.all([hub.ask(refund), hub.ask(refund)]);
  expect((await failure(hub.questions.get("q%"))).code).toBe("not_found");
  expect((await failure(hub.answer(first.id.slice(0, 2), { by: "p1", outcome: "approved" }))).code).toBe(
    "ambiguous_id",
  );
});
