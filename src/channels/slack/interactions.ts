import { endsWithin } from "../../base/clock.js";
import { DAY_MS } from "../../base/duration.js";
import { HandraiseError, isHandraiseError, messageOf } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import type { Host } from "../host.js";
import { answerOnce } from "../shared/answer-once.js";
import { isObjection } from "../shared/form-fields.js";
import { isRefusal, NOT_SAVED, resultOf, settlementOf } from "../shared/wording.js";
import { CHOOSE, OPEN_DIALOG } from "./cards.js";
import { answerFrom, COMMENT, DIALOG, type DialogState, dialogFor, messageView } from "./dialog.js";
import type { SlackApi } from "./slack-api.js";
import { personOf } from "./slack-people.js";
import { fit } from "./text.js";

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
  view?: { id: string; callback_id: string; private_metadata: string; state: { values: DialogState } };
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
  };
}

type Where = { channel: string; user: string; thread?: string };
export type FollowUp =
  | ({ type: "reply"; questionId: string; ts: string; text: string; isTalk: boolean } & Where)
  | ({ type: "say"; text: string; privately: boolean } & Where);

/** Slack shows an error unless it is acknowledged within three seconds. */
const ACKNOWLEDGE_WITHIN_MS = 2500;
const PEOPLES_SUBTYPES = [undefined, "thread_broadcast", "file_share"];
const MENTION = /<(?:@|!(?:subteam|here|channel|everyone))/;
const NOT_READ = "People are talking in this thread, so nothing here is read as an answer. Use the question's buttons.";
export const FOLLOW_THREADS_MS = 365 * DAY_MS;

export function threadKey(channel: string, ts: string): string {
  return `thread:${channel}:${ts}`;
}

/** What people do in Slack: clicks, dialogs and replies. */
export class Interactions {
  constructor(
    private readonly api: SlackApi,
    private readonly host: Host,
  ) {
    host.onLater<FollowUp>((work) => (work.type === "reply" ? this.readReply(work) : this.say(work)));
  }

  /** Resolves to the body of the acknowledgement. It rejects where Slack should send the payload again. */
  async receive(payload: Payload): Promise<object | undefined> {
    if (payload.type === "url_verification") return { challenge: payload.challenge };
    if (payload.type === "view_submission") return this.submit(payload);
    if (payload.type === "event_callback") await this.keepReply(payload);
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
    // Not through the store, which may be the very thing that failed.
    await this.say({ channel: channel.id, user: user.id, text, privately: true }).catch((error) => this.report(error));
  }

  /** Gives what to tell the person, if the card does not say it. */
  private async choose(
    user: string,
    id: string,
    chosen: number | undefined,
    clickId: string,
    trigger: string,
  ): Promise<string | undefined> {
    const by = await this.identify(user, id);
    const question = await this.host.question(id);
    const outcome = chosen === undefined ? undefined : question.outcomes[chosen];
    const needsWords = question.choices[chosen ?? -1]?.means === "revise";
    if (outcome === undefined || needsWords || (question.form && !isObjection(question, outcome))) {
      await this.host.questionFor(id, by).catch(async (error: unknown) => {
        if (isRefusal(error)) await this.host.recordRefusal(id, by, messageOf(error));
        throw error;
      });
      if (question.status !== "open") return settlementOf(question);
      const view = dialogFor(question, chosen, this.host.publicUrl);
      await this.api.call((client) => client.views.open({ trigger_id: trigger, view }));
      return undefined;
    }
    const result = await answerOnce(this.host, id, clickId, { by, outcome });
    return result.isRepeat || result.status === "decided" ? undefined : resultOf(result);
  }

  private async submit({ user, view }: Payload): Promise<object | undefined> {
    if (!user || view?.callback_id !== DIALOG) return undefined;
    const id = view.private_metadata;
    const saving = (async (): Promise<{ text: string; control?: string }> => {
      try {
        const by = await this.identify(user.id, id);
        const answer = answerFrom(await this.host.question(id), view.state.values);
        // A dialog that is changed and sent again is no repeat.
        const submission = `${view.id}:${sha256(JSON.stringify(answer)).slice(0, 16)}`;
        return { text: resultOf(await answerOnce(this.host, id, submission, { ...answer, by })) };
      } catch (error) {
        const control = (isHandraiseError(error) && error.details.control) || COMMENT;
        return { text: this.explain(error), control: String(control) };
      }
    })();
    const { text, control } = (await endsWithin(saving, ACKNOWLEDGE_WITHIN_MS))
      ? await saving
      : { text: "This is not saved yet. Press Send again to see whether it went through.", control: COMMENT };
    // An error leaves the dialog open, with all that was typed in it.
    return control
      ? { response_action: "errors", errors: { [control]: fit(text, 500) } }
      : { response_action: "update", view: messageView(text) };
  }

  /** Stores a reply before it is acknowledged, and reads it afterwards, since reading may call a model. */
  private async keepReply({ event, authorizations }: Payload): Promise<void> {
    if (event?.type !== "message" || event.bot_id || !event.user || !PEOPLES_SUBTYPES.includes(event.subtype)) return;
    const { channel, user, ts, thread_ts: thread } = event;
    const text = (event.text ?? "").replaceAll(`<@${authorizations?.[0]?.user_id}>`, "").trim();
    const questionId = thread && (await this.host.memory.get<string>(threadKey(channel, thread)));
    const isTalk =
      questionId && event.channel_type !== "im" ? await this.isTalk({ channel, user, thread }, text) : false;
    if (questionId && text !== "") {
      const reply = { type: "reply", questionId, channel, user, thread, ts, text, isTalk };
      await this.host.later(`${channel}:${ts}`, reply);
    } else if (event.channel_type === "im") {
      const hint = "That did not answer anything. Use a question's buttons, or write in that question's own thread.";
      await this.host.later(`${channel}:${ts}`, { type: "say", channel, user, text: hint, privately: false });
    }
  }

  /** Once a thread has a mention or a second writer, "ok" may be said to a colleague, and mean "I will look". */
  private async isTalk({ channel, user, thread }: Where, text: string): Promise<boolean> {
    const key = `writer:${channel}:${thread}`;
    const onlyWriter = await this.host.memory.get<string | null>(key);
    const isTalk = MENTION.test(text) || (onlyWriter !== undefined && onlyWriter !== user);
    await this.host.memory.set(key, { value: isTalk ? null : user, keepMs: FOLLOW_THREADS_MS });
    return isTalk;
  }

  private async readReply({
    questionId,
    channel,
    user,
    thread = "",
    ts,
    text,
    isTalk,
  }: FollowUp & { type: "reply" }): Promise<void> {
    const key = `${channel}:${ts}`;
    const tell = (words: string, privately: boolean): Promise<void> =>
      this.host.later(`said:${key}`, { type: "say", channel, user, thread, text: words, privately });
    try {
      if (isTalk) {
        if ((await this.host.question(questionId)).status === "open") await tell(NOT_READ, true);
        return;
      }
      const by = await this.identify(user, questionId);
      const result = await answerOnce(this.host, questionId, key, { by, text: fromMrkdwn(text) });
      await tell(resultOf(result), result.status === "unclear");
    } catch (error) {
      if (!isRefusal(error)) throw error;
      await tell(messageOf(error), true);
    }
  }

  private async say(message: Where & { text: string; privately: boolean }): Promise<void> {
    const { channel, user, thread: thread_ts } = message;
    const common = { channel, thread_ts, text: fit(message.text, 3000), parse: "none" } as const;
    await this.api.call<unknown>((client) =>
      message.privately && !channel.startsWith("D")
        ? client.chat.postEphemeral({ ...common, user })
        : client.chat.postMessage({ ...common, mrkdwn: false, unfurl_links: false }),
    );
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
