import type { LangGraphRunnableConfig } from "@langchain/langgraph";
import { messageOf } from "../../base/errors.js";
import { isMapping } from "../../base/options.js";
import { parseJson } from "../../base/parse-json.js";
import { digestOf } from "../asking.js";
import { claimOrAwait, explainExecution, type HeldClaim, type SpendingHub } from "../run-once.js";

/** A tool call that people approved at the thread's last pause. An interrupt does not give the call's id. */
export interface ApprovedCall {
  questionId: string;
  digest: string;
}

type Callbacks = LangGraphRunnableConfig["callbacks"];

export function approvedCall(questionId: string, name: string, args: unknown): ApprovedCall {
  return { questionId, digest: digestOf([name, args]) };
}

/**
 * LangGraph runs a step again after a crash or a failure. With these callbacks each approval is spent as its tool
 * starts, and a second start fails with what came of the first, which the agent tells its model.
 */
export function spendingOnce(hub: SpendingHub, calls: readonly ApprovedCall[], own: Callbacks): Callbacks {
  const waiting = [...calls];
  const claims = new Map<string, HeldClaim>();
  const handler = {
    awaitHandlers: true,
    raiseError: true,
    async handleToolStart(...[, input, runId, , , , name]: [unknown, string, string, ...unknown[]]): Promise<void> {
      const digest = digestOf([name, parseJson(input)]);
      const index = waiting.findIndex((call) => call.digest === digest);
      const [call] = index < 0 ? [] : waiting.splice(index, 1);
      if (!call) return;
      const held = await claimOrAwait(hub, call.questionId);
      if (!("end" in held)) throw new Error(explainExecution(held));
      claims.set(runId, held);
    },
    async handleToolEnd(output: unknown, runId: string): Promise<void> {
      const result = isMapping(output) && "tool_call_id" in output ? output.content : output;
      await claims.get(runId)?.end({ status: "succeeded", result });
    },
    async handleToolError(error: unknown, runId: string): Promise<void> {
      // A tool that interrupts has not failed: it goes on when the thread does.
      const status = isMapping(error) && error.is_bubble_up ? "unknown" : "failed";
      await claims.get(runId)?.end({ status, result: messageOf(error) });
    },
  };
  if (own === undefined || Array.isArray(own)) return [...(own ?? []), handler];
  return own.copy([{ name: "handraise", ...handler } as never], true);
}
