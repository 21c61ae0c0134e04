import type { QuestionRequest } from "../questions/prepare.js";
import type { Questions } from "../questions/questions.js";
import type { Question } from "../questions/types.js";
import type { Foundation } from "../store/foundation.js";

/** The hub's parts, for built-in steps. Outer folders add theirs by declaration merging. */
export interface StepServices {
  readonly foundation: Foundation;
  readonly questions: Questions;
}

/** What built-in steps can do and users' steps cannot. */
export interface StepInternals {
  readonly services: StepServices;
  /** `askAndWait`, with the fields that only Handraise sets. */
  ask(question: QuestionRequest, name?: string): Promise<Question>;
}

/** Registered, because a flow file may have imported another copy of this package. */
export const INTERNALS: unique symbol = Symbol.for("handraise.step-internals");

export function internalsOf(context: object): StepInternals {
  return (context as { [INTERNALS]: StepInternals })[INTERNALS];
}
