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
  /** For a reminder, the receipt of the message that it is about. */
  receipt: Json;
}

export interface ChannelCheck {
  ok: boolean;
  message: string;
}

/** What a hub gives a channel that takes answers outside `deliver`. */
export interface ChannelHost {
  /** The server's address as people reach it, with no slash at the end. */
  readonly publicUrl: string | null;
  /** With its sensitive fields masked. */
  question(id: string): Promise<Question>;
  answer(id: string, answer: Omit<AnswerInput, "channel">): Promise<AnswerResult>;
  /**
   * Call this before acknowledging a reply that you will pass to `answer` later, or not at all. It stops an approving
   * expiry, and suspends its author's vote if it casts doubt on that. It then gives true: tell them.
   */
  noteUnread(id: string, by: string, text: string): Promise<boolean>;
  /** Who has this address, such as `findPerson("email", "p1@example.com")`. */
  findPerson(type: string, address: string): Promise<Recipient | null>;
}

interface ChannelParts {
  readonly name: string;
  /** People may prefer a channel by its type as well as by its name. */
  readonly type?: string;
  /** Called once, when a hub opens with this channel. */
  attach?(host: ChannelHost): void;
  /** Serves what comes to `/channels/NAME/`. The server has not authenticated it: the channel must. */
  fetch?(request: Request): Promise<Response>;
  /** Opens lasting connections. Only long-lived hubs call it. */
  start?(): Promise<void> | void;
  stop?(): Promise<void> | void;
  /** Proves the settings without sending a message. */
  check?(): Promise<ChannelCheck[]>;
}

/** A way to reach people. It hears of a question only once that is stored; a call that throws is made again. */
export interface Channel extends ChannelParts {
  /** The channel takes only questions that name it in `channels`. */
  readonly onlyWhenNamed?: boolean;
  /** `deliver` waits for the person, so a run does not count as waiting until it has returned. */
  readonly blocking?: boolean;
  // biome-ignore lint/suspicious/noConfusingVoidType: a channel with no receipt just returns
  deliver(delivery: Delivery): Promise<DeliveryResult | void> | DeliveryResult | void;
  /** Called for each message sent, once the question is settled anywhere. */
  settled?(message: { question: Question; person: string | null; receipt: Json }): Promise<void> | void;
  /** Without it the channel gets no reminders or alerts, and each question of a digest is delivered by itself. */
  notify?(notification: Notification): Promise<void> | void;
}

export const EVENT_TYPES = ["question.asked", "question.settled", "run.ended", "alert"] as const;
export type EventType = (typeof EVENT_TYPES)[number];

export interface ChannelEvent {
  /** The same on every retry and replay. */
  id: string;
  type: EventType;
  /** When it happened. */
  timestamp: string;
  data: Json;
}

/** Tells a program, not a person: it hears of every question once, whoever that is for. */
export interface EventChannel extends ChannelParts {
  readonly events: readonly EventType[];
  publish(event: ChannelEvent): Promise<void>;
}

export type AnyChannel = Channel | EventChannel;

export function isEventChannel(channel: AnyChannel): channel is EventChannel {
  return "publish" in channel;
}
