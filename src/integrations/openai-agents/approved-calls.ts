import type { FunctionTool, RunContext, RunToolApprovalItem } from "@openai/agents";
import { explainExecution, type HeldClaim, handOver, runOnce, type SpendingHub } from "../run-once.js";
import { callIdOf, type KnownState } from "./state.js";

type Invoke = FunctionTool["invoke"];

interface ApprovedCalls {
  /** By tool, then by call id: the approvals that a tool spends when it is invoked. */
  toSpend: Map<object, Map<string | undefined, { hub: SpendingHub; questionId: string }>>;
  /** By question: calls that cannot be watched as they run, whose approvals were spent beforehand. */
  handedOver: Map<string, { callId: string | undefined; claim: HeldClaim }>;
}

/** The start of what the SDK gives the model in place of an error that a tool throws. */
const TOOL_ERROR = "An error occurred while running the tool";

const byRun = new WeakMap<object, ApprovedCalls>();
const watched = new WeakSet<object>();

/** An agent that runs as a tool may get a copy of the context, which shares the original's `usage`. */
function callsOf(context: Pick<RunContext, "usage"> | undefined): ApprovedCalls | undefined {
  return context && (byRun.get(context) ?? byRun.get(context.usage));
}

/** Sees to it that the call is made once. Gives the reason to refuse it, where it has already been made. */
export async function allowOnce(
  hub: SpendingHub,
  state: KnownState,
  item: RunToolApprovalItem,
  questionId: string,
): Promise<string | undefined> {
  const calls: ApprovedCalls = callsOf(state._context) ?? { toSpend: new Map(), handedOver: new Map() };
  byRun.set(state._context, calls).set(state._context.usage, calls);
  const tool = functionToolOf(state, item);
  if (tool) {
    watch(tool);
    calls.toSpend.set(tool, (calls.toSpend.get(tool) ?? new Map()).set(callIdOf(item), { hub, questionId }));
    return undefined;
  }
  if (calls.handedOver.has(questionId)) return undefined;
  const claim = await handOver(hub, questionId);
  if (!("end" in claim)) return explainExecution(claim);
  calls.handedOver.set(questionId, { callId: callIdOf(item), claim });
  return undefined;
}

/** Records the results that the run has since got for calls that were handed over. */
export async function reportResults(state: KnownState): Promise<void> {
  for (const { callId, claim } of callsOf(state._context)?.handedOver.values() ?? []) {
    const item = state.history.findLast((one) => "callId" in one && one.callId === callId && "output" in one);
    if (!item || !("output" in item)) continue;
    await claim.end({
      status: "status" in item && item.status === "failed" ? "failed" : "succeeded",
      result: item.output,
    });
  }
}

/** The tools of an MCP server are not among the agent's, and those of a nested agent are not in the state. */
function functionToolOf(state: KnownState, { rawItem, agent, name }: RunToolApprovalItem): FunctionTool | undefined {
  if (rawItem.type !== "function_call") return undefined;
  const planned = state._lastProcessedResponse?.functions.find(
    ({ toolCall }) => toolCall.callId === rawItem.callId && toolCall.name === rawItem.name,
  );
  const named = agent.tools.filter((tool) => tool.type === "function" && tool.name === name);
  const tool = planned?.tool ?? (named.length === 1 ? (named[0] as FunctionTool) : undefined);
  return Object.isFrozen(tool) ? undefined : tool;
}

/** The SDK knows a tool by its identity, so it is changed in place. Calls that nobody was asked about pass through. */
function watch(tool: FunctionTool): void {
  if (watched.has(tool)) return;
  watched.add(tool);
  const { invoke } = tool;
  tool.invoke = async (context, input, details): ReturnType<Invoke> => {
    const work = (): ReturnType<Invoke> => invoke.call(tool, context, input, details);
    const approval = callsOf(context)?.toSpend.get(tool)?.get(details?.toolCall?.callId);
    // An agent that runs as a tool is invoked again to continue after a pause of its own.
    if (!approval || details?.resumeState) return work();
    const ran = await runOnce(approval.hub, approval.questionId, work, {
      signal: details?.signal,
      describe: (result) => ({
        status: typeof result === "string" && result.startsWith(TOOL_ERROR) ? "failed" : "succeeded",
        result,
      }),
    });
    if (ran.ranHere) return ran.value;
    return ran.execution.status === "succeeded" ? ran.execution.result : explainExecution(ran.execution);
  };
}
