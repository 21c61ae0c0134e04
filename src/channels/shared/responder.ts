import { DAY_MS } from "../../base/duration.js";
import { isHandraiseError, messageOf } from "../../base/errors.js";
import type { Json } from "../../base/values.js";
import type { ChannelHost } from "../../delivery/channel.js";
import type { AnswerInput, Question } from "../../questions/types.js";
import {
  describeAnswer,
  describeSettlement,
  explainRefusedReply,
  isRefusal,
  NOT_SAVED,
  newerVersionIn,
  SUSPENDED,
} from "./wording.js";

/** How long a channel knows which question a message of its own is about. */
export const FOLLOW_MESSAGES_MS = 365 * DAY_MS;
const REMEMBER_NOTES_MS = 60 * DAY_MS;

/** A question, and the version of it that a message shows. */
export type Shown = { questionId: string; version: number };

/** Something that a person did, as the service vouches for it. */
export type Action = Shown & {
  /** The same each time that the service sends this event. */
  eventId: string;
  /** Their address, as in their contacts. */
  from: string;
};

/** What came of an action, and what to tell its author. */
export type Result = Shown & {
  status: "decided" | "recorded" | "unclear" | "repeat" | "outdated" | "refused" | "stranger" | "failed" | "notice";
  text: string;
  person: string | null;
  /** The outcome that an unclear reply seems to mean, for the person to confirm. */
  suggested: string | null;
};

/** `place` is where to respond. Words that are no answer can still suspend a vote. They get `hint` in return, if any. */
export type Words<Place> = Action & { place: Place; text: string } & (
    | { isAnswer: true; outcome?: string }
    | { isAnswer: false; hint?: string }
  );

type Job<Place> = { read: Words<Place> & { isAnswer: true } } | { tell: Result; place: Place };

/** Passes what people do in a service to the host, and sees that they are told what came of it. It takes `onJob`. */
export class Responder<Place extends Json> {
  constructor(
    private readonly host: ChannelHost,
    /** The key of people's contacts. */
    private readonly type: string,
    respond: (place: Place, result: Result) => Promise<void>,
  ) {
    // The response is a job of its own, so that retrying a failed send does not read the reply again.
    host.onJob<Job<Place>>((job) => ("read" in job ? this.read(job.read) : respond(job.place, job.tell)));
  }

  /** Answers now. `answerTo` may throw a refusal. Any other error means that nothing was saved. */
  async answer(
    action: Action,
    answerTo: (question: Question, person: string) => Omit<AnswerInput, "by" | "channel">,
    explain: (refusal: unknown) => string = messageOf,
  ): Promise<Result> {
    const { host } = this;
    const { questionId, eventId, version } = action;
    return this.asPerson(action, explain, async (by) => {
      const answer = answerTo(await host.question(questionId), by);
      const result = await host.answerOnce(questionId, eventId, { ...answer, by, version });
      const { status, reading, isRepeat } = result;
      const needsConfirming = status === "unclear" && answer.outcome !== undefined;
      return {
        status: isRepeat && !needsConfirming ? "repeat" : status,
        text: needsConfirming ? `Nothing is decided yet. ${reading?.reason}` : describeAnswer(result),
        suggested: (needsConfirming ? answer.outcome : reading?.suggested) ?? null,
      };
    });
  }

  /** Runs `show` if the question is open, and this person may see it. It gives nothing then. */
  async ifTheirs(action: Action, show: (question: Question, person: string) => Promise<void>): Promise<Result> {
    return this.asPerson(action, messageOf, async (by) => {
      const question = await this.host.questionFor(action.questionId, by).catch(async (error: unknown) => {
        if (isHandraiseError(error, "forbidden")) await this.host.recordRefusal(action.questionId, by, error.message);
        throw error;
      });
      if (question.status !== "open") return { status: "refused", text: describeSettlement(question) };
      await show(question, by);
      return { status: "notice", text: "" };
    });
  }

  /** For an action that the service will not send again, so that its author has to. */
  notSaved({ questionId, version }: Action, error: unknown): Result {
    this.host.log.warn({ questionId }, `An answer on ${this.type} was not saved: ${messageOf(error)}`);
    return { questionId, version, status: "failed", text: NOT_SAVED, person: null, suggested: null };
  }

  /** Stores words, to be read afterwards, since reading may call a model. Acknowledge them once this has resolved. */
  async store(batch: ReadonlyArray<Words<Place>>): Promise<void> {
    // All are noted before any is read, so that "wait, no" is known when the "yes" before it is.
    for (const words of batch) await this.note(words);
    for (const words of batch) if (words.isAnswer) await this.host.enqueue(`read:${words.eventId}`, { read: words });
  }

  /** Responds once for each `key`, and tries again while the service is down. */
  tell(key: string, place: Place, given: Pick<Result, "text"> & Partial<Result>): Promise<void> {
    const tell = { questionId: "", version: 0, status: "notice", person: null, suggested: null, ...given };
    return this.host.enqueue(`tell:${key}`, { tell, place });
  }

  private async note(words: Words<Place>): Promise<void> {
    const { host } = this;
    const { questionId, eventId, from, text, place } = words;
    const key = `noted:${eventId}:${questionId}`;
    // An event that comes again must not suspend a vote that was given since.
    if (await host.memory.get(key)) return;
    const person = await host.findPerson(this.type, from, { questionId });
    const suspends = person !== null && (await host.noteUnread(questionId, person.id, text));
    const told = words.isAnswer ? "" : [words.hint, suspends && SUSPENDED].filter(Boolean).join(" ");
    if (told && person) await this.tell(key, place, { text: told });
    await host.memory.set(key, { value: true, keepMs: REMEMBER_NOTES_MS });
  }

  private async read(words: Words<Place> & { isAnswer: true }): Promise<void> {
    const { text, outcome, eventId, place } = words;
    const answer = outcome ? { outcome, text, checkComment: true } : { text };
    const explain = (error: unknown): string => explainRefusedReply(error, words.questionId, this.host.publicUrl);
    const result = await this.answer(words, () => answer, explain);
    await this.tell(eventId, place, result);
  }

  private async asPerson(
    { questionId, version, from }: Action,
    explain: (refusal: unknown) => string,
    act: (person: string) => Promise<Pick<Result, "status" | "text"> & Partial<Result>>,
  ): Promise<Result> {
    const person = (await this.host.findPerson(this.type, from, { questionId }))?.id ?? null;
    const common = { questionId, version, person, suggested: null };
    try {
      if (person !== null) return { ...common, ...(await act(person)) };
      const text = `The ${this.type} account ${from} is not on the roster, so this did not count.`;
      await this.host.recordRefusal(questionId, `${this.type}:${from}`, text);
      return { ...common, status: "stranger", text };
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return { ...common, status: newerVersionIn(error) ? "outdated" : "refused", text: explain(error) };
    }
  }
}

/** Words written under a card or a digest, and not as a reply, may be about any of its questions. One hint is enough. */
export function strayWords<Place>(
  words: Omit<Action, keyof Shown> & { place: Place; text: string },
  about: readonly Shown[],
  hint?: string,
): Array<Words<Place>> {
  return about.map((shown, position) => ({ ...words, ...shown, isAnswer: false, ...(position === 0 && { hint }) }));
}

export function shownOf({ id, version }: Question): Shown {
  return { questionId: id, version };
}
