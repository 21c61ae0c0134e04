export type {
  Channel,
  ChannelAnswer,
  ChannelCheck,
  ChannelEvent,
  ChannelHost,
  Delivery,
  DeliveryResult,
  EventChannel,
  Notification,
  Recipient,
} from "../delivery/channel.js";
export { deliveryError } from "../delivery/delivery-error.js";
export { type Briefing, briefing } from "../questions/briefing.js";
export { email, slack, webhook } from "./built-in.js";
export type { ChannelSettings, EmailSettings, SlackSettings, WebhookSettings } from "./settings.js";
