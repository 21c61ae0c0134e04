import { z } from "zod";
import type { Approval, ApprovalOptions } from "../../../agents/tools.js";
import { isHandraiseError } from "../../../base/errors.js";
import { isMapping } from "../../../base/options.js";
import { checkShape } from "../../../documents/shape.js";
import { checkOptions } from "../../../questions/check-options.js";
import { ASK_KEYS, type OptionName, REVIEW_KEYS } from "../../../questions/options/schema.js";
import type { QuestionOptions } from "../../../questions/types.js";
import { impliedMeaning, type OutcomeInput } from "../../../replies/outcomes.js";
import { COMMON_KEYS, fileOptions, toQuestionOptions } from "../../files/question-options.js";
import type { Fields } from "./fields.js";
import type { Condition } from "./model.js";
import { LONE_PLACEHOLDER } from "./variables.js";

/** Under a quorum every answer needs an outcome, so that it is known who agrees. This one carries no keyword. */
export const FEEDBACK = "feedback";

/** The content is the rendered inputs, which have no fields to mask and which the node does not pass on. */
const UNUSABLE: readonly OptionName[] = ["edit", "sensitive"];
const USABLE: readonly OptionName[] = [
  ...COMMON_KEYS.filter((key) => !UNUSABLE.includes(key)),
  "defaultOutcome",
  "metadata",
];
const schema = z.object(fileOptions(USABLE));
const OPTIONS = Object.keys(schema.shape);
const APPROVAL_KEYS: readonly OptionName[] = [...ASK_KEYS, ...REVIEW_KEYS, "onExpiry", "message", "edit"];
const approvalSchema = z.strictObject(fileOptions(APPROVAL_KEYS)).partial();

/** A human node's question options: those in its config, and its edges' keywords as the choices. */
export function readQuestion(config: Fields, conditions: readonly Condition[]): Partial<QuestionOptions> {
  const written = toQuestionOptions(readOptions(config) ?? {}, USABLE);
  const offered = [...(written.outcomes ?? [])];
  const names = new Set(offered.map((outcome) => nameOf(outcome).trim().toLowerCase()));
  const offer = (outcome: OutcomeInput): void => {
    const key = nameOf(outcome).trim().toLowerCase();
    if (key !== "" && !names.has(key)) offered.push(outcome);
    names.add(key);
  };
  for (const condition of conditions) {
    if (condition.type === "keyword")
      for (const keyword of [...condition.any, ...condition.none]) offer(keyword.trim());
  }
  const freeText = written.quorum === undefined;
  if (!freeText && offered.length > 0) {
    const approves = (outcome: OutcomeInput): boolean =>
      ((typeof outcome === "object" && outcome.means) || impliedMeaning(nameOf(outcome))) === "approve";
    // Where no keyword approves, it is the reply without one that lets the work through, so it cannot be a veto.
    offer({ name: FEEDBACK, description: "Reply in words.", means: offered.some(approves) ? "revise" : undefined });
  }
  const options = { ...written, outcomes: offered, freeText };
  checkQuestion(config, options);
  return options;
}

function readOptions(config: Fields): z.infer<typeof schema> | undefined {
  const keys = Object.keys(config.values).filter((key) => config.has(key));
  config.refuseNearMisses([...OPTIONS, "description"]);
  for (const key of UNUSABLE.filter((unusable) => config.has(unusable))) {
    config.error(key, `A human node cannot take "${key}". Remove it.`);
  }
  const set = keys.filter((key) => OPTIONS.includes(key) && !LONE_PLACEHOLDER.test(String(config.raw(key))));
  if (set.length === 0) return undefined;
  return checkFilled(schema, config, Object.fromEntries(set.map((key) => [key, config.raw(key)])));
}

/** A tool's `approval`: true, false, or the options of its question. Undefined if it is not set. */
export function readApproval(owner: Fields): Approval | undefined {
  owner.refuseNearMisses(["approval"]);
  for (const key of Object.keys(owner.values).filter((name) => name !== "approval" && /_approv|confirm/i.test(name))) {
    owner.error(key, `Unknown key "${key}". Did you mean "approval"?`);
  }
  if (!owner.has("approval")) return undefined;
  if (!isMapping(owner.raw("approval"))) return owner.flag("approval", true);
  const config = owner.child("approval");
  const options = toQuestionOptions(checkFilled(approvalSchema, config, config.values) ?? {}, APPROVAL_KEYS);
  checkQuestion(config, { ...options, outcomes: ["approved", "rejected"] });
  return options as ApprovalOptions;
}

function checkQuestion(config: Fields, options: Partial<QuestionOptions>): void {
  try {
    checkOptions({ ...options, message: "" });
  } catch (error) {
    if (!isHandraiseError(error)) throw error;
    config.error([], error.message);
  }
}

/** The file's own data still has its placeholders, so the filled-in options are checked in their place. */
function checkFilled<T>(shape: z.ZodType<T>, config: Fields, options: unknown): T | undefined {
  const value = config.path.reduceRight((inner, part) => ({ [part]: inner }), options);
  return checkShape(shape, { ...config.document, value }, config.path, config.problems).value;
}

function nameOf(outcome: OutcomeInput): string {
  return typeof outcome === "string" ? outcome : outcome.name;
}
