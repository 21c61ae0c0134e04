import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { webhook } from "../../src/channels/index.js";
import { defineFlow } from "../../src/index.js";
import { openTeam } from "./support/team.js";
import { newSecret, webhookReceiver } from "./support/webhook-receiver.js";

async function setUp(settings: object = {}) {
  const receiver = await webhookReceiver();
  return { receiver, ...(await openTeam({ channels: [{ ...receiver.settings, ...settings }] })) };
}

const status =
  (code: number, headers = {}) =>
  () =>
    new Response(null, { status: code, headers });

test("one event for a question asked and one for it settled, each holding the record", async () => {
  const { receiver, hub, ask, settled } = await setUp();
  const question = await ask({ to: ["p1", "p2"] });
  await hub.answer(question.id, { by: "p2", outcome: "approved" });
  const decided = await settled(question.id);
  expect(receiver.events).toEqual([
    { type: "question.asked", timestamp: question.createdAt, data: question },
    { type: "question.settled", timestamp: decided.settledAt, data: decided },
  ]);
});

test("runs that complete, fail or are cancelled give an event, without their sensitive values", async () => {
  const { receiver, hub } = await setUp({ events: ["run.ended"] });
  const humanFeedback = { message: "Pay?", outcomes: ["approved", "rejected"], sensitive: ["iban"] };
  const flow = defineFlow("pay")
    .start("draft", () => ({ iban: "DE02120300000000202051" }), { humanFeedback })
    .listen("pay", "approved", ({ outputs }) => ({ note: `Paid ${outputs.draft.iban}`, at: new Date(0) }))
    .listen("refuse", "rejected", ({ outputs }) => Promise.reject(new Error(`No ${outputs.draft.iban}`)));
  const ids = [];
  for (const outcome of ["approved", "rejected", undefined]) {
    const run = await hub.start(flow);
    ids.push(run.id);
    await (outcome ? hub.answer(run.questions[0].id, { by: "p1", outcome }) : hub.runs.cancel(run.id));
    await hub.idle();
  }
  expect(receiver.events.map(({ data }) => data)).toMatchObject([
    { id: ids[0], flow: "pay", status: "completed", output: { note: "Paid ••••••", at: "1970-01-01T00:00:00.000Z" } },
    { id: ids[1], status: "failed", error: { message: expect.stringContaining("No ••••••") } },
    { id: ids[2], status: "cancelled" },
  ]);
  expect(JSON.stringify(receiver.requests)).not.toContain("DE0212");
});

test("a retry comes within five seconds, with the same id and body, and before the next event", async () => {
  const { receiver, hub, ask, clock } = await setUp();
  receiver.respond = status(500);
  const { id } = await ask();
  await hub.answer(id, { by: "p1", outcome: "approved" });
  await hub.idle();
  receiver.respond = undefined;
  await clock.advance("1s");
  await hub.idle();
  const [first, retry, next] = receiver.requests;
  expect([retry.headers["webhook-id"], retry.body]).toEqual([first.headers["webhook-id"], first.body]);
  expect(next.headers["webhook-id"]).not.toBe(first.headers["webhook-id"]);
  expect(receiver.events.map(({ type }) => type)).toEqual(["question.asked", "question.settled"]);
});

test("while a secret is rotated, the old and the new both verify", async () => {
  const secrets = [newSecret(), newSecret()];
  const { receiver, ask } = await setUp({ secret: secrets });
  receiver.respond = status(200);
  await ask();
  const [{ body, headers }] = receiver.requests;
  for (const secret of secrets)
    expect(new Webhook(secret).verify(body, headers)).toMatchObject({ type: "question.asked" });
  expect(() => new Webhook(newSecret()).verify(body, headers)).toThrow();
});

test("a redirect is a failure, and is not followed", async () => {
  const { receiver, hub, ask } = await setUp();
  receiver.respond = status(307, { location: `${receiver.url}/elsewhere` });
  const [delivery] = await hub.questions.deliveries((await ask()).id);
  expect(delivery).toMatchObject({ status: "pending", error: expect.stringContaining("Redirects are not followed") });
  expect(receiver.requests.map(({ path }) => path)).toEqual(["/hook/private-path"]);
});

test.each([
  ["seconds", () => "600"],
  ["a date", () => new Date(Date.now() + 600_000).toUTCString()],
])("Retry-After is honoured as %s", async (_, value) => {
  const { receiver, ask, clock } = await setUp({ events: ["question.asked"] });
  receiver.respond = status(429, { "retry-after": value() });
  await ask();
  receiver.respond = undefined;
  await clock.advance("9m");
  expect(receiver.requests).toHaveLength(1);
  await clock.advance("1m");
  expect(receiver.events).toHaveLength(1);
});

test("410 ends the retries, and a replay sends the event with its id", async () => {
  const { receiver, hub, ask, clock } = await setUp({ events: ["question.asked"] });
  receiver.respond = status(410);
  await ask();
  await clock.advance("1d");
  receiver.respond = undefined;
  expect(await hub.channels.replay({ channel: "webhook" })).toHaveLength(1);
  await hub.idle();
  expect(receiver.requests.map(({ headers }) => headers["webhook-id"])).toEqual(
    Array(2).fill((await hub.channels.deliveries()).items[0].id),
  );
});

test("a receiver that hangs is given up on, and named by its host only", async () => {
  const { receiver, hub, ask } = await setUp({ timeout: "300ms" });
  receiver.respond = () => new Promise(() => {});
  expect(await hub.questions.deliveries((await ask()).id)).toMatchObject([
    { error: expect.stringContaining("took too long") },
  ]);
  expect(hub.logged.join()).not.toContain("private-path");
});

test("two webhooks need no names, and a factory gives the same channel as settings", async () => {
  const [one, two, three] = await Promise.all([webhookReceiver(), webhookReceiver(), webhookReceiver()]);
  const { hub, ask } = await openTeam({
    channels: [one.settings, two.settings, webhook({ ...three.settings, name: "audit" })],
  });
  const deliveries = await hub.questions.deliveries((await ask()).id);
  expect(deliveries.map(({ channel }) => channel)).toEqual(["webhook", "webhook-2", "audit"]);
  expect([one, two, three].map(({ events }) => events.length)).toEqual([1, 1, 1]);
});
