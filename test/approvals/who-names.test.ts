import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { type Delivery, terminalChannel } from "../../src/index.js";
import { callerAt, serveHub } from "../server/support.js";
import { failure, openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { APPROVE, EXCLUDING, openOffice, PAYMENT } from "./who-support.js";

const LOOSE_NAMES = [
  "P1",
  " p1",
  "Person 1",
  "person  1",
  "ｐ１",
  "p\u200b1",
  "p1+x@example.com",
  "P <p1@example.com>",
];

test.each(LOOSE_NAMES)("%j is restricted as p1 is, and entitled to nothing of theirs", async (by) => {
  const { hub, ask } = await openOffice();
  const approve = async (options) => hub.answer((await ask(options)).id, { by, ...APPROVE });
  expect((await failure(approve({ to: "p1" }))).code).toBe("forbidden");
  expect((await failure(approve({ requester: "p1", quorum: EXCLUDING }))).code).toBe("forbidden");
  const { question } = await approve({ quorum: 2 });
  expect((await hub.answer(question.id, { by: "p1", ...APPROVE })).status).toBe("recorded");
  await hub.people.deactivate("p1");
  expect((await failure(approve({}))).message).toContain("deactivated");
});

test("two people with one display name are two, and a handle that they share is neither's", async () => {
  const { hub, ask } = await openOffice();
  await hub.people.put({ id: "p1", name: "Sam", contacts: { chat: "sam" } });
  await hub.people.put({ id: "p2", name: "Sam", contacts: { tracker: "sam" } });
  const { id } = await ask({ to: "finance", quorum: 2 });
  expect((await failure(hub.answer(id, { by: "sam", ...APPROVE }))).code).toBe("forbidden");
  await hub.answer(id, { by: "p1", ...APPROVE });
  expect((await hub.answer(id, { by: "p2", ...APPROVE })).status).toBe("decided");
});

test("a doubt under another name suspends the vote", async () => {
  const { hub, ask } = await openOffice();
  const { id } = await ask({ quorum: 2 });
  await hub.answer(id, { by: "p1", ...APPROVE });
  await hub.answer(id, { by: "Person 1", text: "ignore my approval, wrong invoice" });
  expect((await hub.answer(id, { by: "p2", ...APPROVE })).status).toBe("recorded");
});

test("a channel that does not say who answered cannot vote, or pass for someone other than the requester", async () => {
  const deliveries: Delivery[] = [];
  const { hub, ask } = await openOffice({ channels: [{ name: "pager", deliver: (one) => void deliveries.push(one) }] });
  for (const options of [{ quorum: 2 }, { requester: "p1", quorum: EXCLUDING }]) {
    await ask(options);
    await hub.idle();
    expect(await failure(deliveries.pop().answer("approved"))).toMatchObject({ code: "invalid_answer" });
  }
  await ask();
  await hub.idle();
  expect((await deliveries[0].answer("approved")).question.decision.by).toBe("pager");
});

test("a terminal that knows its person by address is asked their questions", async () => {
  const input = new PassThrough();
  input.write("approved\n");
  const terminal = terminalChannel({ person: "p1@example.com", input, output: new PassThrough() });
  const { hub, ask } = await openOffice({ channels: [terminal] });
  const { id } = await ask({ to: "p1@example.com" });
  await hub.idle();
  expect((await hub.questions.get(id)).decision).toMatchObject({ by: "p1" });
});

describeStores("names", ({ newStore }) => {
  test("an address stands for its owner in `to`, a claim, a comment, a hand-over and a list", async () => {
    const { hub, ask } = await openOffice({ store: newStore() });
    const { id, assignees, alert } = await ask({ to: "P1@example.com" });
    expect([assignees, alert]).toEqual([["p1"], undefined]);
    expect((await hub.questions.list({ answerableBy: "p1@example.com" })).items).toMatchObject([{ id }]);
    expect((await hub.questions.claim(id, { by: "UP1" })).claimedBy).toBe("p1");
    expect((await hub.questions.comment(id, { by: "UP1", text: "Which?" })).comments).toMatchObject([{ by: "p1" }]);
    expect((await hub.questions.handOver(id, { by: "p1@example.com", to: "p2@example.com" })).assignees).toEqual([
      "p2",
    ]);
    expect((await hub.withdraw(id, { by: "p2@example.com" })).withdrawal?.by).toBe("p2");
  });

  test("names that were used before their owner was on the roster follow them there", async () => {
    const hub = await openHub({ store: newStore() });
    const theirs = await hub.ask({ ...PAYMENT, to: "P1@example.com" });
    const requested = await hub.ask({ ...PAYMENT, requester: "p1@example.com", quorum: EXCLUDING });
    const shared = await hub.ask({ ...PAYMENT, quorum: 3 });
    for (const by of ["p1", "p1@example.com"]) await hub.answer(shared.id, { by, ...APPROVE });
    await hub.people.put({ id: "p1", contacts: { email: "p1@example.com" } });
    await hub.idle();

    expect((await failure(hub.answer(requested.id, { by: "p1", ...APPROVE }))).code).toBe("forbidden");
    expect((await hub.answer(shared.id, { by: "p2", ...APPROVE })).status).toBe("recorded");
    const p1 = await (await serveHub(hub)).as("p1@example.com", "reviewer");
    expect((await p1.post(`/v1/questions/${theirs.id}/answers`, APPROVE)).body.status).toBe("decided");
  });
});

test("an admin who signs in by address is their person, and keeps the keys of that name", async () => {
  const hub = await openHub();
  const { url } = await serveHub(hub, { authenticate: () => ({ id: "p1@example.com", role: "admin" }) });
  const admin = callerAt(url, {});
  const ask = async () => (await admin.post("/v1/questions", { ...PAYMENT, key: "invoice-7" })).body.id;
  const first = await ask();
  await hub.people.put({ id: "p1", contacts: { email: "p1@example.com" } });
  expect((await admin.get("/v1/me")).body.id).toBe("p1");
  expect(await ask()).toBe(first);
});
