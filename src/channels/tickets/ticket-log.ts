import { oneLine } from "../../base/printable.js";
import { Turns } from "../../base/turns.js";
import type { ChannelHost } from "../../delivery/channel.js";
import type { Viewer } from "../../questions/briefing.js";
import type { Question } from "../../questions/types.js";
import { leadTo, note, type Paragraph, paragraphsOf, settlementOf } from "../shared/paragraphs.js";
import { FOLLOW_MESSAGES_MS } from "../shared/responder.js";
import { isInboxOnly } from "../shared/wording.js";
import type { TicketSystem } from "./ticket-system.js";

/** Where a question is asked, and when each version of it was posted there. */
export type Asked = {
  ticket: string;
  /** The ticket was opened for this question. One that the question named has a life of its own. */
  isOwn: boolean;
  posts: Array<{ version: number; at: number }>;
  isClosed?: boolean;
};

const LONGEST_TITLE = 120;
const MOST_QUESTIONS_FOLLOWED = 50;
const POLLED_UNTIL = "polled-until";

/** Posts questions, and remembers which are on each ticket. A question has one ticket, however many are asked. */
export class TicketLog {
  private readonly turns = new Turns();

  constructor(
    private readonly system: TicketSystem,
    private readonly host: ChannelHost,
  ) {}

  /** Posts the question, or only mentions `to` if its ticket shows this version already. Gives the ticket. */
  show(question: Question, to: string | null, how: Viewer & { named?: string; notice?: string }): Promise<string> {
    const { system, host } = this;
    return this.turns.take(how.named ?? question.id, async () => {
      const { id, version, message } = question;
      const known = await this.find(id);
      const notice = how.notice ? [note(how.notice)] : [];
      if (known?.posts.at(-1)?.version === version) {
        const lead = how.notice ? notice : [note(`${oneLine(message, 200)}\nThis is for you too. It is above.`)];
        await system.comment(known.ticket, { to, paragraphs: [...lead, ...howToAnswer(question, known.isOwn, host)] });
        return known.ticket;
      }
      const existing = known?.ticket ?? how.named;
      const isOwn = known?.isOwn ?? existing === undefined;
      const briefing = paragraphsOf(question, how, host.publicUrl, system.room);
      const post = { to, paragraphs: [...notice, ...briefing, ...howToAnswer(question, isOwn, host)] };
      const { ticket, at } =
        existing === undefined
          ? await system.open(oneLine(message, LONGEST_TITLE), post)
          : { ticket: existing, ...(await system.comment(existing, post)) };
      if (!known) await this.follow(ticket, id, at);
      await this.save(id, { ticket, isOwn, posts: [...(known?.posts ?? []), { version, at }] });
      return ticket;
    });
  }

  /** Says once how the question ended, and closes the ticket if it was opened for it. */
  close(question: Question, ticket: string): Promise<void> {
    return this.turns.take(question.id, async () => {
      const asked = await this.find(question.id);
      if (asked?.isClosed && asked.ticket === ticket) return;
      // Closing can be repeated unseen and a comment cannot, so the comment comes last.
      if (asked?.isOwn) await this.system.close(ticket, question);
      const about = asked?.isOwn ? [] : [note(`${question.id}: ${oneLine(question.message, 200)}`)];
      await this.system.comment(ticket, { to: null, paragraphs: [...about, settlementOf(question)] });
      if (asked?.ticket === ticket) await this.save(question.id, { ...asked, isClosed: true });
    });
  }

  find(questionId: string): Promise<Asked | undefined> {
    return this.host.memory.get(`question:${questionId}`);
  }

  async questionsOn(ticket: string): Promise<string[]> {
    return (await this.host.memory.get<string[]>(`ticket:${ticket}`)) ?? [];
  }

  /** Undefined until a question has been posted. */
  polledUntil(): Promise<number | undefined> {
    return this.host.memory.get(POLLED_UNTIL);
  }

  setPolledUntil(time: number): Promise<void> {
    return this.host.memory.set(POLLED_UNTIL, { value: time, keepMs: FOLLOW_MESSAGES_MS });
  }

  private async follow(ticket: string, questionId: string, at: number): Promise<void> {
    const value = [...(await this.questionsOn(ticket)), questionId].slice(-MOST_QUESTIONS_FOLLOWED);
    await this.host.memory.set(`ticket:${ticket}`, { value, keepMs: FOLLOW_MESSAGES_MS });
    if ((await this.polledUntil()) === undefined) await this.setPolledUntil(at);
  }

  private save(questionId: string, value: Asked): Promise<void> {
    return this.host.memory.set(`question:${questionId}`, { value, questionId, keepMs: FOLLOW_MESSAGES_MS });
  }
}

function howToAnswer(question: Question, isOwn: boolean, { publicUrl }: ChannelHost): Paragraph[] {
  const { id, outcomes, form, status } = question;
  if (status !== "open") return [];
  if (isInboxOnly(question)) return leadTo("Open it here:", question, publicUrl);
  if (form) return leadTo("This question has a form. Fill it in here:", question, publicUrl);
  const choices = outcomes.length > 0 ? `one of: ${outcomes.join(", ")}` : "your answer";
  return [
    note(isOwn ? `To answer, comment with ${choices}` : `To answer, comment with ${id} and then ${choices}`, 1000),
  ];
}
