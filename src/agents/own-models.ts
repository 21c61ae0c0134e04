import type { ModelRef } from "../models/types.js";

/** `Symbol.for`, because a flow file may have imported another copy of this package. */
const OWN_MODELS = Symbol.for("handraise.own-models");

/**
 * Notes on a step's function the models of its agents. One that cannot be stored is then found through the flow's
 * code, by any process that has it.
 */
export function withOwnModels<Run extends object>(run: Run, models: ReadonlyArray<ModelRef | undefined>): Run {
  return Object.assign(run, { [OWN_MODELS]: models.filter((model) => model != null) });
}

export function ownModelsOf(run: object | undefined): ModelRef[] {
  return (run as { [OWN_MODELS]?: ModelRef[] } | undefined)?.[OWN_MODELS] ?? [];
}
