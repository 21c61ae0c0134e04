import type { ChannelHost } from "../../delivery/channel.js";
import type { Viewer } from "../../questions/briefing.js";
import type { Question } from "../../questions/types.js";
import { settlementOf } from "../shared/paragraphs.js";
import { FOLLOW_MESSAGES_MS, type Shown, shownOf } from "../shared/responder.js";
import { card, compose, type Outgoing } from "./messages.js";
import { type Message, type TelegramApi, telegramSaid } from "./telegram-api.js";

export type Place = { chat: string; message: number };
/** With `outcome`, the message asks for the words that go with it. */
export type Topic = Shown & { outcome?: string };
type Extra = { message: number; isCard: boolean };

const NOTHING_TO_CHANGE = /message is not modified|message to edit not found/;

/** Sends messages, and remembers which question each is about. */
export class Chats {
  constructor(
    private readonly api: TelegramApi,
    private readonly host: ChannelHost,
  ) {}

  async send(
    chat: string,
    outgoing: Outgoing,
    { under, topic }: { under?: number; topic?: Topic } = {},
  ): Promise<Place> {
    const reply = under && { reply_parameters: { message_id: under, allow_sending_without_reply: true } };
    const sent = await this.api.call<Message>("sendMessage", { chat_id: Number(chat), ...outgoing, ...reply });
    const place = { chat, message: sent.message_id };
    if (topic) await this.remember(`topic:${this.idOf(place)}`, topic, topic.questionId);
    return place;
  }

  async sendCard(chat: string, question: Question, viewer: Viewer, notice?: string): Promise<Place> {
    const topic = shownOf(question);
    const place = await this.send(chat, card(question, viewer, this.host.publicUrl, notice), { topic });
    await this.setLatest(chat, [question]);
    return place;
  }

  /** For a message with buttons that the outbox has no receipt of. */
  async closeLater({ chat, message }: Place, questionId: string, isCard: boolean): Promise<void> {
    const key = this.extrasKey(chat, questionId);
    const extras = (await this.host.memory.get<Extra[]>(key)) ?? [];
    await this.remember(key, [...extras, { message, isCard }], questionId);
  }

  /** Takes the buttons from a settled question's messages in one chat, and says how it ended. */
  async close(chat: string, question: Question, delivered?: number): Promise<void> {
    const key = this.extrasKey(chat, question.id);
    const extras = (await this.host.memory.get<Extra[]>(key)) ?? [];
    for (const { message, isCard } of delivered ? [{ message: delivered, isCard: true }, ...extras] : extras) {
      const closed = isCard ? card(question, {}, this.host.publicUrl) : compose([settlementOf(question)]);
      const edit = { chat_id: Number(chat), message_id: message, ...closed, reply_markup: { inline_keyboard: [] } };
      await this.api.call("editMessageText", edit).catch((error: unknown) => {
        if (!telegramSaid(error, NOTHING_TO_CHANGE)) throw error;
      });
    }
    if (extras.length > 0) await this.host.memory.delete(key);
  }

  topicOf(place: Place): Promise<Topic | undefined> {
    return this.host.memory.get(`topic:${this.idOf(place)}`);
  }

  /** The questions of the last card or digest in a chat. */
  async latestIn(chat: string): Promise<Shown[]> {
    return (await this.host.memory.get(`latest:${this.api.bot}:${chat}`)) ?? [];
  }

  async setLatest(chat: string, questions: Question[]): Promise<void> {
    const [first] = questions;
    if (first) await this.remember(`latest:${this.api.bot}:${chat}`, questions.map(shownOf), first.id);
  }

  idOf({ chat, message }: Place): string {
    return `${this.api.bot}:${chat}:${message}`;
  }

  private extrasKey(chat: string, questionId: string): string {
    return `extras:${this.api.bot}:${chat}:${questionId}`;
  }

  private remember(key: string, value: Topic | Shown[] | Extra[], questionId: string): Promise<void> {
    return this.host.memory.set(key, { value, questionId, keepMs: FOLLOW_MESSAGES_MS });
  }
}
