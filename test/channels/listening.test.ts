import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { slack, teams, telegram } from "../../src/channels/index.js";
import { partsOf } from "../../src/hub/parts.js";
import { fakeClock } from "../../src/testing/fake-clock.js";
import { openHub, tempFolder } from "../support/hubs.js";
import { slackStandIn } from "./support/slack-stand-in.js";
import { REFUND, slackUser } from "./support/team.js";
import { teamsStandIn, teamsUser } from "./support/teams-stand-in.js";
import { telegramStandIn, telegramUser } from "./support/telegram-stand-in.js";

const contacts = { slack: slackUser("p1"), teams: teamsUser("p1"), telegram: String(telegramUser("p1")) };

// Heartbeats go by the system's time, and deadlines by the hub's.
beforeEach(() => void vi.useFakeTimers({ toFake: ["Date", "setInterval", "clearInterval"] }));
afterEach(() => void vi.useRealTimers());

/** A store that processes with this channel come to and leave. */
function site(makeChannel) {
  const clock = fakeClock();
  const store = join(tempFolder(), "store.db");
  return {
    async process(role: "serve" | "worker" | "unstarted" = "serve") {
      const hub = await openHub({ store, clock, channels: [makeChannel()] });
      await hub.people.put({ id: "p1", contacts });
      if (role === "serve") await hub.channels.start();
      if (role === "worker") await partsOf(hub).channels.startWithoutServer();
      return hub;
    },
    async pass(seconds: number) {
      await vi.advanceTimersByTimeAsync(seconds * 1000);
      await clock.advance(`${seconds}s`);
    },
  };
}

async function ask(hub, deadline = "10m") {
  const { id } = await hub.ask({ ...REFUND, to: "p1", deadline, onExpiry: "approved" });
  await hub.idle();
  return id;
}

const statusOf = async (hub, id) => (await hub.questions.get(id)).status;

async function slackBy(transport) {
  const { settings } = await slackStandIn(transport);
  return () => slack(settings);
}

async function teamsChannel() {
  const { settings } = await teamsStandIn();
  return () => teams(settings);
}

describe.each([
  ["Slack's socket", () => slackBy("socket")],
  ["Slack's requests", () => slackBy("http")],
  ["Teams", teamsChannel],
])("on %s", (_, channel) => {
  test("silence approves across a quick restart", async () => {
    const { process, pass } = site(await channel());
    const first = await process();
    const id = await ask(first);
    await pass(120);
    await first.close();
    await pass(40);
    const second = await process();
    await pass(600);
    expect(await statusOf(second, id)).toBe("decided");
    expect(second.logged).toEqual([]);
  });

  test("after a stop, silence approves only what has been sent since", async () => {
    const { process, pass } = site(await channel());
    const first = await process();
    const before = await ask(first);
    await first.close();
    await pass(300);
    const second = await process();
    const after = await ask(second);
    await pass(600);
    expect([await statusOf(second, before), await statusOf(second, after)]).toEqual(["expired", "decided"]);
    const [expiry] = (await second.audit.list({ type: "question.expired" })).items;
    expect(expiry.data.reason).toContain("an objection may have been lost");
    expect(second.logged).toEqual([expect.stringContaining("was not listening")]);
  });

  test("a deadline that passes during a stop does not approve", async () => {
    const { process, pass } = site(await channel());
    const first = await process();
    const id = await ask(first);
    await first.close();
    await pass(600);
    expect(await statusOf(await process("unstarted"), id)).toBe("expired");
  });

  test("one server covers for another", async () => {
    const { process, pass } = site(await channel());
    const [first, second] = [await process(), await process()];
    const id = await ask(first);
    await first.close();
    await pass(600);
    expect(await statusOf(second, id)).toBe("decided");
  });
});

test.each([
  ["covers for a server on a socket", () => slackBy("socket"), "decided"],
  ["cannot cover for Slack's requests", () => slackBy("http"), "expired"],
  ["cannot cover for Teams", teamsChannel, "expired"],
])("a worker %s", async (_, channel, status) => {
  const { process, pass } = site(await channel());
  const [server, worker] = [await process(), await process("worker")];
  const id = await ask(server);
  await server.close();
  await pass(600);
  expect(await statusOf(worker, id)).toBe(status);
});

test("silence approves beside a worker, where a program serves the requests without starting the channel", async () => {
  const { process, pass } = site(await slackBy("http"));
  const [program] = [await process("unstarted"), await process("worker")];
  const id = await ask(program);
  await pass(600);
  expect(await statusOf(program, id)).toBe("decided");
});

test("silence does not approve while a socket has never connected", async () => {
  const { settings } = await slackStandIn("socket");
  const { process, pass } = site(() => slack({ ...settings, appToken: "xapp-wrong" }));
  const hub = await process();
  const id = await ask(hub, "30s");
  await pass(30);
  expect(await statusOf(hub, id)).toBe("expired");
});

test.each([
  [23, "decided"],
  [25, "expired"],
])("after %d hours without a poll of Telegram, a deadline ends as %s", async (hours, status) => {
  const { settings } = await telegramStandIn();
  const { process, pass } = site(() => telegram(settings));
  const first = await process();
  const id = await ask(first, `${hours * 3600 + 30}s`);
  await first.close();
  await pass(hours * 3600);
  const second = await process();
  await pass(30);
  expect(await statusOf(second, id)).toBe(status);
});
