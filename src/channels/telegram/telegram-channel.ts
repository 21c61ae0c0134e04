import { setTimeout as sleep } from "node:timers/promises";
import { DAY_MS } from "../../base/duration.js";
import type { Json } from "../../base/values.js";
import type {
  Channel,
  ChannelCheck,
  ChannelHost,
  Delivery,
  DeliveryResult,
  Invitation,
  Notification,
} from "../../delivery/channel.js";
import { deliveryError, retryingOf } from "../../delivery/delivery-error.js";
import type { Question } from "../../questions/types.js";
import type { TelegramSettings } from "../settings.js";
import { HostedChannel } from "../shared/hosted-channel.js";
import { note } from "../shared/paragraphs.js";
import { runCheck } from "../shared/run-check.js";
import { type KeptConnection, stayConnected } from "../shared/stay-connected.js";
import { Chats, type Place } from "./chats.js";
import { compose, digest } from "./messages.js";
import { TelegramApi, type Update, type User } from "./telegram-api.js";
import { Updates } from "./updates.js";

const POLL_SECONDS = 25;
const UPDATES_PER_POLL = 100;
const UPDATES_KEPT_MS = DAY_MS;
const SHORTEST_POLL_MS = 100;
const UPDATES = ["message", "edited_message", "callback_query"];

export class TelegramChannel extends HostedChannel implements Channel {
  readonly polls = true;
  private readonly api: TelegramApi;
  private readonly group: string | undefined;
  private updates: Updates | undefined;
  private polling: KeptConnection | undefined;

  constructor({ name, tenants, botToken, apiUrl, chat }: TelegramSettings) {
    super("telegram", name, tenants);
    this.api = new TelegramApi(botToken, apiUrl);
    this.group = chat?.toString();
  }

  override attach(host: ChannelHost): void {
    super.attach(host);
    this.updates = new Updates(this.api, host, this.chats);
  }

  async deliver(delivery: Delivery): Promise<DeliveryResult> {
    const { question, person } = delivery;
    return { receipt: await this.chats.sendCard(this.destination(delivery), question, { person }) };
  }

  async settled({ question, receipt }: { question: Question; receipt: Json }): Promise<void> {
    const { chat, message } = receipt as Place;
    await this.chats.close(chat, question, message);
  }

  async notify(notification: Notification): Promise<void> {
    const { type, message, questions, more, receipt } = notification;
    const chat = this.destination(notification);
    const card = receipt as Place | null;
    if (card?.chat === chat) {
      // A reply to a reminder answers the version on the card, so the reminder repeats the question.
      const words = compose([note(message), ...questions.map((question) => note(question.message))]);
      await this.chats.send(chat, words, { under: card.message, topic: await this.chats.topicOf(card) });
    } else {
      await this.chats.send(chat, digest(message, type === "alert" ? [] : questions, more, this.host.publicUrl));
      if (type === "digest") await this.chats.setLatest(chat, questions);
    }
  }

  async invite(code: string): Promise<Invitation> {
    const { username } = await this.api.call<User>("getMe");
    return {
      url: `https://t.me/${username}?start=${code}`,
      instructions: `Open the link and press Start, or send "/start ${code}" to @${username} in Telegram.`,
    };
  }

  async start(): Promise<void> {
    const poll = (connected: () => void, signal: AbortSignal): Promise<void> => this.poll(connected, signal);
    this.polling = stayConnected(`The channel "${this.name}"`, this.host.log, poll);
    await this.polling.ready;
  }

  async stop(): Promise<void> {
    await this.polling?.stop();
  }

  /** It never calls `getUpdates`, which would cut off a server that is polling. */
  async check(): Promise<ChannelCheck[]> {
    const { api, group } = this;
    const token = await runCheck(async () => `The bot token works, as @${(await api.call<User>("getMe")).username}.`);
    if (!token.ok) return [token];
    const polling = runCheck(async () => {
      if ((await api.call<{ url?: string }>("getWebhookInfo")).url)
        throw new Error("The bot has a webhook, so it cannot be polled. Use another bot, or call deleteWebhook.");
      return "Answers are taken while `handraise serve` or `handraise worker` runs.";
    });
    const shared = runCheck(async () => {
      if (group === undefined) return "No chat is set, so Telegram gets only the questions that are assigned.";
      const { title = group } = await api.call<{ title?: string }>("getChat", { chat_id: Number(group) });
      return `The bot is in the chat ${title}.`;
    });
    return [token, await polling, await shared];
  }

  private get chats(): Chats {
    return new Chats(this.api, this.host);
  }

  /** An offset makes Telegram forget the updates before it, so it moves only past what is stored. */
  private async poll(connected: () => void, signal: AbortSignal): Promise<void> {
    const waiting = { timeoutMs: (POLL_SECONDS + 10) * 1000, signal };
    let offset: number | undefined;
    for (let timeout = 0; !signal.aborted; timeout = POLL_SECONDS) {
      const startedAt = performance.now();
      const askedAt = this.host.clock.now();
      const updates = await this.api
        .call<Update[]>("getUpdates", { offset, timeout, allowed_updates: UPDATES }, waiting)
        .catch(async (error: unknown) => {
          await sleep(retryingOf(error).retryAfterMs ?? 0, undefined, { signal });
          throw error;
        });
      await this.updates?.receive(updates);
      const last = updates.at(-1);
      // Dropped once it has done its work: after a quiet week, Telegram may number the next update lower.
      offset = last && last.update_id + 1;
      if (updates.length < UPDATES_PER_POLL) await this.host.caughtUp(askedAt, POLL_SECONDS * 1000, UPDATES_KEPT_MS);
      connected();
      const wasInstant = timeout > 0 && updates.length === 0 && performance.now() - startedAt < SHORTEST_POLL_MS;
      if (wasInstant) await sleep(SHORTEST_POLL_MS, undefined, { signal });
    }
  }

  /** An assigned question goes to its person only: the shared chat may hold people who should not see it. */
  private destination({ person, recipient }: Delivery | Notification): string {
    const chat = person === null ? this.group : recipient?.contacts.telegram;
    if (chat !== undefined && (person === null || /^\d+$/.test(chat))) return chat;
    const problem =
      person === null
        ? "No Telegram chat is set for what is not addressed to a person."
        : `${person} has no numeric Telegram user id. Link them with \`handraise people invite\`.`;
    throw deliveryError(problem, { unreachable: true });
  }
}
