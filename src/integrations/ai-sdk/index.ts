import { isDeepStrictEqual } from "node:util";
import {
  asSchema,
  jsonSchema,
  type ModelMessage,
  type Tool,
  type ToolContent,
  type ToolResultPart,
  type ToolSet,
} from "ai";
import { ASK_HUMAN, type HumanQuestion } from "../../agents/ask-human.js";
import type { Shape } from "../../agents/shape.js";
import { HandraiseError } from "../../base/errors.js";
import { isRecord, refuseUnknownKeys } from "../../base/options.js";
import { toJsonSchema } from "../../base/schemas.js";
import { toPlainJson } from "../../base/values.js";
import { type AskingHub, settle } from "../asking.js";
import { explainExecution, handOver } from "../run-once.js";
import {
  answerAskHuman,
  CONVERSATION_KEYS,
  type ConversationOptions,
  checkConversation,
  objectionsIn,
  type Paused,
  type Ruling,
  reviewCall,
  SHARED_ID,
} from "../tool-questions.js";
import { forApprovedCall } from "./approved-tool.js";
import {
  type PendingCall,
  pastCalls,
  pendingCalls,
  proposedBy,
  withInput,
  withLastTurnAtEnd,
  withNote,
  withoutResponses,
} from "./conversation.js";
import { type Generated, messagesAddedBy, refuseUnknownMajor } from "./versions.js";

export type { ToolQuestion } from "../tool-questions.js";

/** What to pass to `generateText` or `streamText`. */
interface Prompt<Tools extends ToolSet> {
  messages: ModelMessage[];
  tools: Tools;
}

interface ResolveOptions<Tools extends ToolSet> extends ConversationOptions, Prompt<Tools> {}

interface RunOptions<Tools extends ToolSet> extends ResolveOptions<Tools> {
  /** Called after each generation, before anyone is asked, and after each approved call. Come back with the last. */
  save?(messages: ModelMessage[]): unknown;
}

/** The types of `ai` 7, which differ from those of the version that this package is built with. */
type AnyTools = Record<string, object>;
type WithTypes<Options, Tools, Message> = Omit<Options, "messages" | "tools" | "save"> & {
  messages: Message[];
  tools: Tools;
};

type Resolved<Tools extends ToolSet> = ({ status: "ready" } & Prompt<Tools>) | Paused;

const OPTIONS = [...CONVERSATION_KEYS, "messages", "tools"];

/** Lets the model ask a person. It has no `execute`: generation stops, and the functions below supply its result. */
export const askHumanTool: Tool<HumanQuestion, string> = {
  description: ASK_HUMAN.description,
  inputSchema: jsonSchema(ASK_HUMAN.parameters),
  outputSchema: jsonSchema({ type: "string" }),
};

/**
 * Generates, asks people about the calls that need approval, and generates again, until the model is done.
 *
 * @example
 * const run = await runWithApprovals(hub, { conversation, messages, tools }, (prompt) =>
 *   generateText({ model, ...prompt }),
 * );
 */
export function runWithApprovals<Tools extends ToolSet, Result extends Generated>(
  hub: AskingHub,
  options: RunOptions<Tools>,
  generate: (prompt: Prompt<Tools>) => Result | PromiseLike<Result>,
): Promise<({ status: "completed"; result: Result } | Paused) & { messages: ModelMessage[] }>;
export function runWithApprovals<Tools extends AnyTools, Message extends object, Result extends Generated<unknown>>(
  hub: AskingHub,
  options: WithTypes<RunOptions<ToolSet>, Tools, Message> & { save?(messages: Message[]): unknown },
  generate: (prompt: { messages: Message[]; tools: Tools }) => Result | PromiseLike<Result>,
): Promise<({ status: "completed"; result: Result } | Paused) & { messages: Message[] }>;
export async function runWithApprovals<Tools extends ToolSet, Result extends Generated>(
  hub: AskingHub,
  options: RunOptions<Tools>,
  generate: (prompt: Prompt<Tools>) => Result | PromiseLike<Result>,
): Promise<({ status: "completed"; result: Result } | Paused) & { messages: ModelMessage[] }> {
  refuseUnknownKeys(options, [...OPTIONS, "save"], "The options", "invalid_config");
  const { save, ...rest } = options;
  for (let { messages } = options; ; ) {
    const resolved = await resolve(hub, { ...rest, messages }, save);
    if (resolved.status === "waiting") return { ...resolved, messages };
    const result = await generate({ messages: resolved.messages, tools: resolved.tools });
    messages = [...resolved.messages, ...(await messagesAddedBy(result))];
    await save?.(messages);
    if (callsForPeople(messages, options.tools).length === 0) return { status: "completed", result, messages };
  }
}

/** Asks about the calls that the messages end with. Once all are settled, gives the prompt that carries the decisions. */
export function resolveApprovals<Tools extends ToolSet>(
  hub: AskingHub,
  options: ResolveOptions<Tools>,
): Promise<Resolved<Tools>>;
export function resolveApprovals<Tools extends AnyTools, Message extends object>(
  hub: AskingHub,
  options: WithTypes<ResolveOptions<ToolSet>, Tools, Message>,
): Promise<{ status: "ready"; messages: Message[]; tools: Tools } | Paused>;
export function resolveApprovals(hub: AskingHub, options: ResolveOptions<ToolSet>): Promise<Resolved<ToolSet>> {
  return resolve(hub, options, undefined);
}

async function resolve<Tools extends ToolSet>(
  hub: AskingHub,
  given: ResolveOptions<Tools>,
  save: RunOptions<Tools>["save"],
): Promise<Resolved<Tools>> {
  refuseUnknownMajor();
  checkConversation(given, OPTIONS);
  if (!Array.isArray(given.messages) || !isRecord(given.tools)) {
    throw new HandraiseError("invalid_config", "Give the conversation's messages as a list, and its tools by name.");
  }
  refuseUnknownKeys(given.perTool ?? {}, Object.keys(given.tools), "perTool", "invalid_config");
  const reordered = withLastTurnAtEnd(given.messages);
  const calls = callsForPeople(reordered, given.tools);
  const options = calls.length > 0 ? { ...given, messages: reordered } : given;
  const works = calls.map((call) => () => consult(hub, options, call, calls));
  const settled = await settle(hub, works, options);
  if (settled.open) return { status: "waiting", questions: settled.open };

  let messages = withoutResponses(options.messages, calls);
  const tools: ToolSet = { ...options.tools };
  const content: ToolContent = [];
  const results: ToolResultPart[] = [];
  // The SDK gives no messages when the model then fails, so each result is saved as it comes.
  const keep = async (result: ToolResultPart): Promise<void> => {
    if (results.some(({ toolCallId }) => toolCallId === result.toolCallId)) return;
    results.push(result);
    await save?.([...messages, { role: "tool", content: [...results] }]);
  };
  for (const [index, call] of calls.entries()) {
    let said = settled.results[index] as Ruling | string;
    const { toolCallId, toolName, providerExecuted, input } = call.part;
    if (typeof said === "string") {
      content.push({ type: "tool-result", toolCallId, toolName, output: { type: "text", value: said } });
      continue;
    }
    if (said.approved && providerExecuted) {
      const spent = await handOver(hub, said.questionId);
      if (!("end" in spent)) said = { approved: false, reason: explainExecution(spent) };
    }
    const approvalId = call.request?.approvalId as string;
    const reason = said.approved ? undefined : said.reason;
    content.push({ type: "tool-approval-response", approvalId, approved: said.approved, reason, providerExecuted });
    if (!said.approved) continue;
    const allowed = said.edited ?? proposedBy(call.part);
    if (!isDeepStrictEqual(allowed, input)) messages = withInput(messages, call, allowed);
    const tool = tools[toolName];
    if (!tool || providerExecuted) continue;
    const { questionId, note } = said;
    tools[toolName] = forApprovedCall(hub, tool, {
      ...{ id: toolCallId, input: allowed, questionId },
      async finish(plain) {
        const output = note ? withNote(note, plain) : plain;
        await keep({ type: "tool-result", toolCallId, toolName, output });
        return output;
      },
    });
  }
  if (content.length > 0) messages.push({ role: "tool", content });
  return { status: "ready", messages, tools: tools as Tools };
}

function callsForPeople(messages: readonly ModelMessage[], tools: ToolSet): PendingCall[] {
  const asksHuman = ({ part }: PendingCall): boolean => tools[part.toolName]?.inputSchema === askHumanTool.inputSchema;
  return pendingCalls(messages).filter((call) => call.request || asksHuman(call));
}

async function consult(
  hub: AskingHub,
  options: ResolveOptions<ToolSet>,
  { part, request }: PendingCall,
  all: readonly PendingCall[],
): Promise<Ruling | string> {
  const { conversation, messages, tools } = options;
  const place = { framework: "ai-sdk", conversation };
  // Some models number their calls from one in every turn. An approval's id is the SDK's own, and random.
  if (!request) {
    const turn = messages.filter(({ role }) => role === "assistant").length;
    return answerAskHuman(hub, { ...place, identity: [turn, part.toolCallId] }, part.input, options);
  }
  if (all.filter((other) => other.part.toolCallId === part.toolCallId).length > 1) {
    return SHARED_ID;
  }
  const call = { name: part.toolName, args: proposedBy(part) };
  const tool = tools[part.toolName];
  const isFixed = !tool?.execute || part.providerExecuted || request.signature !== undefined;
  return reviewCall(hub, {
    place: { ...place, identity: request.approvalId },
    call,
    questions: options,
    objections: objectionsIn(pastCalls(messages)),
    shape: isFixed ? undefined : await shapeOfTool(tool, call.args),
  });
}

/** Undefined where the schema converts values, since what is shown is then not what it takes. */
async function shapeOfTool(tool: Tool, args: unknown): Promise<Shape | undefined> {
  const schema = asSchema(tool.inputSchema);
  // The SDK runs only an input that its schema leaves as it is.
  const parse = async (value: unknown): Promise<unknown> => {
    const checked = (await schema.validate?.(value)) ?? { success: true, value };
    if (!checked.success) throw checked.error;
    if (isDeepStrictEqual(checked.value, value)) return value;
    throw new Error("The tool would fill in or convert part of it. Write each value as the tool is to get it.");
  };
  try {
    await parse(toPlainJson(args));
    // A copy, without the zod schema that hides in it: `parse` checks the rules that JSON Schema cannot state.
    return {
      json: await toJsonSchema(toPlainJson(await schema.jsonSchema), "The tool's schema", "invalid_config"),
      parse,
    };
  } catch {
    return undefined;
  }
}
