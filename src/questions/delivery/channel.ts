import type { Json } from "../../base/values.js";
import type { AnswerInput, AnswerResult, Question } from "../types.js";

/** An answer as a channel gives it: text alone, or fields. `by` defaults to the person addressed, else the channel. */
export type ChannelAnswer = string | (Omit<AnswerInput, "by" | "channel"> & { by?: string });

export interface Delivery {
  /** With its sensitive fields masked. */
  question: Question;
  /** Who to reach. Null when anyone may answer. */
  person: string | null;
  /** The same on every retry of this delivery. */
  idempotencyKey: string;
  /** Aborts when the question is settled in this process, or the hub closes. */
  signal: AbortSignal;
  /** Answers through the same checks as every other channel. It may be called at once or long after. */
  answer(answer: ChannelAnswer): Promise<AnswerResult>;
}

export interface DeliveryResult {
  /** Kept with the delivery and passed to `settled`, such as the id of the message sent. */
  receipt?: Json;
}

/** A way to reach people. It hears of a question only once that is stored; if `deliver` throws, it is called again. */
export interface Channel {
  readonly name: string;
  /** The channel takes only questions that name it in `channels`. */
  readonly onlyWhenNamed?: boolean;
  /** `deliver` waits for the person, so a run does not count as waiting until it has returned. */
  readonly blocking?: boolean;
  // biome-ignore lint/suspicious/noConfusingVoidType: a channel with no receipt just returns
  deliver(delivery: Delivery): Promise<DeliveryResult | void> | DeliveryResult | void;
  /** Called for each message sent, once the question is settled anywhere. */
  settled?(message: { question: Question; person: string | null; receipt: Json }): Promise<void> | void;
}
