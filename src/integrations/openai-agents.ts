import type {
  AgentInputItem,
  FunctionTool,
  ModelResponse,
  RunContext,
  Runner,
  RunToolApprovalItem,
} from "@openai/agents";
import { ASK_HUMAN } from "../agents/ask-human.js";
import { HandraiseError } from "../base/errors.js";
import { isRecord } from "../base/options.js";
import type { Question } from "../questions/types.js";
import { type AskingHub, settle } from "./asking.js";
import {
  answerAskHuman,
  CONVERSATION_KEYS,
  type ConversationOptions,
  checkConversation,
  objectionsIn,
  type PastCall,
  type Ruling,
  refusal,
  reviewCall,
} from "./tool-questions.js";

export type { ToolQuestion } from "./tool-questions.js";

/** The part of a `RunState` that is used, whatever its agent and context. */
interface State {
  readonly history: AgentInputItem[];
  readonly _context: Pick<RunContext, "isToolApproved">;
  readonly _modelResponses: ModelResponse[];
  toString(): string;
  getInterruptions(): RunToolApprovalItem[];
  approve(item: RunToolApprovalItem): void;
  reject(item: RunToolApprovalItem, options: { message: string }): void;
}

export interface ResolveOptions extends ConversationOptions {
  state: State;
}

export interface RunOptions extends ConversationOptions {
  /** What to start with, or the state to come back to. */
  input: string | AgentInputItem[] | State;
  /** Called at each pause, before anyone is asked, and at the end. Come back with this state after a restart. */
  save?(state: State): unknown;
}

type RunInput = Parameters<Runner["run"]>[1];
type Paused = { status: "waiting"; questions: Question[] };

/** Lets the model ask a person. It pauses the run as an approval does, and the functions below supply its result. */
export const askHumanTool: FunctionTool = {
  type: "function",
  name: ASK_HUMAN.name,
  description: ASK_HUMAN.description as string,
  parameters: { ...ASK_HUMAN.parameters, additionalProperties: true } as FunctionTool["parameters"],
  strict: false,
  needsApproval: async () => true,
  isEnabled: async () => true,
  invoke: async () => "Nobody was asked: the call was approved without going through Handraise.",
};

/**
 * Runs, asks people about the calls that need approval, and runs on, until the agent is done.
 *
 * @example
 * const done = await runWithApprovals(hub, { conversation, input: "Refund A-1042" }, (input) => run(agent, input));
 */
export async function runWithApprovals<Result extends { state: State; completed?: Promise<void> }>(
  hub: AskingHub,
  options: RunOptions,
  run: (input: RunInput) => Promise<Result>,
): Promise<{ status: "completed"; result: Result } | (Paused & { state: Result["state"] })> {
  checkConversation(options, [...CONVERSATION_KEYS, "input", "save"]);
  const { input: first, save, ...rest } = options;
  for (let input = first; ; ) {
    if (typeof input !== "string" && !Array.isArray(input)) {
      const resolved = await resolveApprovals(hub, { ...rest, state: input });
      if (resolved.status === "waiting") return { ...resolved, state: input };
    }
    const result = await run(input as RunInput);
    await result.completed;
    await save?.(result.state);
    if (result.state.getInterruptions().length === 0) return { status: "completed", result };
    input = result.state;
  }
}

/** Asks about the state's interruptions. Once all are settled, records the decisions in the state. */
export async function resolveApprovals(hub: AskingHub, options: ResolveOptions): Promise<{ status: "ready" } | Paused> {
  checkConversation(options, [...CONVERSATION_KEYS, "state"]);
  const { state } = options;
  if (typeof state?.getInterruptions !== "function") {
    const message = "That is not a run's state. Give result.state, or await RunState.fromString(agent, saved).";
    throw new HandraiseError("invalid_config", message);
  }
  const items = state.getInterruptions();
  const works = items.map((item) => () => consult(hub, options, item, items));
  const settled = await settle(hub, works, options);
  if (settled.open) return { status: "waiting", questions: settled.open };
  for (const [index, item] of items.entries()) {
    const said = settled.results[index] as Ruling | string;
    // A rejection's message is the only text that a state can carry back to the model.
    if (typeof said === "string") state.reject(item, { message: said });
    else if (said.approved) state.approve(item);
    else state.reject(item, { message: said.reason });
  }
  refuseReusedIds(state);
  return { status: "ready" };
}

const guarded = new WeakSet<State>();

/** The SDK keeps an approval by call id for the whole run, and would run a later call under that id unasked. */
function refuseReusedIds(state: State): void {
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

async function consult(
  hub: AskingHub,
  options: ResolveOptions,
  item: RunToolApprovalItem,
  all: readonly RunToolApprovalItem[],
): Promise<Ruling | string> {
  const { history } = options.state;
  const identity = [history.length, item.agent.name, item.rawItem.id, callIdOf(item)];
  const place = { framework: "openai-agents", conversation: options.conversation, identity };
  const call = { name: item.name ?? item.rawItem.type, args: argumentsOf(item) };
  // The SDK keeps decisions by call id, and an approval outweighs a rejection.
  if (all.some((other) => other !== item && other.name === item.name && callIdOf(other) === callIdOf(item))) {
    return refusal("Several calls have one id, so an approval could reach the wrong one. Make one call at a time.");
  }
  if (item.agent.tools.includes(askHumanTool) && call.name === ASK_HUMAN.name) {
    return answerAskHuman(hub, place, call.args, options);
  }
  return reviewCall(hub, { place, call, questions: options, objections: objectionsIn(pastCalls(history)) });
}

function callIdOf({ rawItem }: RunToolApprovalItem): string | undefined {
  return "callId" in rawItem ? rawItem.callId : rawItem.id;
}

/** A function's or hosted tool's arguments. For a shell, a patch or a computer, the action. */
function argumentsOf({ rawItem, arguments: text }: RunToolApprovalItem): unknown {
  if (rawItem.type === "function_call") return parse(text);
  if (rawItem.type === "hosted_tool_call") return parse(text ?? rawItem.providerData?.arguments);
  const { type: _type, id: _id, callId: _callId, status: _status, providerData: _data, ...action } = rawItem;
  return action;
}

function parse(text: unknown): unknown {
  try {
    return JSON.parse(text as string);
  } catch {
    return text;
  }
}

function pastCalls(history: readonly AgentInputItem[]): PastCall[][] {
  const recent = history.slice(history.findLastIndex((item) => "role" in item && item.role === "user") + 1);
  const rounds: Array<Map<string, PastCall>> = [];
  for (const [index, item] of recent.entries()) {
    if (item.type === "function_call") {
      if (recent[index - 1]?.type !== "function_call") rounds.push(new Map());
      rounds.at(-1)?.set(item.callId, { name: item.name, args: parse(item.arguments), told: "" });
    } else if (item.type === "function_call_result") {
      const call = rounds.at(-1)?.get(item.callId);
      const text: unknown = isRecord(item.output) && "text" in item.output ? item.output.text : item.output;
      if (call) call.told = typeof text === "string" && text ? text : "Done.";
    }
  }
  return rounds.map((round) => [...round.values()].filter(({ told }) => told !== ""));
}
