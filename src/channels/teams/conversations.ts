import type { ChannelHost } from "../../delivery/channel.js";
import type { Viewer } from "../../questions/briefing.js";
import type { Question } from "../../questions/types.js";
import { FOLLOW_MESSAGES_MS, type Shown } from "../shared/responder.js";
import { describeSettlement } from "../shared/wording.js";
import { type Conversation, splitThread } from "./activity.js";
import { questionCard, type Redraw } from "./cards.js";
import type { Card } from "./elements.js";
import type { TeamsApi } from "./teams-api.js";

export type Posted = Conversation & { message: string };

/** Sends cards, and remembers where people are and which question each message is about. */
export class Conversations {
  constructor(
    private readonly api: TeamsApi,
    private readonly host: ChannelHost,
    private readonly defaultServiceUrl: string,
  ) {}

  /** Call it only with what a verified activity says. `user` is for a personal chat. */
  async learn(conversation: Conversation, user: string | undefined): Promise<void> {
    const key = user ? `chat:${user.toLowerCase()}` : "region";
    const value = user ? conversation : { ...conversation, id: "" };
    const known = await this.host.memory.get<Conversation>(key);
    if (known?.id !== value.id || known.serviceUrl !== value.serviceUrl) await this.remember(key, value);
  }

  async chatWith(user: string): Promise<Conversation> {
    const known = await this.host.memory.get<Conversation>(`chat:${user.toLowerCase()}`);
    if (known) return known;
    const opened = await this.api.openChat((await this.named("")).serviceUrl, user);
    await this.learn(opened, user);
    return opened;
  }

  async named(id: string): Promise<Conversation> {
    const region = await this.host.memory.get<Conversation>("region");
    return { serviceUrl: region?.serviceUrl ?? this.defaultServiceUrl, id };
  }

  async send(to: Conversation, card: Card, summary: string, shown?: Shown): Promise<Posted> {
    const message = await this.api.send(to, card, summary);
    if (shown) await this.remember(shownKey(to, message), shown, shown.questionId);
    return { serviceUrl: to.serviceUrl, id: to.id, message };
  }

  async sendQuestion(to: Conversation, question: Question, viewer: Viewer, redraw?: Redraw): Promise<Posted> {
    const shown = { questionId: question.id, version: question.version };
    const card = questionCard(question, viewer, this.host.publicUrl, redraw);
    const posted = await this.send(to, card, question.message, shown);
    await this.remember(`latest:${to.id}`, shown, question.id);
    return posted;
  }

  /** For a card that the outbox has no receipt of. */
  async sendAgain(to: Conversation, question: Question, viewer: Viewer, redraw?: Redraw): Promise<void> {
    const posted = await this.sendQuestion(to, question, viewer, redraw);
    const key = extrasKey(to, question);
    await this.remember(key, [...((await this.host.memory.get<Posted[]>(key)) ?? []), posted], question.id);
  }

  /** Replaces a settled question's cards in one chat or channel with ones that say how it ended. */
  async close(posted: Posted, question: Question): Promise<void> {
    const extras = (await this.host.memory.get<Posted[]>(extrasKey(posted, question))) ?? [];
    const card = questionCard(question, {}, this.host.publicUrl);
    for (const one of [posted, ...extras]) await this.api.replace(one, one.message, card, describeSettlement(question));
  }

  shownIn(conversation: Conversation, message: string): Promise<Shown | undefined> {
    return this.host.memory.get(shownKey(conversation, message));
  }

  latestIn({ id }: Conversation): Promise<Shown | undefined> {
    return this.host.memory.get(`latest:${id}`);
  }

  private remember(key: string, value: Shown | Conversation | Posted[], questionId?: string): Promise<void> {
    return this.host.memory.set(key, { value, questionId, keepMs: FOLLOW_MESSAGES_MS });
  }
}

function shownKey({ id }: Conversation, message: string): string {
  return `shown:${splitThread(id).base}:${message}`;
}

function extrasKey({ id }: Conversation, question: Question): string {
  return `extras:${splitThread(id).base}:${question.id}`;
}
