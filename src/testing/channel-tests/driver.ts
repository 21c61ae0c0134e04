import type { AnyChannel } from "../../delivery/channel.js";
import type { Hub } from "../../hub/types.js";

/**
 * What a channel may be without. The tests that need it are left out.
 *
 * - `people`: it tells programs, as a webhook does. This implies all but `closing`, `checks` and `outages`.
 * - `choices`: buttons for the outcomes. `comments`: a comment beside one. `replies`: answers in words.
 * - `choiceIdentity`, `replyIdentity`: knowing who acted. A personal link or a terminal counts for whoever has it.
 * - `secondAnswers`: a way to answer a message again after a vote.
 * - `repeats`: a service that may send one event twice. `outages`: a service that may be down.
 * - `closing`, `notifications` and `checks`: the channel's `settled`, `notify` and `check`.
 * - `digests`: several questions in one message. A channel that sets `withoutDigests` lacks it.
 */
export type ChannelFeature =
  | "people"
  | "choices"
  | "comments"
  | "replies"
  | "choiceIdentity"
  | "replyIdentity"
  | "secondAnswers"
  | "repeats"
  | "outages"
  | "closing"
  | "notifications"
  | "digests"
  | "checks";

/**
 * A message as it was when the driver gave it: its buttons stay as they were, like those on a screen that nobody has
 * refreshed. An action resolves once the channel has taken it, to any text that was shown in return outside a message.
 * It does what a person does first, and confirms nothing that the channel asks back.
 */
export interface ReceivedMessage {
  /** As a person reads it, with markup and escapes undone. Links are written out. */
  text: string;
  /** `by` is who acts: the one it was sent to, or someone else who has come by it. */
  choose?(action: { by: string; outcome: string; comment?: string }): Promise<string | undefined>;
  reply?(action: { by: string; text: string }): Promise<string | undefined>;
}

/** One channel, and a stand-in for the service at its far end. The people are `p1`, `p2` and `stranger`. */
export interface ChannelDriver {
  channel: AnyChannel;
  /** The person's addresses, for the roster. `stranger` is not put on it. */
  contacts?(person: string): Record<string, string>;
  /** Keys and passwords in the channel's settings, which must appear in no record or log. */
  secrets?: readonly string[];
  /** Called once the hub is open and its channel started. The channel's routes are under `url`. */
  connect?(server: { hub: Hub; url: string }): Promise<void> | void;
  /** All that has reached the person, oldest first, each as it now stands. */
  messages(person: string): Promise<ReceivedMessage[]> | ReceivedMessage[];
  /** Makes the service fail, as with status 503, until it is called with `false`. */
  setDown?(isDown: boolean): void;
  /** Has the service send the event of the last action again. */
  repeat?(): Promise<unknown>;
  close?(): Promise<void> | void;
}
