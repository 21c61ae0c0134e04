import { HandraiseError, messageOf } from "../../base/errors.js";
import { parseJsonObject } from "../../base/parse-json.js";

/** A posted form. Values are bytes, because SendGrid leaves each in the character set of the mail. */
type Fields = Map<string, { bytes: Buffer; filename?: string; contentType?: string }>;

/** What a service has parsed out of a mail. `contentIds` gives the field of each file that the HTML refers to. */
interface Parsed {
  headers: string[];
  text?: string;
  html?: string;
  contentIds: Record<string, unknown>;
}

/** These described the body as it first came, which the service has decoded. */
const ABOUT_BODY = /^(?:content-(?!type:\s*multipart\/report)|mime-version)/i;
const EXPECTED = "Post a raw message, or the form of SendGrid's Inbound Parse or of a Mailgun route that forwards.";

/**
 * The message in what a mail service has posted: the body itself, or a form from SendGrid or Mailgun. Anything else is
 * `invalid_input`, so that the service reports it and no reply is lost in silence.
 */
export async function mailPostedIn(body: Buffer, contentType: string): Promise<Buffer> {
  const start = body.subarray(0, 200).toString();
  if (/^\s*[{[]/.test(start)) throw new HandraiseError("invalid_input", `JSON is not read. ${EXPECTED}`);
  // curl calls every body a form, unless it is told otherwise.
  const isEncoded = /^application\/x-www-form-urlencoded/i.test(contentType) && /^[\w%+.-]+=/.test(start);
  if (!isEncoded && !/^multipart\/form-data/i.test(contentType)) return body;
  try {
    const fields = isEncoded ? encodedFields(body) : await multipartFields(body, contentType);
    return (fields.get("email") ?? fields.get("body-mime"))?.bytes ?? (await compose(parsedIn(fields), fields));
  } catch (error) {
    throw new HandraiseError("invalid_input", `The form holds no mail: ${messageOf(error)} ${EXPECTED}`);
  }
}

function encodedFields(body: Buffer): Fields {
  const entries = [...new URLSearchParams(body.toString())];
  return new Map(entries.map(([name, value]) => [name, { bytes: Buffer.from(value) }]));
}

/** `formData` reads text as UTF-8, so each byte travels through it as the Latin-1 character of that number. */
async function multipartFields(body: Buffer, contentType: string): Promise<Fields> {
  const form = await new Response(body.toString("latin1"), { headers: { "content-type": contentType } }).formData();
  const bytesOf = (text: string): Buffer => Buffer.from(text, "latin1");
  const fields: Fields = new Map();
  for (const [name, value] of form) {
    if (typeof value === "string") fields.set(name, { bytes: bytesOf(value) });
    else {
      const filename = /^[\0-\xff]*$/.test(value.name) ? bytesOf(value.name).toString() : value.name;
      fields.set(name, { bytes: bytesOf(await value.text()), filename, contentType: value.type });
    }
  }
  return fields;
}

function parsedIn(fields: Fields): Parsed {
  const objectIn = (name: string): Record<string, unknown> => parseJsonObject(String(fields.get(name)?.bytes)) ?? {};
  const charsets = objectIn("charsets");
  const textOf = (name: string): string | undefined =>
    fields.has(name) ? new TextDecoder(String(charsets[name] || "utf-8")).decode(fields.get(name)?.bytes) : undefined;
  const fromSendGrid = textOf("headers");
  if (fromSendGrid)
    return {
      headers: headerLines(fromSendGrid),
      text: textOf("text"),
      html: textOf("html"),
      contentIds: objectIn("content-ids"),
    };
  const fromMailgun = textOf("message-headers");
  if (!fromMailgun) throw new Error("It has no headers.");
  if (fields.has("attachments")) throw new Error("Its attachments were stored, and not sent along.");
  const pairs: Array<[string, unknown]> = JSON.parse(fromMailgun);
  return {
    headers: pairs.map(([name, value]) => `${name}: ${value}`.replace(/\s*[\r\n]\s*/g, " ")),
    text: textOf("body-plain"),
    html: textOf("body-html"),
    contentIds: objectIn("content-id-map"),
  };
}

/** A message again, so that every reply is read in one way. */
async function compose({ headers, text, html, contentIds }: Parsed, fields: Fields): Promise<Buffer> {
  const { createTransport } = await import("nodemailer");
  const attachments = [...fields]
    .filter(([name]) => /^attachment-?\d+$/.test(name))
    .map(([name, { bytes, filename, contentType }]) => {
      const cid = Object.keys(contentIds)
        .find((id) => contentIds[id] === name)
        ?.replace(/^<|>$/g, "");
      return { content: bytes, filename, contentType, cid: cid && html?.includes(`cid:${cid}`) ? cid : undefined };
    });
  const composer = createTransport({ streamTransport: true, buffer: true, newline: "windows" });
  const message = (await composer.sendMail({ text, html, attachments })).message as Buffer;
  const end = message.indexOf("\r\n\r\n");
  const head = [
    ...headers.filter((line) => !ABOUT_BODY.test(line)),
    ...headerLines(message.subarray(0, end).toString()).filter((line) => ABOUT_BODY.test(line)),
  ];
  return Buffer.concat([Buffer.from(head.join("\r\n")), message.subarray(end)]);
}

/** A header to a line. */
function headerLines(block: string): string[] {
  return block
    .replace(/\r?\n(?=[ \t])/g, "")
    .split(/\r?\n/)
    .filter(Boolean);
}
