import { DAY_MS } from "../../base/duration.js";
import { messageOf } from "../../base/errors.js";
import type { ChannelHost } from "../../delivery/channel.js";
import { newsOn } from "../../questions/briefing.js";
import { conversationText } from "../../questions/remark-text.js";
import { describeAnswer, isRefusal, newerVersionIn, SUSPENDED, whereToRead } from "../shared/wording.js";
import { readReference } from "./cards.js";
import type { Payload } from "./payload.js";
import type { SlackApi } from "./slack-api.js";
import { identify, personOf } from "./slack-people.js";
import { fit, fitting } from "./text.js";

type Location = { channel: string; user: string; thread?: string };
/** Payloads of stored jobs. `isTalk` marks a reply in a thread where colleagues are talking, which answers nothing. */
type SlackJob =
  | ({ type: "reply"; questionId: string; version?: number; ts: string; text: string; isTalk: boolean } & Location)
  | ({ type: "say" } & OutgoingMessage);
/** `shows` is the version of the thread's question that the person has seen, once they have been told this. */
type OutgoingMessage = Location & { text: string; privately: boolean; shows?: number };

const WRITTEN_BY_PEOPLE = [undefined, "thread_broadcast", "file_share"];
const MENTION = /<(?:@|!(?:subteam|here|channel|everyone))/;
const NOT_READ = "People are talking in this thread, so nothing here is read as an answer. Use the question's buttons.";
const REMEMBER_NOTES_MS = 2 * DAY_MS;
const ROOM_FOR_NEWS = 2400;
export const FOLLOW_THREADS_MS = 365 * DAY_MS;

export function threadKey(channel: string, ts: string): string {
  return `thread:${channel}:${ts}`;
}

export function latestCardKey(channel: string): string {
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
        logFailure(this.host, error),
      );
      await this.host.enqueue(`${channel}:${ts}`, reply);
    } else if (event.channel_type === "im") {
      // "Stop, wrong invoice" is easily typed under a card and not into its thread.
      const latest = await this.host.memory.get<string>(latestCardKey(channel));
      if (latest && !thread && text !== "")
        await this.noteUnread(readReference(latest).id, { channel, user, ts, text }, false);
      const hint = "That did not answer anything. Use a question's buttons, or write in that question's own thread.";
      await this.host.enqueue(`${channel}:${ts}`, { type: "say", channel, user, text: hint, privately: false });
    }
  }

  /** To edit or delete a reply answers nothing, but it may be how its writer goes back on what they wrote. */
  async noteEdit({ event }: Payload): Promise<void> {
    const { user, bot_id, thread_ts: thread } = event?.message ?? event?.previous_message ?? {};
    const text = event?.subtype === "message_deleted" ? "A reply was deleted" : (event?.message?.text ?? "");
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
    const by = await personOf(this.api, this.host, where.user, questionId);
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
      by = await identify(this.api, this.host, user, questionId);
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

/** Words that hide an address keep it. Slack also links an address that was typed, and labels it with what was typed. */
function linkText(target: string, label: string | undefined): string {
  if (!label) return target;
  const address = /^[a-z][a-z\d+.-]*:(?:\/\/)?(.*)/i.exec(target)?.[1];
  return address === undefined || address === label || target === label ? label : `${label} (${target})`;
}

/** The text as the person typed it, without the markup that Slack adds. */
function fromMrkdwn(text: string): string {
  return text
    .replace(/<([^<>|]*)(?:\|([^<>]*))?>/g, (_, target: string, label?: string) => linkText(target, label))
    .replace(/:(?:\+1|thumbsup):(?::skin-tone-\d:)?/g, "👍")
    .replace(/:(?:-1|thumbsdown):(?::skin-tone-\d:)?/g, "👎")
    .replaceAll(":white_check_mark:", "✅")
    .replaceAll(":x:", "❌")
    .replaceAll("&lt;", "<")
    .replaceAll("&gt;", ">")
    .replaceAll("&amp;", "&");
}
