// Workflows import this file into Temporal's sandbox, so it may import nothing but types.
import type { JsonSchema } from "../../base/schemas.js";
import type { QuestionOptions } from "../../questions/types.js";
import type { HumanAnswer } from "../human-answer.js";

/** Carries only a question's id. The workflow then reads the question itself, so no signal can approve anything. */
export const SETTLED_SIGNAL = "handraiseSettled";

/** A question that survives being sent as JSON. Its key comes from the workflow's run. */
export interface WorkflowQuestion<Name extends string = string> extends Omit<QuestionOptions<Name>, "form" | "edit"> {
  content?: unknown;
  form?: JsonSchema;
  /** Default false, since a workflow that overlooked an edit would act on what nobody approved. */
  edit?: boolean | JsonSchema;
}

/** Workflow histories record these names, so they can never change. */
export interface Activities {
  handraiseAsk(question: WorkflowQuestion): Promise<string>;
  /** Fails while the question is open. */
  handraiseCheck(questionId: string): Promise<HumanAnswer>;
  handraiseWithdraw(questionId: string): Promise<void>;
}
