import { Readable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { ByteBudget } from "../../src/base/byte-budget.js";
import { TextSearch } from "../../src/base/text-search.js";
import { startOfText } from "../../src/base/values.js";
import { LineInput } from "../../src/channels/terminal/input.js";
import { compileFlow } from "../../src/flows/compile.js";
import { flowFrom } from "../../src/flows/flow.js";
import { partsOf } from "../../src/hub/parts.js";
import { defineFlow } from "../../src/index.js";
import { MASK } from "../../src/questions/masks.js";
import { REFUND, startServer } from "../server/support.js";
import { failure, openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

const MB = 1024 * 1024;
const named = (count, prefix = "n") => Array.from({ length: count }, (_, index) => prefix + index);

test.each([
  ["outcomes", { outcomes: named(1001) }],
  ["tags", { tags: named(1001) }],
  ["to", { to: named(1001) }],
  ["people", { to: { people: named(1001) } }],
  ["sensitive", { sensitive: named(1001) }],
  ["outcomes", { outcomes: [{ name: "yes", description: "x".repeat(MB) }] }],
])("the library and the server refuse too much in %s, by name", async (field, fields) => {
  const { hub, admin } = await startServer();
  const question = { message: "Go?", ...fields };
  expect(await failure(hub.ask(question))).toMatchObject({
    code: "too_large",
    message: expect.stringContaining(field),
  });
  expect(await admin.post("/v1/questions", question)).toMatchObject({
    status: 413,
    text: expect.stringContaining(field),
  });
});

test("a body of very many values is refused, and a list at its limit is taken", async () => {
  const { admin } = await startServer();
  const statusOf = async (fields) => (await admin.post("/v1/questions", `{"message":"Go?",${fields}}`)).status;
  expect(await statusOf(`"tags":[${"1,".repeat(1_000_000)}1]`)).toBe(413);
  expect(await statusOf(`"content":[${"{},".repeat(2_000_000)}{}]`)).toBe(413);
  expect(await statusOf(`"content":[${"null,".repeat(2_000_000)}null]`)).toBe(413);
  expect(await statusOf(`"escalate":${JSON.stringify(Array(200).fill({ after: 1, to: Array(1000).fill(1) }))}`)).toBe(
    413,
  );
  expect(await statusOf(`"content":{"${named(100_001).join('":1,"')}":1}`)).toBe(413);
  expect(await statusOf(`"tags":${JSON.stringify(named(1000))}`)).toBe(201);
  const items = named(1500).map((topic) => ({ person: "p1", topic }));
  expect((await admin.post("/v1/people/record", { items })).status).not.toBe(413);
});

test("an MCP batch is taken up to its limit", async () => {
  const { admin } = await startServer();
  const send = (count) => {
    const pings = named(count).map((id) => ({ jsonrpc: "2.0", id, method: "ping" }));
    const headers = { accept: "application/json, text/event-stream", "content-type": "application/json" };
    return admin.send("POST", "/mcp", pings, headers);
  };
  expect((await send(100)).body).toHaveLength(100);
  expect(await send(101)).toMatchObject({ status: 413, text: expect.stringContaining("limit of 100") });
});

test("over HTTP, a field named __proto__ is kept or refused, and never dropped", async () => {
  const { admin } = await startServer();
  const odd = '{"__proto__":{"a":1}}';
  expect((await admin.post("/v1/questions", `{"message":"Go?","content":${odd}}`)).text).toContain(`"content":${odd}`);
  const refusal = { status: 400, text: expect.stringContaining("__proto__") };
  expect(await admin.post("/v1/questions", `{"message":"Go?","metadata":${odd}}`)).toMatchObject(refusal);
  expect(await admin.post("/v1/runs", `{"flow":"memo","inputs":${odd}}`)).toMatchObject(refusal);
});

test("a question takes comments up to a limit, and an answer after that", async () => {
  const hub = await openHub({ limits: { content: 1000 } });
  const { id } = await hub.ask(REFUND);
  const comment = () => hub.questions.comment(id, { by: "bot", role: "asker", text: "x".repeat(600) });
  await comment();
  expect(await failure(comment())).toMatchObject({ code: "too_large" });
  expect((await hub.answer(id, { by: "p1", outcome: "rejected" })).status).toBe("decided");
});

test("many texts are found as a search for each one finds them", () => {
  const word = (maxLength) => fc.string({ unit: fc.constantFrom("a", "b", "é"), minLength: 1, maxLength });
  const property = fc.property(fc.array(word(5), { maxLength: 6 }), word(30), (texts, text) => {
    const isCovered = (at) =>
      texts.some((one) => [...one].some((_, back) => back <= at && text.startsWith(one, at - back)));
    const search = new TextSearch(texts);
    const expected = [...text].map((unit, at) => (isCovered(at) ? "#" : unit)).join("");
    expect(search.replaceIn(text, "#").replace(/#+/g, "#")).toBe(expected.replace(/#+/g, "#"));
    expect(search.has(text)).toBe(texts.includes(text));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("a payroll of 40,000 rows is masked, wherever a number is repeated", async () => {
  const hub = await openHub();
  const payees = named(40_000, "DE8937040044053").map((iban) => ({ iban, note: `To ${iban}.` }));
  const sensitive = ["payees.*.iban", "payees.*.passport"];
  const { id } = await hub.ask({ message: `Pay ${payees[7].iban}?`, content: { payees }, sensitive });
  const { message, content } = await hub.questions.get(id);
  expect(message).toBe(`Pay ${MASK}?`);
  expect(new Set(content.payees.map(({ iban, note }) => iban + note))).toEqual(new Set([`${MASK}To ${MASK}.`]));
});

describeStores("large records", ({ newStore }) => {
  test("end a page early and are all reached, while a brief page has every one", async () => {
    const flow = defineFlow("big").start("work", () => "x".repeat(3 * MB));
    const { hub, admin } = await startServer({ store: newStore(), flows: [flow] });
    const [questions, runs] = [[], []];
    for (let count = 0; count < 5; count++) {
      questions.push((await hub.ask({ ...REFUND, content: "x".repeat(3 * MB) })).id);
      runs.unshift((await hub.start(flow)).id);
    }
    for (const [list, ids] of [
      [hub.questions.list, questions],
      [hub.runs.list, runs],
    ]) {
      const pages = [await list({})];
      while (pages.at(-1).next) pages.push(await list({ cursor: pages.at(-1).next }));
      expect(pages.length).toBeGreaterThan(1);
      expect(pages.flatMap(({ items }) => items.map(({ id }) => id))).toEqual(ids);
    }
    expect((await admin.get("/v1/questions?brief=true")).body).toMatchObject({ items: { length: 5 }, next: null });
    expect((await admin.post("/v1/withdrawals", { ids: Array(11).fill(questions[0]) })).status).toBe(413);
  });
});

test("a long loop of reads lets other work in", async () => {
  const { store } = partsOf(await openHub()).foundation;
  let hasTurned = false;
  void nextTurn().then(() => (hasTurned = true));
  for (let reads = 0; !hasTurned && reads < 1_000_000; reads++) await store.get("SELECT 1");
  expect(hasTurned).toBe(true);
});

test("large bodies take turns, and one caller's do not hold up another's", async () => {
  const budget = new ByteBudget(2 * MB, 5 * MB);
  const admitted: string[] = [];
  const claims = ["a", "a", "b", "c"].map((caller) => {
    const claim = budget.claim(caller, 30 * MB);
    void claim.ready.then(() => admitted.push(caller));
    return claim;
  });
  await nextTurn();
  expect(admitted).toEqual(["a", "b"]);
  for (const claim of claims.slice(0, 3)) claim.release();
  await nextTurn();
  expect(admitted).toEqual(["a", "b", "a", "c"]);

  const { admin } = await startServer();
  const bodies = [{ ...REFUND, content: "x".repeat(2 * MB) }, `{"broken":"${"x".repeat(2 * MB)}`];
  const replies = await Promise.all([...bodies, ...bodies].map((body) => admin.post("/v1/questions", body)));
  expect(replies.map(({ status }) => status)).toEqual([201, 400, 201, 400]);
});

test("a piped line without end is refused, and the line before it is kept", async () => {
  const endless = function* () {
    yield "first\n";
    for (;;) yield "x".repeat(MB);
  };
  const input = new LineInput({ input: Readable.from(endless()), output: process.stderr });
  const { signal } = new AbortController();
  expect(await input.line("", signal)).toBe("first");
  expect(await failure(input.line("", signal))).toMatchObject({ code: "too_large" });
});

describeStores("a step with many questions", ({ newStore }) => {
  const item = (index) => ({ message: `Item ${index}?`, content: { index, due: new Date(0) }, outcomes: ["yes"] });
  const inTurn = async ({ askAndWait }, count) => {
    const got = [];
    for (let index = 0; index < count; index++) got.push(await askAndWait(item(index)));
    return got;
  };
  const atOnce = ({ askAndWait }, count) => Promise.all(named(count).map((_, index) => askAndWait(item(index))));

  test.each([inTurn, atOnce])("loads each only a few times, however often it is replayed (%#)", async (askAll) => {
    const flow = defineFlow("many").start("ask", async (context) => {
      const questions = await askAll(context, 12);
      return questions.map(({ content, decision }) => [content, decision.by]);
    });
    const hub = await openHub({ store: newStore(), flows: [flow] });
    const load = vi.spyOn(partsOf(hub).lifecycle, "load");
    let run = await hub.start(flow);
    for (; run.status === "waiting"; run = await hub.runs.wait(run.id)) {
      const [{ id, content }] = run.questions;
      await hub.answer(id, { by: `p${content.index}`, outcome: "yes" });
    }
    expect(run.output).toEqual(named(12, "p").map((by, index) => [item(index).content, by]));
    expect(load.mock.calls.length).toBeLessThan(12 * 5);
  });
});

test("a replay gets fresh records, and still notices a question that has changed", async () => {
  const seen = [];
  const flow = defineFlow("replayed").start("ask", async ({ askAndWait }) => {
    const first = await askAndWait({ message: "First?", content: { amounts: [seen.length < 3 ? 1 : 2] } });
    seen.push(first.content.amounts.pop());
    for (;;) await askAndWait({ message: "Again?" });
  });
  const hub = await openHub();
  let run = await hub.start(flow);
  for (; run.status === "waiting"; run = await hub.runs.wait(run.id))
    await hub.answer(run.questions[0].id, { by: "p1", text: "Fine" });
  expect(seen).toEqual([1, 1, 1]);
  expect(run.error.code).toBe("key_conflict");
});

describeStores("a brief list", ({ newStore }) => {
  test("shows a large question as it shows a small one, without loading it unless its masks need that", async () => {
    const { hub, admin } = await startServer({ store: newStore() });
    const iban = "DE89370400440532013000";
    const content = { note: `To ${iban}`, iban, rows: named(20_000, "row ") };
    const ask = async (fields) => (await hub.ask({ ...REFUND, content, ...fields })).id;
    const sensitive = ["iban"];
    const ids = [await ask({}), await ask({ sensitive }), await ask({ sensitive, message: `Pay ${iban}?` })];
    const commented = await ask({ sensitive });
    await hub.questions.comment(commented, { by: "p1", text: `Is ${iban} right?` });
    const expected = await Promise.all([...ids, commented].map((id) => hub.questions.get(id)));

    const { store } = partsOf(hub).foundation;
    const reads = vi.spyOn(store, "all");
    const { items } = (await admin.get("/v1/questions?brief=true")).body;
    const rows = (await Promise.all(reads.mock.results.map(({ value }) => value))).flat();
    expect(
      rows
        .filter(({ request }) => request)
        .map(({ id }) => id)
        .sort(),
    ).toEqual([ids[2], commented].sort());
    expect(items).toEqual(
      expected.map((whole) => ({ ...whole, content: null, excerpt: JSON.stringify(whole.content).slice(0, 200) })),
    );
    expect(JSON.stringify(items.slice(1))).not.toContain(iban);

    await hub.erase({ question: ids[0] });
    expect(JSON.stringify(await store.all("SELECT * FROM questions WHERE id = ?", [ids[0]]))).not.toContain(iban);
  });
});

test("the start of a value's text is the start of its whole text", () => {
  const property = fc.property(fc.jsonValue(), fc.integer({ min: 1, max: 40 }), (value, length) => {
    const whole = typeof value === "string" ? value : value === null ? "" : JSON.stringify(value);
    expect(startOfText(value, length)).toBe(whole.slice(0, length));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a flood of unclear replies is kept within bounds, and pushes out nobody else's", async () => {
  const hub = await openHub({ limits: { content: 5000 } });
  const { id } = await hub.ask(REFUND);
  await hub.answer(id, { by: "p1", text: "Who ordered this?" });
  for (const text of named(25, "What about item ")) await hub.answer(id, { by: "p2", text: `${text}?` });
  const authors = async () => (await hub.questions.get(id)).answers.map(({ by }) => by);
  expect((await authors()).length).toBeLessThanOrEqual(21);
  for (const text of named(3, "And ")) await hub.answer(id, { by: "p2", text: `${text}?`, data: "x".repeat(4000) });
  expect(await authors()).toEqual(["p1", "p2", "p2"]);
});

test("long replies end a page of the audit log early, and are shortened in a history of many", async () => {
  const hub = await openHub();
  const { id } = await hub.ask(REFUND);
  await hub.answer(id, { by: "p1", outcome: "rejected" });
  const text = "x".repeat(250_000);
  await Promise.all(named(40).map((by) => failure(hub.answer(id, { by, text }))));
  const filter = { type: "answer.refused" };
  const first = await hub.audit.list(filter);
  const second = await hub.audit.list({ ...filter, cursor: first.next });
  expect([first.items.length, second.items.length, second.next]).toEqual([33, 7, null]);
  expect(second.items.at(-1).data.text).toBe(text);
  const lengths = (await hub.questions.history(id)).flatMap(({ data }) => data.text?.length ?? []);
  expect(lengths).toEqual([...Array(33).fill(text.length), ...Array(7).fill(201)]);
});

test("a rule whose loops take too long on a long list leaves the question to people", async () => {
  const hub = await openHub();
  await hub.rules.set([{ name: "sums", when: "content.all(a, content.all(b, a + b >= 0))", action: "allow" }]);
  const ask = (length) => hub.ask({ ...REFUND, content: Array.from({ length }, (_, index) => index) });
  expect((await ask(100_000)).status).toBe("open");
  expect((await ask(10)).decision).toMatchObject({ source: "rule" });
});

test("a form with very many fields is refused before it is compiled", async () => {
  const properties = Object.fromEntries(named(5000).map((name) => [name, { type: "string" }]));
  const error = await failure((await openHub()).ask({ ...REFUND, form: { type: "object", properties } }));
  expect(error).toMatchObject({ code: "invalid_question", message: expect.stringContaining("5,000") });
});

test("a step that asks too many questions fails, and so does a run with too many steps at once", async () => {
  const hub = await openHub();
  const asking = defineFlow("asking").start("ask", ({ askAndWait }) =>
    Promise.all(named(5001).map((message) => askAndWait({ message }))),
  );
  expect((await hub.start(asking)).error).toMatchObject({
    code: "too_large",
    message: expect.stringContaining("5,000"),
  });

  const listeners = named(10_001).map((name) => ({ name, listen: "first", run() {} }));
  const wide = flowFrom(compileFlow({ name: "wide", steps: [{ name: "first", start: true, run() {} }, ...listeners] }));
  expect((await hub.start(wide)).error).toMatchObject({
    code: "too_large",
    message: expect.stringContaining("10,000"),
  });
});
