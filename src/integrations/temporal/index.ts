import { ApplicationFailure, activityInfo } from "@temporalio/activity";
import type { Client } from "@temporalio/client";
import { type Duration, parseDuration } from "../../base/duration.js";
import { type ErrorCode, HandraiseError, isHandraiseError } from "../../base/errors.js";
import { refuseUnknownKeys } from "../../base/options.js";
import type { HubApi } from "../../hub/types.js";
import { toHumanAnswer } from "../human-answer.js";
import type { Activities } from "./contract.js";
import { Relay } from "./relay.js";

interface TemporalOptions {
  /** Signals a workflow as soon as its question is settled. Without it, a workflow finds out at its next check. */
  client?: Client;
  /** How often Temporal has a worker check an open question. Default: a minute. */
  checkEvery?: Duration;
}

/** Anything else is retried, a revoked token included: an operator can mend that while the workflows wait. */
const LASTING_FAULTS: readonly ErrorCode[] = [
  "invalid_input",
  "invalid_question",
  "key_conflict",
  "not_found",
  "too_large",
  "unstorable_value",
  "unsupported",
];

/**
 * The activities behind `askHuman`, for each worker of the task queue.
 *
 * @example
 * await Worker.create({ taskQueue, workflowsPath, activities: { ...own, ...createActivities(hub, { client }) } });
 */
export function createActivities(hub: HubApi, options: TemporalOptions = {}): Activities {
  refuseUnknownKeys(options, ["client", "checkEvery"], "createActivities()", "invalid_config");
  const nextRetryDelay = parseDuration(options.checkEvery ?? "1m", "checkEvery", "invalid_config");
  if (nextRetryDelay === 0) throw new HandraiseError("invalid_config", 'checkEvery must be more than 0, such as "1m".');
  const relay = options.client && new Relay(hub, options.client);

  return {
    handraiseAsk: coded(async (question) => {
      const { namespace, activityId } = activityInfo();
      const run = execution();
      const asked = await hub.ask({
        ...question,
        edit: question.edit ?? false,
        // Both stay the same through retries, and no other run has this run's id.
        key: `temporal:${run.runId}:${activityId}`,
        metadata: { ...question.metadata, framework: "temporal", temporal: { namespace, ...run } },
      });
      return asked.id;
    }),
    handraiseCheck: coded(async (id) => {
      const { status } = await hub.questions.get(id);
      // Unlike `get`, `waitFor` gives the asker an edit without masks.
      if (status !== "open") return toHumanAnswer(await hub.waitFor(id));
      relay?.watch(id, execution());
      const message = `Question ${id} is waiting for an answer.`;
      throw ApplicationFailure.create({ message, type: "question_open", category: "BENIGN", nextRetryDelay });
    }),
    handraiseWithdraw: coded(async (id) => {
      await hub.withdraw(id, { reason: "Its workflow cancelled it." }).catch((error: unknown) => {
        if (!isHandraiseError(error, "already_settled")) throw error;
      });
    }),
  };
}

function execution(): { workflowId: string; runId: string } {
  const { workflowExecution } = activityInfo();
  if (workflowExecution) return { workflowId: workflowExecution.workflowId, runId: workflowExecution.runId };
  throw new HandraiseError("unsupported", "These activities serve workflows only. Call askHuman in a workflow.");
}

/** Gives a failure the error's code as its type. */
function coded<Input, Output>(activity: (input: Input) => Promise<Output>): (input: Input) => Promise<Output> {
  return (input) =>
    activity(input).catch((error: unknown) => {
      if (!isHandraiseError(error)) throw error;
      const { message, code } = error;
      throw ApplicationFailure.create({ message, type: code, nonRetryable: LASTING_FAULTS.includes(code) });
    });
}
