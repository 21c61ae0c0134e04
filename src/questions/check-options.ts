import { didYouMean } from "../base/suggest.js";
import type { Outcome } from "../replies/outcomes.js";
import { checkerOf, invalid } from "./options/fields.js";
import { OPTIONS, type QuestionOptions, type StoredOptions } from "./options/schema.js";

const checkEach = checkerOf(OPTIONS);

/**
 * Checks each option, and then that they fit together. It needs no store, clock or library, so a gate's mistakes show
 * when its flow is defined.
 */
export function checkOptions(options: QuestionOptions): StoredOptions {
  const { outcomes: choices = [], ...checked } = checkEach(options, "");
  checkAmong(choices, checked.defaultOutcome, "defaultOutcome");
  checkAmong(choices, checked.onExpiry, "onExpiry");
  if (checked.onExpiry !== undefined && options.deadline == null) {
    throw invalid("onExpiry needs a deadline. Add one, or remove onExpiry.");
  }
  if (checked.quorum?.excludeRequester && checked.requester === undefined) {
    throw invalid("quorum.excludeRequester needs a requester, so that it is known whom to exclude.");
  }
  if (checked.freeText && checked.quorum) {
    throw invalid("freeText cannot go with a quorum, whose votes must each be an outcome. Remove one of them.");
  }
  return Object.assign(checked, { choices });
}

function checkAmong(choices: readonly Outcome[], name: string | undefined, option: string): void {
  if (name === undefined || choices.some((choice) => choice.name === name)) return;
  const names = choices.map((choice) => choice.name);
  if (names.length === 0) throw invalid(`${option} is "${name}", but there are no outcomes. List them, or remove it.`);
  throw invalid(
    `${option} "${name}" is not among the outcomes (${names.join(", ")}).${didYouMean(String(name), names)}`,
  );
}
