import type {} from "../learning/lessons/install.js";
import type { StepServices } from "../runs/step-services.js";
import { ReplyToReviewer } from "./reply-to-reviewer.js";

export function installAgents({ foundation, questions, models }: StepServices): void {
  new ReplyToReviewer(foundation, questions, models);
}
