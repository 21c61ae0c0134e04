import { HandraiseError } from "../base/errors.js";
import { checkTextSize, type Limits, resolveLimits } from "../base/limits.js";
import { Models } from "../models/models.js";
import { type ModelApprovals, readWithModel } from "../models/read-reply.js";
import type { ModelRef } from "../models/types.js";
import { checkOptions } from "../questions/check-options.js";
import { type Reading, readByRules, readExact } from "../replies/built-in-reader.js";
import type { OutcomeInput } from "../replies/outcomes.js";

export interface ReadReplyOptions {
  outcomes: readonly OutcomeInput[];
  /** The question, which decides what a bare yes or no means. */
  message?: string;
  /** For a blank reply. */
  defaultOutcome?: string;
  /** Without it, only the built-in reader is used. */
  model?: ModelRef;
  /** With `confirm`, an approval that only the model sees is unclear, and is given as `suggested`. */
  modelApprovals?: ModelApprovals;
  limits?: Partial<Limits>;
}

/** Reads free text into one of the outcomes. `outcome` is null when the reply is unclear. */
export async function readReply(text: string, options: ReadReplyOptions): Promise<Reading> {
  if (typeof text !== "string") throw new HandraiseError("invalid_answer", "The reply must be text.");
  checkTextSize(text, "The reply", "reply", resolveLimits(options?.limits));
  const { outcomes, defaultOutcome, model, modelApprovals } = options ?? {};
  const message = options?.message ?? "";
  const { choices } = checkOptions({ message, outcomes, defaultOutcome, modelApprovals });
  if (choices.length === 0)
    throw new HandraiseError("invalid_question", "readReply needs the outcomes to choose from.");
  const context = { outcomes: choices, message, defaultOutcome, modelApprovals };
  const exact = readExact(text, context);
  if (exact) return exact;
  if (model === undefined) return readByRules(text, context);
  const { failure: _, ...reading } = await readWithModel(new Models({}).require(model, "readReply"), text, context);
  return reading;
}
