import { describe, expect, test } from "vitest";
import { push } from "../../src/channels/index.js";
import { channelTests, fakeClock } from "../../src/testing/index.js";
import { REFUND, startServer } from "../server/support.js";
import { pushService } from "./support/push-service.js";

async function startDriver() {
  const service = await pushService();
  const channel = push(service.settings);
  const devices = { p1: service.newDevice(channel.publicKey), p2: service.newDevice(channel.publicKey) };
  return {
    channel,
    secrets: [service.settings.key, "private-path"],
    async connect() {
      for (const [person, { subscription }] of Object.entries(devices)) await channel.subscribe(person, subscription);
    },
    messages: (person: string) =>
      (devices[person]?.received ?? []).map(({ title, body }) => ({ text: `${title}\n${body}` })),
    setDown(isDown: boolean) {
      service.isDown = isDown;
    },
  };
}

describe("Web Push passes the suite of a channel that takes no answers", () => {
  const lacks = [
    "choices",
    "comments",
    "replies",
    "choiceIdentity",
    "replyIdentity",
    "secondAnswers",
    "repeats",
    "closing",
    "checks",
  ] as const;
  for (const { name, run } of channelTests(startDriver, { lacks })) test(name, run);
});

async function setUp(settings = {}) {
  const service = await pushService();
  const clock = fakeClock("2030-01-07T10:00:00Z");
  const served = await startServer({ clock, channels: [{ ...service.settings, ...settings }] });
  const { hub } = served;
  await hub.people.put({ id: "p1" });
  const subscribe = async (person: string, more = {}) => {
    const caller = await served.as(person, "reviewer");
    const device = service.newDevice((await caller.get("/v1/push")).body.publicKey);
    expect((await caller.post("/v1/push/subscribe", { ...device.subscription, ...more })).status).toBe(204);
    return { ...device, caller };
  };
  const ask = async (more = {}) => {
    const { id } = await hub.ask({ ...REFUND, to: "p1", ...more });
    await hub.idle();
    return { id, statuses: (await hub.questions.deliveries(id)).map(({ status }) => status) };
  };
  return { ...served, service, clock, subscribe, ask };
}

test("each of a person's devices gets the question within their hours, and one that has gone is forgotten", async () => {
  const { hub, clock, subscribe, ask } = await setUp();
  expect((await ask()).statuses).toEqual(["unreachable"]);
  const [phone, laptop] = [await subscribe("p1"), await subscribe("p1")];
  const { id } = await ask({
    priority: "high",
    message: "\u{1f600}".repeat(500),
    content: "\u{1f600}\u0001".repeat(9000),
  });
  for (const { received } of [phone, laptop])
    expect(received).toMatchObject([{ path: `questions/${id}`, tag: id, urgency: "high" }]);

  laptop.end();
  await hub.people.put({ id: "p1", hours: "mon-fri 13:00-17:00" });
  await ask();
  expect(phone.received).toHaveLength(1);
  await clock.advance("3h");
  await hub.idle();
  expect(phone.received).toHaveLength(2);
  expect((await phone.caller.get("/v1/push")).body.devices).toEqual([
    { endpoint: phone.subscription.endpoint, shared: false },
  ]);
});

test("a device stops with its owner's deactivation, sign-out or change, and gets shared questions only by choice", async () => {
  const { hub, subscribe, ask } = await setUp({ preview: false });
  const [own, sharing] = [await subscribe("p1"), await subscribe("p2", { shared: true })];
  await ask({ to: undefined });
  expect([own.received, sharing.received]).toMatchObject([[], [{ title: "Handraise" }]]);
  expect(JSON.stringify(sharing.received)).not.toContain("Refund");

  await hub.people.deactivate("p1");
  await hub.people.put({ id: "p1", active: true });
  expect((await ask()).statuses).toEqual(["unreachable"]);
  const again = await subscribe("p1");
  expect((await ask()).statuses).toEqual(["sent"]);
  await sharing.caller.post("/v1/push/subscribe", again.subscription);
  expect((await ask()).statuses).toEqual(["unreachable"]);
  await sharing.caller.post("/v1/push/unsubscribe", { endpoint: sharing.subscription.endpoint });
  expect((await ask({ to: undefined })).statuses).toEqual(["unreachable"]);
});

test("an address that is no push service's, and keys that are none, are refused", async () => {
  const { as, service, ask } = await setUp();
  const [p1, other] = [await as("p1", "reviewer"), await pushService()];
  const refused = await p1.post("/v1/push/subscribe", other.newDevice("").subscription);
  expect([refused.status, refused.body.detail]).toEqual([400, expect.stringContaining("not a known push service")]);
  const broken = { ...service.newDevice("").subscription, keys: { p256dh: "AAAA", auth: "AAAA" } };
  expect((await p1.post("/v1/push/subscribe", broken)).status).toBe(400);
  await ask();
  expect([service.requests, other.requests]).toEqual([0, 0]);
  expect(() => push({ key: "short", contact: "ops" })).toThrow(/openssl rand -base64 32.*mailto:/s);
});
