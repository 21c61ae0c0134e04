import type { Clock } from "../base/clock.js";
import { DAY_MS } from "../base/duration.js";
import { isHandraiseError, messageOf } from "../base/errors.js";
import type { Limits } from "../base/limits.js";
import type { Logger } from "../base/logger.js";
import type { Json } from "../base/values.js";
import type { ChannelHost, Recipient, Whose } from "../delivery/channel.js";
import { retryingOf } from "../delivery/delivery-error.js";
import { ListeningRecord } from "../delivery/listening.js";
import type { People } from "../people/types.js";
import type { Answering } from "../questions/answering.js";
import type { Directory } from "../questions/directory.js";
import { checkEligible } from "../questions/eligibility.js";
import type { Lifecycle } from "../questions/lifecycle.js";
import { idsOf } from "../questions/lifecycle.js";
import { tenantOfQuestion } from "../questions/question-queries.js";
import type { Questions } from "../questions/questions.js";
import { toMaskedRecord } from "../questions/stored-question.js";
import type { AnswerInput, AnswerResult, Question } from "../questions/types.js";
import type { Foundation } from "../store/foundation.js";
import { spendLinkCode } from "./link-codes.js";
import { Memory } from "./memory.js";

const REMEMBER_JOB_KEYS_MS = 60 * DAY_MS;
const KEEP_TRYING_MS = DAY_MS;

type OnceResult = AnswerResult & { isRepeat: boolean };

interface StoredJob {
  payload: Json;
  at: number;
}

interface HostServices {
  readonly foundation: Foundation;
  readonly questions: Questions;
  readonly lifecycle: Lifecycle;
  readonly answering: Answering;
  readonly directory: Directory;
  readonly people: People;
}

/** The `ChannelHost` of one channel. It serves every tenant, and finds each call's by the id of its question. */
export class Host implements ChannelHost {
  readonly clock: Clock;
  readonly log: Logger;
  readonly limits: Limits;
  readonly closed: AbortSignal;
  readonly memory: Memory;
  private readonly listening: ListeningRecord;

  constructor(
    private readonly channel: string,
    readonly publicUrl: string | null,
    private readonly foundation: Foundation,
    private readonly servicesOf: (tenant: string | undefined) => HostServices,
  ) {
    this.clock = foundation.clock;
    this.log = foundation.log;
    this.limits = foundation.limits;
    this.closed = foundation.closed;
    this.memory = new Memory(channel, foundation);
    this.listening = new ListeningRecord(channel, this.memory, foundation);
  }

  async question(id: string): Promise<Question> {
    return (await this.servicesFor(id)).questions.get(id);
  }

  async answer(id: string, answer: Omit<AnswerInput, "channel">): Promise<AnswerResult> {
    return (await this.servicesFor(id)).answering.answer(id, { ...answer, channel: this.channel });
  }

  async answerOnce(id: string, messageId: string, answer: Omit<AnswerInput, "channel">): Promise<OnceResult> {
    const { foundation, directory, questions, answering } = await this.servicesFor(id);
    // The answer is stored under the person's id, whatever name the channel has for them.
    const by = (await directory.identities(foundation.store)).resolve(answer.by);
    const repeat = earlierResult(await questions.get(id), messageId, by);
    if (repeat) return repeat;
    try {
      const metadata = { ...answer.metadata, messageId };
      return { ...(await answering.answer(id, { ...answer, metadata, channel: this.channel })), isRepeat: false };
    } catch (error) {
      // The first copy of the event may have settled the question just now.
      const raced =
        isHandraiseError(error, "already_settled") && earlierResult(error.details.question as Question, messageId, by);
      if (raced) return raced;
      throw error;
    }
  }

  async noteUnread(id: string, by: string, text: string): Promise<boolean> {
    return (await this.servicesFor(id)).answering.noteUnread(id, by, text);
  }

  caughtUp(startedAt: number, everyMs: number, keptMs: number = Number.POSITIVE_INFINITY): Promise<void> {
    return this.listening.polled(startedAt, everyMs, keptMs);
  }

  async findPerson(type: string, address: string, { tenant, questionId }: Whose = {}): Promise<Recipient | null> {
    const { people } = tenant ? this.servicesOf(tenant) : await this.servicesFor(questionId ?? "");
    return people.findByContact(type, address);
  }

  async linkPerson(code: string, type: string, address: string): ReturnType<ChannelHost["linkPerson"]> {
    const owner = await spendLinkCode(this.memory, code);
    if (!owner) return null;
    const { people } = this.servicesOf(owner.tenant);
    const person = await people.find(owner.person);
    if (!person?.active) return null;
    const contacts = { ...person.contacts, [type]: address };
    const linked = await people.put({ id: person.id, contacts }, { by: person.id });
    return owner.tenant ? { ...linked, tenant: owner.tenant } : linked;
  }

  async questionFor(id: string, person: string): Promise<Question> {
    const { foundation, lifecycle, directory } = await this.servicesFor(id);
    const question = await lifecycle.load(id);
    const identities = await directory.identities(foundation.store);
    checkEligible("see", question, identities.resolve(person), identities);
    return toMaskedRecord(question);
  }

  async recordRefusal(id: string, actor: string, reason: string): Promise<void> {
    const { foundation, lifecycle } = await this.servicesFor(id);
    const ids = idsOf(await lifecycle.load(id));
    const data = { channel: this.channel, code: "forbidden", reason };
    await foundation.audit.record({ type: "answer.refused", ...ids, actor, data });
  }

  onJob<Payload>(handler: (payload: Payload) => Promise<void>): void {
    this.foundation.jobs.handle<StoredJob>(`channel:${this.channel}`, async ({ payload, at }) => {
      try {
        await handler(payload as Payload);
      } catch (error) {
        if (retryingOf(error).retry !== false && this.clock.now() < at + KEEP_TRYING_MS) throw error;
        this.log.warn({}, `The channel "${this.channel}" gave up on a job: ${messageOf(error)}`);
      }
      return undefined;
    });
  }

  enqueue(key: string, payload: Json): Promise<void> {
    const { store, jobs } = this.foundation;
    const task = `channel:${this.channel}`;
    return store.transaction(async (tx) => {
      const stored = await this.memory.add(tx, `work:${key}`, { value: null, keepMs: REMEMBER_JOB_KEYS_MS });
      if (stored) jobs.enqueue(tx, { task, key: `${task}:${stored}`, payload: { payload, at: this.clock.now() } });
    });
  }

  private async servicesFor(questionId: string): Promise<HostServices> {
    return this.servicesOf(await tenantOfQuestion(this.foundation.store, questionId));
  }
}

/** What came of this message, if the question already has an answer from it. */
function earlierResult(question: Question, messageId: string, person: string): OnceResult | undefined {
  const first = question.answers.find(({ by, metadata }) => by === person && metadata.messageId === messageId);
  if (!first) return undefined;
  const wasUnclear = first.outcome === null && question.outcomes.length > 0;
  const status = wasUnclear ? "unclear" : question.status === "decided" ? "decided" : "recorded";
  return { status, question, reading: first.reading, isRepeat: true };
}
