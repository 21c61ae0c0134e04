import { join } from "node:path";
import { expect, test } from "vitest";
import { deliveryError } from "../../src/channels/index.js";
import { fakeClock } from "../../src/testing/index.js";
import { REFUND, startServer } from "../server/support.js";
import { cli } from "../support/cli.js";
import { openHub, tempFolder } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

const NOW = "2030-01-07T10:00:00Z";
const LEAVE = [{ from: "2030-01-07", until: "2030-01-08" }];

describeStores("what the inbox reads", ({ newStore }) => {
  test("whoever passed a question on can read how it ends, and do nothing more to it", async () => {
    const { hub, as } = await startServer({ store: newStore() });
    const [p1, p3] = [await as("p1", "reviewer"), await as("p3", "reviewer")];
    const { id } = await hub.ask({
      ...REFUND,
      kind: "refund",
      to: "p1",
      content: { card: "4000" },
      sensitive: ["card"],
    });
    await hub.ask({ ...REFUND, kind: "others", to: "p2" });
    await p1.post(`/v1/questions/${id}/hand-over`, { to: "p2" });
    const ids = async (caller, query) => (await caller.get(`/v1/questions?${query}`)).body.items.map((one) => one.id);
    expect([await ids(p1, ""), await ids(p1, "passedOnBy=p1")]).toEqual([[], [id]]);
    for (const [action, body] of Object.entries({
      answers: { outcome: "approved" },
      reveal: {},
      claim: {},
      comments: { text: "a" },
    }))
      expect((await p1.post(`/v1/questions/${id}/${action}`, body)).status, action).toBe(403);
    await hub.answer(id, { by: "p2", outcome: "rejected" });
    expect((await p1.get(`/v1/questions/${id}/details`)).body).toMatchObject({
      mayAnswer: false,
      question: { status: "decided" },
    });
    expect([await ids(p1, "status=settled&search=refund"), await ids(p3, "status=all&search=refund")]).toEqual([
      [id],
      [],
    ]);
    expect((await p1.get("/v1/kinds?status=all")).body.items).toEqual(["refund"]);
    expect([
      (await p3.get(`/v1/questions/${id}`)).status,
      (await p3.get("/v1/questions?passedOnBy=p1")).status,
    ]).toEqual([404, 403]);
  });

  test("a message stays among the problems until it is delivered or no longer wanted", async () => {
    let isUp = false;
    const deliver = async ({ person }) => {
      if (person === "p2") throw deliveryError("No number", { unreachable: true });
      if (!isUp) throw deliveryError("451");
    };
    const { hub, admin } = await startServer({
      store: newStore(),
      clock: fakeClock(),
      channels: [{ name: "pager", deliver }],
    });
    const [, second] = [await hub.ask({ ...REFUND, to: "p1" }), await hub.ask({ ...REFUND, to: "p2" })];
    const stuck = async () => {
      await hub.idle();
      const { undelivered } = (await admin.get("/v1/attention")).body;
      return undelivered
        .filter(({ question }) => question)
        .map(({ delivery }) => `${delivery.person} ${delivery.status}`);
    };
    await hub.idle();
    await hub.channels.replay();
    expect(await stuck()).toEqual(["p2 unreachable", "p1 pending"]);
    isUp = true;
    await hub.channels.replay();
    await hub.withdraw(second.id);
    expect(await stuck()).toEqual([]);
  });
});

test.each(["ends", "is removed"])("questions come back when leave %s, unless the deputy has begun", async (how) => {
  const clock = fakeClock(NOW);
  const hub = await openHub({ clock });
  await hub.people.put({ id: "p2" });
  await hub.people.put({ id: "p1", deputy: "p2" });
  const before = await hub.ask({ ...REFUND, to: "p1" });
  await hub.people.put({ id: "p1", leave: LEAVE });
  const [during, claimed] = [await hub.ask({ ...REFUND, to: "p1" }), await hub.ask({ ...REFUND, to: "p1" })];
  await hub.questions.claim(claimed.id, { by: "p2" });
  const now = () =>
    hub.idle().then(() => Promise.all([before, during, claimed].map(({ id }) => hub.questions.get(id))));
  expect((await now()).flatMap(({ assignees }) => assignees)).toEqual(["p2", "p2", "p2"]);
  await (how === "ends" ? clock.advance("2d") : hub.people.put({ id: "p1", leave: [] }));
  expect((await now()).flatMap(({ assignees }) => assignees)).toEqual(["p1", "p1", "p2"]);
  expect(JSON.stringify(await now())).not.toContain("on leave until");
});

test("a deputy who lacks the skill gets neither an open question nor a new one", async () => {
  const hub = await openHub({ clock: fakeClock(NOW) });
  await hub.people.put({ id: "p2" });
  await hub.people.put({ id: "p1", deputy: "p2", skills: ["tax"] });
  const ask = () => hub.ask({ ...REFUND, to: { skills: ["tax"] } });
  const { id } = await ask();
  await hub.people.put({ id: "p1", leave: LEAVE });
  await hub.idle();
  expect([(await hub.questions.get(id)).assignees, (await ask()).assignees]).toEqual([[], []]);
});

test("the roster's changes are on record with their actor, and the only admin cannot lock themselves out", async () => {
  const { hub, as, server, stranger } = await startServer();
  for (const id of ["boss", "p1"]) await hub.people.put({ id });
  const boss = await as("boss", "admin");
  await boss.send("PUT", "/v1/people/p1", { groups: ["finance"], contacts: { email: "p1@example.com" } });
  expect((await hub.audit.list({ type: "person.saved" })).items.at(-1)).toMatchObject({
    actor: "boss",
    data: { person: "p1", changes: { groups: { from: [], to: ["finance"] }, contacts: "changed" } },
  });
  const refusals = [
    await boss.post("/v1/people/boss/deactivate"),
    await boss.send("PUT", "/v1/people/boss", { active: false }),
    await boss.post("/v1/people/import", { roster: "id,active\nboss,false", name: "a.csv" }),
  ];
  for (const { body } of refusals) expect(body.detail).toContain("boss is the only admin");
  await as("p1", "admin");
  expect((await boss.post("/v1/people/boss/deactivate")).status).toBe(200);
  const code = (await server.tokens.link({ for: "boss", role: "admin" })).url.split("#")[1];
  expect((await stranger.post("/v1/sessions", { code })).body.detail).toContain("boss is deactivated");
});

test("the median of an even number of waits lies between the middle two", async () => {
  const clock = fakeClock();
  const hub = await openHub({ clock });
  const asked = await Promise.all(Array.from({ length: 10 }, () => hub.ask(REFUND)));
  for (const [wait, five] of [
    ["2m", asked.slice(0, 5)],
    ["38m", asked.slice(5)],
  ] as const) {
    await clock.advance(wait);
    for (const { id } of five) await hub.answer(id, { by: "p1", outcome: "approved" });
  }
  expect((await hub.stats()).total.timeToAnswer?.medianMs).toBe(21 * 60_000);
});

test("a note that is moved to another kind stays a note, and a lesson names those that say the opposite", async () => {
  const { hub, admin } = await startServer();
  const { id } = await hub.ask({ ...REFUND, kind: "refund", learn: true });
  await hub.answer(id, { by: "p1", outcome: "rejected", text: "This one was a gift card." });
  await hub.idle();
  const [note] = (await hub.lessons.list()).items;
  expect((await admin.send("PATCH", `/v1/lessons/${note.id}`, { text: note.text, kind: "other" })).body).toMatchObject({
    form: "note",
    kind: "other",
  });
  const old = await hub.lessons.retire((await hub.lessons.add({ text: "Use emoji." })).id);
  const opposite = await hub.lessons.add({ text: "Never use emoji." });
  expect((await admin.get(`/v1/lessons/${old.id}/conflicts`)).body.items).toMatchObject([{ id: opposite.id }]);
});

test("a question is claimed, released, handed over and declined on the command line", async () => {
  const cwd = tempFolder();
  const store = join(cwd, "store.db");
  const { id } = await (await openHub({ store })).ask({ ...REFUND, to: "p1" });
  const run = async (...args: string[]) => {
    const { stdout, stderr } = await cli([...args, "--store", store], { cwd });
    return (stdout + stderr).replace(id, "Q").trim();
  };
  expect(await run("claim", id, "--as", "p1")).toBe("Question Q is claimed by p1.");
  expect(await run("release", id, "--as", "boss", "--override")).toBe("Question Q is now with p1.");
  expect(await run("hand-over", id, "--as", "p1", "--to", "p2", "--note", "Yours")).toBe("Question Q is now with p2.");
  expect(await run("decline", id, "--as", "p2")).toContain("Question Q is now with nobody.");
});
