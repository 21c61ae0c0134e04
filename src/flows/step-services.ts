import type { GateLearning } from "../learning/lessons/gate-learning.js";
import type { Lessons } from "../learning/lessons/lessons.js";
import type { Models } from "../models/models.js";
import type { ModelRef } from "../models/types.js";
import type { People } from "../people/types.js";
import type { Question } from "../questions/types.js";
import { INTERNALS, type StepInternals } from "../runs/step-context.js";
import type { Foundation } from "../store/foundation.js";

/** What built-in steps use of their hub. A flow is defined before any hub is open, so this comes with each step. */
export interface StepServices {
  readonly foundation: Foundation;
  readonly models: Models;
  readonly questions: { get(id: string): Promise<Question> };
  readonly people: People;
  readonly lessons: Lessons;
  readonly gateLearning: GateLearning;
  /** Draws lessons from a question asked with `notes.lessons.inStep`: now if it can, else in the background. */
  learnFrom(questionId: string, model?: ModelRef): Promise<void>;
}

export function internalsOf(context: object): StepInternals<StepServices> {
  return (context as { [INTERNALS]: StepInternals<StepServices> })[INTERNALS];
}
