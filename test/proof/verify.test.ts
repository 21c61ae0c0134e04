import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { partsOf } from "../../src/hub/parts.js";
import { exportStore } from "../../src/operations/export.js";
import { importStore } from "../../src/operations/import.js";
import { prune } from "../../src/operations/prune.js";
import { openStore } from "../../src/store/open-store.js";
import { prove } from "../../src/store/proof/event-proof.js";
import { fakeClock } from "../../src/testing/index.js";
import { approve, refund, storeOf } from "../operations/support.js";
import { cli } from "../support/cli.js";
import { eventually } from "../support/eventually.js";
import { openHub, tempFolder } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

const outcomes = ["approved", "rejected"];
const run = (hub, sql, params = []) => storeOf(hub).transaction((tx) => tx.run(sql, params));

/** Events 1 and 2 ask and decide the payment. A quorum is still open. */
async function history(hub) {
  const attachments = [{ name: "bill.txt", data: "80" }];
  const paid = await hub.ask({ message: "Pay?", content: { amount: 80n }, outcomes, attachments, kind: "pay" });
  await hub.answer(paid.id, { by: "p1", outcome: "approved", text: "fine", metadata: { seen: undefined } });
  const { claim } = await hub.questions.spend(paid.id);
  await hub.questions.report(paid.id, { claim, status: "succeeded", result: "receipt-7" });
  const open = await hub.ask({ message: "Launch?", outcomes, quorum: 3 });
  await hub.answer(open.id, { by: "p1", outcome: "approved" });
  await approve(hub, await hub.start(refund));
  await hub.withdraw((await hub.ask({ message: "Never mind" })).id, { by: "p2", reason: "why" });
  await hub.idle();
  return { paid, open };
}

const COLUMNS = "at, type, question_id, run_id, actor, data";
const swap = (column, from, to) => `UPDATE questions SET ${column} = replace(${column}, '${from}', '${to}')`;
const TAMPERING = [
  ["UPDATE events SET actor = 'p9' WHERE seq = 2", "changed", /^Event 2 \(question.decided of q\w+\) was changed/],
  ["UPDATE events SET actor = 'p9' WHERE seq = 1", "changed", /^Event 1 /],
  ["UPDATE events SET at = at + 1 WHERE seq > 2", "changed", /^Event 3 /],
  ["UPDATE events SET data = replace(data, 'approved', 'rejected')", "changed", /^Event 2 /],
  ["UPDATE events SET data = 'not JSON' WHERE seq = 4", "changed", /^Event 4 /],
  ["UPDATE events SET proof = NULL WHERE seq = 2", "changed", /^Event 2 /],
  ["UPDATE events SET tenant = 'acme' WHERE seq = 3", "removed", /^Event 3 was removed/],
  ["DELETE FROM events WHERE seq = 1", "removed", /^Event 1 was removed/],
  ["DELETE FROM events WHERE seq = (SELECT max(seq) FROM events)", "removed", /was removed/],
  [`INSERT INTO events (${COLUMNS}) SELECT ${COLUMNS} FROM events WHERE seq = 2`, "inserted", /no seal lists it/],
  [`INSERT INTO events (seq, ${COLUMNS}) SELECT 0, ${COLUMNS} FROM events WHERE seq = 2`, "inserted", /^Event 0 /],
  [
    `INSERT INTO events (${COLUMNS}, proof) SELECT ${COLUMNS}, proof FROM events WHERE seq = 2`,
    "inserted",
    /copy of event 2/,
  ],
  ["UPDATE seals SET entries = replace(entries, ' 2:', ' 2:x')", "seal", /^Seal 1.* was changed/],
  [swap("progress", "approved", "rejected"), "question", /its decision is "rejected" by p1 .* has "approved" by p1/],
  [swap("progress", "fine", "no!"), "question", /decision, answers or comments/],
  [swap("progress", "succeeded", "failed"), "question", /what ran/],
  [swap("progress", "execution", "forgotten"), "question", /what ran/],
  [`${swap("progress", "p1", "p9")} WHERE status = 'open'`, "question", /a vote by p9/],
  [swap("request", "80", "8000"), "question", /not those that were shown/],
  [swap("request", '"approvals":3', '"approvals":1'), "question", /not those that were shown/],
  ["UPDATE questions SET request = '{'", "question", /cannot be read/],
  ["UPDATE questions SET status = 'decided' WHERE status = 'open'", "question", /no event settled it/],
  ["UPDATE questions SET status = 'open'", "question", /it is open, and event 2/],
  ["UPDATE questions SET answered_by = 'p9' WHERE kind = 'pay'", "question", /settled it/],
  ["DELETE FROM attachments", "question", /attachments/],
  ["DELETE FROM questions WHERE status = 'open'", "question", /it is gone/],
] as const;

describeStores("verify", ({ newStore }) => {
  test.each(TAMPERING)("notices %s", async (sql, code, message) => {
    const hub = await openHub({ store: newStore() });
    await history(hub);
    expect(await hub.audit.verify()).toMatchObject({ ok: true, problem: null, questions: 4, unsealed: 0 });
    await run(hub, sql);
    expect(await hub.audit.verify()).toMatchObject({
      ok: false,
      problem: { code, message: expect.stringMatching(message) },
    });
  });

  test("only a checkpoint catches a log that was rewritten or shortened with its seals", async () => {
    const hub = await openHub({ store: newStore() });
    const empty = await hub.audit.checkpoint();
    await hub.people.put({ id: "p1" }, { by: "admin" });
    const first = await hub.audit.checkpoint();
    await hub.people.put({ id: "p2" });
    const against = `# kept by finance\r\n${empty}\r\n12:00 ${first}\r\n${JSON.stringify([await hub.audit.checkpoint()])}`;
    expect(await hub.audit.verify({ against })).toMatchObject({ ok: true, checkpoints: 3 });

    await run(hub, "DELETE FROM events WHERE seq = 2");
    await run(hub, "DELETE FROM seals WHERE num = 2");
    expect((await hub.audit.verify({ against: first })).ok).toBe(true);
    expect((await hub.audit.verify({ against })).problem.message).toMatch(/ends at seal 1 .* shortened/);

    const event = await storeOf(hub).get("SELECT * FROM events");
    await run(hub, "UPDATE events SET actor = 'p9', proof = ?", [prove({ ...event, actor: "p9" })]);
    expect((await hub.audit.verify()).problem.message).toMatch(/not the sealed one/);
    await run(hub, "DELETE FROM seals");
    expect((await hub.audit.verify()).ok).toBe(true);
    expect((await hub.audit.verify({ against: first })).problem.code).toBe("checkpoint");

    await expect(hub.audit.verify({ against: "" })).rejects.toThrow(/No checkpoint/);
    await expect(hub.audit.verify({ against: `\n${first.slice(0, -1)}` })).rejects.toThrow(/line 2 is damaged/);
  });

  test("passes after pruning, and in the import of an export, against the same checkpoint", async () => {
    const clock = fakeClock();
    const hub = await openHub({ store: newStore(), clock });
    await history(hub);
    const { events } = await hub.audit.verify();
    const against = await hub.audit.checkpoint();
    await clock.advance("2d");
    await prune(storeOf(hub), { olderThanMs: 1000 });
    const pruned = await hub.audit.verify({ against });
    expect(pruned).toMatchObject({ ok: true, questions: 1, pruned: events - 2 });

    const [path, location] = [join(tempFolder(), "all.jsonl"), newStore()];
    await exportStore(storeOf(hub), path);
    const target = await openStore(location);
    await importStore(target, path).finally(() => target.close());
    expect(await (await openHub({ store: location })).audit.verify({ against })).toEqual(pruned);

    await run(hub, "DELETE FROM events WHERE type = 'answer.recorded'");
    expect((await hub.audit.verify()).problem.code).toBe("removed");
  });

  test("hubs that write and seal at once make one chain for each tenant", async () => {
    const store = newStore();
    const hubs = [await openHub({ store }), await openHub({ store })];
    const work = async (hub) => {
      const { id } = await hub.ask({ message: "Go?", outcomes });
      await Promise.all([hub.answer(id, { by: "p1", outcome: "approved" }), hub.audit.checkpoint()]);
    };
    const lanes = [...hubs, ...hubs, ...hubs.map((hub) => hub.tenant("a b"))];
    await Promise.all(
      lanes.map(async (hub) => {
        for (let n = 0; n < 10; n++) await work(hub);
      }),
    );
    const [hub, tenant] = [hubs[0], hubs[1].tenant("a b")];
    const against = `${await hub.audit.checkpoint()}\n${await tenant.audit.checkpoint()}`;
    expect(await tenant.audit.verify({ against })).toMatchObject({
      ok: true,
      events: 40,
      questions: 20,
      checkpoints: 1,
    });
    await run(hub, "UPDATE events SET actor = 'p9' WHERE tenant <> ''");
    expect((await tenant.audit.verify()).ok).toBe(false);
    expect(await hub.audit.verify({ against })).toMatchObject({ ok: true, events: 80, questions: 40 });
  });
});

test("events are sealed soon after their commit and not in it, however many there are", async () => {
  const hub = await openHub({ store: ":memory:" });
  const { store, audit } = partsOf(hub).foundation;
  await store.transaction(async (tx) => {
    for (let n = 0; n < 2500; n++) audit.append(tx, { type: "test", actor: "\ud800\0", data: { n } });
  });
  const seals = () => store.all("SELECT last_seq FROM seals");
  expect(await seals()).toEqual([]);
  await eventually(async () => expect(await seals()).toHaveLength(3));
  expect(await hub.audit.verify()).toMatchObject({ ok: true, events: 2500 });
});

test("many tenants' events are sealed in few commits", async () => {
  const hub = await openHub({ store: ":memory:", jobs: "none" });
  const store = storeOf(hub);
  let commits = 0;
  store.onChange(() => commits++);
  await Promise.all(Array.from({ length: 120 }, (_, n) => hub.tenant(`t${n}`).people.put({ id: "p1" })));
  await eventually(async () => expect(await store.all("SELECT DISTINCT tenant FROM seals")).toHaveLength(120));
  expect(commits).toBeLessThan(60);
});

test("the command exits 1 and names what does not fit, also when nothing had verified the store before", async () => {
  const cwd = tempFolder();
  const handraise = async (...args) => {
    const { code, stdout, stderr } = await cli([...args, "--store", "s.db"], { cwd });
    return { code, stdout, stderr };
  };
  expect(await handraise("audit", "verify")).toMatchObject({ code: 1, stderr: expect.stringContaining("no store") });
  await handraise("people", "add", "p1");
  writeFileSync(join(cwd, "kept.txt"), `\ufeff${(await handraise("audit", "checkpoint")).stdout}`, "utf16le");
  expect(await handraise("audit", "verify", "--against", "kept.txt")).toMatchObject({
    code: 0,
    stdout: "Everything fits: 1 event, 0 questions and 1 checkpoint.\n",
  });
  expect((await handraise("audit", "verify", "--against", "missing.txt")).code).toBe(2);
  await handraise("people", "add", "p2");
  const store = await openStore(join(cwd, "s.db"));
  await store.transaction((tx) => tx.run("DELETE FROM events WHERE seq = 2")).finally(() => store.close());
  expect(await handraise("audit", "verify")).toMatchObject({ code: 1, stdout: "Event 2 was removed.\n" });
});
