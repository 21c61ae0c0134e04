import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { cli, startCli } from "../support/cli.js";
import { eventually } from "../support/eventually.js";
import { tempFolder } from "../support/hubs.js";
import { linksIn, postRaw, replyTo, smtpServer, submit } from "./support/mail.js";
import { shownIn, slackStandIn } from "./support/slack-stand-in.js";
import { openTeam } from "./support/team.js";
import { webhookReceiver } from "./support/webhook-receiver.js";

test("deliveries lists what failed, and replay sends it, or says who will", async () => {
  const receiver = await webhookReceiver();
  const cwd = tempFolder();
  const env = { HANDRAISE_STORE: join(cwd, "store.db"), HOOK_SECRET: receiver.secret };
  writeFileSync(
    join(cwd, "handraise.yaml"),
    `channels:\n  - { type: webhook, url: "${receiver.url}", secret: "\${HOOK_SECRET}" }\n`,
  );
  receiver.respond = () => new Response(null, { status: 410 });
  const { hub, ask } = await openTeam({ store: env.HANDRAISE_STORE, channels: [receiver.settings], clock: undefined });
  const { id } = await ask();
  await hub.close();

  const listed = await cli(["deliveries", "--status", "undelivered"], { cwd, env });
  expect(listed.stdout).toMatch(new RegExp(`question.asked +${id} +webhook +failed +1 .*status 410`));
  expect((await cli(["deliveries", "replay"], { cwd, env })).code).toBe(1);
  expect(await cli(["deliveries", "replay"], { cwd: tempFolder(), env })).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("queued"),
  });
  receiver.respond = undefined;
  const replayed = await cli(["deliveries", "replay", "--question", id.slice(0, 8), "--json"], { cwd, env });
  expect(replayed).toMatchObject({ code: 0, json: [{ questionId: id, status: "sent" }] });
  expect(receiver.events).toMatchObject([{ type: "question.asked" }]);
  expect((await cli(["deliveries", "--status", "lost"], { cwd, env })).code).toBe(2);
});

async function withWebhookOnly() {
  const receiver = await webhookReceiver();
  const cwd = tempFolder();
  writeFileSync(join(cwd, "handraise.yaml"), stringify({ channels: [receiver.settings] }));
  const failFirst = (count: number): void => {
    receiver.respond = () => {
      if (receiver.requests.length === count) receiver.respond = undefined;
      return new Response(null, { status: 503 });
    };
  };
  return { receiver, cwd, failFirst, types: () => receiver.events.map(({ type }) => type) };
}

test("with no server, an ask that waits retries its own webhook", async () => {
  const { receiver, cwd, failFirst, types } = await withWebhookOnly();
  failFirst(2);
  const asking = cli(["ask", "Deploy?"], { cwd });
  await eventually(() => expect(types()).toEqual(["question.asked"]));
  await cli(["answer", String(receiver.events[0].data.id), "--outcome", "approved"], { cwd });
  expect((await asking).code).toBe(0);
  expect(types()).toEqual(["question.asked", "question.settled"]);
});

test("with no server, run retries once and says what is left, and answer sends that before its own events", async () => {
  const { receiver, cwd, failFirst, types } = await withWebhookOnly();
  writeFileSync(
    join(cwd, "flow.mjs"),
    `import { defineFlow } from ${JSON.stringify(new URL("../../dist/index.js", import.meta.url).href)};
     export default defineFlow("note").start("draft", () => "Hello", { humanFeedback: { message: "Send?" } });`,
  );
  failFirst(2);
  const run = await cli(["run", "flow.mjs", "--no-wait", "--json"], { cwd });
  expect(run).toMatchObject({ code: 3, stderr: expect.stringContaining("handraise deliveries replay") });
  expect(receiver.requests).toHaveLength(2);
  const [{ nextAttemptAt }] = (await cli(["deliveries", "--json"], { cwd })).json;
  await eventually(() => expect(Date.now()).toBeGreaterThan(Date.parse(nextAttemptAt)));
  const answered = await cli(["answer", run.json.questions[0].id, "--text", "Fine"], { cwd });
  expect(answered).toMatchObject({ code: 0, stderr: expect.not.stringContaining("replay") });
  expect(types().filter((type) => type !== "run.ended")).toEqual(["question.asked", "question.settled"]);
  expect(types()).toContain("run.ended");
});

test("deliveries revoke ends a person's links", async () => {
  const smtp = await smtpServer();
  const cwd = tempFolder();
  const store = join(cwd, "store.db");
  await (await openTeam({ store, channels: [smtp.settings] })).ask({ to: ["p1", "p2"] });
  expect((await cli(["deliveries", "revoke", "--person", "p1", "--store", store, "--json"], { cwd })).json).toEqual({
    revoked: 2,
  });
  const statusFor = async (address: string) => (await fetch(linksIn(smtp.to(address)[0])[0])).status;
  expect([await statusFor("p1@example.com"), await statusFor("p2@example.com")]).toEqual([410, 200]);
});

test("serve sends what a command in another folder asks, and takes answers from Slack and from a link", async () => {
  const [slack, smtp] = [await slackStandIn("socket"), await smtpServer()];
  const cwd = tempFolder();
  const env = { HANDRAISE_STORE: join(cwd, "store.db") };
  const publicUrl = "http://127.0.0.1/behind-a-proxy";
  writeFileSync(
    join(cwd, "handraise.yaml"),
    stringify({ publicUrl, channels: [slack.settings, { ...smtp.settings, to: "p2@example.com" }] }),
  );
  await (await openTeam({ store: env.HANDRAISE_STORE })).hub.close();
  const server = startCli(["serve", "--port", "0"], { cwd, env });
  const [, url] = await server.printed(/listening on (\S+)\n/);
  await eventually(() => expect(slack.sockets.clients.size).toBe(1));

  const first = cli(["ask", "Deploy?", "--deadline", "1h"], { cwd: tempFolder(), env });
  await eventually(() => expect([slack.messages.length, smtp.mails.length]).toEqual([1, 1]));
  await slack.send(slack.click("UP1", slack.messages[0], "approved"));
  expect((await first).code).toBe(0);
  await eventually(() => expect(smtp.mails[1].text).toContain('Decided as "approved" by p1'));

  const second = cli(["ask", "Drop the table?", "--deadline", "1h"], { cwd: tempFolder(), env });
  await eventually(() => expect([slack.messages.length, smtp.mails.length]).toEqual([2, 3]));
  const page = await submit(linksIn(smtp.mails[2])[0].replace(publicUrl, url), { outcome: "rejected" });
  expect(page.headers.get("content-security-policy")).toContain("style-src 'sha256-");
  expect((await second).code).toBe(1);
  await eventually(() => expect(shownIn(slack.messages[1])).toContain('Decided as "rejected" by p2'));
  server.child.kill("SIGTERM");
  const { code, stdout, stderr } = await server.done;
  expect(code).toBe(0);
  expect(stdout + stderr).not.toContain("/answer/");
});

test("under a base path, serve takes signed requests from Slack and posted mail", async () => {
  const [slack, smtp] = [await slackStandIn("http"), await smtpServer()];
  const cwd = tempFolder();
  const store = join(cwd, "store.db");
  const settings = { publicUrl: "http://127.0.0.1/reviews", channels: [slack.settings, smtp.settings] };
  writeFileSync(join(cwd, "handraise.yaml"), stringify(settings));
  const { hub, ask } = await openTeam({ ...settings, store, clock: undefined });
  const ids = [(await ask()).id, (await ask()).id];
  const [, url] = await startCli(["serve", "--port", "0", "--store", store], { cwd }).printed(/listening on (\S+)\n/);
  expect(url).toMatch(/\/reviews$/);
  slack.requestUrl = `${url}/channels/slack/events`;
  await slack.send(slack.click("UP1", slack.messages[0], "approved"));
  await postRaw(url, replyTo(smtp.mails[1], "No"));
  expect(await Promise.all(ids.map(async (id) => (await hub.waitFor(id)).decision))).toMatchObject([
    { outcome: "approved", channel: "slack" },
    { outcome: "rejected", channel: "email" },
  ]);
});
