import { isHandraiseError, messageOf } from "../base/errors.js";
import type { Channel, ChannelAnswer, Delivery } from "../delivery/channel.js";
import { deliveryError } from "../delivery/delivery-error.js";
import type { Question } from "../questions/types.js";

/** Null leaves the question open. */
export type ScriptedAnswer = ChannelAnswer | null;

export interface ScriptedReviewer extends Channel {
  /** The questions that reached it, in order. */
  readonly seen: Question[];
}

/**
 * A channel that answers each question with the next entry of a list, or with what a function returns. When the list
 * has run out, questions stay open. So does one whose answer is refused. `hub.start` and `hub.runs.wait` wait for it.
 */
export function scriptedReviewer(
  script: readonly ScriptedAnswer[] | ((question: Question) => ScriptedAnswer | Promise<ScriptedAnswer>),
  { name = "scripted-reviewer" }: { name?: string } = {},
): ScriptedReviewer {
  const seen: Question[] = [];
  return {
    name,
    seen,
    blocking: true,
    async deliver({ question, answer }: Delivery): Promise<void> {
      const turn = seen.push(question) - 1;
      const reply = typeof script === "function" ? await script(question) : script[turn];
      if (reply === undefined || reply === null) return;
      await answer(reply).catch((error: unknown) => {
        if (isHandraiseError(error, "already_settled")) return;
        // Delivered again, this question would take the entry that was meant for the next.
        throw deliveryError(`Its answer was refused. ${messageOf(error)}`, { retry: false });
      });
    },
  };
}
