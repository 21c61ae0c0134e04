import { HandraiseError } from "../../base/errors.js";
import { didYouMean } from "../../base/suggest.js";

export interface Ceilings {
  maxError: number;
  /** With this, every outcome is held to a ceiling by itself: the one given here, or else `maxError`. */
  maxErrorFor?: Readonly<Record<string, number>>;
}

export function ceilingOf({ maxError, maxErrorFor = {} }: Ceilings, outcome: string): number {
  return Object.hasOwn(maxErrorFor, outcome) ? (maxErrorFor[outcome] as number) : maxError;
}

/** A misspelt outcome would silently get the general ceiling, which is usually the looser one. */
export function checkCeilings({ maxErrorFor = {} }: Ceilings, outcomes: readonly string[]): void {
  const unknown = Object.keys(maxErrorFor).find((name) => !outcomes.includes(name));
  if (unknown === undefined) return;
  const message = `autopilot.maxErrorFor names "${unknown}", which is not an outcome of the question.`;
  throw new HandraiseError("invalid_question", message + didYouMean(unknown, outcomes));
}
