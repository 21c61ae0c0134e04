import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { fit } from "../../src/channels/slack/text.js";
import { partsOf } from "../../src/hub/parts.js";
import { eventually } from "../support/eventually.js";
import { smtpServer } from "./support/mail.js";
import { textsIn, viewProblems } from "./support/slack-limits.js";
import { buttonsOf, shownIn, signed, slackStandIn } from "./support/slack-stand-in.js";
import { openTeam } from "./support/team.js";

const FORM = {
  type: "object",
  required: ["amount"],
  properties: {
    amount: { type: "number", title: "Amount", maximum: 200 },
    urgent: { type: "boolean" },
    reasons: { type: "array", items: { enum: ["late", "broken", 7] } },
    note: { type: "string", default: "none" },
    extra: { type: "object" },
  },
};

async function setUp(transport: "socket" | "http" = "http", more: object[] = [], settings: object = {}) {
  const slack = await slackStandIn(transport);
  const team = await openTeam({ channels: [{ ...slack.settings, ...settings }, ...more] });
  slack.requestUrl = `${team.url}/channels/slack/events`;
  if (transport === "socket") await team.hub.channels.start();
  return { slack, ...team };
}

describe("cards", () => {
  test("the largest card is cut to Slack's limits after escaping, and later closes", async () => {
    const { slack, hub, ask, url } = await setUp();
    const long = (start: string) => `${start}${'&"\n'.repeat(7000)}`;
    const outcomes = Array.from({ length: 8 }, (_, index) => ({
      name: `${index}${"&".repeat(90)}`,
      description: "<".repeat(300),
    }));
    const { id } = await ask({ message: long("Ship?"), content: long("Draft"), outcomes });
    expect(shownIn(slack.messages[0])).toContain(`<${url}/questions/${id}|Read all of it before you decide>`);
    await hub.answer(id, { by: "p1", outcome: outcomes[0].name, text: long("Fine") });
    await hub.idle();
    expect(buttonsOf(slack.messages[0])).toEqual([]);
    expect(shownIn(slack.messages[0])).toContain("Decided as");
    expect(hub.logged).toEqual([]);
  });

  test("cut text never passes its limit, or ends in half an escape or half a character", () => {
    const text = fc.string({ unit: fc.constantFrom("&", "<", ">", "a", " ", "😀", "\n", "\u0007"), maxLength: 60 });
    fc.assert(
      fc.property(text, fc.integer({ min: 8, max: 60 }), (given, most) => {
        const shown = fit(given, most);
        expect(shown.length).toBeLessThanOrEqual(most);
        expect(shown).toMatch(/^(?:&amp;|&lt;|&gt;|[^&<>\p{Cs}])+$/u);
      }),
      { seed: 8 },
    );
  });

  test("nothing in a question can mention, ping or link", async () => {
    const { slack, hub, ask } = await setUp();
    const hostile = "<!channel> <@UP2> @here <https://example.com|click>";
    const { id } = await ask({
      to: undefined,
      message: hostile,
      content: hostile,
      outcomes: [{ name: hostile, description: hostile }],
    });
    const before = structuredClone(slack.messages[0]);
    await hub.withdraw(id, { reason: hostile });
    await hub.idle();
    for (const message of [before, slack.messages[0]]) {
      expect(message).toMatchObject({ channel: "CTEAM", parse: "none", unfurl_links: "false" });
      expect(textsIn(message).join()).not.toMatch(/<[!@]|<https:/);
      expect(shownIn(message)).toContain("&lt;!channel&gt;");
    }
  });

  test("many outcomes are chosen in a dialog", async () => {
    const { slack, ask, settled } = await setUp();
    const { id } = await ask({ outcomes: Array.from({ length: 40 }, (_, index) => `team${index}`) });
    await slack.send(slack.click("UP1", slack.messages[0], "Answer…"));
    await slack.send(slack.submission("UP1", { Decision: "team33" }));
    expect((await settled(id)).decision?.outcome).toBe("team33");
  });

  test("a reminder goes in the question's thread, and a digest line opens the whole question", async () => {
    const { slack, hub, ask, settled } = await setUp();
    const { foundation, outbox } = partsOf(hub);
    const first = await ask();
    await foundation.store.transaction((tx) =>
      outbox.notify(tx, { type: "reminder", person: "p1", questionId: first.id }),
    );
    await hub.idle();
    expect(slack.messages[1]).toMatchObject({
      thread_ts: slack.messages[0].ts,
      text: "This still needs an answer.\nRefund this order?",
    });

    const asked = await Promise.all(
      Array.from({ length: 45 }, () =>
        hub.ask({ message: "&".repeat(400), content: "The draft", outcomes: ["yes"], to: "p2", priority: "low" }),
      ),
    );
    const questionIds = asked.map(({ id }) => id);
    await foundation.store.transaction((tx) => outbox.notify(tx, { type: "digest", person: "p2", questionIds }));
    await hub.idle();
    const digest = slack.messages.filter(({ channel }) => channel === "DUP2");
    expect(
      digest
        .flatMap(buttonsOf)
        .map(({ value }) => value.split(":")[0])
        .sort(),
    ).toEqual(questionIds.toSorted());
    expect(digest).toHaveLength(3);
    await slack.send(slack.click("UP2", digest[0], "Review"));
    expect(shownIn(slack.views[0])).toContain("The draft");
    await slack.send(slack.submission("UP2", { Decision: "yes" }));
    expect((await settled(slack.views[0].private_metadata.split(":")[0])).status).toBe("decided");
  });
});

describe.each(["socket", "http"] as const)("dialogs by %s", (transport) => {
  test("a form keeps its dialog open until it is valid, and gives typed data", async () => {
    const { slack, ask, settled } = await setUp(transport);
    const { id } = await ask({ form: FORM });
    await slack.send(slack.click("UP1", slack.messages[0], "approved"));
    const send = (entries: Record<string, string | string[]>) => slack.send(slack.submission("UP1", entries));
    expect(await send({ "Amount *": "lots" })).toEqual({
      response_action: "errors",
      errors: { field0: expect.stringContaining("Amount must be a number") },
    });
    expect((await send({ "Amount *": "900" })).errors).toEqual({ field0: "Amount must be at most 200." });
    expect((await send({})).errors).toEqual({ field0: "Amount is required." });
    expect((await settled(id)).status).toBe("open");
    const done = await send({
      "Amount *": "120.5",
      Urgent: "No",
      Reasons: ["late", "7"],
      Extra: '{"a":1}',
      Comment: "Fine",
    });
    expect(viewProblems(done.view)).toEqual([]);
    expect(shownIn(done.view)).toContain('Decided as "approved"');
    const data = { amount: 120.5, urgent: false, reasons: ["late", 7], note: "none", extra: { a: 1 } };
    expect((await settled(id)).decision).toMatchObject({ outcome: "approved", text: "Fine", data });
  });

  test("a rejection needs no form, and a request for changes asks what to change", async () => {
    const { slack, ask, settled } = await setUp(transport);
    const first = await ask({ form: FORM });
    await slack.send(slack.click("UP1", slack.messages[0], "rejected"));
    expect((await settled(first.id)).decision).toMatchObject({ outcome: "rejected", data: null });
    const second = await ask({ form: FORM, outcomes: ["approved", "revise"] });
    await slack.send(slack.click("UP1", slack.messages[1], "revise"));
    await slack.send(slack.submission("UP1", { Comment: "Shorter" }));
    expect((await settled(second.id)).decision).toMatchObject({ outcome: "revise", text: "Shorter", data: null });
  });
});

describe("who answers", () => {
  test("someone who is not on the roster is refused privately, even where anyone may answer", async () => {
    const { slack, ask, settled, events } = await setUp();
    const { id } = await ask({ to: undefined });
    const [card] = slack.messages;
    for (const payload of [
      slack.click("UGUEST", card, "approved"),
      slack.click("UGUEST", card, "Answer with a comment…"),
      slack.reply("UGUEST", card, "approved"),
    ])
      await slack.send(payload);
    expect((await settled(id)).status).toBe("open");
    expect(slack.ephemeral).toMatchObject(
      Array(3).fill({ user: "UGUEST", text: expect.stringContaining("not on the roster") }),
    );
    expect([slack.messages.length, slack.views.length]).toEqual([1, 0]);
    expect(await events("answer.refused")).toMatchObject(Array(3).fill({ actor: "slack:UGUEST" }));
  });

  test("a person with only an email address is found by it, if this workspace has confirmed it", async () => {
    const { slack, hub, ask, settled } = await setUp();
    await hub.people.put({ id: "p3", contacts: { email: "p3@example.com" } });
    const member = { profile: { email: "p3@example.com" }, is_email_confirmed: true };
    slack.members = {
      UTHREE: member,
      UOTHER: { ...member, team_id: "TOTHER" },
      UNEW: { ...member, is_email_confirmed: false },
    };
    const { id } = await ask({ to: "p3" });
    expect(slack.messages[0].channel).toBe("DUTHREE");
    for (const user of ["UOTHER", "UNEW"]) await slack.send(slack.click(user, slack.messages[0], "approved"));
    expect((await settled(id)).status).toBe("open");
    await slack.send(slack.click("UTHREE", slack.messages[0], "approved"));
    expect((await settled(id)).decision?.by).toBe("p3");
  });

  test("on Enterprise Grid, a member of this workspace may have another as their own", async () => {
    const { slack, hub, ask, settled } = await setUp();
    await hub.people.put({ id: "p3", contacts: { email: "p3@example.com" } });
    const member = { profile: { email: "p3@example.com" }, is_email_confirmed: true, team_id: "TOTHER" };
    slack.members = {
      WTHREE: { ...member, enterprise_user: { teams: ["TOTHER", "THOME"] } },
      WOTHER: { ...member, enterprise_user: { teams: ["TOTHER"] } },
    };
    const { id } = await ask({ to: "p3" });
    await slack.send(slack.click("WOTHER", slack.messages[0], "approved"));
    expect((await settled(id)).status).toBe("open");
    await slack.send(slack.click("WTHREE", slack.messages[0], "approved"));
    expect((await settled(id)).decision?.by).toBe("p3");
  });

  test("a link in a reply keeps its address, once", async () => {
    const { slack, ask, settled } = await setUp();
    const { id } = await ask({ outcomes: undefined });
    const text =
      "Use <https://example.com/a?b&amp;c|this sheet>, <http://example.org|example.org>, <mailto:a@b.c|a@b.c>";
    await slack.send(slack.reply("UP1", slack.messages[0], text));
    expect((await settled(id)).decision?.text).toBe("Use this sheet (https://example.com/a?b&c), example.org, a@b.c");
  });

  test("a click whose trigger has expired is told to press again", async () => {
    const { slack, ask } = await setUp();
    await ask();
    await slack.send({ ...slack.click("UP1", slack.messages[0], "Answer with a comment…"), trigger_id: "old" });
    expect(slack.messages.at(-1).text).toContain("press the button again");
  });

  test("a rotating token is refused at the start", async () => {
    await expect(setUp("http", [], { botToken: "xoxe.xoxb-1-abc" })).rejects.toThrow("12 hours");
  });

  test("an assigned question is not posted in the shared channel; the alert there holds no content", async () => {
    const { slack, hub, ask } = await setUp();
    await hub.people.put({ id: "p3" });
    const { id } = await ask({ to: "p3" });
    expect(await hub.questions.deliveries(id)).toMatchObject([
      { status: "unreachable", error: expect.stringContaining("slack contact") },
    ]);
    expect(slack.messages).toMatchObject([
      { channel: "CTEAM", text: expect.stringContaining(`Nobody has been reached about question ${id}`) },
    ]);
    expect(shownIn(slack.messages[0])).not.toContain("A-1042");
  });
});

describe("repeats and stray messages", () => {
  test("a repeated click or event changes nothing, and says nothing more", async () => {
    const { slack, ask, settled } = await setUp();
    const { id } = await ask({ to: ["p1", "p2"], quorum: { approvals: 2, veto: false } });
    const card = slack.messages.find(({ channel }) => channel === "DUP1");
    const click = slack.click("UP1", card, "approved");
    const reply = slack.reply("UP1", card, "rejected");
    await slack.send(click);
    await Promise.all([slack.send(reply), slack.send(reply)]);
    await settled(id);
    await slack.send(click);
    expect((await settled(id)).answers).toMatchObject([
      { outcome: "approved", counted: false },
      { outcome: "rejected", counted: true },
    ]);
    expect(slack.messages).toHaveLength(4);
  });

  test("bots, edits and messages outside the thread decide nothing", async () => {
    const { slack, ask, settled } = await setUp();
    const { id } = await ask();
    for (const extra of [{ bot_id: "B1" }, { subtype: "message_changed" }, { thread_ts: undefined }])
      await slack.send(slack.reply("UP1", slack.messages[0], "approved", extra));
    expect(await settled(id)).toMatchObject({ status: "open", answers: [] });
    expect(slack.messages.slice(1)).toMatchObject([{ text: expect.stringContaining("That did not answer anything") }]);
  });

  test.each([
    ["a mention", "<@UP2> can you look at this?", "UP1"],
    ["a second writer", "does anyone know this customer?", "UP2"],
  ])("after %s, an ok in a shared thread decides nothing", async (_, opening, second) => {
    const { slack, ask, settled } = await setUp();
    const { id } = await ask({ to: undefined });
    const [card] = slack.messages;
    await slack.send(slack.reply("UP1", card, opening));
    await settled(id);
    for (const user of [second, "UP1"]) await slack.send(slack.reply(user, card, "ok"));
    expect((await settled(id)).status).toBe("open");
    expect(slack.ephemeral.at(-1).text).toContain("Use the question's buttons");
    await slack.send(slack.click("UP2", card, "rejected"));
    const told = slack.ephemeral.length;
    await slack.send(slack.reply("UP1", card, "thanks"));
    expect([(await settled(id)).decision?.outcome, slack.ephemeral.length]).toEqual(["rejected", told]);
  });

  test("one person alone in a shared thread is read, also when they address the app", async () => {
    const { slack, ask, settled } = await setUp();
    const { id } = await ask({ to: undefined });
    await slack.send(slack.reply("UP1", slack.messages[0], "hmm"));
    await slack.send({ ...slack.reply("UP1", slack.messages[0], "<@UAPP> ok"), authorizations: [{ user_id: "UAPP" }] });
    expect((await settled(id)).decision).toMatchObject({ outcome: "approved", text: "ok" });
  });

  test("a dialog that is changed and sent again is not confirmed as a repeat", async () => {
    const { slack, ask, settled } = await setUp();
    const { id } = await ask({ to: ["p1", "p2"], quorum: 2 });
    const card = slack.messages.find(({ channel }) => channel === "DUP1");
    await slack.send(slack.click("UP1", card, "Answer with a comment…"));
    for (const Decision of ["approved", "approved", "rejected"])
      await slack.send(slack.submission("UP1", { Decision }));
    expect((await settled(id)).answers.map(({ outcome }) => outcome)).toEqual(["approved", "rejected"]);
  });

  test("a reply is kept as it was typed, and outlasts a store that refuses it at first", async () => {
    const { slack, hub, clock, ask, settled, refuseWrites } = await setUp();
    const { id } = await ask({ outcomes: [] });
    const allowWrites = await refuseWrites();
    await slack.send(slack.reply("UP1", slack.messages[0], "R&amp;D &lt;3, see <http://example.com|example.com> :+1:"));
    await hub.idle();
    await allowWrites();
    await clock.advance("2s");
    expect((await settled(id)).decision?.text).toBe("R&D <3, see example.com 👍");
  });
});

describe("faults", () => {
  test("ok:false is a recorded failure, and the person's next channel is tried", async () => {
    const smtp = await smtpServer();
    const { slack, hub, ask, events } = await setUp("http", [smtp.settings]);
    await hub.people.put({ id: "p1", channels: ["slack"] });
    slack.fault = () => Response.json({ ok: false, error: "account_inactive" });
    const { id } = await ask();
    expect(await hub.questions.deliveries(id)).toMatchObject([
      { channel: "slack", status: "failed", error: expect.stringContaining("account_inactive") },
      { channel: "email", status: "sent" },
    ]);
    expect(await events("delivery.failed")).toHaveLength(1);
  });

  test("a 429 pauses the whole channel for as long as Slack asks", async () => {
    const { slack, ask, clock } = await setUp();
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
    const { slack, hub, clock } = await setUp();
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
    const { slack, hub, ask, clock } = await setUp();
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
    const { slack, hub, ask, settled } = await setUp("socket");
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
    const { slack, ask, settled } = await setUp();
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
    const { slack, hub } = await setUp("http", [], { appToken: "xapp-wrong" });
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
