import { HandraiseError, messageOf } from "../base/errors.js";
import { checkCall, seekApproval } from "./approval.js";
import { callTool } from "./call-tool.js";
import { claimName } from "./scope.js";
import { readyTool } from "./tool-round.js";
import { type AnyTool, checkTool, type Tool, type ToolContext } from "./tools.js";

/** Calls one tool from a step, with no model. If it needs approval and does not get it, the step fails. */
export async function runTool(step: ToolContext, given: AnyTool, args: unknown = {}): Promise<unknown> {
  checkTool(given as Tool);
  const name = claimName(step, `tool/${given.name}`);
  const { tool, shape, approval } = await readyTool(given as Tool);
  const call = await step.once(`${name}/plan`, () =>
    checkCall(args, shape, approval).catch((error: unknown) => {
      throw new HandraiseError("tool_failed", `The tool "${tool.name}" was not called: ${messageOf(error)}`);
    }),
  );
  const verdict = call.needsApproval
    ? await seekApproval(step, { name, tool: tool.name, shape, options: approval ?? {}, call })
    : undefined;
  if (verdict?.approved === false) {
    throw new HandraiseError("tool_failed", `The tool "${tool.name}" did not run. ${verdict.reason}`, {
      details: { questionId: verdict.question.id },
    });
  }
  return step.once(`${name}/run`, ({ idempotencyKey }) =>
    callTool(step, tool, verdict?.args ?? call.args, idempotencyKey),
  );
}
