import { z } from "zod";
import { readDuration } from "../base/duration.js";
import { HandraiseError } from "../base/errors.js";
import { didYouMean } from "../base/suggest.js";
import { parseWebAddress } from "../base/web-address.js";
import { EVENT_TYPES } from "../delivery/channel.js";

const ADDRESS = /^[^\s<>@,;"]+@[^\s<>@,;"]+$/;
const SENDER = /^(?:[^\r\n<>]*<[^\s<>@,;"]+@[^\s<>@,;"]+>|[^\s<>@,;"]+@[^\s<>@,;"]+)$/;
const BASE64_SECRET = /^(?:whsec_)?(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{4}|[A-Za-z0-9+/]{3}=|[A-Za-z0-9+/]{2}==)$/;

const text = z.string().min(1, "Must not be empty.");
const name = z
  .string()
  .regex(/^[A-Za-z0-9][\w-]{0,63}$/, "Use letters, digits, - and _.")
  .optional()
  .describe("Names the channel in questions, preferences and its routes. Default: its type.");
const tenants = z
  .union([z.literal("all"), z.array(z.string().min(1))])
  .optional()
  .describe("The named tenants whose messages may go to its shared address: a list, or all. Default: none.");
const webAddress = z.string().refine(isWebAddress, "Write an http:// or https:// address, with no user or password.");
const duration = z
  .union([z.number(), z.string()])
  .refine((value) => (readDuration(value) ?? 0) > 0, 'Write a duration such as "30s" or "7d".');
const address = z.string().regex(ADDRESS, "Write one email address.");
const sender = z.string().regex(SENDER, 'Write an address, or "Name <address>".');
const webhookSecret = z
  .string()
  .regex(BASE64_SECRET, 'A secret is "whsec_" and then base64. Make one with: echo whsec_$(openssl rand -base64 32)');

const server = {
  host: text,
  port: z.union([z.int().min(1).max(65_535), z.string().regex(/^[1-9]\d{0,4}$/, "Write a port number.")]).optional(),
  tls: z
    .enum(["implicit", "starttls", "none"])
    .optional()
    .describe("Default: implicit on ports 465 and 993, none on this machine's own address, otherwise starttls."),
  user: text.optional(),
  password: text.optional(),
};

const webhook = z.strictObject({
  type: z.literal("webhook"),
  name,
  tenants,
  url: webAddress.describe("Where events are posted."),
  secret: z
    .union([webhookSecret, z.array(webhookSecret).min(1)])
    .describe("Signs each event. List the new and the old while you rotate."),
  events: z.array(z.enum(EVENT_TYPES)).min(1).optional().describe("The events to send. Default: all."),
  timeout: duration.optional().describe("How long to wait for the receiver. Default: 15s."),
});

const slack = z.strictObject({
  type: z.literal("slack"),
  name,
  tenants,
  botToken: z.string().regex(/^(?:xoxe\.)?xoxb-\S+$/, 'Use the bot token, which starts with "xoxb-".'),
  appToken: z
    .string()
    .regex(/^xapp-\S+$/, 'Use an app-level token, which starts with "xapp-".')
    .optional()
    .describe("Takes answers by Socket Mode, which needs no public address."),
  signingSecret: text.optional().describe("Takes answers as signed requests to /channels/NAME/events."),
  channel: text
    .optional()
    .describe("The id of the Slack channel for alerts, and for questions that anyone may answer."),
  apiUrl: webAddress.optional().describe("Default: https://slack.com/api/."),
});

const email = z.strictObject({
  type: z.literal("email"),
  name,
  tenants,
  from: sender,
  to: z
    .union([address, z.array(address)])
    .optional()
    .describe("Who gets alerts, and questions that anyone may answer."),
  replyTo: sender.optional().describe("The mailbox that replies go to. Default: from."),
  smtp: z.strictObject(server).describe("The server that sends."),
  imap: z
    .strictObject({ ...server, user: text, password: text, mailbox: text.optional() })
    .optional()
    .describe("The mailbox to read replies from."),
  inboundSecret: z
    .string()
    .min(16, "Use at least 16 characters.")
    .optional()
    .describe("Takes raw replies posted to /channels/NAME/inbound with this bearer token or basic password."),
  links: z
    .enum(["answer", "inbox"])
    .optional()
    .describe("answer: a personal link is enough to decide. inbox: links lead to the inbox's login. Default: answer."),
  linksExpire: duration.optional().describe("How long a link or a reply address works. Default: 7d."),
});

const push = z.strictObject({
  type: z.literal("push"),
  name,
  key: z
    .string()
    .regex(/^[\w+/-]{43}=?$/, "A key is 32 bytes in base64. Make one with: openssl rand -base64 32")
    .describe("Signs each push. If it changes, everyone has to turn notifications on again."),
  contact: z
    .string()
    .regex(/^(?:mailto:\S+@|https:\/\/)\S+$/, "Write a mailto: or https:// address.")
    .describe("How a push service can reach you."),
  preview: z.boolean().optional().describe("false keeps a question's words off lock screens. Default: true."),
  services: z.array(webAddress).optional().describe("Push services to allow besides those of the common browsers."),
});

export const channelSettings = z.discriminatedUnion("type", [webhook, slack, email, push], {
  error: "type must be webhook, slack, email or push.",
});

export type WebhookSettings = z.infer<typeof webhook>;
export type SlackSettings = z.infer<typeof slack>;
export type EmailSettings = z.infer<typeof email>;
export type PushSettings = z.infer<typeof push>;
export type MailServer = EmailSettings["smtp"];
export type ChannelSettings = WebhookSettings | SlackSettings | EmailSettings | PushSettings;

/** The messages name fields and never quote values, which may be secrets. */
export function checkSettings<Settings extends ChannelSettings>(settings: Settings): Settings {
  const { error } = channelSettings.safeParse(settings);
  if (!error) return settings;
  const known = [webhook, slack, email, push].find(({ shape }) => shape.type.value === settings?.type)?.shape;
  const problems = error.issues.map((issue) => {
    const field = issue.path.join(".");
    if (issue.code !== "unrecognized_keys") {
      const isMissing = issue.path.reduce<unknown>((value, key) => Object(value)[key], settings) === undefined;
      return isMissing && field !== "type" ? `${field} is missing.` : `${field}: ${issue.message}`;
    }
    const [key = ""] = issue.keys;
    const hint = didYouMean(key, Object.keys(field ? server : (known ?? {})));
    return `There is no setting "${field ? `${field}.` : ""}${key.slice(0, 80)}".${hint}`;
  });
  const what = known ? `The ${settings.type} channel` : "A channel";
  throw new HandraiseError("invalid_config", `${what} is not set up correctly. ${problems.join(" ")}`);
}

function isWebAddress(value: string): boolean {
  const url = parseWebAddress(value);
  return url !== undefined && !url.username && !url.password;
}
