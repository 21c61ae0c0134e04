import { expect, test, vi } from "vitest";
import { type Channel, type Delivery, deliveryError, type Notification } from "../../src/channels/index.js";
import { partsOf } from "../../src/hub/parts.js";
import { defineFlow } from "../../src/index.js";
import { fakeClock } from "../../src/testing/fake-clock.js";
import { eventually } from "../support/eventually.js";
import { openHub, tempFolder } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { openTeam, REFUND } from "./support/team.js";

function recorder(name: string, extra: Partial<Channel> = {}) {
  const channel = {
    name,
    fault: undefined as Error | undefined,
    calls: 0,
    delivered: [] as Delivery[],
    closed: [] as unknown[],
    notified: [] as Notification[],
    deliver(delivery: Delivery) {
      channel.calls++;
      if (channel.fault) throw channel.fault;
      return { receipt: channel.delivered.push(delivery) };
    },
    settled: ({ question, receipt }) => void channel.closed.push([question.status, receipt]),
    notify(notification: Notification) {
      channel.calls++;
      if (channel.fault) throw channel.fault;
      channel.notified.push(notification);
    },
    ...extra,
  };
  return channel;
}

describeStores("the outbox", ({ newStore }) => {
  async function setUp() {
    const [chat, mail] = [recorder("chat"), recorder("mail")];
    const team = await openTeam({ store: newStore(), channels: [chat, mail] });
    const states = async (id: string) =>
      (await team.hub.questions.deliveries(id)).map(({ channel, status }) => `${channel} ${status}`);
    return { chat, mail, states, ...team };
  }

  test("without a preference a person hears on every channel; with one, only there", async () => {
    const { hub, ask, states } = await setUp();
    expect(await states((await ask()).id)).toEqual(["chat sent", "mail sent"]);
    await hub.people.put({ id: "p1", channels: ["mail"] });
    expect(await states((await ask()).id)).toEqual(["mail sent"]);
    expect(await states((await ask({ channels: ["chat"] })).id)).toEqual(["chat sent"]);
    await hub.people.put({ id: "p1", channels: ["inbox"] });
    expect(await states((await ask()).id)).toEqual([]);
  });

  test("a failing preferred channel gives way to the next, and does not send again when it recovers", async () => {
    const { chat, hub, ask, clock, states, events } = await setUp();
    await hub.people.put({ id: "p1", channels: ["chat"] });
    chat.fault = new Error("down");
    const { id } = await ask();
    expect(await states(id)).toEqual(["chat pending"]);
    await clock.advance("3s");
    await hub.idle();
    chat.fault = undefined;
    await clock.advance("1h");
    expect(await states(id)).toEqual(["chat skipped", "mail sent"]);
    expect([chat.delivered, await events("delivery.nobody_reached")]).toEqual([[], []]);
  });

  test("when nobody is reached there is one alert, and a replay delivers", async () => {
    const { chat, mail, hub, ask, states, events } = await setUp();
    chat.fault = deliveryError("no such room", { retry: false });
    const reached = await ask();
    const missed = await ask({ to: ["p1", "p2"], channels: ["chat"] });
    expect(await events("delivery.nobody_reached")).toMatchObject([{ questionId: missed.id }]);
    expect(mail.notified).toMatchObject([
      { type: "alert", person: null, message: expect.stringContaining("no such room") },
    ]);
    chat.fault = undefined;
    await hub.channels.replay({ questionId: missed.id });
    await hub.idle();
    expect([await states(missed.id), await states(reached.id)]).toEqual([
      ["chat sent", "chat sent"],
      ["chat failed", "mail sent"],
    ]);
  });

  test("an outage over many questions ends in a few alerts and one digest, most urgent first", async () => {
    const { chat, mail, hub, clock } = await setUp();
    chat.fault = deliveryError("down", { retryAfterMs: 600_000 });
    const asked = [];
    for (let count = 0; count < 60; count++)
      asked.push(
        await hub.ask({ ...REFUND, to: "p1", channels: ["chat"], priority: count === 58 ? "urgent" : "normal" }),
      );
    await hub.idle();
    await hub.withdraw(asked[0].id);
    chat.fault = undefined;
    await clock.advance("11m");
    await hub.idle();
    const digests = chat.notified.filter(({ type }) => type === "digest");
    expect(digests).toMatchObject([{ person: "p1", more: 9, message: "59 questions are waiting for an answer." }]);
    expect(digests[0].questions[0].id).toBe(asked[58].id);
    expect(chat.delivered).toEqual([]);
    expect(mail.notified.length).toBeLessThan(15);
    expect((await hub.channels.deliveries({ status: "undelivered" })).items).toEqual([]);
  });

  test("someone who gets a question back is told again, and every message is closed", async () => {
    const { chat, hub, ask } = await setUp();
    const { id } = await ask({ channels: ["chat"] });
    for (const [by, to] of [
      ["p1", "p2"],
      ["p2", "p1"],
    ]) {
      await hub.questions.handOver(id, { by, to });
      await hub.idle();
    }
    await hub.withdraw(id);
    await hub.idle();
    expect(chat.delivered.map(({ person }) => person)).toEqual(["p1", "p2", "p1"]);
    expect(chat.closed.sort()).toEqual([1, 2, 3].map((receipt) => ["withdrawn", receipt]));
  });

  test("a message that is sent again is closed twice", async () => {
    const { chat, hub, ask } = await setUp();
    const { id } = await ask({ channels: ["chat"] });
    const [first] = await hub.questions.deliveries(id);
    expect(await hub.channels.replay({ id: first.id })).toMatchObject([{ questionId: id, status: "pending" }]);
    await hub.idle();
    await hub.withdraw(id);
    await hub.idle();
    expect(chat.closed).toHaveLength(2);
  });

  test("a server sends and closes for a process that has no channels, even one that asked while it was down", async () => {
    const store = newStore();
    const bare = await openHub({ store });
    await bare.ask(REFUND);
    const first = await openHub({ store, channels: [recorder("chat")] });
    await first.channels.start();
    await first.close();
    const { id } = await bare.ask(REFUND);
    const chat = recorder("chat");
    await openHub({ store, channels: [chat] });
    await eventually(() => expect(chat.delivered.map(({ question }) => question.id)).toEqual([id]));
    await bare.answer(id, { by: "p1", outcome: "approved" });
    await eventually(() => expect(chat.closed).toEqual([["decided", 1]]));
  });

  test("a channel that answers before its send returns resumes the run, and is closed", async () => {
    const chat = recorder("chat", { deliver: async ({ answer }) => ({ receipt: (await answer("approved")).status }) });
    const hub = await openHub({ store: newStore(), channels: [chat] });
    const { id } = await hub.start(
      defineFlow("quick").start("ask", async ({ askAndWait }) => (await askAndWait(REFUND)).decision?.outcome),
    );
    await hub.idle();
    expect(await hub.runs.get(id)).toMatchObject({ status: "completed", output: "approved" });
    expect(chat.closed).toEqual([["decided", "decided"]]);
  });
});

test("retries back off to an hour and end after three days, with two lines in the log and one alert", async () => {
  const chat = recorder("chat", { notify: undefined });
  const { hub, ask, clock, events } = await openTeam({ channels: [chat] });
  chat.fault = new Error("It would not take card 4000123412341234");
  const { id } = await ask({ content: { card: "4000123412341234" }, sensitive: ["card"] });
  await clock.advance("4d");
  expect(await hub.questions.deliveries(id)).toMatchObject([
    { status: "failed", error: "It would not take card ••••••" },
  ]);
  expect(chat.calls).toBeGreaterThan(80);
  expect(chat.calls).toBeLessThan(105);
  expect(await events("delivery.nobody_reached")).toHaveLength(1);
  expect(hub.logged).toHaveLength(3);
});

test("a short rate limit does not change channel, and one that drags on does", async () => {
  const [chat, mail] = [recorder("chat"), recorder("mail")];
  const { hub, ask, clock } = await openTeam({ channels: [chat, mail] });
  await hub.people.put({ id: "p1", channels: ["chat"] });
  chat.fault = deliveryError("slow down", { retryAfterMs: 1000 });
  await ask();
  await clock.advance("45s");
  expect(mail.delivered).toEqual([]);
  await clock.advance("90s");
  await hub.idle();
  expect(mail.delivered).toHaveLength(1);
});

test("a question that names an unknown channel is kept for it, with a warning", async () => {
  const { hub, ask } = await openTeam({ channels: [recorder("chat")] });
  const { id } = await ask({ channels: ["chatt"] });
  expect(await hub.questions.deliveries(id)).toMatchObject([{ channel: "chatt", status: "pending" }]);
  expect(hub.logged).toEqual([expect.stringContaining('Did you mean "chat"?')]);
});

test("a digest on a channel without notify is each question by itself", async () => {
  const chat = recorder("chat", { notify: undefined });
  const { hub, ask, clock } = await openTeam({ channels: [chat] });
  await ask({ priority: "low" });
  await ask({ priority: "low" });
  expect(chat.delivered).toEqual([]);
  await clock.advance("1d");
  await hub.idle();
  expect(chat.delivered).toHaveLength(2);
});

test("a blocking provider that throws leaves the question open, and is asked again", async () => {
  const clock = fakeClock();
  const deliver = vi
    .fn(({ answer }: Delivery) => answer("rejected").then(() => {}))
    .mockRejectedValueOnce(new Error("no screen"));
  const hub = await openHub({ clock, channels: [{ name: "desk", blocking: true, onlyWhenNamed: true, deliver }] });
  await hub.ask(REFUND);
  const { id } = await hub.ask({ ...REFUND, defaultOutcome: "approved", channels: ["desk"] });
  await hub.idle();
  expect((await hub.questions.get(id)).status).toBe("open");
  await clock.advance("1s");
  expect((await hub.questions.get(id)).decision?.outcome).toBe("rejected");
  expect(deliver).toHaveBeenCalledTimes(2);
});

test("a blocking channel that is cut off by close is asked again by the next hub", async () => {
  const store = `${tempFolder()}/store.db`;
  const clock = fakeClock();
  const deliver = vi.fn(
    ({ signal }: Delivery) => new Promise<void>((resolve) => signal.addEventListener("abort", () => resolve())),
  );
  const first = await openHub({ store, clock, channels: [{ name: "desk", blocking: true, deliver }] });
  await first.ask(REFUND);
  await eventually(() => expect(deliver).toHaveBeenCalled());
  await first.close({ timeout: 0 });
  const desk = recorder("desk", { blocking: true });
  await (await openHub({ store, clock, channels: [desk] })).idle();
  await clock.advance("5m");
  expect(desk.delivered).toHaveLength(1);
});

test("a hub with no channel anywhere makes no query about them for each question", async () => {
  const hub = await openHub();
  const { registry } = partsOf(hub);
  await hub.ask(REFUND);
  const now = vi.spyOn(performance, "now").mockReturnValue(0);
  const known = vi.spyOn(registry, "known");
  await hub.answer((await hub.ask(REFUND)).id, { by: "p1", outcome: "approved" });
  now.mockRestore();
  expect(known).not.toHaveBeenCalled();
});
