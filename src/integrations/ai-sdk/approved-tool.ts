import { isDeepStrictEqual } from "node:util";
import type { Tool, ToolResultPart } from "ai";
import { messageOf } from "../../base/errors.js";
import { claimOrAwait, explainExecution, type SpendingHub } from "../run-once.js";

type Output = ToolResultPart["output"];
type Execute = NonNullable<Tool["execute"]>;

export interface ApprovedCall {
  id: string;
  input: unknown;
  questionId: string;
  /** Gets the call's output, and gives what the model is told. */
  finish(output: Output): Promise<Output>;
}

/** The tool, with this one call of it made once. The SDK would deny a call that an edit has brought under its rule. */
export function forApprovedCall(hub: SpendingHub, tool: Tool, approved: ApprovedCall): Tool {
  const { needsApproval = false, toModelOutput, execute } = tool;
  const isThatCall = (toolCallId: string, input: unknown): boolean =>
    toolCallId === approved.id && isDeepStrictEqual(input, approved.input);
  const executeOnce: Execute = (input, call) => {
    const work = (): unknown => execute?.call(tool, input, call);
    if (!isThatCall(call.toolCallId, input)) return work();
    const outputs = outputsOnce(hub, approved.questionId, work, call.abortSignal);
    // The SDK shows each value of an iterable as a preliminary result, so only a tool that streams gives it one.
    return execute?.constructor.name === "AsyncGeneratorFunction" ? outputs : lastOf(outputs);
  };
  return {
    ...tool,
    ...(execute && { execute: executeOnce }),
    needsApproval: (input, call) =>
      isThatCall(call.toolCallId, input) ||
      (typeof needsApproval === "boolean" ? needsApproval : needsApproval(input, call)),
    async toModelOutput(call: Parameters<NonNullable<Tool["toModelOutput"]>>[0]) {
      const output =
        (await toModelOutput?.(call)) ??
        (typeof call.output === "string"
          ? { type: "text", value: call.output }
          : { type: "json", value: call.output ?? null });
      return isThatCall(call.toolCallId, call.input) ? approved.finish(output) : output;
    },
  } as Tool;
}

async function* outputsOnce(
  hub: SpendingHub,
  questionId: string,
  work: () => unknown,
  signal: AbortSignal | undefined,
): AsyncGenerator<unknown> {
  const held = await claimOrAwait(hub, questionId, { signal });
  if (!("end" in held)) {
    if (held.status !== "succeeded") throw new Error(explainExecution(held));
    yield held.result;
    return;
  }
  // Stays so if the SDK stops reading before the tool has finished.
  let ending: Parameters<typeof held.end>[0] = { status: "unknown" };
  try {
    const given = await work();
    let result: unknown;
    for await (result of Symbol.asyncIterator in Object(given) ? (given as AsyncIterable<unknown>) : [given]) {
      yield result;
    }
    ending = { status: "succeeded", result };
  } catch (error) {
    ending = { status: signal?.aborted ? "unknown" : "failed", result: messageOf(error) };
    throw error;
  } finally {
    await held.end(ending);
  }
}

async function lastOf(outputs: AsyncIterable<unknown>): Promise<unknown> {
  let last: unknown;
  for await (const output of outputs) last = output;
  return last;
}
