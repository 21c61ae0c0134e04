import type { Duration } from "../base/duration.js";
import type { RetryPolicy } from "../runs/program.js";
import type { Feedback, StepContext } from "../runs/step-context.js";
import type { GateOptions } from "./definition.js";

export interface StepOptions {
  description?: string;
  retry?: RetryPolicy;
  /** For one attempt. Time spent waiting does not count. */
  timeout?: Duration;
}

/** What the compiler knows of a flow so far. */
export interface FlowTypes {
  inputs: unknown;
  state: unknown;
  outputs: object;
  /** Each signal, with what its listeners get. */
  signal: readonly [name: string, input: unknown];
  heard: string;
}

export type SignalsIn<When> = When extends string
  ? When
  : When extends { and: ReadonlyArray<infer Part> } | { or: ReadonlyArray<infer Part> }
    ? string extends Part
      ? string
      : SignalsIn<Part>
    : never;

/** Unknown for a signal that only a later step gives. */
type InputOf<Signal extends FlowTypes["signal"], Name> = Name extends Signal[0]
  ? Signal extends readonly [infer Given, infer Input]
    ? Name extends Given
      ? Input
      : never
    : never
  : unknown;

export type ContextOf<Flow extends FlowTypes, When> = StepContext<
  Flow["state"],
  Flow["outputs"],
  [When] extends [never] ? undefined : InputOf<Flow["signal"], SignalsIn<When>>
>;

export type GateOf<Flow extends FlowTypes, When, Output, Outcome extends string> = GateOptions<
  Outcome,
  NoInfer<Awaited<Output>>,
  ContextOf<Flow, When>
>;

type Labelled<Step extends string, Label extends string, Input> = readonly [Label | `${Step}.${Label}`, Input];

type OutcomeSignals<Step extends string, Output, Outcome extends string> = Outcome extends string
  ? Labelled<Step, Outcome, Feedback<Output, Outcome>>
  : never;

/** A gate without outcomes passes its whole result on; one with outcomes, the reviewed version and the outcome. */
export type GateResult<Output, Outcome extends string> = [Outcome] extends [never] ? Feedback<Output, never> : Output;

export type GateSignals<Step extends string, Output, Outcome extends string> =
  | readonly [Step, [Outcome] extends [never] ? Feedback<Output, never> : Outcome]
  | OutcomeSignals<Step, Output, Outcome>
  | Labelled<Step, "expired" | "withdrawn", Feedback<Output, never>>;

type LabelOf<Output> = Output extends string | number | boolean ? `${Output}` : never;

export type RouterSignals<Step extends string, Output> =
  readonly [Step, Output] | Labelled<Step, LabelOf<Output>, LabelOf<Output>>;

export interface WithStep<
  Flow extends FlowTypes,
  Step extends string,
  When,
  Output,
  Signal extends FlowTypes["signal"],
> {
  inputs: Flow["inputs"];
  state: Flow["state"];
  outputs: Flow["outputs"] & { [Name in Step]: Output };
  signal: Flow["signal"] | Signal;
  heard: Flow["heard"] | (SignalsIn<When> & string);
}

/** `Gated` is inferred from whether `humanFeedback` was given. */
export type WithListener<
  Flow extends FlowTypes,
  Step extends string,
  When,
  Output,
  Outcome extends string,
  Gated,
> = unknown extends Gated
  ? WithStep<Flow, Step, When, Output, readonly [Step, Output]>
  : WithStep<Flow, Step, When, GateResult<Output, Outcome>, GateSignals<Step, Output, Outcome>>;
