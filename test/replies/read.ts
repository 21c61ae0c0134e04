import { readByRules, readExact } from "../../src/replies/built-in-reader.js";
import { normaliseOutcomes, type OutcomeInput } from "../../src/replies/outcomes.js";

interface Options {
  outcomes?: OutcomeInput[];
  message?: string;
  defaultOutcome?: string;
}

export function reading(
  text: string,
  { outcomes = ["approved", "rejected", "needs_revision"], ...rest }: Options = {},
) {
  const context = { outcomes: normaliseOutcomes(outcomes), ...rest };
  return readExact(text, context) ?? readByRules(text, context);
}

export const read = (text: string, options?: Options) => reading(text, options).outcome;
