import type { Duration } from "../base/duration.js";
import type { Json } from "../base/values.js";
import type { ChannelAnswer, Delivery } from "../delivery/channel.js";
import type { ModelRef } from "../models/types.js";
import type { QuestionInput, QuestionOptions } from "../questions/types.js";
import type { Program, Reducer, RetryPolicy } from "../runs/program.js";
import type { StepContext } from "../runs/step-context.js";
import type { Condition } from "./conditions.js";

/** An answer, or `{ pending }` to leave the question open, with data that is kept as the delivery's receipt. */
export type ProviderResult = ChannelAnswer | { pending: Json } | null | undefined;

/** Gets a gate's reply. It is called once the question is stored, and again if it throws. */
// biome-ignore lint/suspicious/noConfusingVoidType: a provider that only notifies just returns
export type Provider = (request: Delivery) => ProviderResult | void | Promise<ProviderResult | void>;

export interface GateOptions<Name extends string = string, Output = unknown, Context = StepContext>
  extends QuestionOptions<Name> {
  /** A function, or the name of a channel. The question then goes nowhere else, unless `channels` says so. */
  provider?: Provider | string;
  /** Reads replies and draws lessons for this gate, in place of the hub's model. */
  model?: ModelRef;
  /** Options that depend on the draft, such as who must approve an amount. Outcomes are fixed. */
  dynamic?(output: Output, context: Context): DynamicOptions | Promise<DynamicOptions>;
}

export type DynamicOptions = Partial<Omit<QuestionOptions, "outcomes" | "learn">> & Pick<QuestionInput, "attachments">;

export interface StepSpec {
  name: string;
  description?: string;
  /** With a condition it also starts on that, and at the run's start only if no step has `true`. */
  start?: true | Condition;
  listen?: Condition;
  /** Its return value, as text, is a further signal. */
  router?: boolean;
  /** The labels that a router may return. They are used to check and draw the flow, and are not enforced. */
  emit?: readonly string[];
  retry?: RetryPolicy;
  timeout?: Duration;
  humanFeedback?: GateOptions;
  run(context: StepContext): unknown;
}

/** The one form that the builder, the decorators and flow files all give. */
export interface FlowDefinition {
  name: string;
  description?: string;
  steps: readonly StepSpec[];
  /** How often one step may start in a run. Default 100. */
  maxStepRuns?: number;
  /** Default: the inputs as they are. */
  initialState?: Program["initialState"];
  stateGaps?: Program["stateGaps"];
  inputSchema?: Program["inputSchema"];
  reducers?: Readonly<Record<string, Reducer>>;
  children?: readonly Program[];
}

export function conditionOf({ start, listen }: StepSpec): Condition | undefined {
  return start === undefined ? listen : start === true ? undefined : start;
}

export function outcomesOf({ humanFeedback }: StepSpec): string[] {
  const outcomes = humanFeedback?.outcomes;
  return Array.isArray(outcomes)
    ? outcomes.map((outcome) => (typeof outcome === "string" ? outcome : outcome?.name))
    : [];
}

/** The labels that a step is known to signal, without its own name in front. */
export function labelsOf(step: StepSpec): string[] {
  return [...outcomesOf(step), ...(step.emit ?? []), ...(step.humanFeedback ? ["expired", "withdrawn"] : [])];
}

/** A label is also signalled as `step.label`, so that gates with the same outcomes can be told apart. */
export function signalsFor(step: string, label: string): string[] {
  return [label, `${step}.${label}`];
}
