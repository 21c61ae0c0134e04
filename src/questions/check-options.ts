import { parseDuration } from "../base/duration.js";
import { HandraiseError } from "../base/errors.js";
import { checkName, checkNames, isRecord, refuseUnknownKeys } from "../base/options.js";
import { didYouMean } from "../base/suggest.js";
import { normaliseOutcomes, type Outcome } from "../replies/outcomes.js";
import type { Asked } from "./stored-question.js";
import type { Audience, ContentType, Priority, QuestionOptions, Quorum } from "./types.js";

const CODE = "invalid_question";
const MOST_FOLLOW_UPS = 100;

/** Most urgent first. */
export const PRIORITIES: readonly Priority[] = ["urgent", "high", "normal", "low"];

export const CONTENT_TYPES = ["text", "markdown", "code", "shell", "diff"] as const;

export const QUESTION_OPTIONS: ReadonlyArray<keyof QuestionOptions> = [
  "message",
  "contentType",
  "outcomes",
  "defaultOutcome",
  "freeText",
  "form",
  "edit",
  "deadline",
  "onExpiry",
  "kind",
  "topic",
  "tags",
  "to",
  "quorum",
  "priority",
  "remind",
  "escalate",
  "requester",
  "sensitive",
  "channels",
  "metadata",
  "learn",
  "autopilot",
];

/** Checks all that needs no store, clock or library, so that a gate's mistakes show when its flow is defined. */
export function checkOptions(options: QuestionOptions): Asked {
  if (typeof options.message !== "string") throw invalid("A question needs a message, as text.");
  const choices = options.outcomes == null ? [] : normaliseOutcomes(options.outcomes);
  const asked: Asked = {
    message: options.message,
    contentType: optional(options.contentType, checkContentType),
    choices,
    defaultOutcome: optional(options.defaultOutcome, (name) => oneOf(choices, name, "defaultOutcome")),
    freeText: optional(options.freeText, checkFreeText),
    onExpiry: optional(options.onExpiry, (name) => oneOf(choices, name, "onExpiry")),
    kind: optional(options.kind, (kind) => checkName(kind, "kind", CODE)),
    topic: optional(options.topic || undefined, (topic) => checkName(topic, "topic", CODE)),
    tags: optional(options.tags, (tags) => checkNames(tags, "tags", CODE)),
    to: optional(options.to, checkAudience),
    quorum: optional(options.quorum, checkQuorum),
    priority: optional(options.priority, checkPriority),
    remind: optional(options.remind, checkRemind),
    escalate: optional(options.escalate, checkEscalate),
    requester: optional(options.requester, (requester) => checkName(requester, "requester", CODE)),
    sensitive: optional(options.sensitive, (paths) => checkNames(paths, "sensitive", CODE)),
    channels: optional(options.channels, (names) => checkNames(names, "channels", CODE)),
    metadata: optional(options.metadata, checkMetadata),
    learn: optional(options.learn, checkLearn),
    autopilot: optional(options.autopilot, checkAutopilot),
  };
  if (options.deadline != null) deadlineOf(options.deadline, 0);
  else if (asked.onExpiry !== undefined) throw invalid("onExpiry needs a deadline. Add one, or remove onExpiry.");
  if (asked.quorum?.excludeRequester && asked.requester === undefined) {
    throw invalid("quorum.excludeRequester needs a requester, so that it is known whom to exclude.");
  }
  if (asked.freeText && asked.quorum) {
    throw invalid("freeText cannot go with a quorum, whose votes must each be an outcome. Remove one of them.");
  }
  return asked;
}

export function deadlineOf(deadline: NonNullable<QuestionOptions["deadline"]>, now: number): number {
  const isMoment = deadline instanceof Date || (typeof deadline === "string" && /^\d{4}-\d\d-\d\dT/.test(deadline));
  if (!isMoment) return now + parseDuration(deadline, "deadline", CODE);
  if (typeof deadline === "string" && !/(Z|[+-]\d\d:?\d\d)$/i.test(deadline)) {
    throw invalid('deadline needs a time zone, as in "2030-01-31T17:00:00Z".');
  }
  const time = new Date(deadline).getTime();
  if (!(time >= 0 && time < Date.UTC(4000))) throw invalid("deadline is not a valid moment.");
  return time;
}

function optional<In, Out>(value: In | null | undefined, check: (value: In) => Out): Out | undefined {
  return value == null ? undefined : check(value);
}

function oneOf(choices: readonly Outcome[], name: string, option: string): string {
  const names = choices.map((choice) => choice.name);
  if (names.includes(name)) return name;
  if (names.length === 0) throw invalid(`${option} is "${name}", but there are no outcomes. List them, or remove it.`);
  throw invalid(
    `${option} "${name}" is not among the outcomes (${names.join(", ")}).${didYouMean(String(name), names)}`,
  );
}

export function checkAudience(to: Audience): Audience {
  if (typeof to === "string") return checkName(to, "to", CODE);
  if (Array.isArray(to)) {
    if (to.length > 0) return checkNames(to, "to", CODE);
  } else {
    refuseUnknownKeys(to, ["people", "groups", "skills", "best", "strict"], "to", CODE);
    const { best, strict, ...lists } = to as Exclude<Audience, string | readonly string[]>;
    const names = Object.entries(lists).flatMap(([key, list]) => (list ? checkNames(list, `to.${key}`, CODE) : []));
    if (best !== undefined && typeof best !== "boolean") throw invalid("to.best must be true or false.");
    if (strict !== undefined && typeof strict !== "boolean") throw invalid("to.strict must be true or false.");
    if (names.length > 0 || best === true) return structuredClone(to);
  }
  throw invalid("to names nobody. Name someone, or leave it out to let anyone answer.");
}

function checkRemind(given: NonNullable<QuestionOptions["remind"]>): Asked["remind"] {
  const remind = typeof given === "object" ? given : { every: given, times: 1 };
  refuseUnknownKeys(remind, ["every", "times"], "remind", CODE);
  if (!Number.isInteger(remind.times) || remind.times < 1 || remind.times > MOST_FOLLOW_UPS) {
    throw invalid(`remind.times must be a whole number from 1 to ${MOST_FOLLOW_UPS}.`);
  }
  return { every: checkWait(remind.every, "remind"), times: remind.times };
}

function checkEscalate(given: NonNullable<QuestionOptions["escalate"]>): Asked["escalate"] {
  const steps = [given].flat();
  if (steps.length > MOST_FOLLOW_UPS) throw invalid(`escalate has more than ${MOST_FOLLOW_UPS} steps. Remove some.`);
  return steps.map((given) => {
    const step = typeof given === "object" ? given : { after: given };
    refuseUnknownKeys(step, ["after", "to"], "escalate", CODE);
    return { after: checkWait(step.after, "escalate.after"), to: optional(step.to, checkAudience) };
  });
}

function checkWait(duration: unknown, name: string): number {
  const wait = parseDuration(duration, name, CODE);
  if (wait > 0) return wait;
  throw invalid(`${name} must be longer than nothing, such as "1h".`);
}

function checkFreeText(freeText: boolean): true | undefined {
  if (typeof freeText !== "boolean") throw invalid("freeText must be true or false.");
  return freeText || undefined;
}

function checkQuorum(given: number | Quorum): Required<Quorum> {
  const quorum = typeof given === "number" ? { approvals: given } : given;
  refuseUnknownKeys(quorum, ["approvals", "veto", "excludeRequester"], "quorum", CODE);
  const { approvals, veto = true, excludeRequester = false } = quorum;
  if (!Number.isInteger(approvals) || approvals < 1)
    throw invalid("quorum needs a whole number of approvals, 1 or more.");
  if (typeof veto !== "boolean" || typeof excludeRequester !== "boolean") {
    throw invalid("quorum.veto and quorum.excludeRequester must be true or false.");
  }
  return { approvals, veto, excludeRequester };
}

function checkPriority(priority: Priority): Priority {
  if (PRIORITIES.includes(priority)) return priority;
  throw invalid(`priority must be one of ${PRIORITIES.join(", ")}.${didYouMean(String(priority), PRIORITIES)}`);
}

function checkContentType(type: ContentType): ContentType {
  if (CONTENT_TYPES.includes(type)) return type;
  throw invalid(`contentType must be one of ${CONTENT_TYPES.join(", ")}.${didYouMean(String(type), CONTENT_TYPES)}`);
}

function checkMetadata(metadata: unknown): Record<string, unknown> {
  if (isRecord(metadata)) return metadata;
  throw invalid("metadata must be a plain object.");
}

function checkLearn(learn: NonNullable<QuestionOptions["learn"]>): Asked["learn"] {
  if (learn === false) return undefined;
  if (learn !== true) refuseUnknownKeys(learn, ["source", "strict"], "learn", CODE);
  const { source = "hitl", strict = false } = learn === true ? {} : learn;
  return { source: checkName(source, "learn.source", CODE), strict: strict === true };
}

function checkAutopilot(autopilot: NonNullable<QuestionOptions["autopilot"]>): Asked["autopilot"] {
  refuseUnknownKeys(autopilot, ["maxError", "shadow"], "autopilot", CODE);
  const { maxError, shadow } = autopilot;
  if (typeof maxError !== "number" || !(maxError > 0 && maxError < 1)) {
    throw invalid("autopilot.maxError must be a share between 0 and 1, such as 0.05.");
  }
  if (shadow !== undefined && typeof shadow !== "boolean") throw invalid("autopilot.shadow must be true or false.");
  return { maxError, shadow };
}

function invalid(message: string): HandraiseError {
  return new HandraiseError(CODE, message);
}
