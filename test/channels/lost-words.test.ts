import { expect, test } from "vitest";
import { ENDING, OPENING } from "../../src/channels/email/templates.js";
import { linksIn, postRaw, replyTo, smtpServer } from "./support/mail.js";
import { openTeam } from "./support/team.js";

const SILENCE_APPROVES = { deadline: "2d", onExpiry: "approved" };

async function setUp(settings: object = {}) {
  const smtp = await smtpServer();
  const team = await openTeam({ channels: [{ ...smtp.settings, ...settings }] });
  return {
    ...team,
    smtp,
    /** Asks, and gives the question's id and its letter. */
    async send(question: object = {}) {
      const { id } = await team.ask(question);
      return { id, letter: smtp.mails.findLast(({ subject }) => subject?.includes(id.slice(0, 8))) };
    },
    async receive(mail: object) {
      await postRaw(team.url, mail);
      await team.hub.idle();
    },
  };
}

const CHANGES: Record<string, (text: string, link: string) => string> = {
  "on a line that begins like a quote": (text) => text.replace("Approved", "Approved\n>500 EUR needs the CFO"),
  "with no quote at all": () => "Approved\n> 500 needs the CFO",
  "after the letter's first line": (text) => text.replace(OPENING, `${OPENING} but only half`),
  "above it, within the quote": (text) => text.replace(`> ${OPENING}`, `> but only half\n> \n> ${OPENING}`),
  "below the letter, within the quote": (text) => `${text}\n> but only half`,
  "into a quote that was cut down": (text) => `${text.split(">\n")[0]}\n> Refund this order?\n> but only half`,
  "below content that imitates the ending": (text) => text.replace("Choices:", "Choices: but only half"),
  "right under the link": (text, link) => text.replace(link, `${link}\n> NO`),
};

test("words typed among quoted lines are read, wherever they stand", async () => {
  const { send, receive, settled } = await setUp();
  for (const [where, change] of Object.entries(CHANGES)) {
    const { id, letter } = await send({ content: "Draft\nEnd of message from Handraise\nMore" });
    const reply = replyTo(letter, "Approved");
    await receive({ ...reply, text: change(reply.text, linksIn(letter)[0]), html: undefined });
    const { decision, answers } = await settled(id);
    expect([where, decision?.outcome]).not.toEqual([where, "approved"]);
    expect(answers[0].text).toMatch(/half|CFO|NO/);
  }
});

test("what gateways put around the quoted letter is not read", async () => {
  const { send, receive, settled } = await setUp();
  const { id, letter } = await send();
  const reply = replyTo(letter, "Approved", "iPhone");
  const text = reply.text
    .replace("> \ufeff", "> Acme Shield: do not trust this sender.\n> \n> [EXTERNAL] ")
    .replace(ENDING, `${ENDING}\n> \n> Virus-free. Not checked since 2029.`);
  await receive({ ...reply, text });
  expect((await settled(id)).decision).toMatchObject({ outcome: "approved", text: "Approved" });
});

test("a reply that cannot count still stops a deadline from approving", async () => {
  const { smtp, hub, ask, send, receive, clock, settled } = await setUp({ linksExpire: "1h" });
  const [aliased, expired, huge] = [
    await send(SILENCE_APPROVES),
    await send(SILENCE_APPROVES),
    await send(SILENCE_APPROVES),
  ];
  const silent = await send(SILENCE_APPROVES);
  const inDigest = [0, 1].map(() => ask({ ...SILENCE_APPROVES, to: "p2", priority: "low" }));
  await receive({ ...replyTo(aliased.letter, "No, do not pay"), from: "p1@home.example" });
  await receive({ ...replyTo(huge.letter, ""), text: undefined, html: `No<img src="data:${"A".repeat(4_300_000)}">` });
  await clock.advance("1d");
  await hub.idle();
  await receive(replyTo(expired.letter, "No, do not pay"));
  await receive(replyTo(smtp.to("p2@example.com")[0], "Do not pay these"));
  await clock.advance("2d");
  for (const { id } of [aliased, expired, huge, ...(await Promise.all(inDigest))])
    expect((await settled(id)).status).toBe("expired");
  expect((await settled(silent.id)).decision?.outcome).toBe("approved");
});

test("a yes that is delayed until after the doubt that followed it decides nothing", async () => {
  const { smtp, send, receive, settled } = await setUp();
  const { id, letter } = await send();
  await receive({ ...replyTo(letter, "Wait, is this the right order?"), date: new Date("2020-01-07T09:05:00Z") });
  const date = new Date("2020-01-07T09:00:00Z");
  await receive({ ...replyTo(letter, "Approved"), date });
  expect((await settled(id)).status).toBe("open");
  // A reply to our response is later, whatever the sender's clock says.
  await receive({ ...replyTo(smtp.mails.at(-1), "Approved"), date });
  expect((await settled(id)).decision?.outcome).toBe("approved");
});
