import { commentsOf, lossInArguments, NO_EDITS, seekApproval } from "../agents/approval.js";
import { ASK_HUMAN, askHuman, checkHumanQuestion, type HumanQuestion } from "../agents/ask-human.js";
import { type ComputedOptions, computeOptions, fixedOptions } from "../agents/computed-options.js";
import { Objections } from "../agents/objections.js";
import type { Shape } from "../agents/shape.js";
import { type ApprovalOptions, type Arguments, checkEditOption } from "../agents/tools.js";
import { HandraiseError, messageOf } from "../base/errors.js";
import { checkName, isRecord, refuseUnknownKeys } from "../base/options.js";
import { didYouMean } from "../base/suggest.js";
import { toPlainJson } from "../base/values.js";
import { checkOptions } from "../questions/check-options.js";
import { ASK_KEYS, REVIEW_KEYS } from "../questions/options/schema.js";
import type { Question } from "../questions/types.js";
import { type AskingHub, askerAt, longestWait, type Place, type Waiting } from "./asking.js";

/** The framework decides whether a call needs approval, and a deadline never gives it. */
export type ToolQuestion = Omit<ApprovalOptions, "when" | "onExpiry">;

export interface ToolQuestions {
  /** Who is asked, and how, for every question. */
  ask?: ToolQuestion;
  /** Laid over `ask`, by the tool's name. */
  perTool?: Record<string, ToolQuestion>;
}

export interface ConversationOptions extends ToolQuestions, Waiting {
  /** Your id for this conversation. An answer counts only within it. */
  conversation: string;
}

export interface Paused {
  status: "waiting";
  /** The open ones. */
  questions: Question[];
}

interface ProposedCall {
  name: string;
  args: unknown;
}

/** A finished call. `told` is what the model was told of it. */
export interface PastCall extends ProposedCall {
  told: string;
  /** The arguments that ran, where a person changed them. */
  edited?: unknown;
}

export type Ruling =
  { approved: true; questionId: string; edited?: Arguments; note?: string } | { approved: false; reason: string };

const REFUSED = "The call did not run. ";
const REPEATED = "You proposed this same call before.";
const QUESTION_KEYS = [...ASK_KEYS, ...REVIEW_KEYS, "message", "edit"];
export const CONVERSATION_KEYS = ["conversation", "ask", "perTool", "wait", "signal"];

/** Shows a mistake before the model is called, and not days later when the tool first is. */
export function checkToolQuestions({ ask = {}, perTool = {} }: ToolQuestions): void {
  if (!isRecord(perTool)) throw new HandraiseError("invalid_config", "perTool must be an object, by tool name.");
  refuseUnknownKeys(ask, QUESTION_KEYS, "ask", "invalid_config");
  checkEditOption(ask.edit, "ask.edit", "invalid_config");
  for (const [name, own] of Object.entries(perTool)) {
    refuseUnknownKeys(own, QUESTION_KEYS, `perTool.${name}`, "invalid_config");
    checkEditOption(own.edit, `perTool.${name}.edit`, "invalid_config");
  }
  for (const own of [{}, ...Object.values(perTool)]) checkBeforeCall({ ...ask, ...own });
}

function checkBeforeCall(options: Omit<ToolQuestion, "edit">): void {
  const requester = typeof options.requester === "function" ? { requester: "anyone" } : {};
  checkOptions({ ...fixedOptions(options), ...requester, message: "" });
}

export function checkConversation(options: ConversationOptions, known: readonly string[]): void {
  refuseUnknownKeys(options, known, "The options", "invalid_config");
  checkName(options.conversation, "conversation", "invalid_config");
  checkToolQuestions(options);
  longestWait(options);
}

/** A misspelt name would let anyone approve what was meant for a quorum. */
export function entryFor<T>(entries: Record<string, T> = {}, name: string, option: string): T | undefined {
  if (Object.hasOwn(entries, name)) return entries[name];
  const hint = didYouMean(name, Object.keys(entries));
  if (!hint) return undefined;
  const message = `${option} has no "${name}", but a name much like it.${hint} Correct it, or add \`"${name}": {}\`.`;
  throw new HandraiseError("invalid_config", message);
}

/** An option that came out undefined must not remove one that `ask` sets, such as `edit: false`. */
function optionsFor({ ask, perTool }: ToolQuestions, tool: string): ToolQuestion {
  const own = Object.entries(entryFor(perTool, tool, "perTool") ?? {}).filter(([, value]) => value !== undefined);
  const orCommon = ([key, option]: [string, unknown]): [string, unknown] => {
    const common = ask?.[key as keyof ToolQuestion];
    if (typeof option !== "function" || key === "message" || key === "edit") return [key, option];
    return [key, async (args: Arguments) => (await option(args)) ?? (await computeOptions({ common }, args)).common];
  };
  return { ...ask, ...Object.fromEntries(own.map(orCommon)) };
}

export function askOptionsOf(options: ToolQuestion | undefined): ComputedOptions<Arguments> {
  const known: readonly string[] = ASK_KEYS;
  return Object.fromEntries(Object.entries(options ?? {}).filter(([key]) => known.includes(key)));
}

/** What people have turned down, read back from the model's rounds of calls since the user last spoke. */
export function objectionsIn(rounds: ReadonlyArray<readonly PastCall[]>): Objections {
  const objections = new Objections();
  for (const round of rounds) {
    const refused = round.filter(({ told }) => told.startsWith(REFUSED));
    const ran = round.filter(({ told }) => !told.startsWith(REFUSED));
    for (const call of refused) objections.add({ ...call, id: "" }, call.told.slice(REFUSED.length));
    for (const call of ran) if (call.edited) objections.add({ ...call, id: "" }, describeEdit(call.edited));
    objections.endRound({
      refused: refused.map(({ name }) => name),
      approved: ran.map(({ name }) => name),
      repeated: refused.some(({ told }) => told.startsWith(REFUSED + REPEATED) || told.endsWith("about it again.")),
    });
  }
  return objections;
}

function describeEdit(args: unknown): string {
  return `A person changed the arguments, and it ran with ${JSON.stringify(toPlainJson(args))} instead.`;
}

export function refusal(reason: string): Ruling {
  return { approved: false, reason: REFUSED + reason };
}

/** Both SDKs keep decisions by call id. */
export const SHARED_ID = refusal(
  "Several calls have one id, so an approval could reach the wrong one. Make one call at a time.",
);

interface Review {
  place: Place;
  call: ProposedCall;
  questions: ToolQuestions;
  objections: Objections;
  /** Checks an edit. Without it the framework cannot take one, and none is offered. */
  shape?: Shape | undefined;
  /** The framework's own wording, for where the options have none. */
  message?: string | undefined;
}

const UNCHECKED: Shape = { json: {}, parse: async (value) => value };

export async function reviewCall(hub: AskingHub, review: Review): Promise<Ruling> {
  const { place, call, questions, objections, shape } = review;
  const args = toPlainJson(call.args) as Arguments;
  const objection = objections.against({ id: "", name: call.name, args });
  if (objection && objections.isExhausted) {
    const message = `The model keeps proposing "${call.name}", which people have turned down. Nothing more has run.`;
    throw new HandraiseError("loop_limit", `${message} Tell it what to do instead, in a new message.`);
  }
  if (objection) return refusal(objection);
  const loss = lossInArguments(call.args);
  if (loss) return refusal(loss);
  const options = { message: review.message, ...optionsFor(questions, call.name) };
  // An edit becomes part of the conversation, where the model would read a secret that a person typed.
  const editable = shape !== undefined && Boolean(options.edit ?? !options.sensitive?.length);
  const verdict = await seekApproval(askerAt(hub, { ...place, identity: [place.identity, call.name, args] }), {
    name: "call",
    tool: call.name,
    shape: shape ?? UNCHECKED,
    options,
    call: { args, needsApproval: true, editable, contested: objections.concern(call.name) },
  });
  if (!verdict.approved) return refusal(verdict.reason);
  // The question keeps the rules that it was asked with, which may be from before the options changed.
  if (verdict.edited && !editable) return refusal(NO_EDITS);
  const comments = commentsOf(verdict.question);
  const notes = [
    verdict.edited && describeEdit(verdict.args),
    comments && `The person who approved it wrote: ${JSON.stringify(comments)}`,
  ];
  const edited = verdict.edited ? verdict.args : undefined;
  return { approved: true, questionId: verdict.question.id, edited, note: notes.filter(Boolean).join(" ") };
}

/** What the model is told in reply to its `ask_human` call. */
export async function answerAskHuman(
  hub: AskingHub,
  place: Place,
  args: unknown,
  questions: ToolQuestions,
): Promise<string> {
  let question: HumanQuestion;
  try {
    question = checkHumanQuestion(args);
  } catch (error) {
    return `Nobody was asked. ${messageOf(error)}`;
  }
  const options = await computeOptions(askOptionsOf(optionsFor(questions, ASK_HUMAN.name)), question);
  // Free text has no outcome to count, so a quorum that was set for every tool cannot apply.
  const quorum = question.choices ? options.quorum : undefined;
  const metadata = { ...options.metadata, tool: ASK_HUMAN.name };
  const asker = askerAt(hub, { ...place, identity: [place.identity, question] });
  return askHuman(asker, ASK_HUMAN.name, question, { ...options, quorum, metadata });
}
