import type { ChannelHost } from "../../delivery/channel.js";
import type { Viewer } from "../../questions/briefing.js";
import type { Question } from "../../questions/types.js";
import { FOLLOW_MESSAGES_MS, type Shown, shownOf } from "../shared/responder.js";
import { describeSettlement } from "../shared/wording.js";
import { splitThread, type TeamsChat } from "./activity.js";
import { questionCard, type Redraw } from "./cards.js";
import type { Card } from "./elements.js";
import type { TeamsApi } from "./teams-api.js";

export type Posted = TeamsChat & { message: string };

/** Sends cards, and remembers where people are and which question each message is about. */
export class Conversations {
  constructor(
    private readonly api: TeamsApi,
    private readonly host: ChannelHost,
    private readonly defaultServiceUrl: string,
  ) {}

  /** Call it only with what a verified activity says. `user` is for a personal chat. */
  async learn(conversation: TeamsChat, user: string | undefined): Promise<void> {
    const key = user ? `chat:${user.toLowerCase()}` : "region";
    const value = user ? conversation : { ...conversation, id: "" };
    const known = await this.host.memory.get<TeamsChat>(key);
    if (known?.id !== value.id || known.serviceUrl !== value.serviceUrl) await this.remember(key, value);
  }

  async chatWith(user: string): Promise<TeamsChat> {
    const known = await this.host.memory.get<TeamsChat>(`chat:${user.toLowerCase()}`);
    if (known) return known;
    const opened = await this.api.openChat((await this.named("")).serviceUrl, user);
    await this.learn(opened, user);
    return opened;
  }

  async named(id: string): Promise<TeamsChat> {
    const region = await this.host.memory.get<TeamsChat>("region");
    return { serviceUrl: region?.serviceUrl ?? this.defaultServiceUrl, id };
  }

  async send(to: TeamsChat, card: Card, summary: string, shown?: Shown): Promise<Posted> {
    const message = await this.api.send(to, card, summary);
    if (shown) await this.remember(shownKey(to, message), shown, shown.questionId);
    return { serviceUrl: to.serviceUrl, id: to.id, message };
  }

  async sendQuestion(to: TeamsChat, question: Question, viewer: Viewer, redraw?: Redraw): Promise<Posted> {
    const card = questionCard(question, viewer, this.host.publicUrl, redraw);
    const posted = await this.send(to, card, question.message, shownOf(question));
    await this.setLatest(to, [question]);
    return posted;
  }

  /** For a card that the outbox has no receipt of. */
  async sendAgain(to: TeamsChat, question: Question, viewer: Viewer, redraw?: Redraw): Promise<void> {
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

  shownIn(conversation: TeamsChat, message: string): Promise<Shown | undefined> {
    return this.host.memory.get(shownKey(conversation, message));
  }

  /** The questions of the last card or digest in a chat. */
  async latestIn({ id }: TeamsChat): Promise<Shown[]> {
    return (await this.host.memory.get(`latest:${id}`)) ?? [];
  }

  async setLatest({ id }: TeamsChat, questions: Question[]): Promise<void> {
    const [first] = questions;
    if (first) await this.remember(`latest:${id}`, questions.map(shownOf), first.id);
  }

  private remember(key: string, value: Shown | Shown[] | TeamsChat | Posted[], questionId?: string): Promise<void> {
    return this.host.memory.set(key, { value, questionId, keepMs: FOLLOW_MESSAGES_MS });
  }
}

function shownKey({ id }: TeamsChat, message: string): string {
  return `shown:${splitThread(id).base}:${message}`;
}

function extrasKey({ id }: TeamsChat, question: Question): string {
  return `extras:${splitThread(id).base}:${question.id}`;
}
