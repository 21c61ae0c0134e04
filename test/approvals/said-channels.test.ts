import { PassThrough } from "node:stream";
import { describe, expect, test } from "vitest";
import { terminalChannel } from "../../src/index.js";
import { CLIENTS, linksIn, postRaw, replyTo, smtpServer, submit } from "../channels/support/mail.js";
import { shownIn, slackStandIn } from "../channels/support/slack-stand-in.js";
import { openTeam } from "../channels/support/team.js";

const DOUBT = "only if legal agrees, do not pay yet";
const PATIENT = { timeout: 20_000, interval: 10 };
const BY_DEFAULT = { deadline: "1h", onExpiry: "approved" };
const BOTH = { to: ["p1", "p2"], quorum: 2 };

async function byMail(options: object = {}, isDown = false) {
  const smtp = await smtpServer();
  smtp.refuse = () => (isDown ? 451 : undefined);
  const team = await openTeam({ channels: [smtp.settings] });
  const { id } = await team.ask(options);
  const letter = smtp.to("p1@example.com")[0];
  const post = async (mail: object) => {
    await postRaw(team.url, mail);
    await team.hub.idle();
    return smtp.to("p1@example.com").at(-1)?.text;
  };
  return { ...team, id, letter, post, write: (text: string) => post(replyTo(letter, text)) };
}

async function inSlack(options: object = {}, isDown = false) {
  const slack = await slackStandIn("http");
  if (isDown) slack.fault = () => new Response("", { status: 503 });
  const team = await openTeam({ channels: [slack.settings] });
  slack.requestUrl = `${team.url}/channels/slack/events`;
  const { id } = await team.ask(options);
  const card = slack.messages.find(({ channel }) => channel === "DUP1");
  const write = async (text: string, extra?: object) => {
    await slack.send(slack.reply("UP1", card, text, extra));
    await team.hub.idle();
    return shownIn(slack.messages.findLast(({ channel }) => channel === "DUP1"));
  };
  return { ...team, id, slack, card, write };
}

async function atTerminal(options: object = {}) {
  const input = Object.assign(new PassThrough(), { isTTY: true });
  const output = new PassThrough();
  let screen = "";
  output.on("data", (chunk) => {
    screen += chunk;
  });
  const team = await openTeam({ channels: [terminalChannel({ person: "p1", input, output })] });
  const { id } = await team.hub.ask({ message: "Refund?", outcomes: ["approved", "rejected"], to: "p1", ...options });
  const prompted = (from: number) => expect.poll(() => screen.slice(from), PATIENT).toMatch(/[>:] $/);
  await prompted(0);
  const type = (line: string) => input.write(`${line}\n`);
  const write = async (line: string) => {
    const from = screen.length;
    type(line);
    await prompted(from);
    return screen.slice(from);
  };
  return { ...team, id, type, write };
}

describe.each([
  ["by mail", byMail],
  ["in Slack", inSlack],
  ["at a terminal", atTerminal],
])("%s", (_, setUp) => {
  test.each([
    ["ignore my approval, wrong invoice", "is suspended", "recorded"],
    ["Thanks!", "still stands", "decided"],
  ])("after a vote, %j is told that it %s", async (text, told, status) => {
    const { hub, id, write } = await setUp(BOTH);
    await hub.answer(id, { by: "p1", outcome: "approved" });
    expect(await write(text)).toContain(told);
    expect((await hub.answer(id, { by: "p2", outcome: "approved" })).status).toBe(status);
  });

  test("an unclear reply stops an approving expiry", async () => {
    const { hub, id, write, clock } = await setUp(BY_DEFAULT);
    await write("let me ask legal");
    await clock.advance("2h");
    expect((await hub.questions.get(id)).status).toBe("expired");
  });
});

describe.each([
  ["mail", byMail],
  ["Slack", inSlack],
])("an approving expiry, where %s", (_, setUp) => {
  test.each([
    ["is down", true, "expired"],
    ["has delivered", false, "decided"],
  ])("%s", async (_, isDown, status) => {
    const { hub, id, clock } = await setUp({ ...BY_DEFAULT, deadline: "2s" }, isDown);
    await clock.advance("3s");
    expect((await hub.questions.get(id)).status).toBe(status);
  });
});

describe("a button with a doubtful comment is confirmed first", () => {
  test("on the page behind a link, for that comment only", async () => {
    const { id, letter, settled } = await byMail();
    const send = async (fields: object) =>
      (await submit(linksIn(letter)[0], { outcome: "approved", ...fields })).text();
    const page = await send({ text: DOUBT });
    expect(page).toContain("Confirm and send");
    const confirmation = /name="confirmation" value="([^"]+)"/.exec(page)?.[1];
    await send({ text: "half of it", confirmation });
    expect((await settled(id)).status).toBe("open");
    await send({ text: DOUBT, confirmation });
    expect((await settled(id)).decision).toMatchObject({ outcome: "approved", text: DOUBT });
  });

  test("in Slack's dialog, however often the first one is sent", async () => {
    const { id, slack, card, settled } = await inSlack({ form: { type: "object" } });
    await slack.send(slack.click("UP1", card, "approved"));
    const first = slack.submission("UP1", { Comment: DOUBT });
    await slack.send(first);
    const { view } = await slack.send(first);
    expect((await settled(id)).status).toBe("open");
    slack.views.push({ ...view, id: first.view.id });
    await slack.send(slack.submission("UP1", {}));
    expect((await settled(id)).decision).toMatchObject({ outcome: "approved", text: DOUBT });
  });

  test("at a terminal", async () => {
    const { hub, id, write, type } = await atTerminal();
    for (const answer of ["", "yes"]) {
      await write(`/comment ${DOUBT}`);
      expect(await write("1")).toContain("does not read as a plain yes");
      expect((await hub.questions.get(id)).status).toBe("open");
      await (answer ? type : write)(answer);
    }
    await expect.poll(async () => (await hub.questions.get(id)).decision?.text, PATIENT).toBe(DOUBT);
  });
});

describe("words that are not read as an answer still suspend a vote", () => {
  test("in a mail to a colleague", async () => {
    const { hub, id, letter, post } = await byMail(BOTH);
    await hub.answer(id, { by: "p1", outcome: "approved" });
    const mail = replyTo(letter, "I approved the wrong invoice");
    expect(await post({ ...mail, to: "p2@example.com", cc: mail.to })).toContain("suspended");
    expect((await hub.answer(id, { by: "p2", outcome: "approved" })).status).toBe("recorded");
  });

  test("in an edit of a Slack reply", async () => {
    const { hub, id, card, write } = await inSlack(BOTH);
    await write("LGTM");
    const message = { user: "UP1", thread_ts: card.ts, text: "not this one" };
    expect(await write("", { subtype: "message_changed", message, previous_message: { text: "LGTM" } })).toContain(
      "suspended",
    );
    expect((await hub.answer(id, { by: "p2", outcome: "approved" })).status).toBe("recorded");
  });
});

describe("a mail", () => {
  test.each([
    ["OK\nThanks.\nDeclined.\nSam", false],
    ["Approved\n\nThanks\nMAX 500", false],
    ["Approved\n\nThanks\nAbgelehnt", false],
    ["Hi,\nThank you.\nApproved.\nSam", true],
  ])("that says %j approves: %s", async (text, approves) => {
    const { id, write, settled } = await byMail();
    await write(text);
    expect((await settled(id)).decision?.outcome === "approved").toBe(approves);
  });

  test.each(Object.keys(CLIENTS))("from %s is read with what was typed into its quote", async (client) => {
    const { id, letter, post, settled } = await byMail();
    const typedInto = {
      ...letter,
      text: letter.text.replace("Choices:", "not the postage\nChoices:"),
      html: letter.html.replace("Choices:", "not the postage<br>Choices:"),
    };
    await post(replyTo(typedInto, "Approved", client));
    expect(await settled(id)).toMatchObject({ status: "open", answers: [{ text: "Approved\nnot the postage" }] });
  });

  test("does not count if any of the server's verdicts is a DMARC failure", async () => {
    const { id, letter, post, settled } = await byMail();
    const headers = { "Authentication-Results": ["mx.example.com; spf=pass", "mx.example.com; dmarc=fail"] };
    expect(await post({ ...replyTo(letter, "Approved"), headers })).toContain("could not confirm who sent it");
    expect((await settled(id)).answers).toEqual([]);
  });
});

describe("a mail that says OK", () => {
  const okWith = async (change: (subject: string) => object) => {
    const { id, letter, post, settled } = await byMail();
    await post({ ...replyTo(letter, "OK"), ...change(letter.subject) });
    return (await settled(id)).decision?.outcome === "approved";
  };

  test.each([
    ["DECLINED Re: %", false],
    ["Re: % - 50 at most", false],
    ["[ABGELEHNT] %", false],
    ["Do not pay", false],
    ["AW: RE: [EXTERNAL] %", true],
    ["Approved: %", true],
    ["Re: your question", true],
  ])("under the subject %j approves: %s", async (subject, approves) => {
    expect(await okWith((ours) => ({ subject: subject.replace("%", ours) }))).toBe(approves);
  });

  test.each(["<s>OK</s>", '<span style="text-decoration: line-through">OK</span>'])(
    "as %s does not approve",
    async (html) => expect(await okWith(() => ({ html }))).toBe(false),
  );

  test.each([
    ["Thanks,\nSam Okafor (she/her)\nVP, Revenue Operations\nNorthwind\nwww.northwind.example", true],
    ["Sam Okafor, CPA\nController | Globex\n12 High Street, London EC1A 1BB\nLinkedIn | Twitter", true],
    ["Regards,\nSam\nContoso Ltd\nRegistered in England and Wales No. 01234567\n[image: logo]", true],
    ["Sam\n\nPlease consider the environment before printing this email.", true],
    ["Sam Okafor\nController | Duplicate", false],
    ["Sam Okafor\nController\nAbgelehnt", false],
    ["Sam Okafor, declined", false],
  ])("signed %j approves: %s", async (signature, approves) => {
    const from = "Sam Okafor <p1@example.com>";
    expect(await okWith(() => ({ from, text: `OK\n\n${signature}`, html: undefined }))).toBe(approves);
  });
});

describe("a voter is sent word that their vote is suspended", () => {
  test.each([
    ["by asking back", { by: "p1", text: "Is this the right invoice?" }],
    ["by a correction", { by: "agent", role: "asker", text: "CORRECTION: 1800" }],
  ])("%s", async (_, comment) => {
    const [smtp, slack] = [await smtpServer(), await slackStandIn("http")];
    const { hub, ask } = await openTeam({ channels: [smtp.settings, slack.settings] });
    const { id } = await ask(BOTH);
    await hub.answer(id, { by: "p1", outcome: "approved" });
    await hub.questions.comment(id, comment);
    await hub.idle();
    expect(smtp.to("p1@example.com").at(-1)?.text).toContain("your vote is suspended");
    expect(slack.messages.at(-1)).toMatchObject({ channel: "DUP1", text: expect.stringContaining("suspended") });
    expect(smtp.to("p2@example.com")).toHaveLength(1);
  });
});

describe("in Slack, a vote is suspended", () => {
  test.each([
    ["by a message under the card, outside its thread", () => ({ thread_ts: undefined }), "recorded"],
    ["but not by thanks there", () => ({ thread_ts: undefined, text: "Thanks!" }), "decided"],
    [
      "by deleting the reply",
      (thread_ts) => ({ subtype: "message_deleted", previous_message: { user: "UP1", thread_ts, text: "LGTM" } }),
      "recorded",
    ],
  ])("%s", async (_, event, status) => {
    const { hub, id, card, write } = await inSlack(BOTH);
    await write("LGTM");
    await write("wait, don't pay that", event(card.ts));
    expect((await hub.answer(id, { by: "p2", outcome: "approved" })).status).toBe(status);
  });
});
