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
  Invitation,
  Notification,
  Recipient,
} from "../delivery/channel.js";
export { deliveryError } from "../delivery/delivery-error.js";
export { type Briefing, briefing } from "../questions/briefing.js";
export { conversationText } from "../questions/remark-text.js";
export { describeGrant, grantChoices } from "../rules/grants/offers.js";
export { email, github, push, slack, teams, telegram, tickets, webhook } from "./built-in.js";
export type {
  ChannelSettings,
  EmailSettings,
  GitHubSettings,
  PushSettings,
  SlackSettings,
  TeamsSettings,
  TelegramSettings,
  WebhookSettings,
} from "./settings.js";
export { type Form, type FormField, formOf } from "./shared/form-fields.js";
export { describeAnswer, describeSettlement, isRefusal } from "./shared/wording.js";
export type { TicketComment, TicketPost, TicketSystem } from "./tickets/ticket-system.js";
