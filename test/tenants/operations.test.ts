import { join, resolve } from "node:path";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { partsOf } from "../../src/hub/parts.js";
import { exportStore } from "../../src/operations/export.js";
import { importStore } from "../../src/operations/import.js";
import { prune, pruneAllTenants } from "../../src/operations/prune.js";
import { checkWork } from "../../src/operations/store-health.js";
import { storedJobs } from "../../src/store/catalog.js";
import { storeOf } from "../../src/store/tenants.js";
import { fakeClock } from "../../src/testing/index.js";
import { memo, REFUND, serveHub } from "../server/support.js";
import { opened } from "../store/support.js";
import { cli, runNode } from "../support/cli.js";
import { failure, openHub, tempFolder } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

const NAMES = ["operator", "acme", "globex"];

describeStores("the operator's tools", ({ newStore }) => {
  /** Each tenant has a settled question, one with a deadline and a waiting run, all of which hold its name. */
  async function filled() {
    const clock = fakeClock();
    const hub = await openHub({ store: newStore(), clock, flows: [memo] });
    const hubs = NAMES.map((name, n) => (n === 0 ? hub : hub.tenant(name)));
    for (const [n, own] of hubs.entries()) {
      await own.people.put({ id: "p1", name: NAMES[n] });
      const { id } = await own.ask({ ...REFUND, content: NAMES[n], attachments: [{ name: NAMES[n], data: "hi" }] });
      await own.answer(id, { by: "p1", outcome: "approved" });
      await own.ask({ ...REFUND, content: NAMES[n], deadline: "30d" });
      await own.start("memo", { text: NAMES[n] });
    }
    await hub.idle();
    return { clock, hubs, store: partsOf(hub).foundation.store };
  }

  test("export one tenant without a trace of another, and import it to go on with its runs and timers", async () => {
    const { store, clock } = await filled();
    const stream = new PassThrough();
    const [exported] = await Promise.all([
      text(stream),
      exportStore(storeOf(store, "acme"), stream).then(() => stream.end()),
    ]);
    expect(NAMES.filter((name) => exported.includes(name))).toEqual(["acme"]);

    const [file, target] = [join(tempFolder(), "acme.jsonl"), newStore()];
    await exportStore(storeOf(store, "acme"), file);
    const empty = await opened(target, clock);
    expect((await failure(importStore(storeOf(empty, "globex"), file))).message).toMatch(/not the tenant "globex"/);
    await importStore(storeOf(empty, "acme"), file);
    const moved = await openHub({ store: target, clock, flows: [memo] });
    const acme = moved.tenant("acme");
    const [run] = (await acme.runs.list()).items;
    await acme.answer(run.questions[0].id, { by: "p1", outcome: "approved" });
    expect((await acme.runs.wait(run.id)).output).toBe("published acme");
    await clock.advance("31d");
    await moved.idle();
    expect((await acme.audit.list({ type: "question.expired" })).items).toHaveLength(1);
    expect((await moved.audit.list()).items).toEqual([]);
  });

  test("export with a tenant the replies to its questions that wait in a channel's jobs", async () => {
    const hub = await openHub({ store: newStore() });
    const { store, jobs } = partsOf(hub).foundation;
    const [ours, theirs] = [await hub.tenant("acme").ask(REFUND), await hub.tenant("globex").ask(REFUND)];
    for (const { id } of [ours, theirs]) {
      const payload = { payload: { read: { questionId: id, text: ours.id } } };
      await store.transaction(async (tx) => jobs.enqueue(tx, { task: "channel:chat", key: id, payload }));
    }
    const [file, target] = [join(tempFolder(), "acme.jsonl"), await opened(newStore())];
    await exportStore(storeOf(store, "acme"), file);
    await importStore(storeOf(target, "acme"), file);
    const replies = (await storedJobs(target)).filter(({ task }) => task === "channel:chat");
    expect(replies.map(({ key, scope }) => [key, scope])).toEqual([[ours.id, undefined]]);
  });

  test("export the whole store, with each row still its tenant's", async () => {
    const { store, clock } = await filled();
    const [file, target] = [join(tempFolder(), "all.jsonl"), newStore()];
    await exportStore(store, file);
    await importStore(await opened(target, clock), file);
    const moved = await openHub({ store: target, clock });
    for (const [n, name] of NAMES.entries()) {
      const { items } = await (n === 0 ? moved : moved.tenant(name)).questions.list({ status: "all" });
      expect(items.map(({ content }) => content)).toEqual([name, name, name]);
    }
  });

  test("prune one tenant, or all when told to", async () => {
    const { store, clock, hubs } = await filled();
    const left = () => Promise.all(hubs.map(async (own) => (await own.questions.list({ status: "all" })).items.length));
    await clock.advance("2d");
    await prune(storeOf(store, "acme"), { olderThanMs: 1000 });
    expect(await left()).toEqual([3, 2, 3]);
    await prune(store, { olderThanMs: 1000 });
    expect(await left()).toEqual([2, 2, 3]);
    expect(await pruneAllTenants(store, { olderThanMs: 1000 })).toMatchObject({ questions: 1 });
    expect(await left()).toEqual([2, 2, 2]);
  });

  test("find a tenant's run that no job will continue, and no other", async () => {
    const hub = await openHub({ store: newStore(), flows: [memo], jobs: "none" });
    const { store } = partsOf(hub).foundation;
    const { id } = await hub.tenant("acme").start("memo", { text: "hi" }, { wait: false });
    expect((await checkWork(store)).map(([status]) => status)).not.toContain("fail");
    await storeOf(store, "acme").transaction(async (tx) => tx.dequeue(`run:${id}`));
    expect(await checkWork(store)).toEqual([["fail", expect.stringContaining(id)]]);
    expect(await checkWork(storeOf(store, "globex"))).toMatchObject([["ok", expect.any(String)]]);
  });
});

test("commands work for the tenant in --tenant, and a token that they create belongs to it", async () => {
  const cwd = tempFolder();
  const store = join(cwd, "store.db");
  const run = (...args: string[]) => cli([...args, "--store", store, "--json"], { cwd });
  const hub = await openHub({ store });
  const { id } = await hub.tenant("acme").ask(REFUND);
  const [own, other, empty, backup, created] = await Promise.all([
    run("show", id, "--tenant", "acme"),
    run("show", id),
    run("questions", "--tenant", ""),
    run("backup", `${store}.copy`, "--tenant", "acme"),
    run("tokens", "create", "root", "--role", "admin", "--tenant", "acme"),
  ]);
  expect([own, other, empty, backup].map(({ code }) => code === 0)).toEqual([true, false, false, false]);
  expect(created.json).toMatchObject({ for: "root", tenant: "acme" });

  const { url } = await serveHub(hub);
  const env = { HANDRAISE_TOKEN: created.json.token };
  const [listed, mismatched, names] = await Promise.all([
    cli(["questions", "--server", url, "--tenant", "acme"], { cwd, env }),
    cli(["questions", "--server", url, "--tenant", "globex"], { cwd, env }),
    run("tenants"),
  ]);
  expect(listed.stdout).toContain(id.slice(0, 6));
  expect(mismatched.stderr).toContain('is for the tenant "acme"');
  expect(names.json).toEqual(["acme"]);
});

test("the example prints what it says", async () => {
  const { stdout } = await runNode([resolve("examples/server/tenants.mjs")], { cwd: tempFolder() });
  expect(stdout).toBe("1\n0\n");
});
