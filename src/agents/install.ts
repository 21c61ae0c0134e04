import type {} from "../learning/lessons/install.js";
import type { StepServices } from "../runs/step-services.js";
import { ReplyToReviewer, type StepOf } from "./reply-to-reviewer.js";

export function installAgents({ foundation, questions, models }: StepServices, stepOf: StepOf): void {
  new ReplyToReviewer(foundation, questions, models, stepOf);
}
