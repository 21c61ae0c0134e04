import { join } from "node:path";
import { ImapFlow } from "imapflow";
import { describe, expect, test } from "vitest";
import { eventually } from "../support/eventually.js";
import { tempFolder } from "../support/hubs.js";
import { dovecot, lacksDovecot } from "./support/dovecot.js";
import { OUR_ADDRESS, replyTo, smtpServer } from "./support/mail.js";
import { openTeam } from "./support/team.js";

async function setUp() {
  const mailbox = await dovecot();
  const smtp = await smtpServer(mailbox.take);
  const options = {
    store: join(tempFolder(), "store.db"),
    channels: [{ ...smtp.settings, inboundSecret: undefined, imap: mailbox.imap }],
    publicUrl: undefined,
  };
  return { mailbox, smtp, options, ...(await openTeam(options)) };
}

describe.skipIf(lacksDovecot)("email through SMTP and Dovecot (needs .ci/install/dovecot.sh)", () => {
  test("replies from Gmail, Outlook and iPhone each reach their own question, and are confirmed", async () => {
    const { smtp, hub, ask } = await setUp();
    await hub.channels.start();
    const ids = [(await ask()).id, (await ask()).id, (await ask()).id];
    await smtp.send({ ...replyTo(smtp.mails[0], "Approved"), envelope: { from: "", to: OUR_ADDRESS } });
    await smtp.send({ from: "p2@example.com", to: OUR_ADDRESS, subject: "Lunch", text: "approved" });
    await smtp.send(replyTo(smtp.mails[2], "Looks good to me", "iPhone"));
    await smtp.send(replyTo(smtp.mails[1], "Approved", "Outlook"));
    await smtp.send(replyTo(smtp.mails[0], "No, do not refund it", "Gmail"));
    const questions = await Promise.all(ids.map((id) => hub.waitFor(id)));
    expect(questions.map(({ decision }) => decision?.outcome)).toEqual(["rejected", "approved", "approved"]);
    await eventually(() =>
      expect(smtp.mails.slice(3)).toMatchObject(Array(3).fill({ text: expect.stringContaining("was read as") })),
    );
    expect(hub.logged).toEqual([]);
  });

  test("silence approves at a deadline while the mailbox is read", async () => {
    const { smtp, hub, ask, clock, settled } = await setUp();
    await hub.channels.start();
    const { id } = await ask({ deadline: "1m", onExpiry: "approved" });
    // Once a second reply has been read, the look that found the first is over.
    for (const message of ["First?", "Second?"]) {
      const other = await ask({ message });
      await smtp.send(
        replyTo(
          smtp.mails.find(({ subject }) => subject?.includes(message)),
          "Approved",
        ),
      );
      await hub.waitFor(other.id);
    }
    await clock.advance("1m");
    expect((await settled(id)).decision).toMatchObject({ outcome: "approved", source: "default" });
  });

  test("a reply that came while nothing ran counts, even if someone has opened it, and only once", async () => {
    const { mailbox, smtp, options, hub, ask } = await setUp();
    const { id } = await ask();
    await hub.close();
    await smtp.send(replyTo(smtp.mails[0], "hmm"));
    const reader = new ImapFlow({ ...mailbox.imap, auth: { user: OUR_ADDRESS, pass: "imap-password" }, logger: false });
    await reader.connect();
    await reader.mailboxOpen("INBOX");
    await reader.messageFlagsAdd("1:*", ["\\Seen"]);
    await reader.logout();

    const second = await openTeam(options);
    await second.hub.channels.start();
    await eventually(() => expect(smtp.mails).toHaveLength(2));
    await second.hub.close();
    const third = await openTeam(options);
    await third.hub.channels.start();
    await mailbox.restart();
    await smtp.send(replyTo(smtp.mails[1], "approved"));
    expect((await third.hub.waitFor(id)).answers.map(({ text }) => text)).toEqual(["hmm", "approved"]);
  });

  test("a yes does not count if the no that followed it is already in the mailbox", async () => {
    const { smtp, hub, ask, settled } = await setUp();
    const { id } = await ask();
    for (const text of ["Approved", "Wait, is this the right order?"]) await smtp.send(replyTo(smtp.mails[0], text));
    await hub.channels.start();
    await eventually(() => expect(smtp.mails).toHaveLength(3));
    expect((await settled(id)).status).toBe("open");
  });

  test("a reply that the store refuses is read again, and a wrong password fails the check", async () => {
    const { mailbox, smtp, options, hub, ask, refuseWrites } = await setUp();
    await hub.channels.start();
    const { id } = await ask();
    const allowWrites = await refuseWrites();
    await smtp.send(replyTo(smtp.mails[0], "approved"));
    await eventually(() => expect(hub.logged.join()).toContain("disk is full"));
    await allowWrites();
    expect((await hub.waitFor(id)).decision?.outcome).toBe("approved");

    expect((await hub.channels.check()).filter(({ ok }) => !ok)).toEqual([]);
    const wrong = await openTeam({
      channels: [{ ...options.channels[0], imap: { ...mailbox.imap, password: "wrong" } }],
    });
    expect((await wrong.hub.channels.check())[1]).toMatchObject({
      ok: false,
      message: expect.stringContaining("Authentication failed"),
    });
  });
});
