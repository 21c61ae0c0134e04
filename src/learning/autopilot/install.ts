import type { StepServices } from "../../runs/step-services.js";
import { Controls } from "./controls.js";
import { Decider } from "./decider.js";
import type { AutopilotApi } from "./types.js";

declare module "../../runs/step-services.js" {
  interface StepServices {
    readonly autopilot: AutopilotApi;
  }
}

/** Needs `installModels` to have run. */
export function installAutopilot(services: StepServices): void {
  const { foundation, questions, models } = services;
  const decider = new Decider(foundation, models.embedder);
  const { seams } = questions.lifecycle;
  seams.autopilot = (question) => decider.consider(question);
  seams.observers.push((tx, { type, question }) =>
    type === "settled" && question.asked.autopilot ? decider.record(tx, question) : undefined,
  );
  Object.assign(services, { autopilot: new Controls(foundation) });
}
