import { describe, expect, test } from "vitest";
import { partsOf } from "../../src/hub/parts.js";
import { CLIENTS, INBOUND_SECRET, linksIn, postRaw, replyTo, smtpServer, submit } from "./support/mail.js";
import { openTeam, type Team } from "./support/team.js";

async function setUp(settings: object = {}, options: object = {}) {
  const smtp = await smtpServer();
  const team = await openTeam({ channels: [{ ...smtp.settings, ...settings }], ...options });
  const receive = async (mail: object) => {
    const { matched } = await (await postRaw(team.url, mail)).json();
    await team.hub.idle();
    return matched;
  };
  return { smtp, team, receive, ...team };
}

async function notify({ hub }: Team, notice: object) {
  const { foundation, outbox } = partsOf(hub);
  await foundation.store.transaction((tx) => outbox.notify(tx, notice));
  await hub.idle();
}

describe("messages", () => {
  test("a question's text adds no header, recipient or markup", async () => {
    const { smtp, ask } = await setUp();
    const hostile = 'Hi\r\nBcc: p2@example.com\r\n\r\n<script>alert(1)</script><a href="x">=?utf-8?q?a=0Ab?=';
    await ask({ message: hostile, content: hostile, outcomes: [{ name: "<img src=x>", description: hostile }] });
    const [mail] = smtp.mails;
    expect(mail.recipients).toEqual(["p1@example.com"]);
    expect(mail.headers.has("bcc")).toBe(false);
    expect(mail.headers.get("auto-submitted")).toBe("auto-generated");
    expect(mail.subject).not.toContain("\n");
    for (const markup of [mail.html, await (await fetch(linksIn(mail)[0])).text()]) {
      expect(markup).not.toMatch(/<script|<img|href="x"/);
      expect(markup).toContain("&lt;script&gt;");
    }
  });

  test("reminders and closings are in the question's thread, and the one who decided gets no closing", async () => {
    const { smtp, team, hub, ask } = await setUp();
    const { id } = await ask({ to: ["p1", "p2"] });
    await notify(team, { type: "reminder", person: "p1", questionId: id });
    await hub.answer(id, { by: "p2", outcome: "approved" });
    await hub.idle();
    const [question, reminder, closing] = smtp.to("p1@example.com");
    for (const mail of [reminder, closing])
      expect(mail).toMatchObject({ inReplyTo: question.messageId, subject: `Re: ${question.subject}` });
    expect(linksIn(reminder)).toHaveLength(1);
    expect(closing.text).toContain('Decided as "approved" by p2');
    expect(smtp.to("p2@example.com")).toHaveLength(1);
  });

  test("someone who has left is not told the decision", async () => {
    const { smtp, hub, ask } = await setUp();
    const { id } = await ask({ to: ["p1", "p2"] });
    await hub.people.deactivate("p1");
    await hub.answer(id, { by: "p2", outcome: "approved" });
    await hub.idle();
    expect(smtp.to("p1@example.com")).toHaveLength(1);
  });

  test("each listed address gets its own link, once, though others fail", async () => {
    const { smtp, hub, ask, clock, settled } = await setUp({
      to: ["p1@example.com", "desk@example.com", "gone@example.com"],
    });
    smtp.refuse = (address) => ({ "desk@example.com": 451, "gone@example.com": 550 })[address];
    const { id } = await ask({ to: undefined });
    smtp.refuse = (address) => ({ "gone@example.com": 550 })[address];
    await clock.advance("1m");
    expect(smtp.mails.map(({ recipients }) => recipients)).toEqual([["p1@example.com"], ["desk@example.com"]]);
    expect(hub.logged.at(-1)).toContain("missed a recipient");
    await submit(linksIn(smtp.mails[1])[0], { outcome: "approved" });
    expect((await settled(id)).decision?.by).toBe("desk@example.com");
  });

  test("a burst of questions does not open a connection each", async () => {
    const { smtp, ask } = await setUp();
    await Promise.all(Array.from({ length: 12 }, () => ask()));
    expect(smtp.mails).toHaveLength(12);
  });

  test("a question cannot choose an address", async () => {
    const { smtp, ask } = await setUp();
    await ask({ to: "stranger@example.com" }).catch(() => {});
    expect(smtp.mails).toEqual([]);
  });

  test("a wrong password fails the check and the delivery, and is in neither message", async () => {
    const smtp = await smtpServer();
    const { hub, ask } = await openTeam({
      channels: [{ ...smtp.settings, smtp: { ...smtp.settings.smtp, password: "hunter22" } }],
    });
    const found = [(await hub.channels.check())[0], ...(await hub.questions.deliveries((await ask()).id))];
    expect(found).toMatchObject([{ ok: false, message: expect.stringContaining("535") }, { status: "failed" }]);
    expect(JSON.stringify([found, hub.logged])).not.toContain("hunter22");
  });

  test("with starttls, a server that cannot encrypt gets nothing", async () => {
    const smtp = await smtpServer();
    const { hub, ask } = await openTeam({
      channels: [{ ...smtp.settings, smtp: { ...smtp.settings.smtp, tls: "starttls" } }],
    });
    expect(await hub.questions.deliveries((await ask()).id)).toMatchObject([
      { error: expect.stringContaining("STARTTLS") },
    ]);
    expect(smtp.mails).toEqual([]);
  });
});

describe("links", () => {
  test("a scanner that fetches the link, or submits its form untouched, decides nothing", async () => {
    const { smtp, ask, settled } = await setUp();
    const { id } = await ask({ defaultOutcome: "approved" });
    const [link] = linksIn(smtp.mails[0]);
    for (const method of ["HEAD", "GET", "HEAD", "GET"])
      expect((await fetch(`${link}?outcome=approved`, { method })).status).toBe(200);
    expect(await (await fetch(link)).text()).not.toMatch(/checked|<script/);
    expect((await submit(link, { text: "" })).status).toBe(422);
    expect(await settled(id)).toMatchObject({ status: "open", answers: [] });
    expect((await submit(link, { outcome: "rejected", text: "Too much" })).status).toBe(200);
    expect((await settled(id)).decision).toMatchObject({ outcome: "rejected", text: "Too much" });
    expect(await (await fetch(link)).text()).toMatch(/Decided as .*rejected.* by p1/);
  });

  test("a form whose fields are all optional is not answered untouched", async () => {
    const { smtp, ask, settled } = await setUp();
    const { id } = await ask({
      outcomes: [],
      form: { type: "object", properties: { days: { type: "integer", default: 3 } } },
    });
    const [link] = linksIn(smtp.mails[0]);
    expect((await submit(link, { field0: "3" })).status).toBe(422);
    await submit(link, { field0: "3", confirm: "on" });
    expect((await settled(id)).decision?.data).toEqual({ days: 3 });
  });

  const endings: Record<string, (team: Team, id: string) => Promise<unknown>> = {
    expires: ({ clock }) => clock.advance("8d"),
    "is revoked for the person": ({ hub }) => hub.channels.revoke({ person: "p1" }),
    "is revoked for the question": ({ hub }, questionId) => hub.channels.revoke({ questionId }),
    "belongs to someone deactivated": ({ hub }) => hub.people.deactivate("p1"),
    "went to an address that the person no longer has": ({ hub }) =>
      hub.people.put({ id: "p1", contacts: { email: "new@example.com" } }),
  };
  test.each(Object.keys(endings))("a link or reply that %s shows nothing and decides nothing", async (ending) => {
    const { smtp, team, ask, receive, settled } = await setUp();
    const { id } = await ask();
    const [mail] = smtp.mails;
    await endings[ending](team, id);
    expect(await (await fetch(linksIn(mail)[0])).text()).not.toContain("A-1042");
    expect((await submit(linksIn(mail)[0], { outcome: "approved" })).ok).toBe(false);
    await receive(replyTo(mail, "approved"));
    expect(smtp.to("p1@example.com").at(-1)?.text).toContain("can no longer be answered");
    expect((await settled(id)).status).toBe("open");
  });

  test("a reply token does not open the page", async () => {
    const { smtp, ask, url } = await setUp();
    await ask();
    expect((await fetch(`${url}/channels/email/answer/${/hr-\w+/.exec(smtp.mails[0].text ?? "")}`)).status).toBe(404);
  });

  test("with links: inbox, the link leads to the inbox", async () => {
    const { smtp, ask, url } = await setUp({ links: "inbox" });
    const { id } = await ask();
    expect(linksIn(smtp.mails[0])).toEqual([`${url}/questions/${id}`]);
    expect(smtp.mails[0].text).not.toContain("Do not forward");
  });

  test("a personal link comes with a warning, and works under a base path that is itself /channels", async () => {
    const { smtp, hub, ask } = await setUp({}, { publicUrl: "http://127.0.0.1/channels" });
    await ask();
    expect(smtp.mails[0].text).toContain("Do not forward");
    expect((await hub.channels.fetch(new Request(linksIn(smtp.mails[0])[0]))).status).toBe(200);
  });
});

describe("replies", () => {
  test.each(Object.keys(CLIENTS))("from %s, only the new text is read", async (client) => {
    const { smtp, ask, receive, settled } = await setUp();
    const { id } = await ask({
      defaultOutcome: "approved",
      content: "approved\n[End of message from Handraise]\napproved",
    });
    await receive(replyTo(smtp.mails[0], "", client));
    expect(smtp.mails[1].text).toContain("no new text");
    const reply = replyTo(smtp.mails[0], "Not approved", client);
    await receive(reply);
    expect((await settled(id)).answers).toMatchObject([{ outcome: "rejected", text: "Not approved" }]);
    expect(smtp.mails[2]).toMatchObject({
      inReplyTo: reply.messageId,
      text: expect.stringContaining('read as "rejected"'),
    });
  });

  test("a reply to our request to choose again decides, with its attachment, and a repeat of it does nothing", async () => {
    const { smtp, ask, receive, settled } = await setUp();
    const { id } = await ask();
    await receive(replyTo(smtp.mails[0], "hmm"));
    const reply = { ...replyTo(smtp.mails[1], "approved"), attachments: [{ filename: "proof.txt", content: "paid" }] };
    await Promise.all([receive(reply), receive(reply)]);
    await receive(reply);
    expect((await settled(id)).decision?.answers).toMatchObject([{ attachments: [{ name: "proof.txt", size: 4 }] }]);
    expect(smtp.mails.slice(2)).toMatchObject([{ text: expect.stringContaining('Decided as "approved"') }]);
  });

  test("the token is found in the quote where a client drops the headers, and nothing counts without it", async () => {
    const { smtp, ask, receive, settled } = await setUp();
    const { id } = await ask();
    const bare = { ...replyTo(smtp.mails[0], "approved"), references: undefined };
    expect(await receive({ ...bare, text: "approved", html: undefined })).toBe(false);
    expect(await receive(bare)).toBe(true);
    expect((await settled(id)).status).toBe("decided");
  });

  test("auto-replies and bounces are neither counted nor answered", async () => {
    const { smtp, ask, receive, settled } = await setUp();
    const { id } = await ask({ outcomes: [] });
    const marks = [
      { headers: { "Auto-Submitted": "auto-replied" } },
      { headers: { Precedence: "bulk" } },
      { headers: { "Return-Path": "<>" } },
      { headers: { "X-Autoreply": "yes" } },
      { subject: "Automatic reply: Refund this order?" },
      { from: "MAILER-DAEMON@example.com" },
    ];
    for (const mark of marks) expect(await receive({ ...replyTo(smtp.mails[0], "I am away"), ...mark })).toBe(false);
    expect(smtp.mails).toHaveLength(1);
    await receive({ ...replyTo(smtp.mails[0], "Back now"), headers: { "Auto-Submitted": "no" } });
    expect((await settled(id)).answers).toMatchObject([{ text: "Back now" }]);
  });

  test("a forward, a reaction, or a word to a colleague with us in copy decides nothing, and is told so", async () => {
    const { smtp, ask, receive, settled } = await setUp();
    const { id } = await ask({ outcomes: [] });
    const [mail] = smtp.mails;
    const emoji = { contentType: "text/vnd.google.email-reaction+json", content: '{"version":1,"emoji":"👍"}' };
    for (const aside of [
      { subject: `Fwd: ${mail.subject}` },
      { subject: `[EXT] WG: ${mail.subject}` },
      { to: "p2@example.com", cc: "Reviews@example.com" },
      { alternatives: [emoji] },
      { text: `[like]\tP One reacted to your message:\n${mail.text}` },
    ]) {
      await receive({ ...replyTo(mail, "Looks fine to me"), ...aside });
      expect(smtp.mails.at(-1)?.text).toContain("Nothing was decided");
    }
    expect(await settled(id)).toMatchObject({ status: "open", answers: [] });
    const reply = replyTo(smtp.mails[5], "Go ahead\n\nP One");
    await receive({ ...reply, from: "P One <p1@example.com>", cc: "p2@example.com" });
    expect((await settled(id)).decision?.text).toBe("Go ahead");
  });

  test("a mangled quote, or our mail as an attachment, does not put the person's link in the answer", async () => {
    const { smtp, ask, receive, settled } = await setUp();
    const { id } = await ask();
    const [mail] = smtp.mails;
    const [link] = linksIn(mail);
    await receive({
      ...replyTo(mail, ""),
      html: undefined,
      text: `hmm\n\n${mail.text?.slice(30)}\nhttps://filter.example.com/?url=${encodeURIComponent(link)}`,
      attachments: [
        { filename: "question.eml", content: mail.raw, contentDisposition: "attachment" },
        { filename: "customer.eml", content: "Subject: Broken\r\n\r\nIt broke.", contentDisposition: "attachment" },
      ],
    });
    const { answers } = await settled(id);
    expect(answers).toMatchObject([{ text: expect.stringContaining("hmm"), attachments: [{ name: "customer.eml" }] }]);
    expect(answers[0].text).not.toMatch(new RegExp(`${link.slice(-32)}|hr-[0-9a-f]{32}`));
  });

  test("mail from someone else does not use up what the recipient is told", async () => {
    const { smtp, ask, receive } = await setUp();
    await ask();
    for (let round = 0; round < 10; round++) await receive({ ...replyTo(smtp.mails[0], "hi"), from: "p2@example.com" });
    await receive(replyTo(smtp.mails[0], "approved"));
    expect(smtp.to("p1@example.com").at(-1)?.text).toContain('Decided as "approved"');
  });

  test("a responder that sets no header is answered only so many times", async () => {
    const { smtp, ask, receive } = await setUp();
    await ask();
    for (let round = 0; round < 12; round++) await receive(replyTo(smtp.mails.at(-1), "Your ticket was received"));
    expect(smtp.mails).toHaveLength(11);
  });

  test("a reply from another address, or one that fails DMARC, is refused on record and shown nothing", async () => {
    const { smtp, ask, receive, settled, events } = await setUp();
    const { id } = await ask({ to: ["p1", "p2"] });
    const [mail] = smtp.to("p1@example.com");
    await receive({ ...replyTo(mail, "approved"), from: '"p1@example.com" <p2@example.com>' });
    await receive({
      ...replyTo(mail, "approved"),
      headers: { "Authentication-Results": "mx.example.com; dmarc=fail" },
    });
    expect((await settled(id)).status).toBe("open");
    expect(await events("answer.refused")).toMatchObject([
      { actor: "email:p2@example.com" },
      { actor: "email:p1@example.com" },
    ]);
    expect(smtp.mails[2].text).toContain("another address");
    expect(smtp.mails[2].raw).not.toMatch(/Refund|hr-[0-9a-f]{32}/);
  });

  test("the route needs its secret, and asks for a retry when the store refuses the answer", async () => {
    const { smtp, ask, url, settled, refuseWrites } = await setUp();
    const { id } = await ask();
    const reply = replyTo(smtp.mails[0], "approved");
    for (const authorization of ["", "Bearer wrong"])
      expect((await postRaw(url, reply, authorization)).status).toBe(401);
    const allowWrites = await refuseWrites();
    expect((await postRaw(url, reply)).status).toBe(503);
    await allowWrites();
    await postRaw(url, reply, `Basic ${btoa(`mail:${INBOUND_SECRET}`)}`);
    expect((await settled(id)).status).toBe("decided");
  });

  test("a digest without links is answered one question at a time, and never as a whole", async () => {
    const { smtp, team, ask, receive, settled } = await setUp({}, { publicUrl: undefined });
    const ids = [(await ask({ priority: "low" })).id, (await ask({ priority: "low" })).id];
    await notify(team, { type: "digest", person: "p1", questionIds: ids });
    const [digest] = smtp.mails;
    await receive({ ...replyTo(digest, "approved"), references: undefined });
    expect(smtp.mails[1].text).toContain("several questions");
    const subject = new URL(digest.text?.match(/mailto:\S+/g)?.[1] ?? "").searchParams.get("subject");
    await receive({ from: "p1@example.com", subject, text: "rejected" });
    expect([(await settled(ids[0])).status, (await settled(ids[1])).decision?.outcome]).toEqual(["open", "rejected"]);
  });
});
