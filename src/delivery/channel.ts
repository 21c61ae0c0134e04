import type { Clock } from "../base/clock.js";
import type { Limits } from "../base/limits.js";
import type { Logger } from "../base/logger.js";
import type { Json } from "../base/values.js";
import type { AnswerInput, AnswerResult, Question } from "../questions/types.js";

/** An answer as a channel gives it: text alone, or fields. `by` defaults to the person addressed, else the channel. */
export type ChannelAnswer = string | (Omit<AnswerInput, "by" | "channel"> & { by?: string });

/** What a channel may know of a person on the roster. */
export interface Recipient {
  id: string;
  name: string | null;
  active: boolean;
  /** Their address on each type of channel. */
  contacts: Record<string, string>;
  /** The preferred channel, then its fallbacks. */
  channels: string[];
}

interface Addressed {
  /** Whose message it is. Absent for the default tenant. A person's id is unique only within a tenant. */
  tenant?: string;
  /** Who to reach. Null for the channel as a whole. */
  person: string | null;
  /** That person's profile, if they are on the roster. */
  recipient: Recipient | null;
  /** The same on every retry of this message. */
  idempotencyKey: string;
}

export interface Delivery extends Addressed {
  /** With its sensitive fields masked. */
  question: Question;
  /** Aborts when the question is settled, or the hub closes. */
  signal: AbortSignal;
  /** Answers through the same checks as every other channel. It may be called at once or long after. */
  answer(answer: ChannelAnswer): Promise<AnswerResult>;
}

export interface DeliveryResult {
  /** Kept with the delivery and passed to `settled`, such as the id of the message sent. */
  receipt?: Json;
}

export interface Notification extends Addressed {
  type: "reminder" | "digest" | "alert";
  /** One sentence that says what this is. */
  message: string;
  /** Masked, and still open. A digest is the only message about its questions, so it needs a way to answer each. */
  questions: Question[];
  /** How many more questions a digest stands for than it lists. */
  more: number;
  /** For a reminder, or an alert with `approved`, the receipt of the message that it is about. */
  receipt: Json;
  /** On an alert to those who approved this question, masked: what followed their approval has failed. */
  approved?: Question;
}

export interface ChannelCheck {
  ok: boolean;
  message: string;
}

/** How a person hands a one-time code to a service, and so shows which account is theirs. */
export interface Invitation {
  /** Opens the service with the code filled in. */
  url?: string;
  /** What to do, with the code in it. */
  instructions: string;
}

export interface MemoryEntry {
  value: Json;
  keepMs: number;
  /** Makes the entry personal: `hub.channels.revoke` revokes it, as does deactivating this person. */
  person?: string | null;
  /** Lets a personal entry be revoked by its question too. */
  questionId?: string | null;
  /** Whose `person` it is. Default: the question's tenant. All tenants share the keys. */
  tenant?: string;
}

/** One channel's own key-value store, shared by all processes. Keys are stored as hashes, so a token can be a key. */
export interface ChannelMemory {
  /** Undefined once the entry has expired or been revoked. */
  get<Value>(key: string): Promise<Value | undefined>;
  /** Gives a revoked entry too, so that the owner of a link can be told why it no longer works. */
  find<Value>(key: string): Promise<{ value: Value; isRevoked: boolean } | undefined>;
  /** An entry that exists keeps its `person` and `questionId`, and stays revoked if it was. */
  set(key: string, entry: MemoryEntry): Promise<void>;
  /** True for the one call that removed a live entry, so a one-time code is spent once. */
  delete(key: string): Promise<boolean>;
}

/** A tenant, by its name or by one of its questions. A `Delivery` or a `Notification` will do. */
export interface Whose {
  tenant?: string;
  questionId?: string | null;
}

/** All that a channel, built-in or not, has of its hub. */
export interface ChannelHost {
  /** The server's address as people reach it, with no slash at the end. */
  readonly publicUrl: string | null;
  readonly clock: Clock;
  readonly log: Logger;
  readonly limits: Readonly<Limits>;
  /** Aborts when the hub closes. */
  readonly closed: AbortSignal;
  readonly memory: ChannelMemory;
  /** With its sensitive fields masked. */
  question(id: string): Promise<Question>;
  /** As `question`, but throws `forbidden` unless this person has the question. */
  questionFor(id: string, person: string): Promise<Question>;
  /**
   * Who has this address, such as `findPerson("email", "p1@example.com", { questionId })`. Each tenant has its own
   * roster, so say which is meant, by a question or by name. Default: the default tenant's.
   */
  findPerson(type: string, address: string, among?: Whose): Promise<Recipient | null>;
  /**
   * Spends a code that `invite` was given, and makes `address` that person's contact of this type. Null if the code is
   * wrong, used or expired. It throws `invalid_input` if the address is someone else's. `tenant` is the code's.
   */
  linkPerson(code: string, type: string, address: string): Promise<(Recipient & { tenant?: string }) | null>;
  answer(id: string, answer: Omit<AnswerInput, "channel">): Promise<AnswerResult>;
  /**
   * As `answer`, for an event that the service may send twice. `messageId` is stored with the answer, so a repeat
   * changes nothing, and is given the result of the first.
   */
  answerOnce(
    id: string,
    messageId: string,
    answer: Omit<AnswerInput, "channel">,
  ): Promise<AnswerResult & { isRepeat: boolean }>;
  /**
   * Call this before acknowledging a reply that you will pass to `answer` later, or not at all. It stops an approving
   * expiry, and suspends its author's vote if it casts doubt on that. It then gives true: tell them.
   */
  noteUnread(id: string, by: string, text: string): Promise<boolean>;
  /**
   * For a channel that `polls`, after each poll that left nothing waiting: every answer given before `startedAt` has
   * been passed on, and the next poll is due within `everyMs`. Give `keptMs` if the service drops an answer that has
   * waited that long. It never rejects.
   */
  caughtUp(startedAt: number, everyMs: number, keptMs?: number): Promise<void>;
  /** Writes to the audit log an attempt that the channel turned away itself. `answer` records its own refusals. */
  recordRefusal(id: string, actor: string, reason: string): Promise<void>;
  /** Stores a job, which runs even after a crash. A key that was seen in the last 60 days is ignored. */
  enqueue(key: string, payload: Json): Promise<void>;
  /** Sets what runs this channel's jobs. Call it in `attach`. A job that throws is retried for a day. */
  onJob<Payload>(handler: (payload: Payload) => Promise<void>): void;
}

interface BaseChannel {
  readonly name: string;
  /** People may prefer a channel by its type as well as by its name. */
  readonly type?: string;
  /**
   * The named tenants whose messages may go to the channel as a whole, such as to a shared room or a webhook. Default:
   * none. A message to one person needs no such permission, nor does a `blocking` channel.
   */
  readonly tenants?: "all" | readonly string[];
  /** Called once, when a hub opens with this channel. */
  attach?(host: ChannelHost): void;
  /** Serves what comes to `/channels/NAME/`. The server has not authenticated it: the channel must. */
  fetch?(request: Request): Promise<Response>;
  /** Opens lasting connections. Only long-lived hubs call it. */
  start?(): Promise<void> | void;
  stop?(): Promise<void> | void;
  /** Tests the settings without sending a message. */
  check?(): Promise<ChannelCheck[]>;
}

/** A way to reach people. It hears of a question only once that is stored; a call that throws is made again. */
export interface Channel extends BaseChannel {
  /** The channel takes only questions that name it in `channels`. */
  readonly onlyWhenNamed?: boolean;
  /** `deliver` waits for the person, so a run does not count as waiting until it has returned. */
  readonly blocking?: boolean;
  /** Answers wait at the service until they are fetched. A deadline then approves only while the channel calls `caughtUp`. */
  readonly polls?: boolean;
  /**
   * Answers come to `fetch`, and the service soon drops those that nobody takes. After a minute without a hub that is
   * started with `servesRequests`, no deadline approves a question that was out by then.
   */
  readonly receivesRequests?: boolean;
  /** The same, where answers come over a connection that `start` opens: whether that is up now. */
  isConnected?(): boolean;
  // biome-ignore lint/suspicious/noConfusingVoidType: a channel with no receipt just returns
  deliver(delivery: Delivery): Promise<DeliveryResult | void> | DeliveryResult | void;
  /** Called for each message sent, once the question is settled anywhere. */
  settled?(message: {
    question: Question;
    person: string | null;
    receipt: Json;
    tenant?: string;
  }): Promise<void> | void;
  /** Without it the channel gets no reminders or alerts, and each question of a digest is delivered by itself. */
  notify?(notification: Notification): Promise<void> | void;
  /** Each question of a digest is delivered by itself, even though the channel has `notify`. */
  readonly withoutDigests?: boolean;
  /** Lets people invite their own accounts. When the code comes back from one, pass it to the host's `linkPerson`. */
  invite?(code: string): Promise<Invitation> | Invitation;
}

export const EVENT_TYPES = ["question.asked", "question.settled", "run.ended", "alert"] as const;
export type EventType = (typeof EVENT_TYPES)[number];

export interface ChannelEvent {
  /** The same on every retry and replay. */
  id: string;
  type: EventType;
  /** Absent for the default tenant. */
  tenant?: string;
  /** When it happened. */
  timestamp: string;
  data: Json;
}

/** A channel to a program. It gets each event once, whoever the question is assigned to. */
export interface EventChannel extends BaseChannel {
  readonly events: readonly EventType[];
  publish(event: ChannelEvent): Promise<void>;
}

export type AnyChannel = Channel | EventChannel;

export function isEventChannel(channel: AnyChannel): channel is EventChannel {
  return "publish" in channel;
}

/** Whether a tenant's message may go to the channel as a whole. A blocking one is this process's own terminal or code. */
export function isSharedWith(channel: Pick<Channel, "tenants" | "blocking">, tenant: string | undefined): boolean {
  const { tenants = [], blocking = false } = channel;
  return tenant === undefined || blocking || tenants === "all" || tenants.includes(tenant);
}
