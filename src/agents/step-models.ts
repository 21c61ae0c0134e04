import { internalsOf } from "../flows/step-services.js";
import { recorded } from "../models/on-record.js";
import type { Model } from "../models/types.js";
import type { ToolContext } from "./tools.js";

/** The model, with its token use recorded against the step's run. */
export function onRecord(step: ToolContext, model: Model): Model {
  const { audit } = internalsOf(step).services.foundation;
  return recorded(model, audit, { purpose: "agent", runId: step.runId, step: step.step });
}
