import { createTransport } from "nodemailer";
import { describe, expect, test } from "vitest";
import { newText } from "../../src/channels/email/new-text.js";
import { INBOUND_SECRET, linksIn, OUR_ADDRESS, postRaw, replyTo, smtpServer, submit } from "./support/mail.js";
import { openTeam } from "./support/team.js";

const LETTER = "[Message from Handraise]\n\nRefund?\n\n[End of message from Handraise]";
const US = `Reviews <${OUR_ADDRESS}>`;
const HEADERS = `From: ${US}\nSent: Monday, January 7, 2030 9:00 AM\nTo: Sam Lee <p1@example.com>\nSubject: Refund? [0a1b2c3d]`;
const TIP = `You don't often get email from ${OUR_ADDRESS}. Learn why this is important<https://aka.ms/LearnAboutSenderIdentification>`;
const CAUTION =
  "CAUTION: This email originated from outside of the organization. Do not click links or open attachments unless you\nrecognize the sender and know the content is safe.";
const read = (body: string, banners?: string[]) =>
  newText(body, "Sam Lee", "p1@example.com", { ours: [OUR_ADDRESS, "Reviews"], banners });

const HEADINGS = [
  "Am 07.01.30 um 09:00 schrieb Reviews:",
  "Reviews schrieb am 07.01.2030 09:00:",
  `${US} wrote:`,
  `${US} 于2030年1月7日周一 09:00写道：`,
  `2030年1月7日(月) 9:00 ${US}:`,
  `${US}, 7 Oca 2030 Pzt, 09:00 tarihinde şunu yazdı:`,
  `пн, 7 янв. 2030 г. в 09:00, ${US}:`,
  `man. 7. jan. 2030 kl. 09.00 skrev Reviews <${OUR_ADDRESS}\n>:`,
  `Le lun. 7 janv. 2030 à 09:00, ${US}\na écrit :`,
  `---- On Mon, 07 Jan 2030 09:00:00 +0100 ${OUR_ADDRESS} wrote ----`,
  `pon, 7. sij 2030. u 09:00 ${US} napisao je:`,
  HEADERS.replace("Sam Lee <p1@example.com>", "Max Lee"),
  "-----Original Message-----",
  `${"_".repeat(32)}\n${HEADERS}`,
  `${HEADERS}\n\n${TIP}`,
  `${HEADERS}\n\n[${TIP.replace("<", " at ").replace(">", " ]")}\n\n${CAUTION}`,
  `${HEADERS}\n${CAUTION}`,
  `${HEADERS}\n\n[EXTERNAL EMAIL] Use caution with links and attachments.`,
  `${HEADERS}\n\nSie erhalten nicht häufig E-Mails von ${OUR_ADDRESS}. Erfahren Sie, warum dies wichtig ist<https://aka.ms/LearnAboutSenderIdentification>`,
  `Pošiljatelj: ${US}\nPoslano: 7. siječnja 2030. 9:00\nPredmet: Refund? [0a1b2c3d]`,
];
const OWN_LINES = [
  "Declined",
  "No",
  "MAX 500",
  "120",
  "On Friday",
  "11 January",
  "Note: pay half",
  "Do not send",
  "👎",
  "?",
];

describe.each(HEADINGS)("under %j", (heading) => {
  test("only the person's words are left, whether or not the quote is marked", () => {
    for (const quote of [LETTER, LETTER.replace(/^/gm, "> ")])
      expect(read(`Approved\n\n${heading}\n\n${quote}`)).toBe("Approved");
  });

  test("a line of theirs is kept, wherever it stands", () => {
    const lines = heading.split("\n");
    for (const own of OWN_LINES)
      for (let at = 0; at <= lines.length; at++)
        expect(read(`Approved\n\n${lines.toSpliced(at, 0, own).join("\n")}\n\n${LETTER}`)).toContain(own);
  });

  test("words typed before or after it on the same line are kept", () => {
    expect(read(`Approved\n\nDeclined ${heading}\n\n${LETTER}`)).toContain("Declined");
    expect(read(`Approved\n\n${heading} Declined\n\n${LETTER}`)).toContain("Declined");
  });
});

test("a banner that is not known is read, without the headers, until the settings name it", () => {
  const banner = "Acme Shield scanned this and found it came from afar.";
  const body = `Approved\n\n${HEADERS}\n\n${banner}\n\n${LETTER}`;
  expect(read(body)).toBe(`Approved\n\n${banner}`);
  expect(read(`${banner}\n\n${body}`, [banner])).toBe("Approved");
  for (const own of ["Caution: external supplier, do not pay", "This email is from outside. Do not reply."])
    expect(read(`Approved\n\n${own}`)).toContain(own);
});

async function setUp(question: object = {}) {
  const smtp = await smtpServer();
  const team = await openTeam({ channels: [smtp.settings] });
  const { id } = await team.ask(question);
  const [letter] = smtp.mails;
  const post = (body: BodyInit, headers = {}) =>
    fetch(`${team.url}/channels/email/inbound`, {
      method: "POST",
      body,
      headers: { authorization: `Bearer ${INBOUND_SECRET}`, ...headers },
    });
  return {
    ...team,
    id,
    letter,
    link: linksIn(letter)[0],
    post,
    decision: async () => (await team.settled(id)).decision,
  };
}

test("Outlook's reply counts, with banners on the letter and on the reply", async () => {
  const { url, letter, decision } = await setUp();
  const headers = `From: Handraise <${OUR_ADDRESS}>\nSent: Monday, January 7, 2030 9:00 AM\nTo: p1\nSubject: ${letter.subject}`;
  const text = `${CAUTION}\n\nHi,\nThank you.\nApproved.\nSam\n\n${headers}\n\n${TIP}\n\n${CAUTION}\n\n${letter.text}`;
  await postRaw(url, { ...replyTo(letter, ""), from: "Sam <p1@example.com>", text, html: undefined });
  expect(await decision()).toMatchObject({ outcome: "approved", text: "Hi,\nThank you.\nApproved." });
});

test("inline files are kept, and a signature's logo is not", async () => {
  const { url, letter, decision } = await setUp();
  const file = (filename: string, size: number, cid?: string) => ({
    filename,
    cid,
    content: Buffer.alloc(size),
    contentDisposition: "inline",
  });
  const attachments = [
    file("invoice.pdf", 9),
    file("photo.jpg", 9),
    file("logo.png", 4000, "a"),
    file("screen.png", 90_000, "b"),
  ];
  await postRaw(url, { ...replyTo(letter, "Approved\n\ufffc"), attachments });
  const names = (await decision())?.answers[0].attachments.map(({ name }) => name);
  expect(names?.sort()).toEqual(["invoice.pdf", "photo.jpg", "screen.png"]);
});

describe("a mail service's form", () => {
  const PDF = Buffer.from([0x25, 0xff, 0x80, 0x0d, 0x0a, 0xc3]);
  const headersOf = (letter) => [
    ["From", "p1@example.com"],
    ["To", OUR_ADDRESS],
    ["Subject", `Re: ${letter.subject}`],
    ["Message-ID", "<one@example.com>"],
    ["References", [letter.references].flat().join("\n ")],
    ["Content-Type", "multipart/mixed;\n boundary=gone"],
    ["Content-Transfer-Encoding", "base64"],
  ];
  const form = (fields: Record<string, string | Blob>) => {
    const data = new FormData();
    for (const [name, value] of Object.entries(fields)) data.append(name, value);
    return data;
  };
  const files = (prefix: string) => ({
    [`${prefix}1`]: new File([PDF], "Überweisung.pdf", { type: "application/pdf" }),
    [`${prefix}2`]: new File(["x"], "logo.png", { type: "image/png" }),
  });
  const html = '<p>Grüße</p><img src="cid:logo">';

  test.each([
    [
      "SendGrid",
      (letter) => ({
        headers: headersOf(letter)
          .map((pair) => pair.join(": "))
          .join("\n"),
        charsets: '{"text":"iso-8859-1","html":"utf-8"}',
        text: new Blob([Buffer.from("Grüße", "latin1")]),
        html,
        "content-ids": '{"logo":"attachment2"}',
        ...files("attachment"),
      }),
    ],
    [
      "Mailgun",
      (letter) => ({
        "message-headers": JSON.stringify(headersOf(letter)),
        "body-plain": "Grüße",
        "stripped-text": "not this",
        "body-html": html,
        "content-id-map": '{"<logo>":"attachment-2"}',
        ...files("attachment-"),
      }),
    ],
  ])("%s's parsed fields are read, with files and character sets", async (_, fields) => {
    const { letter, post, decision } = await setUp({ outcomes: undefined });
    expect(await (await post(form(fields(letter)))).json()).toEqual({ matched: true });
    expect((await decision())?.answers[0]).toMatchObject({
      text: "Grüße",
      attachments: [{ name: "Überweisung.pdf", size: PDF.length }],
    });
  });

  test.each([
    ["SendGrid's raw mode", (raw: string) => [form({ email: raw })]],
    ["Mailgun's MIME mode", (raw: string) => [new URLSearchParams({ sender: "x", "body-mime": raw })]],
    ["curl", (raw: string) => [raw, { "content-type": "application/x-www-form-urlencoded" }]],
  ])("the raw message is read from %s", async (_, request) => {
    const { letter, post, decision } = await setUp();
    const { message } = await createTransport({ streamTransport: true, buffer: true }).sendMail(
      replyTo(letter, "Approved"),
    );
    await post(...request(String(message)));
    expect((await decision())?.outcome).toBe("approved");
  });

  test("a forged or automatic mail counts no more than it would raw, and what is no mail is refused", async () => {
    const { letter, post, decision } = await setUp();
    for (const header of [
      ["Authentication-Results", "mx; dmarc=fail"],
      ["Auto-Submitted", "auto-replied"],
    ]) {
      const fields = { "message-headers": JSON.stringify([...headersOf(letter), header]), "body-plain": "Approved" };
      expect((await post(new URLSearchParams(fields))).status).toBe(200);
    }
    for (const body of [
      form({ text: "Approved" }),
      '{"TextBody":"Approved"}',
      new URLSearchParams({ "message-headers": "[" }),
    ])
      expect((await post(body)).status).toBe(400);
    expect(await decision()).toBeNull();
  });
});

describe("the page", () => {
  test("text alone decides a freeText question", async () => {
    const { link, decision } = await setUp({ freeText: true });
    expect(await (await fetch(link)).text()).not.toMatch(/name="outcome"[^>]*required/);
    expect((await submit(link, { text: "" })).status).toBe(422);
    expect((await submit(link, { text: "Offer a voucher" })).status).toBe(200);
    expect(await decision()).toMatchObject({ text: "Offer a voucher" });
  });

  test("the same answer again is a success, and another is not", async () => {
    const { link, id, settled } = await setUp();
    const answer = { outcome: "approved", text: "Thanks" };
    const responses = [
      ...(await Promise.all([submit(link, answer), submit(link, answer)])),
      await submit(link, answer),
    ];
    for (const response of responses)
      expect([response.status, await response.text()]).toEqual([
        200,
        expect.stringContaining('role="status">Decided as'),
      ]);
    for (const other of [{ outcome: "rejected" }, { ...answer, text: "Only half" }])
      expect((await submit(link, other)).status).toBe(409);
    expect((await settled(id)).answers).toHaveLength(1);
  });

  test("a nullable enum is a list to pick from, and a date has a picker", async () => {
    const reason = { anyOf: [{ type: "string", enum: ["late", "broken"] }, { type: "null" }] };
    const properties = { reason, due_date: { type: "string", format: "date" } };
    const { link, decision } = await setUp({ form: { type: "object", properties } });
    const page = await (await fetch(link)).text();
    expect(page).toMatch(/Due date\s*<\/label><input type="date"/);
    await submit(link, { outcome: "approved", [/<select id="(\w+)"/.exec(page)[1]]: "1" });
    expect((await decision())?.data).toEqual({ reason: "broken" });
  });

  test("Markdown is drawn, and hides nothing", async () => {
    const content =
      "# Title\n\n**5*3*2** <!-- aside --> [bank](https://else.example/x) [a](javascript:b)\n\n<script>c</script>";
    const { link, url, id } = await setUp({ content, contentType: "markdown" });
    const page = await (await fetch(link)).text();
    for (const part of [
      ">Title</h2>",
      "5*3*2",
      "&lt;!-- aside",
      "(else.example)",
      "[a](javascript:b)",
      `${url}/questions/${id}`,
    ])
      expect(page).toContain(part);
    expect(page).not.toMatch(/<script|href="javascript/);
  });
});
