import type { AnyChannel, Channel, EventChannel } from "../delivery/channel.js";
import { EmailChannel } from "./email/email-channel.js";
import { type PushChannel, WebPushChannel } from "./push/push-channel.js";
import {
  type ChannelSettings,
  checkSettings,
  type EmailSettings,
  type PushSettings,
  type SlackSettings,
  type WebhookSettings,
} from "./settings.js";
import { SlackChannel } from "./slack/slack-channel.js";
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

export function channelFrom(given: ChannelSettings): AnyChannel {
  const settings = checkSettings(given);
  if (settings.type === "webhook") return webhook(settings);
  if (settings.type === "push") return push(settings);
  return settings.type === "slack" ? slack(settings) : email(settings);
}
