import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../base/errors.js";
import { lossIn, roundingIn } from "../base/exact-json.js";
import { isRecord } from "../base/options.js";
import { toPlainJson } from "../base/values.js";
import { scrub, secretsOf } from "../questions/masks.js";
import type { Question } from "../questions/types.js";
import { computeOptions, needsOtherApprovers } from "./computed-options.js";
import { type Shape, shapeOf } from "./shape.js";
import type { ApprovalOptions, Arguments, Asker } from "./tools.js";

/** A call that has passed its schema. It is journalled, so that a replay neither skips a question nor changes it. */
export interface CheckedCall {
  args: Arguments;
  needsApproval: boolean;
  /** False where the schema converts values, since an edit of those could not be checked against it. */
  editable: boolean;
  /** A person has already refused or changed a call to this tool. */
  contested: boolean;
}

export type Verdict =
  | { approved: true; args: Arguments; edited: boolean; question: Question }
  | { approved: false; reason: string; question: Question };

export interface ApprovalRequest {
  /** The journal name. */
  name: string;
  tool: string;
  shape: Shape;
  options: ApprovalOptions;
  call: CheckedCall;
  /** The agent that answers when the reviewer asks back. */
  agent?: string;
}

type QuestionPart = Omit<ApprovalOptions, "when" | "message" | "edit">;

export const NO_EDITS = "A person changed the arguments, which this tool does not allow.";
const OUTCOMES = [
  { name: "approved", description: "Run it with these arguments" },
  { name: "rejected", description: "Do not run it" },
] as const;

/**
 * Why a model's arguments may not be the ones that it wrote. They are still text where they could not be read exactly.
 * Some providers and frameworks parse them first, and then only a number's size tells.
 */
export function lossInArguments(args: unknown): string | undefined {
  return typeof args === "string" ? lossIn(args) : roundingIn(args);
}

/** Throws what is wrong with the arguments. */
export async function checkCall(
  given: unknown,
  shape: Shape,
  options: ApprovalOptions | undefined,
  contested = false,
): Promise<CheckedCall> {
  if (!isRecord(given)) throw new Error("The arguments must be one JSON object.");
  const args = (await shape.parse(given, "arguments")) as Arguments;
  const needsApproval = options !== undefined && (contested || (await ruleHolds(options, args)));
  const editable = needsApproval && isDeepStrictEqual(await shape.parse(args, "arguments").catch(() => null), args);
  return { args, needsApproval, editable, contested };
}

/** A rule that throws, or that forgets to answer, asks. */
async function ruleHolds(options: ApprovalOptions, args: Arguments): Promise<boolean> {
  try {
    return (await options.when?.(structuredClone(args))) !== false;
  } catch {
    return true;
  }
}

/** Asks until the arguments that a person saw or wrote are exactly those that will run. */
export async function seekApproval(step: Asker, request: ApprovalRequest): Promise<Verdict> {
  const { name, tool, shape, call, agent } = request;
  const { when: _, message, edit, ...options } = request.options;
  const limit = edit && edit !== true ? await shapeOf(edit, `The edit schema of "${tool}"`) : undefined;
  let shown = call.args;
  let note = "";
  for (let round = 1; ; round++) {
    const wording = typeof message === "function" ? message(structuredClone(shown)) : message;
    const asking = await computeOptions(call.contested || round > 1 ? forPeopleOnly(options) : options, shown);
    const question = await step.askAndWait({
      kind: `${step.flow}/${step.step}/${tool}`,
      ...asking,
      name: `${name}/approval/${round}`,
      message: `${wording ?? `Run the tool "${tool}" with these arguments?`}${note}`,
      content: shown,
      outcomes: OUTCOMES,
      edit: edit !== false && call.editable && (limit ?? shape).json,
      metadata: { ...asking.metadata, tool, ...(agent && { agent }) },
    });
    const { decision } = question;
    if (decision?.outcome !== "approved") return { approved: false, reason: refusalOf(question), question };
    if (decision.edited === null) {
      return { approved: true, args: shown, edited: !isDeepStrictEqual(shown, call.args), question };
    }
    // The question keeps the rules that it was asked with, which may be from before the options changed.
    if (edit === false) return { approved: false, reason: NO_EDITS, question };
    // Journalled, since a schema may make up a default, or check something that the call itself then changes.
    const checked = await step.once(`${name}/edit/${round}`, async () => {
      const edit = await checkEdited(question, shape, limit);
      return "problem" in edit ? edit : { ...edit, goesToOthers: await needsOtherApprovers(options, shown, edit.args) };
    });
    if ("problem" in checked) {
      note = ` (Nothing has run, and your edit is undone. ${checked.problem})`;
      continue;
    }
    shown = checked.args;
    if (checked.goesToOthers) {
      note = " (An approver changed the arguments, so that the call now needs your approval.)";
      continue;
    }
    if (isDeepStrictEqual(shown, decision.edited)) return { approved: true, args: shown, edited: true, question };
    note = " (The tool fills in or converts part of your edit. This is what would run.)";
  }
}

/** Once a person has objected, no rule, grant, autopilot or deadline may approve in their place. */
function forPeopleOnly({ autopilot: _, ...options }: QuestionPart): QuestionPart {
  return { ...options, needsPerson: true, onExpiry: options.onExpiry === "approved" ? undefined : options.onExpiry };
}

/** The question holds only one of the two schemas, and none of the rules that JSON Schema cannot state. */
async function checkEdited(
  question: Question,
  shape: Shape,
  limit: Shape | undefined,
): Promise<{ args: Arguments } | { problem: string }> {
  try {
    const args = await shape.parse(question.decision?.edited, "The edit");
    if (!isRecord(args)) throw new Error("The arguments must be one JSON object.");
    await limit?.parse(toPlainJson(args), "The edit");
    return { args };
  } catch (error) {
    return { problem: scrub(messageOf(error), secretsOf(question)) };
  }
}

/** Everything that the people who decided wrote. */
export function commentsOf(question: Question): string {
  const { decision } = question;
  const texts = [decision?.text, ...(decision?.answers ?? []).map((answer) => answer.text)];
  return scrub([...new Set(texts.map((text) => text?.trim()).filter(Boolean))].join("\n"), secretsOf(question));
}

export function refusalOf(question: Question): string {
  if (question.status === "withdrawn") return "The request for approval was withdrawn.";
  if (question.status === "expired" || question.decision?.source === "default") {
    return "Nobody approved it before the deadline.";
  }
  if (question.decision?.source === "autopilot") return "It was refused, as people have refused such calls before.";
  const comments = commentsOf(question);
  if (question.decision?.source === "rule")
    return `The rule "${question.rule?.name}" refuses it.${comments && ` ${comments}`}`;
  return comments ? `A person refused it, with this reason: ${JSON.stringify(comments)}` : "A person refused it.";
}
