import { readDuration } from "../base/duration.js";
import type { AnyChannel, Channel, EventChannel } from "../delivery/channel.js";
import { EmailChannel } from "./email/email-channel.js";
import { GitHubIssues } from "./github/github-issues.js";
import { type PushChannel, WebPushChannel } from "./push/push-channel.js";
import {
  type ChannelSettings,
  checkSettings,
  type EmailSettings,
  type GitHubSettings,
  type PushSettings,
  type SlackSettings,
  type TeamsSettings,
  type TelegramSettings,
  type WebhookSettings,
} from "./settings.js";
import { SlackChannel } from "./slack/slack-channel.js";
import { TeamsChannel } from "./teams/teams-channel.js";
import { TelegramChannel } from "./telegram/telegram-channel.js";
import { TicketChannel } from "./tickets/ticket-channel.js";
import type { TicketOptions, TicketSystem } from "./tickets/ticket-system.js";
import { WebhookChannel } from "./webhook/webhook-channel.js";

/** Posts signed events, by Standard Webhooks. */
export function webhook(settings: Omit<WebhookSettings, "type">): EventChannel {
  return new WebhookChannel(checkSettings({ ...settings, type: "webhook" }));
}

/** Asks in Slack, and takes answers from buttons, dialogs and threads. */
export function slack(settings: Omit<SlackSettings, "type">): Channel {
  return new SlackChannel(checkSettings({ ...settings, type: "slack" }));
}

/** Asks by email, and takes answers from personal links and replies. */
export function email(settings: Omit<EmailSettings, "type">): Channel {
  return new EmailChannel(checkSettings({ ...settings, type: "email" }));
}

/** Sends notifications to the browsers and phones that people have turned them on for, in the inbox. */
export function push(settings: Omit<PushSettings, "type">): PushChannel {
  return new WebPushChannel(checkSettings({ ...settings, type: "push" }));
}

/** Asks in Microsoft Teams, and takes answers from cards and replies. */
export function teams(settings: Omit<TeamsSettings, "type">): Channel {
  return new TeamsChannel(checkSettings({ ...settings, type: "teams" }));
}

/** Asks in Telegram, and takes answers from buttons and replies. It needs no public address. */
export function telegram(settings: Omit<TelegramSettings, "type">): Channel {
  return new TelegramChannel(checkSettings({ ...settings, type: "telegram" }));
}

/** Asks in the issues of a GitHub repository, and takes answers from comments. */
export function github(settings: Omit<GitHubSettings, "type">): Channel {
  const checked = checkSettings({ ...settings, type: "github" });
  const pollEveryMs = checked.pollEvery === undefined ? undefined : readDuration(checked.pollEvery);
  return tickets(new GitHubIssues(checked), { ...checked, pollEveryMs });
}

/** Asks in an issue tracker of your own, and takes answers from comments. */
export function tickets(system: TicketSystem, options: TicketOptions = {}): Channel {
  return new TicketChannel(system, options);
}

export function channelFrom(given: ChannelSettings): AnyChannel {
  const settings = checkSettings(given);
  if (settings.type === "webhook") return webhook(settings);
  if (settings.type === "push") return push(settings);
  if (settings.type === "teams") return teams(settings);
  if (settings.type === "telegram") return telegram(settings);
  if (settings.type === "github") return github(settings);
  return settings.type === "slack" ? slack(settings) : email(settings);
}
