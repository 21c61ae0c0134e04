export type {
  Channel,
  ChannelAnswer,
  ChannelCheck,
  ChannelEvent,
  ChannelHost,
  ChannelMemory,
  Delivery,
  DeliveryResult,
  EventChannel,
  Notification,
  Recipient,
} from "../delivery/channel.js";
export { deliveryError } from "../delivery/delivery-error.js";
export { type Briefing, briefing } from "../questions/briefing.js";
export { conversationText } from "../questions/remark-text.js";
export { email, push, slack, webhook } from "./built-in.js";
export type { ChannelSettings, EmailSettings, PushSettings, SlackSettings, WebhookSettings } from "./settings.js";
export { type Form, type FormField, formOf } from "./shared/form-fields.js";
export { describeAnswer, describeSettlement, isRefusal } from "./shared/wording.js";
