import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { eventually } from "../support/eventually.js";
import { smtpServer } from "./support/mail.js";
import { buttonsOf, signed } from "./support/slack-stand-in.js";
import { openSlackTeam } from "./support/slack-team.js";

describe("faults", () => {
  test("ok:false is a recorded failure, and the person's next channel is tried", async () => {
    const smtp = await smtpServer();
    const { slack, hub, ask, events } = await openSlackTeam("http", [smtp.settings]);
    await hub.people.put({ id: "p1", channels: ["slack"] });
    slack.fault = () => Response.json({ ok: false, error: "account_inactive" });
    const { id } = await ask();
    expect(await hub.questions.deliveries(id)).toMatchObject([
      { channel: "slack", status: "failed", error: expect.stringContaining("account_inactive") },
      { channel: "email", status: "sent" },
    ]);
    expect(await events("delivery.failed")).toHaveLength(1);
  });

  test("a click whose trigger has expired is told to press again", async () => {
    const { slack, ask } = await openSlackTeam();
    await ask();
    await slack.send({ ...slack.click("UP1", slack.messages[0], "Answer with a comment…"), trigger_id: "old" });
    expect(slack.messages.at(-1).text).toContain("press the button again");
  });

  test("a rotating token is refused at the start", async () => {
    await expect(openSlackTeam("http", [], { botToken: "xoxe.xoxb-1-abc" })).rejects.toThrow("12 hours");
  });

  test("a 429 pauses the whole channel for as long as Slack asks", async () => {
    const { slack, ask, clock } = await openSlackTeam();
    slack.fault = () => new Response("", { status: 429, headers: { "retry-after": "30" } });
    await ask();
    slack.fault = undefined;
    await ask();
    await clock.advance("29s");
    expect(slack.calls).toHaveLength(1);
    await clock.advance("1s");
    expect(slack.messages).toHaveLength(2);
  });

  test("a long digest that meets a rate limit goes on where it stopped", async () => {
    const { slack, hub, clock } = await openSlackTeam();
    for (let count = 0; count < 21; count++) await hub.ask({ message: `Refund ${count}?`, to: "p1", priority: "low" });
    slack.fault = () => {
      if (slack.messages.length === 0) return undefined;
      slack.fault = undefined;
      return new Response("", { status: 429, headers: { "retry-after": "1" } });
    };
    await clock.advance("1d");
    await hub.idle();
    await clock.advance("5s");
    expect(slack.messages.map((message) => buttonsOf(message).length)).toEqual([20, 1]);
  });

  test("a closing update that fails is tried again, so no buttons stay", async () => {
    const { slack, hub, ask, clock } = await openSlackTeam();
    const { id } = await ask();
    slack.fault = () => Response.json({ ok: false, error: "internal_error" });
    await hub.withdraw(id);
    await hub.idle();
    expect(buttonsOf(slack.messages[0])).not.toEqual([]);
    slack.fault = undefined;
    await clock.advance("1s");
    expect(buttonsOf(slack.messages[0])).toEqual([]);
  });

  test("the socket comes back after Slack renews it, and after an outage", async () => {
    const { slack, hub, ask, settled } = await openSlackTeam("socket");
    const { id } = await ask();
    const opened = () => slack.calls.filter((method) => method === "apps.connections.open").length;
    [...slack.sockets.clients][0].send(JSON.stringify({ type: "disconnect", reason: "refresh_requested" }));
    await eventually(() => expect([opened(), slack.sockets.clients.size]).toEqual([2, 1]));
    slack.fault = () => new Response("", { status: 503 });
    slack.dropSockets();
    await eventually(() => expect(hub.logged.join()).toContain("will try again: Slack responded with status 503"));
    slack.fault = undefined;
    await eventually(() => expect(slack.sockets.clients.size).toBe(1));
    await slack.send(slack.click("UP1", slack.messages[0], "approved"));
    expect((await settled(id)).status).toBe("decided");
    await hub.close();
    await eventually(() => expect(slack.sockets.clients.size).toBe(0));
  });

  test("requests that are unsigned, wrongly signed, altered, old or huge are refused", async () => {
    const { slack, ask, settled } = await openSlackTeam();
    const { id } = await ask();
    const body = `payload=${encodeURIComponent(JSON.stringify(slack.click("UP1", slack.messages[0], "approved")))}`;
    const type = "application/x-www-form-urlencoded";
    const requests = [
      { method: "POST", body },
      signed(body, type, { secret: "another" }),
      { ...signed(body, type), body: `${body}&` },
      signed(body, type, { age: 310 }),
      signed("payload=%7B", type),
      signed("a".repeat(1_100_000), type),
    ];
    const statuses = [];
    for (const request of requests) statuses.push((await fetch(slack.requestUrl, request)).status);
    expect(statuses).toEqual([401, 401, 401, 401, 400, 413]);
    expect((await settled(id)).status).toBe("open");
    const challenge = await fetch(
      slack.requestUrl,
      signed('{"type":"url_verification","challenge":"abc"}', "application/json"),
    );
    expect(await challenge.json()).toEqual({ challenge: "abc" });
  });

  test("the checks name a missing scope, a missing invitation and a bad token", async () => {
    const { slack, hub } = await openSlackTeam("http", [], { appToken: "xapp-wrong" });
    const problems = async () => (await hub.channels.check()).filter(({ ok }) => !ok).map(({ message }) => message);
    slack.isInChannel = false;
    expect(await problems()).toEqual([
      expect.stringContaining("not in #team"),
      expect.stringContaining("invalid_auth"),
    ]);
    slack.scopes = "chat:write";
    expect((await problems())[0]).toContain("im:write, im:history");
    const manifest = parse(
      readFileSync(new URL("../../examples/channels/slack-manifest.yaml", import.meta.url), "utf8"),
    );
    slack.scopes = manifest.oauth_config.scopes.bot.join();
    expect((await problems()).join()).not.toContain("lacks");
  });
});
