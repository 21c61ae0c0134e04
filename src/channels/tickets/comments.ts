import { isHandraiseError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import type { ChannelHost } from "../../delivery/channel.js";
import { note } from "../shared/paragraphs.js";
import { FOLLOW_MESSAGES_MS, Responder, type Result, type Words } from "../shared/responder.js";
import type { Asked, TicketLog } from "./ticket-log.js";
import type { TicketComment, TicketSystem } from "./ticket-system.js";

type Place = { ticket: string; to: string };
/** The first to comment on a ticket, and when someone else first did or was mentioned. */
type Writers = { first: string; talkFrom?: number };

const ADDRESSED = /^`?(q[0-9a-z]{19})`?[\s:,]*(.*)$/s;
const MENTION = /(?:^|[^\w.])@\w/;
const EDITED = "An edited comment answers nothing. Write a new one.";

/** Decides which comments are answers, and to what. */
export class Comments {
  private readonly responder: Responder<Place>;

  constructor(
    private readonly system: TicketSystem,
    private readonly host: ChannelHost,
    private readonly log: TicketLog,
  ) {
    this.responder = new Responder(host, system.type, (place, result) => this.respond(place, result));
  }

  /** Once this resolves they are stored. A comment that has been taken before changes nothing. */
  async take(comments: readonly TicketComment[]): Promise<void> {
    const batch: Array<Words<Place>> = [];
    for (const comment of comments) batch.push(...(await this.wordsIn(comment)));
    await this.responder.store(batch);
  }

  private async wordsIn(comment: TicketComment): Promise<Array<Words<Place>>> {
    const { id, ticket, from, at, isEdited } = comment;
    const whole = comment.text.trim();
    const [, named, rest = ""] = ADDRESSED.exec(whole) ?? [];
    const onTicket = await this.log.questionsOn(ticket);
    const isAddressed = named !== undefined && onTicket.includes(named);
    const text = isAddressed ? rest : whole;
    const eventId = `${ticket}:${id}${isEdited ? `:${sha256(whole).slice(0, 16)}` : ""}`;
    const found: Array<Words<Place>> = [];
    for (const questionId of isAddressed ? [named] : onTicket) {
      const asked = await this.log.find(questionId);
      const version = asked && versionSeen(asked, at);
      if (!asked || version === undefined || text === "") continue;
      const words = { questionId, version, eventId, from, text, place: { ticket, to: from } };
      const question = await this.host.question(questionId).catch(unlessGone);
      if (!question) continue;
      const isOpen = question.status === "open";
      const isTalk = asked.isOwn && (await this.isTalk(comment));
      const firstLine = (text.split("\n")[0] ?? "").replace(/[\s.!]+$/, "").toLowerCase();
      const isOutcome = question.outcomes.some((name) => name.toLowerCase() === firstLine);
      // On a ticket that is about something else, "looks good" may not be meant for the question at all.
      const isAnswer = !isEdited && (isAddressed || (asked.isOwn && (isOutcome || (isOpen && !isTalk))));
      const talk = `People are talking here, so that answered nothing. To answer, begin a comment with ${questionId}`;
      if (isAnswer) found.push({ ...words, isAnswer });
      else if (isOpen) found.push({ ...words, isAnswer, ...(asked.isOwn && { hint: isEdited ? EDITED : talk }) });
    }
    return found;
  }

  /** Once a ticket has a mention or a second writer, "ok" may be said to a colleague, and mean "I will look". */
  private async isTalk({ ticket, from, text, at }: TicketComment): Promise<boolean> {
    const key = `writers:${ticket}`;
    const known = await this.host.memory.get<Writers>(key);
    if (known?.talkFrom !== undefined) return at >= known.talkFrom;
    const first = known?.first ?? from;
    const isTalk = first !== from || MENTION.test(text);
    const value = { first, ...(isTalk && { talkFrom: at }) };
    if (!known || isTalk) await this.host.memory.set(key, { value, keepMs: FOLLOW_MESSAGES_MS });
    return isTalk;
  }

  private async respond({ ticket, to }: Place, { status, text, questionId, version, person }: Result): Promise<void> {
    // The closing comment tells of a decision, and a stranger must not be able to make the bot write.
    if (status === "decided" || status === "stranger") return;
    if (status === "outdated")
      await this.log.show(await this.host.question(questionId), to, { person, since: version, notice: text });
    else await this.system.comment(ticket, { to, paragraphs: [note(text)] });
  }
}

/** The last version posted before a comment was written. Clocks count whole seconds, and a tie goes to the older one. */
function versionSeen({ posts }: Asked, time: number): number | undefined {
  return posts.findLast(({ at }, position) => at < time || (position === 0 && at === time))?.version;
}

function unlessGone(error: unknown): undefined {
  if (isHandraiseError(error, "not_found")) return undefined;
  throw error;
}
