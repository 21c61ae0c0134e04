import type { AgentInputItem, FunctionTool, Runner, RunToolApprovalItem } from "@openai/agents";
import { ASK_HUMAN } from "../../agents/ask-human.js";
import { exactJsonOr } from "../../base/exact-json.js";
import { isRecord } from "../../base/options.js";
import { type AskingHub, settle } from "../asking.js";
import {
  answerAskHuman,
  CONVERSATION_KEYS,
  type ConversationOptions,
  checkConversation,
  objectionsIn,
  type PastCall,
  type Paused,
  type Ruling,
  reviewCall,
  SHARED_ID,
} from "../tool-questions.js";
import { allowOnce, reportResults } from "./approved-calls.js";
import {
  callIdOf,
  checkState,
  type KnownState,
  refuseDroppedCalls,
  refuseReusedIds,
  rejectSurely,
  type State,
} from "./state.js";

export type { ToolQuestion } from "../tool-questions.js";

interface ResolveOptions extends ConversationOptions {
  state: State;
}

interface RunOptions extends ConversationOptions {
  /** What to start with, or the state to come back to. */
  input: string | AgentInputItem[] | State;
  /** Called at each pause before anyone is asked, at the end, and when a resumed run fails. Come back with the last. */
  save?(state: State): unknown;
}

type RunInput = Parameters<Runner["run"]>[1];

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
    const state = typeof input === "string" || Array.isArray(input) ? undefined : input;
    if (state !== undefined) {
      const resolved = await resolveApprovals(hub, { ...rest, state });
      if (resolved.status === "waiting") return { ...resolved, state };
    }
    let result: Result;
    try {
      result = await run(input as RunInput);
      await result.completed;
    } catch (error) {
      // The approved tools may have run before the model failed. The state now has their results.
      if (state) await save?.(state);
      throw error;
    } finally {
      if (state) await reportResults(state as KnownState);
    }
    await save?.(result.state);
    refuseDroppedCalls(result.state as KnownState);
    if (result.state.getInterruptions().length === 0) return { status: "completed", result };
    input = result.state;
  }
}

/** Asks about the state's interruptions. Once all are settled, records the decisions in the state. */
export async function resolveApprovals(hub: AskingHub, options: ResolveOptions): Promise<{ status: "ready" } | Paused> {
  checkConversation(options, [...CONVERSATION_KEYS, "state"]);
  const { state } = options;
  checkState(state);
  refuseDroppedCalls(state);
  const items = state.getInterruptions();
  const works = items.map((item) => () => consult(hub, options, item, items));
  const settled = await settle(hub, works, options);
  if (settled.open) return { status: "waiting", questions: settled.open };
  for (const [index, item] of items.entries()) {
    const said = settled.results[index] as Ruling | string;
    // A rejection's message is the only text that a state can carry back to the model.
    const reason =
      typeof said === "string"
        ? said
        : said.approved
          ? await allowOnce(hub, state, item, said.questionId)
          : said.reason;
    if (reason === undefined) state.approve(item);
    else rejectSurely(state, item, reason);
  }
  refuseReusedIds(state);
  return { status: "ready" };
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
  if (all.some((other) => other !== item && other.name === item.name && callIdOf(other) === callIdOf(item))) {
    return SHARED_ID;
  }
  if (item.agent.tools.includes(askHumanTool) && call.name === ASK_HUMAN.name) {
    return answerAskHuman(hub, place, call.args, options);
  }
  return reviewCall(hub, { place, call, questions: options, objections: objectionsIn(pastCalls(history)) });
}

/** A function's or hosted tool's arguments. For a shell, a patch or a computer, the action. */
function argumentsOf({ rawItem, arguments: text }: RunToolApprovalItem): unknown {
  if (rawItem.type === "function_call") return parse(text);
  if (rawItem.type === "hosted_tool_call") return parse(text ?? rawItem.providerData?.arguments);
  const { type: _type, id: _id, callId: _callId, status: _status, providerData: _data, ...action } = rawItem;
  return action;
}

function parse(text: unknown): unknown {
  return typeof text === "string" ? exactJsonOr(text, text) : text;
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
