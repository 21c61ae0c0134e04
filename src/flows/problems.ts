import { parseDuration } from "../base/duration.js";
import { HandraiseError, isHandraiseError } from "../base/errors.js";
import { checkName, refuseUnknownKeys } from "../base/options.js";
import { didYouMean } from "../base/suggest.js";
import { checkOptions } from "../questions/check-options.js";
import { OPTION_KEYS } from "../questions/options/schema.js";
import { isCondition, signalsIn } from "./conditions.js";
import {
  conditionOf,
  type FlowDefinition,
  type GateOptions,
  labelsOf,
  outcomesOf,
  type StepSpec,
  signalsFor,
} from "./definition.js";

const CODE = "invalid_flow";

export interface DefinitionProblem {
  step?: string;
  /** The field of the step, or else of the definition, that is wrong. */
  field: string;
  /** The signal that is meant, for a problem in a condition. */
  signal?: string;
  message: string;
}

/** Everything that is wrong with a definition, so that it can all be reported at once. */
export function findProblems(definition: FlowDefinition): DefinitionProblem[] {
  const { name, steps, maxStepRuns = 1, reducers = {} } = definition;
  const problems = [...caught({ field: "name" }, () => checkName(name, "The flow's name", CODE))];
  if (!Number.isInteger(maxStepRuns) || maxStepRuns < 1) {
    problems.push({ field: "maxStepRuns", message: "The limit on runs of a step must be a whole number, 1 or more." });
  }
  for (const [key, reducer] of Object.entries(reducers)) {
    if (reducer === "append" || reducer === "sum" || typeof reducer === "function") continue;
    problems.push({ field: "reducers", message: `The reducer of "${key}" must be "append", "sum" or a function.` });
  }
  if (steps.every(({ start }) => start === undefined)) {
    problems.push({ field: "steps", message: "No step is a start, so nothing would run. Mark one." });
  }
  const earlier: StepSpec[] = [];
  for (const step of steps) {
    problems.push(...problemsOfStep(step, earlier));
    earlier.push(step);
  }
  return [...problems, ...danglingSignals(steps)];
}

/** The problems of one step that can be found without knowing the steps after it. */
export function problemsOfStep(spec: StepSpec, earlier: readonly StepSpec[]): DefinitionProblem[] {
  const { name: step, retry, timeout, humanFeedback } = spec;
  const condition = conditionOf(spec);
  const field = spec.start === undefined ? "listen" : "start";
  const problems = caught({ step, field: "name" }, () => checkName(step, "A step's name", CODE));
  const add = (problem: Omit<DefinitionProblem, "step">): number => problems.push({ step, ...problem });
  if (step === "__proto__") add({ field: "name", message: 'A step cannot be named "__proto__".' });
  if (earlier.some(({ name }) => name === step))
    add({ field: "name", message: `There are two steps named "${step}".` });
  if (typeof spec.run !== "function") add({ field: "run", message: `The step "${step}" needs a function to run.` });
  if (spec.start === undefined && condition === undefined) {
    add({ field, message: `The step "${step}" is no start and listens to nothing, so it would never run.` });
  } else if (condition !== undefined && !isCondition(condition)) {
    add({ field, message: `The condition of "${step}" must be a name, or an and or an or of one or more conditions.` });
  } else if (condition !== undefined && signalsIn(condition).includes(step)) {
    const message = `The step "${step}" listens to its own name. To loop, listen to a label; if "${step}" is a label, rename the step.`;
    add({ field, signal: step, message });
  }
  if (timeout !== undefined)
    problems.push(...caught({ step, field: "timeout" }, () => parseDuration(timeout, "timeout")));
  if (retry !== undefined) problems.push(...caught({ step, field: "retry" }, () => checkRetry(retry)));
  if (humanFeedback !== undefined)
    problems.push(...caught({ step, field: "humanFeedback" }, () => checkGate(humanFeedback)));
  return problems;
}

export function checkGate(gate: GateOptions): void {
  refuseUnknownKeys(gate, [...OPTION_KEYS, "provider", "model", "dynamic"], "The gate", CODE);
  // Who requested it is usually known only in a run.
  checkOptions(gate.dynamic ? { requester: "anyone", deadline: 0, ...gate } : gate);
  if (gate.provider !== undefined && typeof gate.provider !== "function") checkName(gate.provider, "provider", CODE);
}

export function refuseProblems(flow: string, problems: readonly DefinitionProblem[]): void {
  if (problems.length === 0) return;
  const lines = problems.map(({ step, message }) =>
    step && !message.includes(`"${step}"`) ? `In "${step}": ${message}` : message,
  );
  const message = `The flow "${flow}" is not valid.${lines.length > 1 ? "\n- " : " "}${lines.join("\n- ")}`;
  throw new HandraiseError(CODE, message, { details: { problems } });
}

function checkRetry(retry: NonNullable<StepSpec["retry"]>): void {
  refuseUnknownKeys(retry, ["attempts", "backoff", "maxBackoff"], "retry", CODE);
  if (!Number.isInteger(retry.attempts) || retry.attempts < 1) {
    throw new HandraiseError(CODE, "retry.attempts must be a whole number, 1 or more.");
  }
  parseDuration(retry.backoff ?? 0, "retry.backoff");
  parseDuration(retry.maxBackoff ?? 0, "retry.maxBackoff");
}

/** A router that does not list its labels could return any, so then nothing can be called dangling. */
function danglingSignals(steps: readonly StepSpec[]): DefinitionProblem[] {
  if (steps.some((step) => step.router && !step.emit && outcomesOf(step).length === 0)) return [];
  const known = new Set(
    steps.flatMap((step) => [step.name, ...labelsOf(step).flatMap((label) => signalsFor(step.name, label))]),
  );
  return steps.flatMap((spec) => {
    const condition = conditionOf(spec);
    const unknown = isCondition(condition) ? signalsIn(condition).filter((signal) => !known.has(signal)) : [];
    return unknown.map((signal) => ({
      step: spec.name,
      field: spec.start === undefined ? "listen" : "start",
      signal,
      message: `The step "${spec.name}" listens to "${signal}", which is no step, label or outcome.${didYouMean(signal, known)}`,
    }));
  });
}

function caught(place: Omit<DefinitionProblem, "message">, check: () => unknown): DefinitionProblem[] {
  try {
    check();
    return [];
  } catch (error) {
    if (!isHandraiseError(error)) throw error;
    return [{ ...place, message: error.message }];
  }
}
