import { endsWithin } from "../../base/clock.js";
import { DAY_MS } from "../../base/duration.js";
import { HandraiseError, isHandraiseError, messageOf } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import type { ChannelHost } from "../../delivery/channel.js";
import { newsOn } from "../../questions/briefing.js";
import { conversationText } from "../../questions/remark-text.js";
import type { Question } from "../../questions/types.js";
import { confirmationOf } from "../shared/confirmation.js";
import { isObjection } from "../shared/form-fields.js";
import {
  describeAnswer,
  describeSettlement,
  isRefusal,
  NOT_SAVED,
  newerVersionIn,
  SUSPENDED,
  whereToRead,
} from "../shared/wording.js";
import { CHOOSE, OPEN_DIALOG, readReference } from "./cards.js";
import { answerFrom, COMMENT, DIALOG, type DialogState, dialogFor, messageView } from "./dialog.js";
import type { SlackApi } from "./slack-api.js";
import { personOf } from "./slack-people.js";
import { fit, fitting } from "./text.js";

/** The parts that are read of what Slack sends, by socket or by HTTP. */
export interface Payload {
  type?: string;
  challenge?: string;
  trigger_id?: string;
  /** Names the app's own user. */
  authorizations?: Array<{ user_id?: string }>;
  user?: { id: string };
  channel?: { id: string };
  actions?: Array<{ action_id: string; value?: string; action_ts: string }>;
  view?: {
    id: string;
    callback_id: string;
    private_metadata: string;
    blocks?: Array<{ block_id?: string }>;
    state: { values: DialogState };
  };
  event?: {
    type: string;
    subtype?: string;
    bot_id?: string;
    user?: string;
    channel: string;
    channel_type?: string;
    ts: string;
    thread_ts?: string;
    text?: string;
    /** Where a message was edited: as it is now, and as it was. */
    message?: { user?: string; bot_id?: string; thread_ts?: string; text?: string };
    previous_message?: { text?: string };
  };
}

type Location = { channel: string; user: string; thread?: string };
/** Payloads of stored jobs. `isTalk` marks a reply in a thread where colleagues are talking, which answers nothing. */
export type SlackJob =
  | ({ type: "reply"; questionId: string; version?: number; ts: string; text: string; isTalk: boolean } & Location)
  | ({ type: "say" } & OutgoingMessage);
/** `shows` is the version of the thread's question that the person has seen, once they have been told this. */
type OutgoingMessage = Location & { text: string; privately: boolean; shows?: number };

/** Slack shows an error unless it is acknowledged within three seconds. */
const ACKNOWLEDGE_WITHIN_MS = 2500;
const PEOPLES_SUBTYPES = [undefined, "thread_broadcast", "file_share"];
const MENTION = /<(?:@|!(?:subteam|here|channel|everyone))/;
const NOT_READ = "People are talking in this thread, so nothing here is read as an answer. Use the question's buttons.";
const REMEMBER_NOTES_MS = 2 * DAY_MS;
const ROOM_FOR_NEWS = 2400;
export const FOLLOW_THREADS_MS = 365 * DAY_MS;

export function threadKey(channel: string, ts: string): string {
  return `thread:${channel}:${ts}`;
}

function seenKey({ channel, thread, user }: Location): string {
  return `seen:${channel}:${thread}:${user}`;
}

/** What people do in Slack: clicks, dialogs and replies. */
export class Interactions {
  constructor(
    private readonly api: SlackApi,
    private readonly host: ChannelHost,
  ) {
    host.onJob<SlackJob>((work) => (work.type === "reply" ? this.readReply(work) : this.say(work)));
  }

  /** Resolves to the body of the acknowledgement. It rejects where Slack should send the payload again. */
  async receive(payload: Payload): Promise<object | undefined> {
    if (payload.type === "url_verification") return { challenge: payload.challenge };
    if (payload.type === "view_submission") return this.submit(payload);
    if (payload.type === "event_callback")
      await (payload.event?.subtype === "message_changed" ? this.noteEdit(payload) : this.storeReply(payload));
    if (payload.type === "block_actions") await endsWithin(this.click(payload), ACKNOWLEDGE_WITHIN_MS);
    return undefined;
  }

  /** The card changes only when the outbox closes it, which is after the decision is stored. */
  private async click({ user, channel, actions: [action] = [], trigger_id = "" }: Payload): Promise<void> {
    if (!user || !channel || !action?.value) return;
    const chosen = action.action_id.startsWith(CHOOSE) ? Number(action.action_id.slice(CHOOSE.length)) : undefined;
    if (chosen === undefined && action.action_id !== OPEN_DIALOG) return;
    const text = await this.choose(user.id, action.value, chosen, `${user.id}:${action.action_ts}`, trigger_id).catch(
      (error: unknown) => this.explain(error),
    );
    if (text === undefined) return;
    // Sent directly, not as a job: the failure being reported may be that of the store.
    await this.say({ channel: channel.id, user: user.id, text, privately: true }).catch((error) => this.report(error));
  }

  /** Gives what to tell the person, if the card does not say it. */
  private async choose(
    user: string,
    reference: string,
    chosen: number | undefined,
    clickId: string,
    trigger: string,
  ): Promise<string | undefined> {
    const { id, version } = readReference(reference);
    const by = await this.identify(user, id);
    const question = await this.host.question(id);
    const openDialog = async (shown: Question, notice?: string): Promise<undefined> => {
      const view = dialogFor(shown, this.host.publicUrl, { person: by, since: version, chosen, notice });
      await this.api.call((client) => client.views.open({ trigger_id: trigger, view }));
    };
    const outcome = chosen === undefined ? undefined : question.outcomes[chosen];
    const needsWords = question.choices[chosen ?? -1]?.means === "revise";
    if (outcome === undefined || needsWords || (question.form && !isObjection(question, outcome))) {
      await this.host.questionFor(id, by).catch(async (error: unknown) => {
        if (isRefusal(error)) await this.host.recordRefusal(id, by, messageOf(error));
        throw error;
      });
      if (question.status !== "open") return describeSettlement(question);
      return openDialog(question);
    }
    try {
      const result = await this.host.answerOnce(id, clickId, { by, outcome, version });
      return result.isRepeat || result.status === "decided" ? undefined : describeAnswer(result);
    } catch (error) {
      // The card stays as it is, so that the second half of a double click cannot land on a newer one.
      const newer = newerVersionIn(error);
      if (newer) return openDialog(newer, messageOf(error));
      throw error;
    }
  }

  private async submit({ user, view }: Payload): Promise<object | undefined> {
    if (!user || view?.callback_id !== DIALOG) return undefined;
    const { id, version } = readReference(view.private_metadata);
    const state = view.state.values;
    // An error leaves the dialog open, with all that was typed in it.
    const errorAt = (control: unknown, text: string): object => ({
      response_action: "errors",
      errors: { [String(control || COMMENT)]: fit(text, 500) },
    });
    const saving = (async (): Promise<object> => {
      let by: string | undefined;
      try {
        by = await this.identify(user.id, id);
        const answer = { ...answerFrom(await this.host.question(id), state), version };
        // A dialog that is changed and sent again is no repeat.
        const submission = `${view.id}:${sha256(JSON.stringify(answer)).slice(0, 16)}`;
        const confirmation = confirmationOf(answer);
        const checkComment = !view.blocks?.some(({ block_id }) => block_id === confirmation);
        const result = await this.host.answerOnce(id, submission, { ...answer, by, checkComment });
        if (result.status === "unclear" && answer.outcome !== undefined) {
          const notice = `Nothing is decided yet. ${result.reading?.reason} Change your answer, or confirm it.`;
          const again = { person: by, since: version, state, notice, confirmation };
          return { response_action: "update", view: dialogFor(result.question, this.host.publicUrl, again) };
        }
        return { response_action: "update", view: messageView(describeAnswer(result)) };
      } catch (error) {
        const newer = newerVersionIn(error);
        if (!newer) return errorAt(isHandraiseError(error) && error.details.control, this.explain(error));
        const again = { person: by, since: version, state, notice: messageOf(error) };
        return { response_action: "update", view: dialogFor(newer, this.host.publicUrl, again) };
      }
    })();
    return (await endsWithin(saving, ACKNOWLEDGE_WITHIN_MS))
      ? saving
      : errorAt(COMMENT, "This is not saved yet. Press Send again to see whether it went through.");
  }

  /** Stores a reply before it is acknowledged, and reads it afterwards, since reading may call a model. */
  private async storeReply({ event, authorizations }: Payload): Promise<void> {
    if (event?.type !== "message" || event.bot_id || !event.user || !PEOPLES_SUBTYPES.includes(event.subtype)) return;
    const { channel, user, ts, thread_ts: thread } = event;
    const text = (event.text ?? "").replaceAll(`<@${authorizations?.[0]?.user_id}>`, "").trim();
    const card = thread && (await this.host.memory.get<string>(threadKey(channel, thread)));
    const isTalk =
      card && event.channel_type !== "im" ? await this.isDiscussion({ channel, user, thread }, text) : false;
    if (card && text !== "") {
      const { id: questionId, version: onCard } = readReference(card);
      // The version is fixed now, because the writer may be shown a newer one before the job reads this reply.
      const version = (await this.host.memory.get<number>(seenKey({ channel, thread, user }))) ?? onCard;
      const reply = { type: "reply", questionId, version, channel, user, thread, ts, text, isTalk };
      // A fault here is no reason to lose the reply as well.
      await this.noteUnread(questionId, { channel, user, thread, ts, text }, !isTalk).catch((error) =>
        this.report(error),
      );
      await this.host.enqueue(`${channel}:${ts}`, reply);
    } else if (event.channel_type === "im") {
      const hint = "That did not answer anything. Use a question's buttons, or write in that question's own thread.";
      await this.host.enqueue(`${channel}:${ts}`, { type: "say", channel, user, text: hint, privately: false });
    }
  }

  /** An edit of a reply answers nothing, but it may be how its writer goes back on what they wrote. */
  private async noteEdit({ event }: Payload): Promise<void> {
    const { user, bot_id, thread_ts: thread, text = "" } = event?.message ?? {};
    if (!event || !user || bot_id || !thread || text === event.previous_message?.text) return;
    const { channel, ts } = event;
    const card = await this.host.memory.get<string>(threadKey(channel, thread));
    if (card) await this.noteUnread(readReference(card).id, { channel, user, thread, ts, text }, false);
  }

  /** Without this, a deadline or another vote could approve while the reply waits for its job. */
  private async noteUnread(
    questionId: string,
    { ts, text, ...where }: Location & { ts: string; text: string },
    willBeRead: boolean,
  ): Promise<void> {
    const key = `noted:${where.channel}:${ts}`;
    // A message that Slack delivers again must not suspend a vote that was given since.
    if (await this.host.memory.get<boolean>(key)) return;
    const by = await personOf(this.api, this.host, where.user);
    const suspends = by !== undefined && (await this.host.noteUnread(questionId, by, fromMrkdwn(text)));
    if (suspends && !willBeRead)
      await this.host.enqueue(key, { type: "say", ...where, text: SUSPENDED, privately: true });
    await this.host.memory.set(key, { value: true, keepMs: REMEMBER_NOTES_MS });
  }

  /** Once a thread has a mention or a second writer, "ok" may be said to a colleague, and mean "I will look". */
  private async isDiscussion({ channel, user, thread }: Location, text: string): Promise<boolean> {
    const key = `writer:${channel}:${thread}`;
    const onlyWriter = await this.host.memory.get<string | null>(key);
    const isTalk = MENTION.test(text) || (onlyWriter !== undefined && onlyWriter !== user);
    await this.host.memory.set(key, { value: isTalk ? null : user, keepMs: FOLLOW_THREADS_MS });
    return isTalk;
  }

  private async readReply({
    questionId,
    version = 0,
    channel,
    user,
    thread = "",
    ts,
    text,
    isTalk,
  }: SlackJob & { type: "reply" }): Promise<void> {
    const key = `${channel}:${ts}`;
    const tell = (words: string, privately: boolean, more: { shows?: number } = {}): Promise<void> =>
      this.host.enqueue(`said:${key}`, { type: "say", channel, user, thread, text: words, privately, ...more });
    let by: string | undefined;
    try {
      if (isTalk) {
        if ((await this.host.question(questionId)).status === "open") await tell(NOT_READ, true);
        return;
      }
      by = await this.identify(user, questionId);
      const result = await this.host.answerOnce(questionId, key, { by, text: fromMrkdwn(text), version });
      await tell(describeAnswer(result), result.status === "unclear");
    } catch (error) {
      if (!isRefusal(error)) throw error;
      const newer = newerVersionIn(error);
      if (!newer) return tell(messageOf(error), true);
      const news = conversationText(newsOn(newer, { person: by, since: version }), (all) =>
        fitting(all, ROOM_FOR_NEWS),
      );
      const rest = news.isCut
        ? `\nCut short. Read all of it before you decide: ${whereToRead(this.host.publicUrl, newer)}`
        : "";
      await tell(`${messageOf(error)}\n${news.text}${rest}`, true, { shows: newer.version });
    }
  }

  private async say(message: OutgoingMessage): Promise<void> {
    const { channel, user, thread: thread_ts } = message;
    const common = { channel, thread_ts, text: fit(message.text, 3000), parse: "none" } as const;
    await this.api.call<unknown>((client) =>
      message.privately && !channel.startsWith("D")
        ? client.chat.postEphemeral({ ...common, user })
        : client.chat.postMessage({ ...common, mrkdwn: false, unfurl_links: false }),
    );
    if (message.shows)
      await this.host.memory.set(seenKey(message), { value: message.shows, keepMs: FOLLOW_THREADS_MS });
  }

  private async identify(user: string, questionId: string): Promise<string> {
    const person = await personOf(this.api, this.host, user);
    if (person !== undefined) return person;
    const reason = `The Slack user ${user} is not on the roster, so this did not count. Ask an admin to add you.`;
    await this.host.recordRefusal(questionId, `slack:${user}`, reason);
    throw new HandraiseError("forbidden", reason);
  }

  private explain(error: unknown): string {
    if (isRefusal(error)) return messageOf(error);
    this.report(error);
    return NOT_SAVED;
  }

  private report(error: unknown): void {
    this.host.log.warn({}, `An action in Slack was not carried out: ${messageOf(error)}`);
  }
}

/** The text as the person typed it, without the markup that Slack adds. */
function fromMrkdwn(text: string): string {
  return text
    .replace(/<([^<>|]*)(?:\|([^<>]*))?>/g, (_, target: string, label?: string) => label ?? target)
    .replace(/:(?:\+1|thumbsup):(?::skin-tone-\d:)?/g, "👍")
    .replace(/:(?:-1|thumbsdown):(?::skin-tone-\d:)?/g, "👎")
    .replaceAll(":white_check_mark:", "✅")
    .replaceAll(":x:", "❌")
    .replaceAll("&lt;", "<")
    .replaceAll("&gt;", ">")
    .replaceAll("&amp;", "&");
}
