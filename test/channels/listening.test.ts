import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { stringify } from "yaml";
import { slack, teams, telegram } from "../../src/channels/index.js";
import { fakeClock } from "../../src/testing/fake-clock.js";
import { startCli } from "../support/cli.js";
import { openHub, tempFolder } from "../support/hubs.js";
import { describePostgres } from "../support/postgres.js";
import { slackStandIn } from "./support/slack-stand-in.js";
import { REFUND, slackUser } from "./support/team.js";
import { teamsStandIn, teamsUser } from "./support/teams-stand-in.js";
import { telegramStandIn, telegramUser } from "./support/telegram-stand-in.js";

const contacts = { slack: slackUser("p1"), teams: teamsUser("p1"), telegram: String(telegramUser("p1")) };

// Heartbeats go by the system's time, and deadlines by the hub's.
beforeEach(() => void vi.useFakeTimers({ toFake: ["Date", "setInterval", "clearInterval"] }));
afterEach(() => void vi.useRealTimers());

/** A store that processes with this channel come to and leave. */
function site(makeChannel, store = join(tempFolder(), "store.db")) {
  const clock = fakeClock();
  return {
    async process(role: "serve" | "worker" | "unstarted" = "serve") {
      const hub = await openHub({ store, clock, channels: [makeChannel()] });
      await hub.people.put({ id: "p1", contacts });
      if (role !== "unstarted") await hub.channels.start({ servesRequests: role === "serve" });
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

test.each([
  ["serve", ["--port", "0"], /listening on/, "expired"],
  ["worker", [], /worker started/, "decided"],
])("only a command that serves requests is missed once it stops: %s", async (command, flags, ready, status) => {
  const { settings } = await teamsStandIn();
  const cwd = tempFolder();
  const store = join(cwd, "store.db");
  writeFileSync(join(cwd, "handraise.yaml"), stringify({ channels: [settings] }));
  const { child, printed, done } = startCli([command, ...flags, "--store", store], { cwd });
  await printed(ready);
  child.kill("SIGTERM");
  expect((await done).code).toBe(0);

  const { process, pass } = site(() => teams(settings), store);
  const program = await process("unstarted");
  const id = await ask(program);
  await pass(600);
  expect(await statusOf(program, id)).toBe(status);
});

test.each([
  [{ serveRequests: true }, 'Did you mean "servesRequests"?'],
  [{ servesRequests: "true" }, "servesRequests must be true or false."],
])("start refuses %j, which would leave breaks unnoticed", async (options, advice) => {
  const hub = await openHub();
  await expect(hub.channels.start(options)).rejects.toThrow(advice);
});

test("silence does not approve what was out before a socket was first opened", async () => {
  const { process, pass } = site(await slackBy("socket"));
  const program = await process("unstarted");
  const [unheard, heardLate] = [await ask(program, "5m"), await ask(program)];
  await pass(540);
  await process();
  await pass(60);
  expect([await statusOf(program, unheard), await statusOf(program, heardLate)]).toEqual(["expired", "expired"]);
});

test("the reason tells a program that took over from a server what it has to call", async () => {
  const { process, pass } = site(await teamsChannel());
  await (await process()).close();
  const program = await process("unstarted");
  await ask(program);
  await pass(600);
  const [expiry] = (await program.audit.list({ type: "question.expired" })).items;
  expect(expiry.data.reason).toContain("servesRequests: true");
});

test.each([
  ["true", () => true, "decided"],
  ["a promise", async () => false, "expired"],
  ["an error", () => JSON.parse(""), "expired"],
])("a user's channel whose isConnected gives %s", async (_, isConnected, status) => {
  const { process, pass } = site(() => ({ name: "chat", deliver() {}, isConnected }));
  const hub = await process();
  const id = await ask(hub);
  await pass(600);
  expect(await statusOf(hub, id)).toBe(status);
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

describePostgres("on PostgreSQL", ({ newStore }) => {
  test("after a stop, silence approves only what has been sent since", async () => {
    const { process, pass } = site(await teamsChannel(), newStore());
    const first = await process();
    const before = await ask(first, "330s");
    await first.close();
    await pass(300);
    const second = await process();
    const after = await ask(second, "30s");
    await pass(30);
    expect([await statusOf(second, before), await statusOf(second, after)]).toEqual(["expired", "decided"]);
  });

  test("heartbeats go by the database's time, and not by the date of a host", async () => {
    const hub = await openHub({ store: newStore(), channels: [(await teamsChannel())()] });
    await hub.people.put({ id: "p1", contacts });
    await hub.channels.start({ servesRequests: true });
    const id = await ask(hub, "1s");
    vi.setSystemTime(Date.now() + 3_600_000);
    expect((await hub.waitFor(id)).status).toBe("decided");
  });
});
