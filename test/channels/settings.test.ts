import { fileURLToPath } from "node:url";
import { inspect } from "node:util";
import { expect, test, vi } from "vitest";
import { email, github, slack, teams, telegram, webhook } from "../../src/channels/index.js";
import { loadSettings } from "../../src/config/load-settings.js";
import { partsOf } from "../../src/hub/parts.js";
import { open } from "../../src/index.js";
import { runNode, startNode } from "../support/cli.js";
import { failure, openHub } from "../support/hubs.js";
import { REFUND } from "./support/team.js";
import { newSecret } from "./support/webhook-receiver.js";

const EXAMPLES = fileURLToPath(new URL("../../examples/channels/", import.meta.url));
const GUID = "00000000-0000-0000-0000-000000000001";
const HOOK = { type: "webhook", url: "http://127.0.0.1/hook", secret: newSecret() } as const;
const MAIL = { type: "email", from: "reviews@example.com", smtp: { host: "127.0.0.1", password: "hunter2" } } as const;

test.each([
  [{ channels: [{ ...HOOK, type: "webhok" }] }, "type must be webhook, slack, email, push, teams, telegram or github"],
  [{ channels: [{ ...HOOK, secret: "hunter2" }] }, "openssl rand"],
  [{ channels: [{ ...HOOK, secret: undefined }] }, "secret is missing"],
  [{ channels: [{ ...HOOK, url: "https://me:hunter2@example.com" }] }, "no user or password"],
  [{ channels: [{ ...HOOK, event: [] }] }, 'Did you mean "events"'],
  [{ channels: [{ ...HOOK, timeout: "soon" }] }, "timeout: Write a duration"],
  [{ channels: [{ type: "slack", botToken: "hunter2", signingSecret: "s" }] }, 'starts with "xoxb-"'],
  [{ channels: [{ type: "slack", botToken: "xoxb-hunter2" }] }, "no way to take answers"],
  [{ channels: [{ ...MAIL, smtp: { host: "h", pasword: "hunter2" } }] }, 'Did you mean "password"'],
  [{ channels: [{ ...MAIL, from: "a@example.com\nBcc: b@example.com" }] }, "from: Write an address"],
  [{ channels: [MAIL, { ...HOOK, name: "email" }] }, 'Two channels are named "email"'],
  [{ channels: [{ type: "telegram", botToken: "bot 1:hunter2" }] }, "the token that BotFather gave"],
  [{ channels: [{ type: "teams", appId: "hunter2", tenantId: GUID }] }, "which is a GUID. clientSecret is missing"],
  [{ channels: [{ type: "github", repository: "https://github.com/a/b", token: "hunter2" }] }, '"owner/name"'],
  [{ channels: [{ name: "mine" }] }, "needs a deliver function"],
  [{ channels: [null] }, "name must be some text"],
  [{ publicUrl: "reviews.example.com" }, "publicUrl must be"],
])("bad settings %# are refused by name, without their secrets", async (options, message) => {
  const error = await failure(open({ store: ":memory:", ...options }));
  expect(error).toMatchObject({ code: "invalid_config", message: expect.stringContaining(message) });
  expect(error.message).not.toContain("hunter2");
});

test("a channel that is logged shows no secret, and serves one hub at a time", async () => {
  const channels = [
    webhook(HOOK),
    email(MAIL),
    slack({ botToken: "xoxb-hunter2", signingSecret: "hunter2" }),
    teams({ appId: GUID, tenantId: GUID, clientSecret: "hunter2" }),
    telegram({ botToken: "1:hunter2" }),
    github({ repository: "a/b", token: "hunter2", webhookSecret: "hunter2" }),
  ];
  expect(inspect(channels, { depth: 9 })).not.toMatch(/hunter2|whsec_/);
  const hub = await openHub({ channels });
  expect((await failure(open({ store: ":memory:", channels }))).message).toContain("is in use");
  await hub.close();
  await openHub({ channels });
});

test.each([
  ["handraise.yaml", ["webhook", "slack", "email"]],
  ["slack.yaml", ["slack"]],
  ["email.yaml", ["email"]],
  ["teams.yaml", ["teams"]],
  ["telegram.yaml", ["telegram"]],
  ["github.yaml", ["github"]],
])("the example %s opens a hub", async (file, names) => {
  const env = { HOOK_SECRET: newSecret(), SLACK_BOT_TOKEN: "xoxb-1", SLACK_APP_TOKEN: "xapp-1", MAIL_PASSWORD: "p" };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  for (const name of ["TEAMS_CLIENT_SECRET", "TELEGRAM_BOT_TOKEN", "GITHUB_TOKEN"]) vi.stubEnv(name, "1");
  const settings = await loadSettings({ file: EXAMPLES + file }).finally(() => vi.unstubAllEnvs());
  const hub = await openHub({ ...settings, jobs: "none" });
  expect([...partsOf(hub).registry.local.keys()]).toEqual(names);
});

test("the example of a channel of one's own asks and closes", async () => {
  const { stdout, stderr } = await runNode(["own-channel.mjs"], { cwd: EXAMPLES });
  expect(stdout + stderr).toBe("To p1: Restart the database?\nClosing page-1: yes\n");
});

test("the example receiver takes our events, and no others", async () => {
  const receiver = startNode(["webhook-receiver.mjs"], { cwd: EXAMPLES, env: { HOOK_SECRET: HOOK.secret, PORT: "0" } });
  const url = `http://127.0.0.1:${(await receiver.printed(/port (\d+)\n/))[1]}`;
  const hub = await openHub({
    channels: [
      { ...HOOK, url },
      { ...HOOK, url, secret: newSecret() },
    ],
  });
  const { id } = await hub.ask(REFUND);
  await hub.idle();
  await receiver.printed(new RegExp(`question.asked ${id} open`));
  expect(await hub.questions.deliveries(id)).toMatchObject([
    { status: "sent" },
    { error: expect.stringContaining("401") },
  ]);
});
