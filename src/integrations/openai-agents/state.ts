import type {
  AgentInputItem,
  FunctionTool,
  ModelResponse,
  RunContext,
  RunItem,
  RunToolApprovalItem,
} from "@openai/agents";
import { HandraiseError } from "../../base/errors.js";

/** The part of a `RunState` that is used, whatever its agent and context. */
export interface State {
  readonly history: AgentInputItem[];
  toString(): string;
  getInterruptions(): RunToolApprovalItem[];
  approve(item: RunToolApprovalItem): void;
  reject(item: RunToolApprovalItem, options: { message: string }): void;
}

/** With the fields that the SDK does not document. */
export interface KnownState extends State {
  readonly _context: Pick<RunContext, "isToolApproved" | "usage">;
  readonly _modelResponses: ModelResponse[];
  readonly _generatedItems?: RunItem[];
  readonly _lastProcessedResponse?: {
    functions: Array<{ toolCall: { callId: string; name: string }; tool: FunctionTool }>;
  };
}

export function checkState(state: State): asserts state is KnownState {
  if (typeof state?.getInterruptions !== "function") {
    const message = "That is not a run's state. Give result.state, or await RunState.fromString(agent, saved).";
    throw new HandraiseError("invalid_config", message);
  }
  const { _context, _modelResponses } = state as Partial<KnownState>;
  if (typeof _context?.isToolApproved === "function" && Array.isArray(_modelResponses)) return;
  throw new HandraiseError(
    "unsupported",
    "With this version of @openai/agents an approval cannot be kept to its own call, so nobody was asked. " +
      "Install one in the range of Handraise's peerDependencies.",
  );
}

export function callIdOf({ rawItem }: RunToolApprovalItem): string | undefined {
  return "callId" in rawItem ? rawItem.callId : rawItem.id;
}

/** Where one turn has a handoff and a call that needs approval, the SDK hands off and forgets the call. */
export function refuseDroppedCalls({ _generatedItems: items = [] }: KnownState): void {
  const idOf = ({ rawItem }: RunItem): unknown => (rawItem && "callId" in rawItem ? rawItem.callId : undefined);
  const finished = new Set(items.filter(({ type }) => type === "tool_call_output_item").map(idOf));
  const lastHandoff = items.findLastIndex(({ type }) => type === "handoff_output_item");
  const isDropped = (item: RunItem): boolean =>
    (item.type === "tool_approval_item" || item.type === "tool_call_item") &&
    idOf(item) !== undefined &&
    !finished.has(idOf(item));
  const dropped = items.slice(0, Math.max(lastHandoff, 0)).find(isDropped)?.rawItem;
  if (!dropped) return;
  throw new HandraiseError(
    "unsupported",
    `The model called "${"name" in dropped ? dropped.name : dropped.type}" and handed off in one turn, and the SDK ` +
      "then drops a call that needs approval. Nobody was asked, and it did not run. " +
      "Set modelSettings.parallelToolCalls to false on the agent, and start the run again.",
  );
}

/** In the SDK, an approval that the state already holds outweighs a rejection. */
export function rejectSurely(state: KnownState, item: RunToolApprovalItem, message: string): void {
  const { functionToolStateKey } = item as { functionToolStateKey?: string };
  const agent = item.rawItem.type === "function_call" ? item.agent : undefined;
  const call = { toolName: functionToolStateKey ?? item.name ?? "", callId: callIdOf(item) ?? "", agent };
  state.reject(item, { message });
  if (!state._context.isToolApproved(call)) return;
  throw new HandraiseError(
    "wrong_status",
    `People have not approved the call to "${item.name}", but the state already does, and would run it. ` +
      "Come back with the state as it was at the pause, and do not call approve on it.",
  );
}

const guarded = new WeakSet<State>();

/** The SDK keeps an approval by call id for the whole run, and would run a later call under that id unasked. */
export function refuseReusedIds(state: KnownState): void {
  if (guarded.has(state)) return;
  guarded.add(state);
  const context = state._context;
  const isToolApproved = context.isToolApproved.bind(context);
  const isReused = (id: string): boolean =>
    state._modelResponses.filter(({ output }) => output.some((item) => "callId" in item && item.callId === id)).length >
    1;
  context.isToolApproved = (call): boolean | undefined => {
    const approved = isToolApproved(call);
    // No call has the empty id, so it is approved only where the program has approved the tool for good.
    return approved && isReused(call.callId) ? isToolApproved({ ...call, callId: "" }) === true : approved;
  };
}
