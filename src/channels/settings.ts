import { z } from "zod";
import { readDuration } from "../base/duration.js";
import { HandraiseError } from "../base/errors.js";
import { didYouMean } from "../base/suggest.js";
import { parseWebAddress } from "../base/web-address.js";
import { EVENT_TYPES } from "../delivery/channel.js";
import { imapSettings, SERVER, smtpSettings } from "./email/server-settings.js";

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
  botToken: z
    .string()
    .regex(/^(?:xoxe\.)?xoxb-\S+$/, 'Use the bot token, which starts with "xoxb-".')
    .refine(
      (token) => !token.startsWith("xoxe."),
      "This token rotates, and stops working after 12 hours. Use an app without token rotation.",
    ),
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
  smtp: smtpSettings.describe("The server that sends."),
  imap: imapSettings.optional().describe("The mailbox to read replies from."),
  banners: z
    .array(text)
    .optional()
    .describe("Texts that your mail gateway adds to messages. They are left out of replies."),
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

const teams = z.strictObject({
  type: z.literal("teams"),
  name,
  tenants,
  appId: z.guid("Use the application (client) id, which is a GUID.").describe("The bot's application (client) id."),
  tenantId: z.guid("Use the directory (tenant) id, which is a GUID.").describe("Your organisation's id in Entra."),
  clientSecret: text,
  channel: z
    .string()
    .regex(/^19:[^\s;]+@thread\.\w+$/, 'Write a channel\'s id, such as "19:abc@thread.tacv2".')
    .optional()
    .describe("The Teams channel for alerts, and for questions that anyone may answer."),
  cloud: z.enum(["public", "gcc-high", "dod"]).optional().describe("Default: public."),
  serviceUrl: webAddress.optional().describe("Where to send until Teams has named an address. Default: the cloud's."),
  loginUrl: webAddress.optional().describe("Gives the bot its token. Default: the cloud's."),
  openIdUrl: webAddress.optional().describe("Names the keys that sign incoming requests. Default: the cloud's."),
});

const telegram = z.strictObject({
  type: z.literal("telegram"),
  name,
  tenants,
  botToken: z.string().regex(/^[\w:-]+$/, "Use the token that BotFather gave, and nothing around it."),
  chat: z
    .union([z.int(), z.string().regex(/^-?\d+$/, "Write the chat's numeric id.")])
    .optional()
    .describe("The id of the chat for alerts, and for questions that anyone may answer."),
  apiUrl: webAddress.optional().describe("Default: https://api.telegram.org."),
});

const github = z.strictObject({
  type: z.literal("github"),
  name,
  tenants,
  repository: z.string().regex(/^[\w-]+\/(?!\.+$)[\w.-]+$/, 'Write it as "owner/name".'),
  token: z
    .string()
    .regex(/^[\w.-]+$/, "Use the token, and nothing around it.")
    .describe("May read and write the repository's issues."),
  webhookSecret: text.optional().describe("Also takes comments at once, as signed requests to /channels/NAME/events."),
  pollEvery: duration.optional().describe("How often to look for comments. Default: 30s."),
  labels: z.array(text).optional().describe("Put on each issue that is opened."),
  onlyWhenNamed: z.boolean().optional().describe("Takes only the questions that name this channel. Default: false."),
  allowPublic: z.boolean().optional().describe("Posts even if anyone can read the repository. Default: false."),
  apiUrl: webAddress.optional().describe("Default: https://api.github.com."),
});

const TYPES = [webhook, slack, email, push, teams, telegram, github] as const;

export const channelSettings = z.discriminatedUnion("type", TYPES, {
  error: "type must be webhook, slack, email, push, teams, telegram or github.",
});

export type WebhookSettings = z.infer<typeof webhook>;
export type SlackSettings = z.infer<typeof slack>;
export type EmailSettings = z.infer<typeof email>;
export type PushSettings = z.infer<typeof push>;
export type TeamsSettings = z.infer<typeof teams>;
export type TelegramSettings = z.infer<typeof telegram>;
export type GitHubSettings = z.infer<typeof github>;
export type MailServer = EmailSettings["smtp"];
export type ChannelSettings = z.infer<typeof channelSettings>;

/** The messages name fields and never quote values, which may be secrets. */
export function checkSettings<Settings extends ChannelSettings>(settings: Settings): Settings {
  const { error } = channelSettings.safeParse(settings);
  if (!error) return settings;
  const known = TYPES.find(({ shape }) => shape.type.value === settings?.type)?.shape;
  const problems = error.issues.map((issue) => {
    const field = issue.path.join(".");
    if (issue.code !== "unrecognized_keys") {
      const isMissing = issue.path.reduce<unknown>((value, key) => Object(value)[key], settings) === undefined;
      return isMissing && field !== "type" ? `${field} is missing.` : `${field}: ${issue.message}`;
    }
    const [key = ""] = issue.keys;
    const hint = didYouMean(key, Object.keys(field ? SERVER : (known ?? {})));
    return `There is no setting "${field ? `${field}.` : ""}${key.slice(0, 80)}".${hint}`;
  });
  const what = known ? `The ${settings.type} channel` : "A channel";
  throw new HandraiseError("invalid_config", `${what} is not set up correctly. ${problems.join(" ")}`);
}

function isWebAddress(value: string): boolean {
  const url = parseWebAddress(value);
  return url !== undefined && !url.username && !url.password;
}
