import { html } from "hono/html";
import { oneLine, printable } from "../../base/printable.js";
import { briefing, type Remark } from "../../questions/briefing.js";
import { conversationText } from "../../questions/remark-text.js";
import type { Question } from "../../questions/types.js";
import { isInboxOnly, truncate } from "../shared/wording.js";

/** A mail as plain text and as HTML. */
export interface MailContent {
  subject: string;
  text: string;
  html: string;
}

/** How one recipient can answer one question. */
export interface AnswerMethods {
  link: string | null;
  /** Whether the link answers without a login. */
  isPersonal: boolean;
  /** Set where a reply by mail would be read. */
  replyToken: string | null;
}

/** Every mail starts and ends with these, which shows where its quote lies in a reply, whatever the client. */
export const OPENING = "[Message from Handraise]";
export const ENDING = "[End of message from Handraise]";

/** Mail clients clip messages at about 100 KB, and the link would go with the end. */
const LONGEST_CONTENT = 15_000;
const LONGEST_MESSAGE = 4000;
const LONGEST_CONVERSATION = 8000;
const LONGEST_IN_DIGEST = 1000;
const KEEP_TO_YOURSELF = "Do not forward this message: whoever has it can answer as you.";
const BUTTON =
  "display:inline-block;padding:12px 20px;background:#1d4ed8;color:#fff;border-radius:6px;text-decoration:none";

export type Html = ReturnType<typeof html>;
type Paragraph = { text: string; html: Html };
type Part = Paragraph | "" | false | null | undefined;
/** How many characters of each a mail shows. */
type SizeLimits = { message: number; content: number; remarks: number };

export function subjectOf({ message, id }: Question): string {
  // With the id, clients do not fold two questions of one wording into one conversation.
  return `${oneLine(message, 100).replaceAll("=?", "= ?")} [${id.slice(0, 8)}]`;
}

export function questionMail(
  question: Question,
  person: string | null,
  { link, isPersonal, replyToken }: AnswerMethods,
  { lead, fullText }: { lead?: string; fullText: string },
): MailContent {
  const { choices, form } = question;
  const sizes = { message: LONGEST_MESSAGE, content: LONGEST_CONTENT, remarks: LONGEST_CONVERSATION };
  const options = choices.map(({ name, description }) => `- ${name}${description ? `: ${description}` : ""}`);
  const byReply = `${link ? "Or reply" : "Reply"} to this message${choices.length > 0 ? " with your choice" : ""}.`;
  const canReply = replyToken !== null && !form && !isInboxOnly(question);
  return compose(subjectOf(question), replyToken, [
    lead && paragraph(lead),
    ...briefingParts(question, person, sizes, link ?? fullText),
    options.length > 0 && paragraph(`Choices:\n${options.join("\n")}`),
    link && button("Review and answer", link),
    canReply && paragraph(byReply),
    isPersonal && small(KEEP_TO_YOURSELF),
    !link && !canReply && !isInboxOnly(question) && paragraph(`To answer, run: handraise answer ${question.id}`),
  ]);
}

/** Without a link, an entry shows its content and offers a new mail that carries its own token. */
export function digestMail(
  message: string,
  entries: Array<{ question: Question } & AnswerMethods>,
  { replyTo, token, more }: { replyTo: string; token: string | null; more: string | null },
): MailContent {
  const paragraphs = entries.flatMap(({ question, link, replyToken }) => {
    if (link) return [heading(oneLine(question.message, 200)), button("Review and answer", link)];
    const sizes = { message: 200, content: LONGEST_IN_DIGEST, remarks: LONGEST_IN_DIGEST };
    const mailto = `mailto:${replyTo}?subject=${encodeURIComponent(`Answer ${replyToken}`)}`;
    return [
      ...briefingParts(question, null, sizes, `handraise show ${question.id}`),
      paragraph(question.outcomes.length > 0 ? `Choices: ${question.outcomes.join(", ")}` : ""),
      replyToken ? button("Answer by mail", mailto) : paragraph(`To answer, run: handraise answer ${question.id}`),
    ];
  });
  const warning = entries.some(({ isPersonal }) => isPersonal) && small(KEEP_TO_YOURSELF);
  return compose(message, token, [paragraph(message), ...paragraphs, more && paragraph(more), warning]);
}

export function shortMail(subject: string, text: string): MailContent {
  return compose(subject, null, [paragraph(text)]);
}

/** Says what came of a reply, and what others have said since the mail that it answered. */
export function responseMail(
  subject: string,
  text: string,
  replyToken: string | null,
  { news, fullText }: { news: Remark[]; fullText: string },
): MailContent {
  const said = conversationText(news, (all) => truncate(all, LONGEST_CONVERSATION));
  return compose(subject, replyToken, [paragraph(text), verbatim(said.text), said.isCut && cutShort(fullText)]);
}

function briefingParts(question: Question, person: string | null, sizes: SizeLimits, fullText: string): Part[] {
  const { message, content, remarks, facts } = briefing(question, { person });
  const said = conversationText(remarks, (all) => truncate(all, sizes.remarks));
  const isCut = said.isCut || message.length > sizes.message || (content?.text.length ?? 0) > sizes.content;
  return [
    heading(truncate(message, sizes.message)),
    content && verbatim(truncate(content.text, sizes.content)),
    said.text && paragraph("Said so far:"),
    verbatim(said.text),
    isCut && cutShort(fullText),
    paragraph(facts.map(({ text }) => text).join("\n")),
  ];
}

function cutShort(fullText: string): Paragraph {
  return paragraph(`Cut short. Read all of it before you decide: ${fullText}`);
}

function compose(subject: string, replyToken: string | null, parts: Part[]): MailContent {
  const ending = replyToken ? `Reference: ${replyToken}\n${ENDING}` : ENDING;
  const all = [small(OPENING), ...parts, small(ending)];
  const body = all.flatMap((part) => (part ? [part] : [])).filter(({ text }) => text !== "");
  const page = html`<!doctype html><html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1"></head>
<body style="font:16px/1.5 system-ui,sans-serif;max-width:640px;margin:0 auto;padding:16px">
${body.map((part) => part.html)}</body></html>`;
  return { subject, text: `${body.map(({ text }) => text).join("\n\n")}\n`, html: String(page) };
}

/** Also defuses `OPENING` and `ENDING` in a question's text, where they would make a reply's quote end early. */
function displayed(text: string): string {
  return printable(text).replace(/\[((?:End of message|Message) from Handraise)\]/g, "($1)");
}

function lines(text: string): Html[] {
  return text.split("\n").map((line, index) => html`${index > 0 && html`<br>`}${line}`);
}

function paragraph(given: string): Paragraph {
  const text = displayed(given);
  return { text, html: html`<p>${lines(text)}</p>\n` };
}

function heading(given: string): Paragraph {
  const text = displayed(given);
  return { text, html: html`<p style="font-size:18px;font-weight:600">${lines(text)}</p>\n` };
}

function verbatim(given: string): Paragraph {
  const text = displayed(given);
  const style =
    "white-space:pre-wrap;overflow-wrap:anywhere;background:#f3f4f6;color:#111;padding:12px;border-radius:6px";
  return { text, html: html`<pre style="${style}">\n${text}</pre>\n` };
}

function small(text: string): Paragraph {
  return { text, html: html`<p style="font-size:12px;color:#6b7280">${lines(text)}</p>\n` };
}

function button(label: string, url: string): Paragraph {
  return { text: `${label}: ${url}`, html: html`<p><a href="${url}" style="${BUTTON}">${label}</a></p>\n` };
}
