import { HandraiseError, messageOf } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { oneLine } from "../../base/printable.js";
import type { ChannelHost } from "../../delivery/channel.js";
import type { AnswerInput, Question } from "../../questions/types.js";
import { grantChoices } from "../../rules/grants/offers.js";
import { EDIT_IS_NO_ANSWER, greet, linkByCode, NOT_AN_ANSWER } from "../shared/linking.js";
import { note } from "../shared/paragraphs.js";
import { type Action, Responder, type Result, strayWords, type Words } from "../shared/responder.js";
import type { Chats, Place } from "./chats.js";
import { button, type Command, compose, grantOffer, readCommand } from "./messages.js";
import type { Message, Press, TelegramApi, Update } from "./telegram-api.js";

const LONGEST_ALERT = 200;
const START = /^\/(?:start|help)(?:@\w+)?(?:\s+(\S+))?\s*$/;

/** What people press and write, and what they are told in return. */
export class Updates {
  private readonly responder: Responder<Place>;

  constructor(
    private readonly api: TelegramApi,
    private readonly host: ChannelHost,
    private readonly chats: Chats,
  ) {
    this.responder = new Responder(host, "telegram", (place, result) => this.respond(place, result));
  }

  /** Rejects where the updates have to be fetched again. Messages that waited together are stored together. */
  async receive(updates: readonly Update[]): Promise<void> {
    const batch: Array<Words<Place>> = [];
    for (const { callback_query: press, edited_message: edited, message = edited } of updates) {
      if (message) batch.push(...(await this.read(message, message === edited)));
      if (!press) continue;
      await this.responder.store(batch.splice(0));
      await this.press(press);
    }
    await this.responder.store(batch);
  }

  /** Gives what the message says about questions. To any other message it responds itself. */
  private async read(message: Message, isEdit: boolean): Promise<Array<Words<Place>>> {
    const { from: user, chat, reply_to_message: parent } = message;
    if (!user || user.is_bot || message.sender_chat) return [];
    const place = { chat: String(chat.id), message: message.message_id };
    const from = String(user.id);
    const isPrivate = place.chat === from;
    const text = (message.text ?? message.caption ?? message.sticker?.emoji ?? "").trim();
    const eventId = this.chats.idOf(place) + (isEdit ? `:${sha256(text).slice(0, 16)}` : "");
    const [command, code] = (isPrivate && !isEdit && !message.forward_origin && START.exec(text)) || [];
    const topic = parent && (await this.chats.topicOf({ chat: place.chat, message: parent.message_id }));
    const words = { eventId, from, place, text: text || "A message without text" };

    if (topic && !command) {
      // A caption or a sticker is only part of what was sent, and forwarded words are someone else's.
      const isAnswer = !isEdit && message.text !== undefined && !message.forward_origin && !message.via_bot;
      const hint = isEdit ? EDIT_IS_NO_ANSWER : "Only text that you type can answer a question.";
      return [{ ...words, ...topic, ...(isAnswer ? { isAnswer } : { isAnswer, hint }) }];
    }
    // "Stop, wrong invoice" is easily typed under a question, and not as a reply to it.
    const latest = await this.chats.latestIn(place.chat);
    if (latest.length > 0 && !command) return strayWords(words, latest, isPrivate ? NOT_AN_ANSWER : undefined);
    if (!isPrivate) return [];
    const told = code ? linkByCode(this.host, code, "telegram", from) : greet(this.host, "telegram", from, latest[0]);
    await this.responder.tell(eventId, place, { text: await told });
    return [];
  }

  private async press({ id, from: user, message, data }: Press): Promise<void> {
    const command = readCommand(data);
    if (!command || user.is_bot) return void (await this.alert(id, "That button does nothing."));
    const place = { chat: String(message?.chat.id ?? user.id), message: message?.message_id ?? 0 };
    const { questionId, version } = command;
    const action = { questionId, version, eventId: `${this.api.bot}:${id}`, from: String(user.id) };
    const result = await this.carryOut(command, action, place).catch((error: unknown) =>
      this.responder.notSaved(action, error),
    );
    const needsMessage = result.status === "outdated" || result.text.length > LONGEST_ALERT;
    const wasShown = await this.alert(id, needsMessage ? "" : result.text, result.status !== "decided");
    if (result.status === "repeat" || result.text === "") return;
    // Telegram takes no response to an old press, such as one that was made while this machine was asleep.
    if (needsMessage || !wasShown) await this.responder.tell(action.eventId, place, result);
    if (result.status === "decided")
      await this.chats.close(place.chat, await this.host.question(questionId)).catch((error) => this.warn(error));
  }

  private async carryOut(command: Command, action: Action, { chat, message: under }: Place): Promise<Result> {
    const { chats, responder } = this;
    const { verb, questionId, version } = command;
    const topic = { questionId, version };
    if (verb === "show") {
      return responder.ifTheirs(action, async (question, person) =>
        chats.closeLater(await chats.sendCard(chat, question, { person }), questionId, true),
      );
    }
    if (verb === "grants") {
      return responder.ifTheirs(action, async (question) =>
        chats.closeLater(await chats.send(chat, grantOffer(question, topic), { under, topic }), questionId, false),
      );
    }
    const choice = verb === "outcome" ? await this.choiceAt(command) : undefined;
    if (choice?.means !== "revise") return responder.answer(action, (question) => answerFor(command, question));
    return responder.ifTheirs(action, async () => {
      const prompt = compose([note(`Reply with what should change, to answer "${oneLine(choice.name, 100)}".`)]);
      const asking = { under, topic: { ...topic, outcome: choice.name } };
      await chats.send(chat, { ...prompt, reply_markup: { force_reply: true } }, asking);
    });
  }

  private async choiceAt({ questionId, position }: Command): Promise<Question["choices"][number] | undefined> {
    // A question that is not there is reported by the attempt to answer it.
    return (await this.host.question(questionId).catch(() => undefined))?.choices[position];
  }

  private async respond({ chat, message: under }: Place, result: Result): Promise<void> {
    const { status, text, questionId, version, person, suggested } = result;
    const { chats } = this;
    if (status === "notice" || status === "stranger" || status === "failed")
      return void (await chats.send(chat, compose([note(text)]), { under }));
    const topic = { questionId, version };
    if (status === "refused") return void (await chats.send(chat, compose([note(text)]), { under, topic }));
    const question = await this.host.question(questionId);
    const isOpen = question.status === "open";
    if (status === "outdated") {
      // A new message, so that the second half of a double tap cannot land on it.
      const sent = await chats.sendCard(chat, question, { person, since: version }, text);
      return isOpen ? chats.closeLater(sent, questionId, true) : undefined;
    }
    const position = isOpen && suggested !== null ? question.outcomes.indexOf(suggested) : -1;
    const buttons = position < 0 ? [] : [[button(`I mean "${suggested}"`, { ...topic, verb: "outcome", position })]];
    const sent = await chats.send(chat, compose([note(text)], buttons), { under, topic });
    if (position >= 0) await chats.closeLater(sent, questionId, false);
    if (!isOpen) await chats.close(chat, question).catch((error) => this.warn(error));
  }

  /** Ends the button's spinner. False if Telegram did not take it. */
  private alert(id: string, text: string, staysUp = true): Promise<boolean> {
    const shown = text && { text: note(text, LONGEST_ALERT).text, show_alert: staysUp };
    return this.api.call("answerCallbackQuery", { callback_query_id: id, ...shown }).then(
      () => true,
      () => false,
    );
  }

  private warn(error: unknown): void {
    this.host.log.warn({}, `A message in Telegram was not closed: ${messageOf(error)}`);
  }
}

function answerFor({ verb, position }: Command, question: Question): Pick<AnswerInput, "outcome" | "grant"> {
  const grant = verb === "grant" ? grantChoices(question)[position]?.grant : undefined;
  const approving = grant && question.choices.find(({ means }) => means === "approve")?.name;
  const outcome = verb === "grant" ? approving : question.outcomes[position];
  if (outcome === undefined) throw new HandraiseError("invalid_answer", "That is not one of this question's buttons.");
  return { outcome, grant };
}
