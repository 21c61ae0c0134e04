import { expect, test } from "vitest";
import { telegram } from "../../src/channels/index.js";
import { githubStandIn, githubUser } from "./support/github-stand-in.js";
import { smtpServer } from "./support/mail.js";
import { openTeam, REFUND } from "./support/team.js";
import { telegramStandIn, telegramUser } from "./support/telegram-stand-in.js";

const APPROVING = { deadline: "5m", onExpiry: "approved" };

test("a deadline does not approve over a comment that nobody has fetched", async () => {
  const repo = await githubStandIn();
  const { ask, clock, settled, events } = await openTeam({ channels: [repo.settings] }, (id) => ({
    github: githubUser(id),
  }));
  const { id } = await ask(APPROVING);
  repo.write("p1", 1, "rejected");
  await clock.advance("5m");
  expect((await settled(id)).status).toBe("expired");
  expect((await events("question.expired"))[0].data.reason).toContain('"github" were not being fetched');
});

test("silence approves while comments are fetched, in a tenant too", async () => {
  const repo = await githubStandIn();
  const { hub, clock } = await openTeam({ channels: [{ ...repo.settings, tenants: "all" }] });
  await hub.channels.start();
  const acme = hub.tenant("acme");
  const { id } = await acme.ask({ ...REFUND, ...APPROVING });
  await hub.idle();
  for (let polls = 0; polls < 10; polls++) await clock.advance("30s");
  expect((await acme.questions.get(id)).decision).toMatchObject({ outcome: "approved", source: "default" });
});

test("on Telegram, silence approves soon after a poll, and not once polling has stopped", async () => {
  const channel = telegram((await telegramStandIn()).settings);
  const { hub, ask, clock, settled } = await openTeam({ channels: [channel] }, (id) => ({
    telegram: String(telegramUser(id)),
  }));
  await hub.channels.start();
  const [soon, later] = [await ask({ ...APPROVING, deadline: "1m" }), await ask(APPROVING)];
  await channel.stop();
  await clock.advance("5m");
  expect([(await settled(soon.id)).status, (await settled(later.id)).status]).toEqual(["decided", "expired"]);
});

test.each([
  ["expired", { inboundSecret: undefined, imap: { host: "127.0.0.1", user: "reviews", password: "never-used" } }],
  ["decided", {}],
])("a mailbox that nobody reads stops a deadline, and posted mail does not: %s", async (status, settings) => {
  const { ask, clock, settled } = await openTeam({ channels: [{ ...(await smtpServer()).settings, ...settings }] });
  const { id } = await ask(APPROVING);
  await clock.advance("5m");
  expect((await settled(id)).status).toBe(status);
});
