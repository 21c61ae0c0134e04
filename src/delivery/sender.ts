import { isoTime } from "../base/clock.js";
import { HandraiseError, messageOf } from "../base/errors.js";
import { MOST } from "../base/fixed-limits.js";
import { encodeRecord, type Json, toPlainJson } from "../base/values.js";
import type { Answering } from "../questions/answering.js";
import { suspendedVoters } from "../questions/doubts.js";
import { needsSeveral } from "../questions/eligibility.js";
import type { Lifecycle } from "../questions/lifecycle.js";
import { scrub, secretsOf } from "../questions/masks.js";
import type { SettlementWatch } from "../questions/settlement-watch.js";
import { type StoredQuestion, toMaskedRecord, toRecord } from "../questions/stored-question.js";
import type { Assignment, Question } from "../questions/types.js";
import type { Reader } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import type { Alert } from "./alerts.js";
import {
  type Channel,
  type EventChannel,
  type EventType,
  isSharedWith,
  type Notification,
  type Recipient,
} from "./channel.js";
import { deliveryError, retryingOf } from "./delivery-error.js";
import { type DeliveryRow, parseColumn } from "./delivery-table.js";

/** Undefined where there turned out to be nothing to send. */
export type Sent = { receipt?: Json; closable?: boolean } | undefined;

/** A person's profile, which the caller must not change. Called inside transactions too. */
export type FindRecipient = (reader: Reader, id: string) => Promise<Recipient | null>;

const MOST_LISTED = 50;

/** Turns a stored delivery into a call of its channel. Every question that it passes on is masked. */
export class Sender {
  constructor(
    private readonly foundation: Foundation,
    private readonly lifecycle: Lifecycle,
    private readonly answering: Answering,
    private readonly watch: SettlementWatch,
    private readonly findRecipient: FindRecipient,
  ) {}

  /** `known` is the row's question, if that was read with it. */
  async send(channel: Channel, row: DeliveryRow, known?: StoredQuestion): Promise<Sent> {
    if (!this.maySend(channel, row)) return undefined;
    const stored = row.question_id === null ? undefined : await this.question(row.question_id, known);
    if (row.type === "closing" && stored) {
      const question = toMaskedRecord(stored);
      await channel.settled?.({
        question,
        person: row.person || null,
        receipt: parseColumn(row.payload),
        ...this.whose,
      });
      return {};
    }
    if (row.type === "failure" && stored) {
      const failure = parseColumn<Pick<Notification, "message" | "receipt">>(row.payload);
      const about = { questions: [], more: 0, approved: toMaskedRecord(stored) };
      await channel.notify?.({ ...(await this.address(row)), ...about, ...failure, type: "alert" });
      return {};
    }
    if (stored && stored.status !== "open") return undefined;
    if (row.type === "question" && stored) return this.deliver(channel, row, stored);
    if (!channel.notify) return undefined;
    const about = { ...(await this.address(row)), questions: stored ? [toMaskedRecord(stored)] : [], more: 0 };
    await channel.notify(
      row.type === "alert"
        ? { ...about, type: "alert", message: parseColumn<Alert>(row.payload).message, receipt: null }
        : { ...about, type: "reminder", message: reminderFor(row.person, stored), receipt: parseColumn(row.payload) },
    );
    return {};
  }

  /** One message in place of several to one person. The rows come most urgent first. */
  async sendDigest(channel: Channel, rows: DeliveryRow[], first: DeliveryRow): Promise<Sent> {
    if (!this.maySend(channel, first)) return undefined;
    const ids = [...new Set(rows.map(({ question_id }) => question_id as string))];
    const questions: Question[] = [];
    for (let bytes = 0; ids.length > 0 && questions.length < MOST_LISTED && bytes < MOST.pageBytes; ) {
      const question = await this.lifecycle.load(ids.shift() as string);
      if (question.status !== "open") continue;
      questions.push(toMaskedRecord(question));
      bytes += encodeRecord(question).length;
    }
    const total = questions.length + ids.length;
    if (total === 0) return undefined;
    const message =
      total === 1 ? "A question is waiting for an answer." : `${total} questions are waiting for an answer.`;
    const address = await this.address(first);
    await channel.notify?.({ ...address, type: "digest", message, questions, more: ids.length, receipt: null });
    return {};
  }

  async publish(channel: EventChannel, row: DeliveryRow, known?: StoredQuestion): Promise<Sent> {
    const type = row.type as EventType;
    if (!channel.events.includes(type) || !this.maySend(channel, row)) return undefined;
    await channel.publish({
      id: row.id,
      type,
      timestamp: isoTime(row.created_at),
      data: await this.dataOf(row, known),
      ...this.whose,
    });
    return {};
  }

  /** The process that stored the message may not have known the channel, or its settings may have changed since. */
  private maySend(channel: Channel | EventChannel, { person }: DeliveryRow): boolean {
    return person !== "" || isSharedWith(channel, this.foundation.store.tenant);
  }

  private get whose(): { tenant?: string } {
    const { tenant } = this.foundation.store;
    return tenant === undefined ? {} : { tenant };
  }

  private question(id: string, known: StoredQuestion | undefined): Promise<StoredQuestion> {
    return known ? this.lifecycle.toRead(known) : this.lifecycle.load(id);
  }

  private async dataOf({ type, question_id, payload }: DeliveryRow, known?: StoredQuestion): Promise<Json> {
    if (question_id === null || type === "alert") return parseColumn(payload);
    const question = await this.question(question_id, known);
    if (type === "question.settled") return toPlainJson(toMaskedRecord(question));
    // As it was when asked, so that every retry has the same body.
    const progress = { assignments: parseColumn<Assignment[]>(payload) };
    return toPlainJson(toMaskedRecord({ ...question, status: "open", settledAt: null, progress }));
  }

  private async address(
    row: DeliveryRow,
  ): Promise<Pick<Notification, "person" | "recipient" | "idempotencyKey" | "tenant">> {
    const recipient = row.person ? await this.findRecipient(this.foundation.store, row.person) : null;
    if (recipient?.active === false) throw deliveryError(`${row.person} is deactivated.`, { unreachable: true });
    return { person: row.person || null, recipient: structuredClone(recipient), idempotencyKey: row.id, ...this.whose };
  }

  private async deliver(channel: Channel, row: DeliveryRow, question: StoredQuestion): Promise<Sent> {
    const { closed } = this.foundation;
    const address = await this.address(row);
    const ended = new AbortController();
    const abort = (): void => ended.abort();
    const stopListening = this.watch.listen(question.id, abort);
    closed.addEventListener("abort", abort);
    try {
      const result = await channel.deliver({
        ...address,
        question: toMaskedRecord(question),
        signal: ended.signal,
        answer: async (given) => {
          const answer = typeof given === "string" ? { text: given } : given;
          const named = typeof given === "string" ? undefined : given.by;
          const by = named ?? (row.person || anyoneOn(channel, question));
          return this.answering.answer(question.id, { ...answer, by, channel: channel.name });
        },
      });
      // A blocking channel also returns when the hub closes. The delivery stays pending, for the next process.
      if (channel.blocking && closed.aborted) throw new HandraiseError("closed", "The hub closed before an answer.");
      return { receipt: toPlainJson(result?.receipt), closable: channel.settled !== undefined };
    } catch (error) {
      throw closed.aborted
        ? error
        : deliveryError(scrub(messageOf(error), secretsOf(toRecord(question))), retryingOf(error));
    } finally {
      stopListening();
      closed.removeEventListener("abort", abort);
    }
  }
}

/** An unnamed answer goes on record as the channel's. It could be the requester's, or a second one by someone who has voted. */
function anyoneOn({ name }: Channel, { id, asked }: StoredQuestion): string {
  if (!needsSeveral(asked) && !asked.quorum?.excludeRequester) return name;
  const message = `Question ${id} has a quorum, so the channel "${name}" must say in \`by\` who answered.`;
  throw new HandraiseError("invalid_answer", message, { details: { field: "by" } });
}

/** The empty name is the channel as a whole. */
function reminderFor(person: string, question: StoredQuestion | null | undefined): string {
  const suspended = question ? suspendedVoters(question) : [];
  if (suspended.includes(person)) return "More has been said, so your vote is suspended until you choose again.";
  return person === "" && suspended.length > 0
    ? `More has been said, so these votes are suspended until they are given again: ${suspended.join(", ")}.`
    : "This still needs an answer.";
}
