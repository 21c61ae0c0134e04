import { PassThrough } from "node:stream";
import { describe, expect, test } from "vitest";
import { defineFlow, terminalChannel } from "../../src/index.js";
import { openHub } from "../support/hubs.js";
import { linksIn, smtpServer, submit } from "./support/mail.js";
import { buttonsOf, shownIn, slackStandIn } from "./support/slack-stand-in.js";
import { openTeam, REFUND } from "./support/team.js";

async function setUp() {
  const [slack, smtp] = [await slackStandIn("http"), await smtpServer()];
  const team = await openTeam({ channels: [slack.settings, smtp.settings] });
  slack.requestUrl = `${team.url}/channels/slack/events`;
  return { slack, smtp, ...team };
}

describe("a failure after an approval", () => {
  const humanFeedback = { message: REFUND.message, outcomes: REFUND.outcomes, to: ["p1", "p2"], sensitive: ["card"] };
  const refund = defineFlow("refund")
    .start("draft", () => ({ card: "4000123412341234" }), { humanFeedback })
    .listen("pay", "approved", () => {
      throw new Error("The bank refused 4000123412341234");
    })
    .listen("apologise", "rejected", () => {
      throw new Error("No template");
    });
  const NEWS = /After “Refund this order\?” was approved: Run \w+ of "refund" failed at the step "pay".*refused •+/;

  test("is told to the approver alone, masked, in the thread that they answered in", async () => {
    const { slack, smtp, hub } = await setUp();
    await hub.start(refund);
    await hub.idle();
    const card = slack.messages.find(({ channel }) => channel === "DUP1");
    await slack.send(slack.click("UP1", card, "approved"));
    await hub.idle();
    expect(slack.messages.slice(2)).toMatchObject([
      { channel: "DUP1", thread_ts: card.ts, text: expect.stringMatching(NEWS) },
    ]);
    expect(smtp.mails.filter(({ text }) => text.includes("failed"))).toEqual([]);
  });

  test.each([
    ["approved", 1],
    ["rejected", 0],
  ])("after %s in the inbox, each of their channels gets %i", async (outcome, count) => {
    const { slack, smtp, hub } = await setUp();
    await hub.start(refund);
    await hub.idle();
    await hub.answer((await hub.questions.list()).items[0].id, { by: "p1", outcome });
    await hub.idle();
    const [letter, ...later] = smtp.to("p1@example.com");
    expect(later).toMatchObject(Array(count).fill({ inReplyTo: letter.messageId, text: expect.stringMatching(NEWS) }));
    expect(slack.messages.slice(2)).toHaveLength(count);
  });

  test.each([
    ["failed", /It ran and failed, and gave: No funds/],
    ["running", /its outcome is unknown/],
    ["succeeded", /^$/],
  ])("of a call that was last reported as %s", async (status, news) => {
    const { smtp, hub, ask, clock } = await setUp();
    const { id } = await ask();
    await submit(linksIn(smtp.mails[0])[0], { outcome: "approved" });
    const { claim } = await hub.questions.spend(id);
    await hub.questions.report(id, { claim, status, result: "No funds" });
    await clock.advance("1m");
    await hub.idle();
    expect(smtp.mails.length).toBeLessThan(3);
    expect(smtp.mails[1]?.text ?? "").toMatch(news);
  });
});

describe("and more like this", () => {
  const OFFER = { ...REFUND, kind: "refund", content: { customer: "c1", amount: 80 }, grants: true };
  const WEEK = "Same customer, amount up to 80, for 7 days";
  const SENTENCE = /For 7 days, approves up to 10 more .*refund.* where customer is .*c1.* and amount is at most 80/;
  const deciders = (hub, ...contents: object[]) =>
    Promise.all(contents.map(async (content) => (await hub.ask({ ...OFFER, content })).decision?.source));
  const LATER = [
    { customer: "c1", amount: 50 },
    { customer: "c1", amount: 150 },
    { customer: "c2", amount: 50 },
  ];

  test("in Slack, a button opens the dialog, which says what it will allow", async () => {
    const { slack, hub, ask, settled } = await setUp();
    const { id } = await ask(OFFER);
    await slack.send(slack.click("UP1", slack.messages[0], WEEK));
    expect(shownIn(slack.views[0])).toMatch(SENTENCE);
    expect((await settled(id)).status).toBe("open");
    expect(shownIn((await slack.send(slack.submission("UP1", {}))).view)).toMatch(SENTENCE);
    expect(await deciders(hub, ...LATER)).toEqual(["grant", undefined, undefined]);
  });

  test("nothing is granted unless it is picked, beside an approval of a question that offers it", async () => {
    const { slack, smtp, hub, ask } = await setUp();
    const ids = [(await ask(OFFER)).id, (await ask(OFFER)).id, (await ask()).id];
    expect(buttonsOf(slack.messages[2])).toHaveLength(3);
    await slack.send(slack.click("UP1", slack.messages[0], "Answer with a comment…"));
    await slack.send(slack.submission("UP1", { Decision: "approved" }));
    await submit(linksIn(smtp.mails[1])[0], { outcome: "rejected", grant: "3" });
    await submit(linksIn(smtp.mails[2])[0], { outcome: "approved", grant: "1" });
    for (const id of ids) expect((await hub.questions.get(id)).status).toBe("decided");
    expect((await hub.grants.list()).items).toEqual([]);
  });

  test("on the email page", async () => {
    const { smtp, hub, ask } = await setUp();
    await ask(OFFER);
    const [link] = linksIn(smtp.mails[0]);
    expect(await (await fetch(link)).text()).toMatch(SENTENCE);
    expect(await (await submit(link, { outcome: "approved", grant: "3" })).text()).toMatch(SENTENCE);
    expect(await deciders(hub, ...LATER)).toEqual(["grant", undefined, undefined]);
  });

  test.each([
    ["as filled in", ["/grant", "", "", "", "", "yes"], SENTENCE, ["grant", undefined, undefined]],
    [
      "changed, after mistakes",
      ["/grant", "5", "2h", "0", "any", "client", "customer", "1,5", "200", "y"],
      /For 2 hours, approves any number of .* at most 200/,
      ["grant", "grant", undefined],
    ],
    [
      "not confirmed",
      ["/grant", "", "", "", "", "", "approved"],
      /Nothing is decided/,
      [undefined, undefined, undefined],
    ],
  ])("in the terminal, %s", async (_, lines, shown, expected) => {
    const [input, output] = [Object.assign(new PassThrough(), { isTTY: true }), new PassThrough()];
    let screen = "";
    output.on("data", (text) => {
      screen += text;
      if (/[>:] $/.test(String(text)) && lines.length > 0) input.write(`${lines.shift()}\n`);
    });
    const hub = await openHub({ channels: [terminalChannel({ person: "p1", input, output })] });
    await hub.waitFor((await hub.ask(OFFER)).id);
    expect([screen, lines]).toEqual([expect.stringMatching(shown), []]);
    expect(await deciders(hub, ...LATER)).toEqual(expected);
  });
});
