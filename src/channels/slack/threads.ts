import { DAY_MS } from "../../base/duration.js";
import { messageOf } from "../../base/errors.js";
import type { ChannelHost } from "../../delivery/channel.js";
import { newsOn } from "../../questions/briefing.js";
import { conversationText } from "../../questions/remark-text.js";
import { isLate, WRITTEN_SINCE } from "../shared/late-reply.js";
import {
  describeAnswer,
  explainRefusedReply,
  isRefusal,
  newerVersionIn,
  SUSPENDED,
  whereToRead,
} from "../shared/wording.js";
import { readReference } from "./cards.js";
import type { Payload } from "./payload.js";
import type { SlackApi } from "./slack-api.js";
import { identify, personOf } from "./slack-people.js";
import { fit, fitting, fromMrkdwn } from "./text.js";

type Location = { channel: string; user: string; thread?: string };
type Written = Location & { ts: string; text: string };
/** `isTalk` marks a reply in a thread where colleagues are talking. It answers nothing, and nor does one that `isLate`. */
type Reply = Written & { questionId: string; version?: number; isTalk: boolean; isLate?: boolean; hasFiles?: boolean };
/** Payloads of stored jobs. */
type SlackJob = ({ type: "reply" } & Reply) | ({ type: "say" } & OutgoingMessage);
/** `shows` is the version of the thread's question that the person has seen, once they have been told this. */
type OutgoingMessage = Location & { text: string; privately: boolean; shows?: number };

const WRITTEN_BY_PEOPLE = [undefined, "thread_broadcast", "file_share", "me_message"];
const MENTION = /<(?:@|!(?:subteam|here|channel|everyone))/;
const NOT_READ = "People are talking in this thread, so nothing here is read as an answer. Use the question's buttons.";
const NOT_AN_ANSWER = "That did not answer anything. Use a question's buttons, or write in that question's own thread.";
const FILES_NOT_KEPT = " Only your words were read: files from Slack are not kept.";
const REMEMBER_NOTES_MS = 2 * DAY_MS;
const ROOM_FOR_NEWS = 2400;
export const FOLLOW_THREADS_MS = 365 * DAY_MS;

export function threadKey(channel: string, ts: string): string {
  return `thread:${channel}:${ts}`;
}

/** Holds the references of the last card or digest in a direct message, with spaces between them. */
export function latestKey(channel: string): string {
  return `latest:${channel}`;
}

function seenKey({ channel, thread, user }: Location): string {
  return `seen:${channel}:${thread}:${user}`;
}

export function logFailure({ log }: ChannelHost, error: unknown): void {
  log.warn({}, `An action in Slack was not carried out: ${messageOf(error)}`);
}

/** What people write in the thread under a card, and what they are told in return. */
export class Threads {
  constructor(
    private readonly api: SlackApi,
    private readonly host: ChannelHost,
  ) {
    host.onJob<SlackJob>((job) => (job.type === "reply" ? this.readReply(job) : this.say(job)));
  }

  /** Stores a reply before it is acknowledged, and reads it afterwards, since reading may call a model. */
  async storeReply({ event, authorizations }: Payload): Promise<void> {
    if (event?.type !== "message" || event.bot_id || !event.user || !WRITTEN_BY_PEOPLE.includes(event.subtype)) return;
    const { channel, user, ts, thread_ts: thread } = event;
    const text = (event.text ?? "").replaceAll(`<@${authorizations?.[0]?.user_id}>`, "").trim();
    const isDirect = event.channel_type === "im";
    const card = thread && (await this.host.memory.get<string>(threadKey(channel, thread)));
    const isTalk = card && !isDirect ? await this.isDiscussion({ channel, user, thread }, text) : false;
    if (!card || text === "") {
      await this.noteStray({ channel, user, thread, ts, text: text || "A message without text" });
      if (card || isDirect) await this.sayLater(`${channel}:${ts}`, { channel, user, thread }, NOT_AN_ANSWER);
      return;
    }
    const { id: questionId, version: onCard } = readReference(card);
    // The version is fixed now, because the writer may be shown a newer one before the job reads this reply.
    const version = (await this.host.memory.get<number>(seenKey({ channel, thread, user }))) ?? onCard;
    const message = { channel, user, thread, ts, text };
    const late = await isLate(this.host.memory, `${questionId}:${user}`, Number(ts) * 1000);
    // A fault here is no reason to lose the reply as well: its job takes note of it again.
    await this.noteUnread(questionId, message, !isTalk && !late).catch((error) => logFailure(this.host, error));
    const traits = { isTalk, isLate: late, hasFiles: event.subtype === "file_share" };
    await this.host.enqueue(`${channel}:${ts}`, { type: "reply", questionId, version, ...message, ...traits });
  }

  /** To edit or delete a message answers nothing, but it may be how its writer goes back on what they wrote. */
  async noteEdit({ event }: Payload): Promise<void> {
    const { user, bot_id, thread_ts: thread } = event?.message ?? event?.previous_message ?? {};
    const text = event?.subtype === "message_deleted" ? "A reply was deleted" : (event?.message?.text ?? "");
    if (!event || !user || bot_id || text === event.previous_message?.text) return;
    await this.noteStray({ channel: event.channel, user, thread, ts: event.ts, text });
  }

  /** Outside a card's thread, as with "stop, wrong invoice" typed under it, words go to the last questions sent there. */
  private async noteStray(message: Written): Promise<void> {
    const { memory } = this.host;
    const { channel, user, thread, ts } = message;
    const card = thread && (await memory.get<string>(threadKey(channel, thread)));
    const references = card || (await memory.get<string>(latestKey(channel)));
    for (const { id } of references?.split(" ").map(readReference) ?? []) {
      await this.noteUnread(id, message, false);
      // Any reply that was written before this one is late from now on.
      await isLate(memory, `${id}:${user}`, Number(ts) * 1000);
    }
  }

  /** Without this, a deadline or another vote could approve while the reply waits for its job. */
  private async noteUnread(questionId: string, written: Written, willBeRead: boolean): Promise<void> {
    const { channel, user, ts, text } = written;
    const key = `noted:${channel}:${ts}:${questionId}`;
    // A message that Slack delivers again must not suspend a vote that was given since.
    if (await this.host.memory.get<boolean>(key)) return;
    const by = await personOf(this.api, this.host, user, questionId);
    const suspends = by !== undefined && (await this.host.noteUnread(questionId, by, fromMrkdwn(text)));
    if (suspends && !willBeRead) await this.sayLater(key, written, SUSPENDED);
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

  private async readReply(reply: Reply): Promise<void> {
    const { questionId, version = 0, channel, user, thread = "", ts, text } = reply;
    const key = `${channel}:${ts}`;
    const tell = (words: string, privately: boolean, more: { shows?: number } = {}): Promise<void> =>
      this.host.enqueue(`said:${key}`, { type: "say", channel, user, thread, text: words, privately, ...more });
    let by: string | undefined;
    try {
      if (reply.isTalk || reply.isLate) {
        await this.noteUnread(questionId, reply, false);
        const why = reply.isTalk ? NOT_READ : `Nothing was decided, because ${WRITTEN_SINCE}. Please answer again.`;
        if ((await this.host.question(questionId)).status === "open") await tell(why, true);
        return;
      }
      by = await identify(this.api, this.host, user, questionId);
      const result = await this.host.answerOnce(questionId, key, { by, text: fromMrkdwn(text), version });
      await tell(describeAnswer(result) + (reply.hasFiles ? FILES_NOT_KEPT : ""), result.status === "unclear");
    } catch (error) {
      if (!isRefusal(error)) throw error;
      const newer = newerVersionIn(error);
      if (!newer) return tell(explainRefusedReply(error, questionId, this.host.publicUrl), true);
      const news = conversationText(newsOn(newer, { person: by, since: version }), (all) =>
        fitting(all, ROOM_FOR_NEWS),
      );
      const rest = news.isCut
        ? `\nCut short. Read all of it before you decide: ${whereToRead(this.host.publicUrl, newer)}`
        : "";
      await tell(`${messageOf(error)}\n${news.text}${rest}`, true, { shows: newer.version });
    }
  }

  /** Tells one person, once for each `key`. */
  private sayLater(key: string, { channel, user, thread }: Location, text: string): Promise<void> {
    return this.host.enqueue(key, { type: "say", channel, user, ...(thread && { thread }), text, privately: true });
  }

  async say(message: OutgoingMessage): Promise<void> {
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
}
