import {
  ActivityCancellationType,
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  condition,
  defineSignal,
  isCancellation,
  proxyActivities,
  setHandler,
} from "@temporalio/workflow";
import type { HumanAnswer } from "../human-answer.js";
import { type Activities, SETTLED_SIGNAL, type WorkflowQuestion } from "./contract.js";

export type { HumanAnswer };

const { handraiseAsk, handraiseCheck, handraiseWithdraw } = proxyActivities<Activities>({
  startToCloseTimeout: "30s",
  retry: { maximumInterval: "1m" },
  cancellationType: ActivityCancellationType.TRY_CANCEL,
});

/** Each run has its own copy of this module. */
const signalled = new Set<string>();

/**
 * Asks a person, and resolves when the question is decided, has expired or is withdrawn. Cancelling the workflow, or
 * the scope around this call, withdraws the question.
 *
 * @example
 * const { approved } = await askHuman({ message: "Refund this order?", outcomes: ["approved", "rejected"] });
 */
export async function askHuman<const Name extends string = string>(
  question: WorkflowQuestion<Name>,
): Promise<HumanAnswer<Name>> {
  refuseUnsendable(question);
  if (CancellationScope.current().consideredCancelled) throw new CancelledFailure("Cancelled before asking.");
  setHandler(defineSignal<[string]>(SETTLED_SIGNAL), (id) => void signalled.add(id));
  const sent = { ...question, content: JSON.parse(JSON.stringify([question.content], keepVisible))[0] };
  // An ask that was abandoned halfway could leave a question whose id is never learnt, and so never withdrawn.
  const id = await CancellationScope.nonCancellable(() => handraiseAsk(sent));
  try {
    return (await answerTo(id)) as HumanAnswer<Name>;
  } catch (error) {
    if (isCancellation(error)) await CancellationScope.nonCancellable(() => handraiseWithdraw(id));
    throw error;
  }
}

/**
 * Temporal retries the activity until the question is settled. Between attempts that holds no worker, and adds
 * nothing to the history. The signal only saves waiting for the next attempt.
 */
async function answerTo(id: string): Promise<HumanAnswer> {
  for (;;) {
    const scope = new CancellationScope();
    const answer = await scope
      .run(() => Promise.race([handraiseCheck(id), condition(() => signalled.has(id))]))
      .finally(() => scope.cancel());
    signalled.delete(id);
    if (answer) return answer;
  }
}

/** As JSON, a map or a set would reach the person empty, and NaN as null. */
function keepVisible(_key: string, value: unknown): unknown {
  if (value instanceof Set) return [...value];
  if (value instanceof Map) {
    return [...value.keys()].every((key) => typeof key === "string") ? Object.fromEntries(value) : [...value];
  }
  return typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value)) ? String(value) : value;
}

function refuseUnsendable(question: WorkflowQuestion): void {
  const refuse = (message: string): never => {
    throw ApplicationFailure.nonRetryable(message, "invalid_question");
  };
  if (typeof question !== "object" || question === null) refuse('askHuman takes a question, like { message: "OK?" }.');
  if ("key" in question) refuse("askHuman derives the key from the workflow's run. Leave key out.");
  if ("attachments" in question) refuse("A workflow cannot attach files. Put a link in the content.");
  // As JSON, a schema library's object would become a schema that lets anything pass.
  if ([question.form, question.edit].some((schema) => typeof Object(schema)["~standard"]?.validate === "function")) {
    refuse("In a workflow, form and edit must be plain JSON Schema. Convert the schema first.");
  }
}
