import { expect, test } from "vitest";
import { deferred } from "../../src/base/deferred.js";
import type { Channel, ChannelHost, Delivery, EventChannel } from "../../src/channels/index.js";
import { defineFlow, type Hub } from "../../src/index.js";
import { fakeClock } from "../../src/testing/index.js";
import { failure, openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

const REFUND = { message: "Refund?", kind: "refund", content: { amount: 10 }, outcomes: ["approved", "rejected"] };
const ids = ({ items }: { items: Array<{ id: string }> }) => items.map(({ id }) => id);

const review = defineFlow("review")
  .start("draft", ({ tenant }) => `for ${tenant}`, {
    humanFeedback: { message: "Publish?", outcomes: ["approved", "rejected"] },
  })
  .listen("publish", "approved", ({ lastFeedback }) => lastFeedback?.output);

describeStores("tenants", ({ newStore }) => {
  /** The default tenant takes part as one of three, since its queries are compiled apart. */
  async function three(options = {}) {
    const hub = await openHub({ store: newStore(), ...options });
    const [acme, globex] = [hub.tenant("acme"), hub.tenant("globex")];
    return { hub, acme, globex, all: [hub, acme, globex] as Hub[] };
  }

  test("have their own questions and keys, and no id or prefix leads to another's", async () => {
    const { all } = await three();
    const asked = await Promise.all(all.map((own, n) => own.ask({ ...REFUND, message: `Refund ${n}?`, key: "k" })));
    for (const [n, own] of all.entries()) {
      const { id } = asked[n];
      expect((await own.ask({ ...REFUND, message: `Refund ${n}?`, key: "k" })).id).toBe(id);
      for (const order of ["oldest", "newest", "urgent"] as const)
        expect(ids(await own.questions.list({ order }))).toEqual([id]);
      expect(ids(await own.questions.list({ search: "refund", status: "all" }))).toEqual([id]);
      expect((await own.questions.get(id.slice(0, 3))).id).toBe(id);
      expect((await own.audit.list()).items.map(({ questionId }) => questionId)).toEqual([id]);
      expect((await own.stats()).backlog).toMatchObject({ open: 1 });
      for (const other of all.filter((one) => one !== own)) {
        const tries = [
          other.questions.get(id),
          other.questions.get(id.slice(0, 15)),
          other.answer(id, { by: "p1", outcome: "approved" }),
          other.withdraw(id),
          other.waitFor(id),
          other.questions.history(id),
          other.questions.spend(id),
          other.questions.comment(id, { by: "p1", text: "Why?" }),
        ];
        for (const error of await Promise.all(tries.map(failure))) expect(error.code).toBe("not_found");
      }
    }
  });

  test("have their own people, so a name, a group and a hand-over stay inside", async () => {
    const { hub, acme, globex } = await three();
    await acme.people.put({ id: "p1", groups: ["finance"], contacts: { email: "same@example.com" } });
    await globex.people.put({ id: "p1", groups: ["legal"] });
    await globex.people.put({ id: "p2", groups: ["finance"], contacts: { email: "same@example.com" } });
    const [first, second] = await Promise.all(
      [acme, globex].map((own) => own.ask({ ...REFUND, to: { groups: ["finance"] } })),
    );
    expect([first, second].map(({ assignments }) => assignments.map(({ person }) => person))).toEqual([["p1"], ["p2"]]);
    expect(await hub.people.list()).toEqual([]);
    await failure(acme.questions.handOver(first.id, { by: "p1", to: "p2" }));

    await globex.people.deactivate("p1");
    const { question } = await acme.answer(first.id, { by: "same@example.com", outcome: "approved" });
    expect(question.decision?.by).toBe("p1");
    expect([(await acme.people.trackRecord("p1")).answered, (await globex.people.trackRecord("p1")).answered]).toEqual([
      1, 0,
    ]);
  });

  test("have their own rules, grants, pause switch, lessons and autopilot", async () => {
    const { hub, acme, globex } = await three();
    await acme.rules.set([{ name: "all", action: "allow" }], { by: "admin" });
    await globex.rules.set([{ name: "none", kind: "delete", action: "refuse" }], { by: "admin" });
    await hub.oversight.pause({ by: "admin" });
    expect((await acme.ask(REFUND)).decision).toMatchObject({ source: "rule", outcome: "approved" });
    expect((await globex.rules.get()).version).toBe(1);

    const offered = await globex.ask({ ...REFUND, grants: true });
    await globex.answer(offered.id, { by: "p1", outcome: "approved", grant: { for: "1d" } });
    expect((await globex.ask({ ...REFUND, grants: true })).decision?.source).toBe("grant");
    expect((await hub.tenant("initech").ask({ ...REFUND, grants: true })).status).toBe("open");
    expect(ids(await acme.grants.list())).toEqual([]);

    for (const own of [acme, globex]) await own.lessons.add({ text: "Always name the order.", kind: "refund" });
    await acme.lessons.add({ text: "Never refund on a Friday.", kind: "refund" });
    const recalled = (own: Hub) => own.lessons.recall({ kind: "refund" }).then(({ length }) => length);
    expect(await Promise.all([hub, acme, globex].map(recalled))).toEqual([0, 2, 1]);

    await acme.autopilot.setMode("off", { kind: "refund" });
    await globex.autopilot.setMode("shadow", { kind: "refund" });
    const modes = (own: Hub) => own.autopilot.status().then((kinds) => kinds.map(({ mode }) => mode));
    expect(await Promise.all([hub, acme, globex].map(modes))).toEqual([[], ["off"], ["shadow"]]);
  });

  test("have their own runs, events and pauses, and another process continues each as its tenant's", async () => {
    const store = newStore();
    const { hub, acme, globex, all } = await three({ store, flows: [review] });
    const heard = all.map((): string[] => []);
    for (const [n, own] of all.entries()) own.on("run.waiting", ({ runId }) => heard[n].push(runId));
    await hub.tenant("initech").flows.pause("review");
    const runs = await Promise.all(all.map((own) => own.start("review", {}, { key: "k" })));
    expect(heard).toEqual(runs.map(({ id }) => [id]));
    expect(ids(await acme.runs.list())).toEqual([runs[1].id]);
    expect((await failure(globex.runs.cancel(runs[1].id))).code).toBe("not_found");
    expect((await failure(globex.start("review", {}, { from: runs[1].id }))).code).toBe("not_found");
    await hub.close();

    const withoutFlow = await openHub({ store, jobs: "none" });
    await withoutFlow.tenant("acme").answer(runs[1].questions[0].id, { by: "p1", outcome: "approved" });
    const worker = await openHub({ store, flows: [review] });
    await worker.idle();
    expect(await worker.tenant("acme").runs.get(runs[1].id)).toMatchObject({ status: "completed", output: "for acme" });
  });

  test("cannot wait for another's run while this process executes it", async () => {
    const finished = deferred();
    const slow = defineFlow("slow").start("work", () => finished.promise);
    const { hub, acme, globex } = await three();
    const { id } = await acme.start(slow, {}, { wait: false });
    for (const other of [hub, globex]) expect((await failure(other.runs.wait(id))).code).toBe("not_found");
    finished.resolve();
    expect(await acme.runs.wait(id)).toMatchObject({ status: "completed" });
  });

  test("keep their deadlines after a restart, and one process hears of another's decision", async () => {
    const [store, clock] = [newStore(), fakeClock()];
    const asker = await openHub({ store, clock, jobs: "none" });
    const { id } = await asker.tenant("acme").ask({ ...REFUND, deadline: "1h" });
    const open = await asker.tenant("acme").ask(REFUND);
    const waiting = asker.tenant("acme").waitFor(open.id);
    const worker = await openHub({ store, clock });
    await clock.advance("2h");
    await worker.idle();
    expect((await worker.tenant("acme").audit.list({ type: "question.expired" })).items).toMatchObject([
      { questionId: id },
    ]);
    await worker.tenant("acme").answer(open.id, { by: "p1", outcome: "approved" });
    expect((await waiting).status).toBe("decided");
  });

  test("reach their people by a channel, and its shared address only where the operator says so", async () => {
    const got: string[] = [];
    const room = (name: string, tenants?: Channel["tenants"]): Channel => ({
      name,
      tenants,
      deliver: ({ person, tenant }) => void got.push(`${name} ${tenant} ${person}`),
      notify: ({ tenant }) => void got.push(`${name} ${tenant} alert`),
    });
    const hook = (name: string, tenants?: Channel["tenants"]): EventChannel => ({
      name,
      tenants,
      events: ["question.asked"],
      publish: async ({ tenant }) => void got.push(`${name} ${tenant}`),
    });
    const channels = [room("ours"), room("acmes", ["acme"]), hook("private"), hook("product", "all")];
    const { hub, acme, globex } = await three({ channels });
    const sent = async (asking: Promise<unknown>) => {
      await asking;
      await hub.idle();
      return got.splice(0).sort();
    };
    await globex.people.put({ id: "p1", channels: ["ours"] });

    expect(await sent(acme.ask(REFUND))).toEqual(["acmes acme null", "product acme"]);
    expect(await sent(globex.ask(REFUND))).toEqual(["product globex"]);
    expect(await sent(globex.ask({ ...REFUND, channels: ["ours", "private"] }))).toEqual(["product globex"]);
    expect(await sent(globex.ask({ ...REFUND, to: "p1" }))).toEqual(["ours globex p1", "product globex"]);
    // Nobody is in this group, which raises an alert.
    expect(await sent(globex.ask({ ...REFUND, to: { groups: ["none"] } }))).toEqual(["product globex"]);
    expect(await sent(hub.ask(REFUND))).toHaveLength(4);
  });

  test("do not reach a shared address through a process that does not know the channel", async () => {
    const store = newStore();
    const asker = await openHub({ store, jobs: "none" });
    await asker.tenant("acme").ask({ ...REFUND, channels: ["ours"] });
    const own = await asker.ask({ ...REFUND, channels: ["ours"] });
    const got: Delivery[] = [];
    const worker = await openHub({ store, channels: [{ name: "ours", deliver: (sent) => void got.push(sent) }] });
    await worker.idle();
    expect(got.map(({ question }) => question.id)).toEqual([own.id]);
  });

  test("get the answers that come in by a channel, and revoke only their own links", async () => {
    const hosts: ChannelHost[] = [];
    const chat: Channel = { name: "chat", attach: (given) => void hosts.push(given), deliver() {} };
    const { acme, globex } = await three({ channels: [chat] });
    const [host] = hosts;
    await acme.people.put({ id: "p1", contacts: { chat: "U1" } });
    await globex.people.put({ id: "p1", contacts: { chat: "U2" } });
    const { id: questionId } = await acme.ask({ ...REFUND, to: "p1" });
    await host.memory.set("link", { value: 1, keepMs: 60_000, person: "p1", questionId });

    expect(await host.findPerson("chat", "U2", { questionId })).toBeNull();
    expect(await host.findPerson("chat", "U1")).toBeNull();
    expect(await host.findPerson("chat", "U1", { questionId })).toMatchObject({ id: "p1" });
    expect(await globex.channels.revoke({ person: "p1" })).toBe(0);
    expect(await host.memory.get("link")).toBe(1);
    expect(await host.answerOnce(questionId, "m1", { by: "p1", outcome: "approved" })).toMatchObject({
      status: "decided",
    });
    expect(await acme.channels.revoke({ person: "p1" })).toBe(1);
  });

  test("are not held up by one whose jobs fill all its places", async () => {
    const got: Array<string | undefined> = [];
    const chat: Channel = {
      name: "chat",
      tenants: "all",
      deliver: ({ tenant, signal }) => {
        got.push(tenant);
        if (tenant === "acme") return new Promise<void>((resolve) => signal.addEventListener("abort", () => resolve()));
      },
    };
    const { hub, acme, globex } = await three({ channels: [chat], concurrency: 2 });
    for (let n = 0; n < 10; n++) await acme.ask(REFUND);
    await Promise.all([globex.ask(REFUND), hub.ask(REFUND)]);
    await expect.poll(() => got).toEqual(expect.arrayContaining(["globex", undefined]));
    expect(got.filter((tenant) => tenant === "acme").length).toBeLessThanOrEqual(4);
  });
});

test("a tenant needs a name, reaches no other, and closes nothing", async () => {
  const hub = await openHub();
  for (const name of [undefined, null, "", " ", "a\nb", "a\0", "\ud800", 7, "x".repeat(5000)])
    expect(() => hub.tenant(name as string)).toThrow(/tenant's name/);
  const acme = hub.tenant("acme");
  expect(() => acme.tenant("globex")).toThrow(/"acme"/);
  expect(Object.keys(acme).sort()).toEqual(
    Object.keys(hub)
      .filter((key) => key !== "logged")
      .sort(),
  );
  await acme.close();
  const { id } = await acme.tenant("acme").ask(REFUND);
  for (const name of ["Acme", "acme ", "' or ''='", "%"])
    expect(ids(await hub.tenant(name).questions.list())).toEqual([]);
  expect(ids(await acme.questions.list())).toEqual([id]);
});

test("a tenant whose services were dropped keeps its listeners and its rules", async () => {
  const hub = await openHub();
  const acme = hub.tenant("acme");
  const heard: string[] = [];
  acme.on("question.settled", ({ question }) => heard.push(question.id));
  await acme.rules.set([{ name: "all", action: "allow" }], { by: "admin" });
  const before = acme.lessons;
  for (let n = 0; n < 1000; n++) hub.tenant(`t${n}`).lessons;
  expect(acme.lessons).not.toBe(before);
  const { id } = await acme.ask(REFUND);
  expect(heard).toEqual([id]);
});
