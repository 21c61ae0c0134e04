import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { type ParsedMail, simpleParser } from "mailparser";
import { createTransport, type SendMailOptions } from "nodemailer";
import { SMTPServer, type SMTPServerOptions } from "smtp-server";
import { onTestFinished } from "vitest";

export const OUR_ADDRESS = "reviews@example.com";
export const INBOUND_SECRET = "inbound-test-secret";
export type Mail = ParsedMail & { raw: string; recipients: string[] };

/** A real SMTP server. It keeps what people are sent, and hands mail for our own address to `forUs`. */
export async function smtpServer(
  forUs?: (raw: Buffer, sender: string) => Promise<unknown>,
  options: SMTPServerOptions = {},
) {
  const mails: Mail[] = [];
  const state: { refuse?: (address: string) => number | undefined } = {};
  const server = new SMTPServer({
    disabledCommands: ["STARTTLS"],
    allowInsecureAuth: true,
    authOptional: true,
    disableReverseLookup: true,
    closeTimeout: 10,
    maxClients: 8,
    onAuth: ({ username, password }, _session, done) =>
      password === "smtp-password" ? done(null, { user: username }) : done(new Error(`Wrong password ${password}`)),
    onRcptTo({ address }, _session, done) {
      const responseCode = state.refuse?.(address);
      done(responseCode ? Object.assign(new Error("Not taking that"), { responseCode }) : undefined);
    },
    async onData(stream, { envelope }, done) {
      const raw = await buffer(stream);
      const recipients = envelope.rcptTo.map(({ address }) => address);
      if (recipients.includes(OUR_ADDRESS)) await forUs?.(raw, envelope.mailFrom ? envelope.mailFrom.address : "");
      else mails.push(Object.assign(await simpleParser(raw), { raw: raw.toString(), recipients }));
      done();
    },
    ...options,
  });
  // The library waits 100 ms before each greeting, to catch spammers who talk first, and has no setting for that.
  server.server.on("connection", () =>
    setImmediate(() => {
      for (const connection of options.secure ? [] : server.connections) {
        connection.connectionReady();
        connection.connectionReady = () => {};
      }
    }),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  server.on("error", () => {});
  onTestFinished(() => new Promise<void>((resolve) => server.close(resolve)));
  const smtp = { host: "127.0.0.1", port: (server.server.address() as AddressInfo).port };
  return Object.assign(state, {
    mails,
    to: (address: string) => mails.filter(({ recipients }) => recipients.includes(address)),
    send: (mail: SendMailOptions) => createTransport(smtp).sendMail(mail),
    settings: {
      type: "email" as const,
      from: `Handraise <${OUR_ADDRESS}>`,
      smtp: { ...smtp, user: "handraise", password: "smtp-password" },
      inboundSecret: INBOUND_SECRET,
    },
  });
}

export function linksIn(mail: Mail) {
  return mail.text?.match(/http:\/\/\S+/g) ?? [];
}

export function submit(link: string, fields: Record<string, string> | string[][]) {
  return fetch(link, { method: "POST", body: new URLSearchParams(fields) });
}

const quoted = (mail: Mail) => mail.text?.replace(/^/gm, "> ");
const markupOf = (mail: Mail) => String(mail.html).replace(/^.*<body[^>]*>|<\/body>.*$/gs, "");
const outlookHeaders = (mail: Mail) =>
  `From: Handraise <${OUR_ADDRESS}>\nSent: Monday, January 7, 2030 9:00 AM\nTo: ${mail.recipients[0]}\nSubject: ${mail.subject}`;

/** The bodies of replies, in the shapes that these clients give them. */
export const CLIENTS = {
  Gmail: (mail: Mail, text: string) => ({
    text: `${text}\n\nOn Mon, Jan 7, 2030 at 9:00 AM Handraise <\n${OUR_ADDRESS}> wrote:\n\n${quoted(mail)}`,
    html: `<div dir="ltr">${text}</div><br><div class="gmail_quote"><blockquote>${markupOf(mail)}</blockquote></div>`,
  }),
  "Gmail in German": (mail: Mail, text: string) => ({
    text: `${text}\n\nAm Mo., 7. Jan. 2030 um 09:00 Uhr schrieb Handraise <\n${OUR_ADDRESS}>:\n\n${quoted(mail)}`,
  }),
  Outlook: (mail: Mail, text: string) => ({
    text: `${text}\n\nKind regards,\nP One\nHead of Support | Example Ltd\n+44 20 7946 0000\n\n${"_".repeat(32)}\n${outlookHeaders(mail)}\n\n${mail.text}`,
  }),
  "Outlook, HTML only": (mail: Mail, text: string) => ({
    html: `<div>${text}</div><div>Get <a href="https://aka.ms/o0ukef">Outlook for iOS</a></div><hr><div id="divRplyFwdMsg">${outlookHeaders(mail).replace("<", "&lt;").replaceAll("\n", "<br>")}</div><div>${markupOf(mail)}</div>`,
  }),
  iPhone: (mail: Mail, text: string) => ({
    text: `${text}\n\nSent from my iPhone\n\n> On 7 Jan 2030, at 09:00, Handraise <${OUR_ADDRESS}> wrote:\n> \n> \ufeff${quoted(mail)?.slice(2)}`,
  }),
  "iPhone, HTML only": (mail: Mail, text: string) => ({
    html: `<body dir="auto">${text}<br><br><div dir="ltr">Sent from my iPhone</div><div dir="ltr"><br><blockquote type="cite">On 7 Jan 2030, at 09:00, Handraise &lt;${OUR_ADDRESS}&gt; wrote:<br><br></blockquote></div><blockquote type="cite">${markupOf(mail)}</blockquote></body>`,
  }),
};

export function replyTo(mail: Mail, text: string, client: keyof typeof CLIENTS = "Gmail"): SendMailOptions {
  return {
    from: mail.recipients[0],
    to: OUR_ADDRESS,
    subject: `Re: ${mail.subject}`,
    messageId: `<${randomUUID()}@example.com>`,
    inReplyTo: mail.messageId,
    references: [mail.references ?? [], mail.messageId as string].flat(),
    ...CLIENTS[client](mail, text),
  };
}

/** Posts a message as a mail service would. */
export async function postRaw(publicUrl: string, mail: SendMailOptions, authorization = `Bearer ${INBOUND_SECRET}`) {
  const { message } = await createTransport({ streamTransport: true, buffer: true }).sendMail(mail);
  return fetch(`${publicUrl}/channels/email/inbound`, {
    method: "POST",
    body: message as Buffer,
    headers: { authorization },
  });
}
