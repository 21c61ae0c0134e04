import { didYouMean } from "../base/suggest.js";
import { type Json, toPlainJson } from "../base/values.js";
import type { QuestionChange } from "../questions/change.js";
import { idsOf } from "../questions/lifecycle.js";
import { loadQuestion } from "../questions/question-table.js";
import { addresseesOf, recipientsOf, type StoredQuestion } from "../questions/stored-question.js";
import type { Reader, Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { type Alert, queueAlert } from "./alerts.js";
import type { EventType } from "./channel.js";
import {
  addClosing,
  addDelivery,
  addressOf,
  type DeliveryRecord,
  type DeliveryRow,
  deliveriesAhead,
  deliveriesOf,
  jobFor,
  type NewDelivery,
  parseColumn,
  retire,
  skip,
  toDeliveryRecord,
} from "./delivery-table.js";
import { type NewestFirst, queueFailure } from "./failures.js";
import { whyUnheard } from "./listening.js";
import type { ChannelInfo, Registry } from "./registry.js";
import type { FindRecipient } from "./sender.js";

export type { DeliveryRecord } from "./delivery-table.js";

/** A `person` of null is the channel as a whole, which gets the questions that anyone may answer. */
export type Notice =
  | { type: "reminder"; person: string | null; questionId: string }
  | { type: "digest"; person: string | null; questionIds: string[] }
  | ({ type: "alert" } & Alert);

/** A transactional outbox: a message is stored in the commit of the change that causes it, and a job sends it. */
export class Outbox {
  /** Read now, because a hub that is closing also changes to this mode. */
  private readonly retriesOwnMessages: boolean;

  constructor(
    private readonly foundation: Foundation,
    private readonly registry: Registry,
    private readonly findRecipient: FindRecipient,
  ) {
    this.retriesOwnMessages = foundation.jobs.mode === "caused";
  }

  /** Returns no promise where there is nobody to tell, which keeps a hub without channels fast. */
  observe(tx: Transaction, change: QuestionChange): Promise<void> | undefined {
    return this.registry.isIdle && !change.question.asked.channels ? undefined : this.plan(tx, change);
  }

  /** Announces the read that settling this question will make. */
  readAhead(tx: Transaction, { id }: StoredQuestion): void {
    if (!this.registry.isIdle) deliveriesAhead(tx, id);
  }

  /** Whether there is a channel that interrupts people, as far as is known without a query. */
  get reachesPeople(): boolean {
    return (
      !this.registry.isIdle && this.registry.lastKnown.some((channel) => !channel.events && followsPreferences(channel))
    );
  }

  /** Where a question was sent, or is being sent. */
  async list(questionId: string): Promise<DeliveryRecord[]> {
    const rows = await deliveriesOf(this.foundation.store, questionId);
    return rows.filter(({ type }) => type === "question" || type === "question.asked").map(toDeliveryRecord);
  }

  /** Whether messages about the question were due, and none has gone out. */
  async isUndelivered(reader: Reader, { id, asked }: StoredQuestion): Promise<boolean> {
    const known = await this.registry.known(reader);
    // A terminal, or a gate's own provider, returns only with the answer, so its message is pending while it is shown.
    const waitsForAnswer = (channel: string): boolean => {
      const traits = known.find(({ name }) => name === channel);
      return traits ? !followsPreferences(traits) : !asked.channels?.includes(channel);
    };
    const isOut = ({ status, attempts, channel }: DeliveryRow): boolean =>
      status === "sent" || (status === "pending" && attempts === 0 && waitsForAnswer(channel));
    const rows = (await deliveriesOf(reader, id)).filter(({ retired }) => !retired);
    const toPeople = rows.filter(({ type }) => type === "question");
    const due = toPeople.length > 0 ? toPeople : rows.filter(({ type }) => type === "question.asked");
    return due.length > 0 && !due.some(isOut);
  }

  /** Why an objection may not have been heard by the deadline, on a channel that was sent the question. */
  async whyUnheard(reader: Reader, { id, deadlineAt }: StoredQuestion): Promise<string | undefined> {
    const known = await this.registry.known(reader);
    const sent = (await deliveriesOf(reader, id)).filter(({ status }) => status === "sent");
    for (const channel of new Set(sent.map((row) => row.channel))) {
      const traits = known.find(({ name }) => name === channel);
      const listening = traits ? traits.listening : "unknown";
      if (!listening) continue;
      const sentAt = Math.min(...sent.filter((row) => row.channel === channel).map((row) => row.updated_at));
      const reason = await whyUnheard(reader, this.foundation, {
        channel,
        listening,
        sentAt,
        deadlineAt: deadlineAt ?? 0,
      });
      if (reason) return reason;
    }
    return undefined;
  }

  async notify(tx: Transaction, notice: Notice): Promise<void> {
    if (this.registry.isIdle) return;
    if (notice.type === "alert") return queueAlert(tx, this.foundation, await this.registry.known(tx), notice);
    if (notice.type === "reminder") return this.remind(tx, notice.questionId, notice.person ?? "");
    for (const id of notice.questionIds)
      await this.send(tx, await loadQuestion(tx, id), [notice.person ?? ""], { inDigest: true });
  }

  /** `data` is worked out only if some channel wants it. */
  async runEnded(tx: Transaction, runId: string, data: () => Promise<Json>): Promise<void> {
    if (this.registry.isIdle) return;
    const channels = subscribers(await this.registry.known(tx), "run.ended");
    if (channels.length === 0) return;
    const event = { type: "run.ended", questionId: null, runId, payload: await data() } as const;
    for (const channel of channels) await addDelivery(tx, this.foundation, { ...event, channel });
  }

  /** Tells those who approved any of these questions that what followed has failed. */
  async failedAfter(tx: Transaction, questions: NewestFirst, reason: string): Promise<void> {
    if (!this.registry.isIdle)
      await queueFailure(tx, this.foundation, await this.registry.known(tx), questions, reason);
  }

  private async plan(tx: Transaction, { type, question, suspended = [] }: QuestionChange): Promise<void> {
    // A voter who got no message of their own heard of the question with the channel as a whole.
    const addressees = suspended.map((person) => (addresseesOf(question).includes(person) ? person : ""));
    for (const person of new Set(addressees)) await this.remind(tx, question.id, person);
    if (type === "settled") return this.close(tx, question);
    if (type !== "asked" && type !== "assigned") return;
    const ids = idsOf(question);
    const people = addresseesOf(question);
    if (type === "assigned") await this.retireOthers(tx, question, people);
    const channels = await this.channelsFor(tx, question);
    if (type === "asked") {
      this.warnOfUnknown(tx, question, channels);
      const payload = toPlainJson(question.progress.assignments ?? []);
      for (const channel of subscribers(await this.registry.known(tx), "question.asked"))
        await addDelivery(tx, this.foundation, { type: "question.asked", ...ids, channel, payload });
    }
    for (const { name, blocking, isOnlyForPeople } of channels.filter((channel) => !followsPreferences(channel))) {
      const message = { type: "question", ...ids, channel: name, holdsRun: blocking ? question.rootId : null } as const;
      for (const person of isOnlyForPeople ? people.filter(Boolean) : people)
        await addDelivery(tx, this.foundation, { ...message, person });
    }
    await this.send(tx, question, recipientsOf(question), { isFirst: type === "asked" });
  }

  /** Tells those who have not been told, each in the way that they prefer. */
  private async send(
    tx: Transaction,
    question: StoredQuestion,
    people: string[],
    how: Pick<NewDelivery, "inDigest" | "isFirst">,
  ): Promise<void> {
    const channels = (await this.channelsFor(tx, question)).filter(followsPreferences);
    if (channels.length === 0 || question.status !== "open") return;
    const message = { type: "question", ...idsOf(question), ...how } as const;
    const earlier = how.isFirst ? [] : await deliveriesOf(tx, question.id);
    for (const person of notYetTold(people, earlier, channels)) {
      const profile = person === "" ? null : await this.findRecipient(tx, person);
      const allowed = person === "" ? channels.filter(({ isOnlyForPeople }) => !isOnlyForPeople) : channels;
      for (const route of routesFor(profile?.channels ?? [], allowed))
        await addDelivery(tx, this.foundation, { person, ...message, ...route });
    }
  }

  /** The channels for people that may carry this question. One that it names may be in a process unknown to this one. */
  private async channelsFor(tx: Transaction, { asked }: StoredQuestion): Promise<ChannelInfo[]> {
    const known = await this.registry.known(tx);
    const chosen = asked.channels
      ? [...new Set(asked.channels)]
          .map((wanted) => known.find(({ name }) => name === wanted) ?? { name: wanted, onlyWhenNamed: true })
          .filter((channel) => channel.name !== INBOX || known.includes(channel))
      : known.filter(({ onlyWhenNamed }) => !onlyWhenNamed);
    return chosen.filter(({ events }) => !events);
  }

  /** A message for an unknown channel waits for a process that has it, which is for ever if the name is misspelt. */
  private warnOfUnknown(tx: Transaction, { id }: StoredQuestion, channels: ChannelInfo[]): void {
    const known = this.registry.lastKnown.map(({ name }) => name);
    for (const { name } of channels.filter((channel) => !known.includes(channel.name))) {
      const message = `Question ${id} waits for the channel "${name}", which is not set up here or on a server.`;
      tx.afterCommit(() => this.foundation.log.warn({ questionId: id }, message + didYouMean(name, known)));
    }
  }

  /** Retires the messages of those who no longer have the question, so that they get a new one if it returns to them. */
  private async retireOthers(tx: Transaction, { id }: StoredQuestion, people: string[]): Promise<void> {
    for (const row of await deliveriesOf(tx, id)) {
      if (!asksForAnswer(row) || row.retired || people.includes(row.person)) continue;
      retire(tx, row);
      skip(tx, this.foundation, row);
    }
  }

  private async close(tx: Transaction, question: StoredQuestion): Promise<void> {
    const rows = await deliveriesOf(tx, question.id);
    for (const row of rows.filter(asksForAnswer)) {
      if (row.status === "pending") skip(tx, this.foundation, row);
      if (row.closable) await addClosing(tx, this.foundation, row);
    }
    const asked = rows.filter(({ type }) => type === "question.asked");
    // `question.settled` waits for `question.asked`, so a command sends an abandoned one itself: no server may ever run.
    for (const row of asked.filter((one) => this.isAbandoned(one)))
      this.foundation.jobs.enqueue(tx, jobFor(row.channel, row.id));
    const heardOfIt = asked.map(({ channel }) => channel);
    for (const channel of new Set([...subscribers(await this.registry.known(tx), "question.settled"), ...heardOfIt]))
      await addDelivery(tx, this.foundation, { type: "question.settled", ...idsOf(question), channel });
  }

  /** Whether a command should take up this message: no process is likely to be in the middle of its first attempt. */
  private isAbandoned({ status, attempts, created_at, channel }: DeliveryRow): boolean {
    const { clock, store } = this.foundation;
    if (!this.retriesOwnMessages || status !== "pending" || !this.registry.local.has(channel)) return false;
    return attempts > 0 || created_at + store.leaseMs <= clock.now();
  }

  /** A reminder goes on each channel that delivered the question, and replaces an earlier reminder that is still pending. */
  private async remind(tx: Transaction, questionId: string, person: string): Promise<void> {
    const known = await this.registry.known(tx);
    const theirs = (await deliveriesOf(tx, questionId)).filter((row) => row.person === person && !row.retired);
    for (const row of theirs) {
      if (row.type === "reminder" && row.status === "pending") skip(tx, this.foundation, row);
      if (row.type !== "question" || row.status !== "sent") continue;
      if (!known.some(({ name, notifies }) => name === row.channel && notifies)) continue;
      await addDelivery(tx, this.foundation, {
        ...addressOf(row),
        type: "reminder",
        payload: parseColumn(row.receipt),
      });
    }
  }
}

/** A name that people may prefer like a channel. Every question is in the inbox already, so it sends nothing. */
const INBOX = "inbox";

/** Whether people's preferences and hours apply. They do not apply to a terminal, or to a gate's own provider. */
function followsPreferences({ blocking, onlyWhenNamed }: ChannelInfo): boolean {
  return !blocking && !onlyWhenNamed;
}

function asksForAnswer({ type }: DeliveryRow): boolean {
  return type === "question" || type === "reminder";
}

function subscribers(channels: ChannelInfo[], type: EventType): string[] {
  return channels.filter(({ events }) => events?.includes(type)).map(({ name }) => name);
}

function notYetTold(people: string[], rows: DeliveryRow[], channels: ChannelInfo[]): string[] {
  const live = rows.filter(
    (row) => row.type === "question" && !row.retired && channels.some(({ name }) => name === row.channel),
  );
  return people.filter((person) => !live.some((row) => row.person === person));
}

/** Without a preference, every channel at once. With one, a chain: those preferred, then the rest. */
function routesFor(preferences: string[], channels: ChannelInfo[]): Array<{ channel: string; fallbacks?: string[] }> {
  const end = preferences.indexOf(INBOX);
  const preferred = (end < 0 ? preferences : preferences.slice(0, end)).flatMap((wanted) =>
    channels.filter(({ name, type }) => name === wanted || type === wanted),
  );
  if (preferred.length === 0 && end < 0) return channels.map(({ name }) => ({ channel: name }));
  const [channel, ...fallbacks] = new Set([...preferred, ...(end < 0 ? channels : [])].map(({ name }) => name));
  return channel === undefined ? [] : [{ channel, fallbacks }];
}
