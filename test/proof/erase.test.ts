import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { TABLES } from "../../src/erasure/tables.js";
import { partsOf } from "../../src/hub/parts.js";
import { defineFlow } from "../../src/index.js";
import { prune } from "../../src/operations/prune.js";
import { listTables } from "../../src/store/catalog.js";
import { fakeClock } from "../../src/testing/index.js";
import { approve, GATE, refund, storeOf } from "../operations/support.js";
import { cli } from "../support/cli.js";
import { failure, openHub, tempFolder } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { filesWith, tablesWith } from "./support.js";

const [MINE, THEIRS] = ["zqmarkerx", "wvcontrolk"];
const outcomes = ["approved", "rejected"];
const parent = defineFlow("parent", { children: [refund] }).start("child", ({ runFlow, state }) =>
  runFlow(refund, { ...state }),
);
const broken = defineFlow("broken").start("fail", ({ state }) => {
  throw new Error(`No account for ${state.note}`);
});
const letter = defineFlow("letter").start("draft", ({ state }) => `Dear ${state.note}`, {
  humanFeedback: { ...GATE.humanFeedback, learn: true },
});

/** Puts a text everywhere that an asker, a reviewer or a channel can. */
async function spread(hub, text: string) {
  const subjects = [`customer:${text}`];
  const everywhere = {
    ...{ message: `Refund ${text}?`, content: { card: text, amount: 5 }, subjects, requester: text, to: "p1" },
    ...{ topic: text, tags: [text], metadata: { text }, key: text, kind: "refund", learn: true, grants: true },
    outcomes: [{ name: "approved", description: text }, "rejected", `send to ${text}`],
    attachments: [{ name: `${text}.txt`, data: `${text} `.repeat(2000) }],
  };
  const decided = await hub.ask(everywhere);
  await hub.questions.comment(decided.id, { by: "p1", text: `Who is ${text}?` });
  await hub.answer(decided.id, { by: "p1", text: `hmm ${text}` });
  const answer = { by: "p1", outcome: "approved", metadata: { text }, attachments: [{ name: "a", data: text }] };
  await hub.answer(decided.id, { ...answer, text: `Always greet ${text}`, edited: { card: text, amount: 4 } });
  await hub.people.verdict(decided.id, { correct: true, note: text });
  const { claim } = await hub.questions.spend(decided.id);
  await hub.questions.report(decided.id, { claim, status: "succeeded", result: text });

  const fee = { message: "Fee?", content: { card: text }, outcomes, kind: "fee", grants: true, subjects };
  const granting = await hub.ask({ ...fee, autopilot: { maxError: 0.05 } });
  await hub.answer(granting.id, { by: "p1", outcome: "approved", grant: { same: ["card"] } });
  await hub.oversight.mark((await hub.ask(fee)).id, { verdict: "right", by: "p1", note: text });
  await hub.withdraw((await hub.ask({ message: text, subjects })).id, { reason: text });
  const open = await hub.ask({ message: text, subjects, to: { skills: ["law"], people: ["p1"] }, topic: text });

  const done = await approve(hub, await hub.start(parent, { note: text }, { subjects, key: text }));
  const waiting = await hub.start(parent, { note: text }, { subjects });
  const failed = await hub.start(broken, { note: text }, { subjects });
  await hub.questions.list({ search: text });
  const { store, jobs } = partsOf(hub).foundation;
  const payload = { questionId: open.id, text };
  await store.transaction(async (tx) => jobs.enqueue(tx, { task: "channel:elsewhere", key: open.id, payload }));
  await hub.idle();
  return { subject: subjects[0], decided, granting, open, done, waiting, failed };
}

async function newHub(store: string, options = {}) {
  const shown: string[] = [];
  const channel = {
    name: "chat",
    deliver: async ({ question }) => ({ receipt: { subject: question.message } }),
    settled: async ({ question }) => void shown.push(`${question.id} ${question.status}`),
  };
  const hub = await openHub({ store, channels: [channel], ...options });
  await hub.people.put({ id: "p1" });
  return Object.assign(hub, { shown });
}

test("every table is either erased or declared free of subjects' data", async () => {
  const tables = await listTables(storeOf(await openHub({ store: ":memory:" })));
  expect(tables.map(({ name }) => name).sort()).toEqual(Object.keys(TABLES).sort());
  const isTied = ({ columns }) => columns.includes("question_id") || columns.includes("run_id");
  expect(tables.filter((table) => TABLES[table.name] === "deleted" && !isTied(table))).toEqual([]);
  // Rows of questions that are said to be free have these columns, and a new one has to be thought about.
  const tied = tables.filter((table) => TABLES[table.name] === "free" && isTied(table));
  expect(Object.fromEntries(tied.map(({ name, columns }) => [name, columns.join(" ")]))).toEqual({
    assignments: "person question_id question_num open_urgency tenant",
    lesson_uses: "lesson_id question_id applied tenant",
    rule_checks: "num question_id rule version agreed tenant",
  });
});

describeStores("erase", ({ newStore }) => {
  test("takes a subject out of every table and byte, and keeps who decided what and when", async () => {
    const store = newStore();
    const hub = await newHub(store);
    const { subject, decided, granting, open, done, waiting, failed } = await spread(hub, MINE);
    await spread(hub, THEIRS);
    expect(waiting.questions[0].subjects).toEqual([subject]);
    const everywhere = await tablesWith(hub, MINE);
    expect(everywhere).toEqual(
      expect.arrayContaining([
        ...["attachments", "automatic_decisions", "deliveries", "events", "grants", "jobs", "journal", "lessons"],
        ...["question_words", "questions", "runs", "track_record"],
      ]),
    );
    const before = await hub.questions.get(decided.id);
    const against = await hub.audit.checkpoint();

    const plan = await hub.erase({ subject, dryRun: true });
    expect(plan).toMatchObject({ withdrawn: 2, cancelled: 2, rows: { questions: 7, runs: 5, autopilot_cases: 1 } });
    expect(await hub.audit.checkpoint()).toContain(against.split(" ").at(-1));
    expect(await tablesWith(hub, MINE)).toEqual(everywhere);

    const erasure = await hub.erase({ subject, by: "dpo", reason: "Request 7" });
    expect(erasure).toEqual({ ...plan, dryRun: false });
    expect(erasure.unreached.join("\n")).toMatch(/already sent \(\d+ messages by chat\).*\nBackups/);
    expect(await tablesWith(hub, MINE)).toEqual([]);
    expect(await tablesWith(hub, THEIRS)).toEqual(everywhere);
    if (!store.startsWith("postgres"))
      expect([filesWith(store, MINE), filesWith(store, THEIRS)]).toEqual([[], [store]]);

    const { outcome, by, at } = before.decision;
    expect(await hub.questions.get(decided.id)).toMatchObject({
      ...{ message: "[erased]", content: null, kind: "refund", erasedAt: expect.any(String) },
      decision: { outcome, by, at, edited: "[erased]" },
    });
    expect(await hub.waitFor(open.id)).toMatchObject({ status: "withdrawn", withdrawal: { by: "dpo" } });
    expect(hub.shown).toContain(`${waiting.questions[0].id} withdrawn`);
    expect(await hub.runs.get(waiting.id)).toMatchObject({ status: "cancelled", questions: [] });
    expect(await hub.runs.get(done.id)).toMatchObject({
      status: "completed",
      output: null,
      erasedAt: expect.any(String),
    });
    expect((await hub.runs.history(done.id)).map(({ type }) => type)).toContain("run.erased");
    await expect(hub.runs.retry(failed.id)).rejects.toThrow(/was erased/);
    await expect(hub.questions.spend(granting.id)).rejects.toThrow(/was erased/);
    expect((await hub.questions.list({ status: "all", search: MINE })).items).toEqual([]);
    expect((await hub.people.trackRecord("p1")).answered).toBe(6);
    const recorded = (await hub.audit.list({ type: "data.erased" })).items;
    expect(recorded).toMatchObject([{ actor: "dpo", data: { questions: 7, runs: 5, reason: "Request 7" } }]);
    expect(await hub.audit.verify({ against })).toMatchObject({ problem: null, questions: 14 });

    expect(await hub.erase({ subject })).toMatchObject({ questions: [], runs: [] });
    await hub.erase({ question: decided.id });
    expect((await hub.audit.verify({ against })).problem).toBeNull();
    const tamper = "UPDATE questions SET progress = replace(progress, 'library', 'slack') WHERE id = ?";
    await storeOf(hub).transaction((tx) => tx.run(tamper, [decided.id]));
    expect((await hub.audit.verify()).problem.message).toMatch(/not what the erasure left/);
    await storeOf(hub).transaction((tx) => tx.run("UPDATE events SET actor = 'p9' WHERE type = 'question.decided'"));
    expect((await hub.audit.verify()).problem).toMatchObject({ code: "changed", questionId: decided.id });
  });

  test("reaches what was learnt from questions that have been pruned, also in another process's memory", async () => {
    const [store, clock] = [newStore(), fakeClock()];
    const hub = await newHub(store, { clock });
    const other = await openHub({ store, clock, jobs: "none" });
    const { subject } = await spread(hub, MINE);
    const scores = async () =>
      (await Promise.all([MINE, "unheard"].map((topic) => other.people.rank({ topic, message: topic })))).map(
        ([{ score }]) => score,
      );
    expect(new Set(await scores()).size).toBe(2);
    await clock.advance("2d");
    expect((await prune(storeOf(hub), { olderThanMs: 1000, failed: true })).questions).toBe(5);
    expect(await tablesWith(hub, MINE)).toEqual(expect.arrayContaining(["lessons", "track_record"]));
    await hub.erase({ subject });
    expect(await tablesWith(hub, MINE)).toEqual([]);
    expect(new Set(await scores()).size).toBe(1);
    expect(await storeOf(hub).all("SELECT num FROM autopilot_cases")).toEqual([]);
    expect(await storeOf(hub).all("SELECT generation FROM autopilot_kinds")).toEqual([{ generation: 1 }]);
    expect((await hub.audit.verify()).problem).toBeNull();
  });

  test("a question takes its run, the run's copies, and its lesson's text in other runs", async () => {
    const hub = await newHub(newStore());
    const first = await hub.start(letter, { note: MINE });
    const copy = await hub.start(refund, {}, { from: first.id });
    await hub.answer(first.questions[0].id, { by: "p1", outcome: "rejected", text: `Never write to ${MINE}` });
    await hub.idle();
    const later = await hub.start(letter, { note: THEIRS });
    expect(later.questions[0].preReview.lessons[0].text).toContain(MINE);
    await approve(hub, later);

    expect((await hub.erase({ question: first.questions[0].id.slice(0, 10) })).runs).toEqual([first.id, copy.id]);
    expect(await tablesWith(hub, MINE)).toEqual([]);
    expect((await hub.questions.get(later.questions[0].id)).content).toBe(`Dear ${THEIRS}`);
    expect((await hub.audit.verify()).problem).toBeNull();
  });

  test("stays within its tenant, and refuses what is unclear", async () => {
    const hub = await openHub({ store: newStore() });
    const [acme, subjects] = [hub.tenant("acme"), ["customer:42"]];
    const own = await hub.start(refund, { note: THEIRS }, { subjects });
    await acme.ask({ message: MINE, key: "k" });
    await acme.ask({ message: MINE, key: "k", subjects });
    await acme.start(refund, { note: MINE }, { subjects });
    await expect(acme.erase({ run: own.id })).rejects.toMatchObject({ code: "not_found" });
    await expect(acme.erase({ question: own.questions[0].id })).rejects.toMatchObject({ code: "not_found" });
    expect(await acme.erase({ subject: "customer:42" })).toMatchObject({ withdrawn: 2, cancelled: 1 });
    expect(await tablesWith(hub, MINE)).toEqual([]);
    expect((await approve(hub, own)).output.note).toBe(THEIRS);
    expect([(await acme.audit.verify()).problem, (await hub.audit.verify()).problem]).toEqual([null, null]);
    for (const request of [{}, { subject: "a", run: own.id }, { subject: " " }, { subject: "a", dryRun: "no" }])
      await expect(hub.erase(request)).rejects.toMatchObject({ code: "invalid_input" });
    await expect(hub.start(refund, {}, { subjects: "customer:42" })).rejects.toThrow(/must be a list/);
  });

  test("a lesson and a person can be deleted", async () => {
    const store = newStore();
    const [hub, other] = [await newHub(store), await openHub({ store })];
    const lesson = await hub.lessons.add({ text: `Greet ${MINE}` });
    await hub.start(letter, { note: "you" });
    const contacts = { email: `${MINE}@example.com` };
    await hub.people.put({ id: "p2", name: MINE, contacts, groups: [MINE], skills: { [MINE]: 1 } });
    await hub.people.put({ id: "p1", deputy: "p2" });
    await hub.people.record({ person: "p2", topic: MINE });
    const question = await hub.ask({ message: "Go?", outcomes, quorum: 2 });
    await hub.answer(question.id, { by: contacts.email, outcome: "approved" });
    expect((await other.people.get("p2")).name).toBe(MINE);

    await hub.lessons.delete(lesson.id, { by: "admin" });
    await hub.people.delete("p2", { by: "admin" });
    expect(await tablesWith(hub, MINE)).toEqual([]);
    if (!store.startsWith("postgres")) expect(filesWith(store, MINE)).toEqual([]);
    await expect(other.lessons.get(lesson.id)).rejects.toMatchObject({ code: "not_found" });
    await expect(other.people.delete("p2")).rejects.toMatchObject({ code: "not_found" });
    expect(await other.people.list({ all: true })).toMatchObject([{ id: "p1", deputy: null }]);
    await expect(hub.answer(question.id, { by: "p2", outcome: "rejected" })).rejects.toThrow(/deactivated/);
    expect((await hub.audit.verify()).problem).toBeNull();
    expect(await other.people.put({ id: "p2" })).toMatchObject({ active: true, name: null });
  });
});

test("a large SQLite file is wiped without being rewritten, unless the default tenant asks for that", async () => {
  const store = join(tempFolder(), "s.db");
  const hub = await openHub({ store });
  const acme = hub.tenant("acme");
  const change = (sql) => storeOf(hub).transaction((tx) => tx.run(sql));
  const freePages = async () => (await storeOf(hub).get("PRAGMA freelist_count")).freelist_count;
  await change("CREATE TABLE ballast AS SELECT zeroblob(17000000)");
  await change("DROP TABLE ballast");
  const { id } = await acme.ask({ message: MINE, content: `${MINE} `.repeat(500), outcomes, key: MINE });
  await acme.answer(id, { by: "p1", outcome: "rejected", text: MINE });
  await acme.questions.list({ search: MINE });

  expect((await acme.erase({ question: id })).unreached[0]).toMatch(/^Stray copies/);
  expect(filesWith(store, MINE)).toEqual([]);
  expect((await failure(acme.erase({ question: id, vacuum: true }))).code).toBe("forbidden");
  expect(await freePages()).toBeGreaterThan(10_000);
  expect((await hub.erase({ subject: "nobody", vacuum: true })).unreached.join()).not.toContain("SQLite");
  expect(await freePages()).toBe(0);
});

test("the command erases a run's workspace and the file's bytes while another process has the store open", async () => {
  const cwd = tempFolder();
  const store = join(cwd, "s.db");
  const handraise = (...args) => cli([...args, "--store", store], { cwd });
  const hub = await openHub({ store });
  const run = await hub.start(refund, { note: MINE }, { subjects: ["customer:42"] });
  const file = join(cwd, "workspaces", run.id, "main", "letter.txt");
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, MINE);
  await handraise("ask", MINE, "--subject", "order:7", "--subject", "customer:42", "--no-wait");

  const plan = await handraise("erase", "--subject", "customer:42", "--dry-run");
  expect(plan.stdout).toMatch(/^Would erase 2 questions and 1 run.\nWould withdraw 2 open questions and cancel 1 run./);
  expect([existsSync(file), filesWith(store, MINE).length > 0]).toEqual([true, true]);
  expect((await handraise("erase", "--subject", "a", "--subject", "b")).code).toBe(2);
  expect((await handraise("erase", "--subject", "customer:42")).stdout).toMatch(/^Erased 2 .*Beyond its reach/s);
  expect([existsSync(file), filesWith(store, MINE)]).toEqual([false, []]);
  expect((await hub.ask({ message: "Still works?" })).status).toBe("open");
  expect((await hub.audit.verify()).problem).toBeNull();
});
