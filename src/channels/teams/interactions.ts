import { endsWithin } from "../../base/clock.js";
import { sha256 } from "../../base/hash.js";
import type { ChannelHost } from "../../delivery/channel.js";
import { confirmationOf } from "../shared/confirmation.js";
import { EDIT_IS_NO_ANSWER, greet, linkByCode, NOT_AN_ANSWER } from "../shared/linking.js";
import { note } from "../shared/paragraphs.js";
import { type Action, Responder, type Result, strayWords } from "../shared/responder.js";
import { type Activity, splitThread, type TeamsChat, typedText } from "./activity.js";
import { answerFrom, noticeCard, questionCard, type Redraw, type Submitted } from "./cards.js";
import type { Conversations } from "./conversations.js";
import { CARD_TYPE } from "./teams-api.js";

/** Who did something, and where. */
type Origin = { eventId: string; from: string; place: TeamsChat; isPersonal: boolean };
type Pressed = { result: Result; redraw?: Redraw };

/** Teams shows an error, and sends a click again, if the response takes more than a few seconds. */
const RESPOND_WITHIN_MS = 4000;
const LINK = /^link\s+(\S+)$/i;
const STILL_SAVING = "This is not saved yet. Press the button again to see whether it went through.";

/** Handles verified activities: clicks on cards, and what people write. */
export class Interactions {
  private readonly responder: Responder<TeamsChat>;

  constructor(
    private readonly host: ChannelHost,
    private readonly conversations: Conversations,
  ) {
    this.responder = new Responder(host, "teams", (place, result) => this.respond(place, result));
  }

  /** Resolves to the response's body, if it has one. It rejects where Teams should send the activity again. */
  async receive(activity: Activity): Promise<object | undefined> {
    const { type, name, id, serviceUrl, conversation, value } = activity;
    const from = activity.from?.aadObjectId;
    if (!conversation?.id || !from || activity.from?.role === "bot") return undefined;
    const place = { serviceUrl, id: conversation.id };
    const isPersonal = conversation.conversationType === "personal";
    const origin = { eventId: `${sha256(place.id).slice(0, 12)}:${id}`, from, place, isPersonal };
    if (type === "invoke") return name === "adaptiveCard/action" ? this.invoke(origin, value) : undefined;
    await this.conversations.learn(place, isPersonal ? from : undefined);
    if (type === "message" && value?.questionId) await this.submit(origin, value);
    else if (type === "message" || type === "messageUpdate" || type === "messageDelete")
      await this.read(origin, activity);
    return undefined;
  }

  private async invoke(origin: Origin, { trigger, action }: Activity["value"] = {}): Promise<object> {
    // A client refreshes a card by itself, and nobody has then decided anything.
    if (trigger === "automatic" || !action?.data?.questionId) return message("Nothing has changed.");
    const responding = this.press(origin, action.data).then(async ({ result, redraw }) => {
      const { status, questionId, person, version, text } = result;
      if (!redraw && status !== "decided") return message(text || "The question is in a new message.");
      const question = await this.host.question(questionId);
      const card = questionCard(question, { person, since: version }, this.host.publicUrl, redraw);
      return { statusCode: 200, type: CARD_TYPE, value: card };
    });
    return (await endsWithin(responding, RESPOND_WITHIN_MS)) ? responding : message(STILL_SAVING);
  }

  /** A click from a client that can take no card in response. */
  private async submit(origin: Origin, submitted: Submitted): Promise<void> {
    const { result, redraw } = await this.press(origin, submitted);
    const { questionId, person, version, status, text } = result;
    if (status === "repeat" || text === "") return;
    if (!redraw) return this.responder.tell(origin.eventId, origin.place, { text });
    const question = await this.host.question(questionId);
    await this.conversations.sendAgain(origin.place, question, { person, since: version }, redraw);
  }

  private async press({ eventId, from, place }: Origin, submitted: Submitted): Promise<Pressed> {
    const { responder, conversations } = this;
    const action: Action = {
      eventId,
      from,
      questionId: String(submitted.questionId),
      version: Number(submitted.version),
    };
    let token: string | undefined;
    const acting = submitted.show
      ? responder.ifTheirs(action, (question, person) => conversations.sendAgain(place, question, { person }))
      : responder.answer(action, (question, person) => {
          const answer = answerFrom(question, submitted);
          // Others in a channel may see the same card, and must not confirm for its author.
          token = `${confirmationOf(answer)}:${sha256(person).slice(0, 8)}`;
          return { ...answer, checkComment: submitted.token !== token };
        });
    const result = await acting.catch((error: unknown) => responder.notSaved(action, error));
    const { status, text: notice, suggested } = result;
    if (status !== "outdated" && status !== "unclear") return { result };
    const confirm = suggested === null ? undefined : { outcome: suggested, token };
    return { result, redraw: { notice, entered: submitted, confirm } };
  }

  private async read({ isPersonal, ...origin }: Origin, activity: Activity): Promise<void> {
    const { host, conversations, responder } = this;
    const { from, place } = origin;
    const { type, entities = [], attachments = [], recipient } = activity;
    const isNew = type === "message";
    const text = type === "messageDelete" ? "A reply was deleted" : typedText(activity);
    const eventId = isNew ? origin.eventId : `${origin.eventId}:${sha256(text).slice(0, 16)}`;
    const [, code] = (isPersonal && isNew && LINK.exec(text)) || [];
    if (code) return responder.tell(eventId, place, { text: await linkByCode(host, code, "teams", from) });

    const quoted = entities.find((entity) => entity.type === "quotedReply")?.quotedReply?.messageId;
    const parent = quoted ?? splitThread(place.id).root;
    const shown = parent && (await conversations.shownIn(place, parent));
    const words = { eventId, from, place, text: text || "A message without text" };
    if (shown) {
      // Teams repeats the text as HTML. Any other attachment is something said that would not be read.
      const isAllText = text !== "" && attachments.every(({ contentType }) => contentType === "text/html");
      const isToOthers = entities.some((one) => one.type === "mention" && one.mentioned?.id !== recipient?.id);
      const isAnswer = isNew && isAllText && !isToOthers;
      const hint = isNew ? "Only text that mentions nobody else can answer a question." : EDIT_IS_NO_ANSWER;
      return responder.store([{ ...words, ...shown, ...(isAnswer ? { isAnswer } : { isAnswer, hint }) }]);
    }
    // "Stop, wrong invoice" is easily typed under a card, and not as a reply to it.
    const latest = await conversations.latestIn(place);
    if (latest.length > 0) await responder.store(strayWords(words, latest, NOT_AN_ANSWER));
    else if (isPersonal && isNew) await responder.tell(eventId, place, { text: await greet(host, "teams", from) });
  }

  private async respond(place: TeamsChat, result: Result): Promise<void> {
    const { status, text, questionId, version, person, suggested } = result;
    if (status === "outdated" || suggested !== null) {
      const redraw = { notice: text, confirm: suggested === null ? undefined : { outcome: suggested } };
      return this.conversations.sendAgain(
        place,
        await this.host.question(questionId),
        { person, since: version },
        redraw,
      );
    }
    await this.conversations.send(place, noticeCard(text), text, questionId ? { questionId, version } : undefined);
  }
}

/** Shown only to the one who clicked, over a card that keeps what they entered. */
function message(text: string): object {
  return { statusCode: 200, type: "application/vnd.microsoft.activity.message", value: note(text).text };
}
