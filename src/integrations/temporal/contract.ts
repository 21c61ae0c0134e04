// Workflows import this file into Temporal's sandbox, so it may import nothing but types.
import type { JsonSchema } from "../../base/schemas.js";
import type { Decision, QuestionOptions, QuestionStatus } from "../../questions/types.js";

/** Carries only a question's id. The workflow then reads the question itself, so no signal can approve anything. */
export const SETTLED_SIGNAL = "handraiseSettled";

/** A question that survives being sent as JSON. Its key comes from the workflow's run. */
export interface WorkflowQuestion<Name extends string = string> extends Omit<QuestionOptions<Name>, "form" | "edit"> {
  content?: unknown;
  form?: JsonSchema;
  /** Default false, since a workflow that overlooked an edit would act on what nobody approved. */
  edit?: boolean | JsonSchema;
}

export interface Verdict<Name extends string = string> {
  questionId: string;
  status: Exclude<QuestionStatus, "open">;
  /** Whether it was decided with an outcome that means approve. */
  approved: boolean;
  decision: Omit<Decision<Name>, "answers" | "evidence"> | null;
}

/** Workflow histories record these names, so they can never change. */
export interface Activities {
  handraiseAsk(question: WorkflowQuestion): Promise<string>;
  /** Fails while the question is open. */
  handraiseVerdict(questionId: string): Promise<Verdict>;
  handraiseWithdraw(questionId: string): Promise<void>;
}
