import { HandraiseError, isHandraiseError, messageOf } from "../base/errors.js";
import { didYouMean } from "../base/suggest.js";
import { toPlainJson } from "../base/values.js";
import type { FilePart, Message, ToolCall, ToolMessage } from "../models/types.js";
import { maskContent, secretsIn, secretsOf } from "../questions/masks.js";
import type { AskOptions } from "../questions/options/schema.js";
import { type CheckedCall, checkCall, commentsOf, lossInArguments, seekApproval, type Verdict } from "./approval.js";
import { ASK_HUMAN, askHuman, checkHumanQuestion, type HumanQuestion } from "./ask-human.js";
import { callTool } from "./call-tool.js";
import { isFileResult } from "./file-result.js";
import { maskText } from "./mask-text.js";
import type { Objections } from "./objections.js";
import { type Shape, shapeOf } from "./shape.js";
import { type ApprovalOptions, type Arguments, approvalOf, type Tool, type ToolContext } from "./tools.js";

/** More would crowd out the rest of a model's context. */
const LONGEST_RESULT = 200_000;
const CUT_OFF = "It was cut off at the token limit. Propose it again, with fewer words before it.";

export interface ReadyTool {
  tool: Tool;
  shape: Shape;
  approval: ApprovalOptions | undefined;
}

export interface Round {
  /** The journal prefix of this round. */
  name: string;
  /** The loop's name, by which a reviewer's question finds its agent. */
  agent: string;
  tools: ReadonlyMap<string, ReadyTool>;
  askHuman: AskOptions | undefined;
  objections: Objections;
  /** Sensitive values that people or schemas put into calls. The model has not seen them, and a later result may hold them. */
  secrets: string[];
  /** The turn hit the token limit, so its last call may have lost arguments. */
  truncated: boolean;
  /** Runs once, before anyone is asked. */
  beforeAsking(): Promise<void>;
}

type Plan = { problem: string; isRepeat?: boolean } | { ask: HumanQuestion } | CheckedCall;
type Result = Pick<ToolMessage, "content" | "isError"> & { file?: FilePart };

export async function readyTool(tool: Tool): Promise<ReadyTool> {
  const what = `The tool "${tool.name}"`;
  const shape = await shapeOf(tool.parameters ?? { type: "object", properties: {} }, `${what}'s schema`);
  return { tool, shape, approval: approvalOf(tool.approval, what) };
}

/** Puts all of a turn's questions to people together. Once they are settled, runs its calls in order. */
export async function runRound(step: ToolContext, round: Round, calls: readonly ToolCall[]): Promise<Message[]> {
  const plans = await step.once(`${round.name}/plan`, async () => {
    const planned = await Promise.all(
      calls.map((call) => (round.truncated && call === calls.at(-1) ? { problem: CUT_OFF } : planCall(round, call))),
    );
    if (planned.some((plan) => "ask" in plan || ("args" in plan && plan.needsApproval))) await round.beforeAsking();
    return planned;
  });
  const entries = calls.map((call, index) => ({
    call,
    plan: plans[index] as Plan,
    name: `${round.name}/${index + 1}`,
  }));
  const heard = await Promise.all(entries.map(({ call, plan, name }) => consult(step, round, name, call, plan)));
  for (const [index, { call }] of entries.entries()) round.secrets.push(...secretsAdded(call, heard[index]));
  const messages: Message[] = [];
  const files: FilePart[] = [];
  const refused: string[] = [];
  const approved: string[] = [];
  for (const [index, { call, plan, name }] of entries.entries()) {
    const said = heard[index];
    let result: Result;
    if ("problem" in plan) result = { content: `The call did not run. ${plan.problem}`, isError: true };
    else if (typeof said === "string" || "ask" in plan) result = { content: String(said) };
    else if (said?.approved === false) {
      round.objections.add(call, said.reason);
      refused.push(call.name);
      result = { content: `The call did not run. ${said.reason}`, isError: true };
    } else {
      result = await execute(step, round, name, call.name, said?.args ?? plan.args);
      if (said) {
        approved.push(call.name);
        result = { ...result, content: `${describeApproval(round, call, said)}\n\n${result.content}` };
      }
    }
    const { file, ...told } = result;
    if (file) files.push(file);
    messages.push({
      role: "tool",
      callId: call.id,
      name: call.name,
      ...told,
      content: maskText(result.content, round.secrets),
    });
  }
  round.objections.endRound({ refused, approved, repeated: plans.some((plan) => "isRepeat" in plan) });
  // Not every provider takes a file as a tool's result, and all of them take one from the user.
  if (files.length > 0) messages.push({ role: "user", content: [{ text: "The files from those calls:" }, ...files] });
  return messages;
}

async function planCall({ tools, askHuman, objections }: Round, call: ToolCall): Promise<Plan> {
  const ready = tools.get(call.name);
  const objection = objections.against(call);
  if (objection) return { problem: objection, isRepeat: true };
  try {
    if (askHuman && call.name === ASK_HUMAN.name) return { ask: checkHumanQuestion(call.args) };
    if (!ready) return { problem: `There is no tool "${call.name}".${didYouMean(call.name, tools.keys())}` };
    const loss = lossInArguments(call.args);
    if (loss) return { problem: loss };
    return await checkCall(call.args, ready.shape, ready.approval, objections.concern(call.name));
  } catch (error) {
    return { problem: messageOf(error) };
  }
}

async function consult(
  step: ToolContext,
  round: Round,
  name: string,
  call: ToolCall,
  plan: Plan,
): Promise<string | Verdict | undefined> {
  const { agent } = round;
  if ("ask" in plan) {
    const metadata = { ...round.askHuman?.metadata, tool: call.name, agent };
    return askHuman(step, name, plan.ask, { ...round.askHuman, metadata });
  }
  if ("problem" in plan || !plan.needsApproval) return undefined;
  const ready = round.tools.get(call.name);
  if (!ready) throw toolGone(call.name);
  return seekApproval(step, {
    name,
    agent,
    tool: call.name,
    shape: ready.shape,
    options: ready.approval ?? {},
    call: plan,
  });
}

function secretsAdded({ args }: ToolCall, said: string | Verdict | undefined): string[] {
  if (typeof said !== "object") return [];
  const proposed = secretsIn([args], said.question.sensitive);
  return secretsOf(said.question).filter((secret) => !proposed.includes(secret));
}

function describeApproval(round: Round, call: ToolCall, verdict: Extract<Verdict, { approved: true }>): string {
  const { question, args, edited } = verdict;
  const comments = commentsOf(question);
  const comment = comments && ` The person wrote: ${JSON.stringify(comments)}`;
  if (!edited) return `The call was approved.${comment}`;
  const shown = JSON.stringify(toPlainJson(maskContent(args, question.sensitive, secretsOf(question))));
  const told = `A person changed the arguments, and it ran with ${shown} instead.${comment}`;
  round.objections.add(call, told);
  return told;
}

function execute(step: ToolContext, round: Round, name: string, toolName: string, args: Arguments): Promise<Result> {
  return step.once(`${name}/run`, async ({ idempotencyKey }): Promise<Result> => {
    const tool = round.tools.get(toolName)?.tool;
    if (!tool) throw toolGone(toolName);
    try {
      const result = await callTool(step, tool, args, idempotencyKey);
      if (!isFileResult(result)) return { content: resultText(result) };
      const { type: _, ...file } = result;
      return { content: `${file.name} is in the next message.`, file };
    } catch (error) {
      step.signal.throwIfAborted();
      if (isHandraiseError(error)) throw error;
      return { content: `The tool failed: ${resultText(messageOf(error))}`, isError: true };
    }
  });
}

/** The tool has run by now, so a result that cannot be written must not read as its failure. */
function resultText(result: unknown): string {
  if (result === undefined) return "Done.";
  let text: string;
  try {
    text = typeof result === "string" ? result : JSON.stringify(toPlainJson(result));
  } catch {
    return "Done. The result cannot be written as JSON.";
  }
  if (text.length <= LONGEST_RESULT) return text;
  return `${text.slice(0, LONGEST_RESULT)}\n[${text.length - LONGEST_RESULT} more characters are left out]`;
}

function toolGone(name: string): HandraiseError {
  const message = `The agent was about to call "${name}", a tool that it no longer has. Put it back, then retry the run.`;
  return new HandraiseError("tool_failed", message);
}
