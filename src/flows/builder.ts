import { refuseUnknownKeys } from "../base/options.js";
import type { Program } from "../runs/program.js";
import type {
  ContextOf,
  FlowTypes,
  GateOf,
  RouterSignals,
  StepOptions,
  WithListener,
  WithStep,
} from "./builder-types.js";
import { compileFlow } from "./compile.js";
import type { Condition } from "./conditions.js";
import type { StepSpec } from "./definition.js";
import { checkFlowOptions, definitionOf, type Flow, type FlowOptions, PROGRAM } from "./flow.js";
import { problemsOfStep, refuseProblems } from "./problems.js";

type Gate<Current extends FlowTypes, When, Output, Outcome extends string, Gated> = StepOptions & {
  /** Sends the step's output to a person. */
  humanFeedback?: GateOf<Current, When, Output, Outcome> & { message: Gated };
};

/** A flow. Each method returns a new flow with one more step. */
export interface FlowBuilder<Current extends FlowTypes>
  extends Flow<Current["inputs"], Exclude<Current["heard"], Current["signal"][0]>> {
  /** A step that runs first. With `when`, it also runs on that; it then runs first only if no start lacks a `when`. */
  start<
    Step extends string,
    Output,
    const When extends Condition = never,
    const Outcome extends string = never,
    Gated = unknown,
  >(
    name: Step,
    run: (context: ContextOf<Current, never>) => Output,
    options?: Gate<Current, never, Output, Outcome, Gated> & { when?: When },
  ): FlowBuilder<WithListener<Current, Step, When, Awaited<Output>, Outcome, Gated>>;

  listen<
    Step extends string,
    const When extends Condition,
    Output,
    const Outcome extends string = never,
    Gated = unknown,
  >(
    name: Step,
    when: When,
    run: (context: ContextOf<Current, When>) => Output,
    options?: Gate<Current, When, Output, Outcome, Gated>,
  ): FlowBuilder<WithListener<Current, Step, When, Awaited<Output>, Outcome, Gated>>;

  /** A step whose return value is a label that others listen to. `emit` lists the labels, for `check` and `graph`. */
  router<
    Step extends string,
    const When extends Condition,
    const Label extends string | number | boolean | null | undefined,
  >(
    name: Step,
    when: When,
    run: (context: ContextOf<Current, When>) => Label | Promise<Label>,
    options?: StepOptions & { emit?: readonly string[] },
  ): FlowBuilder<WithStep<Current, Step, When, Label, RouterSignals<Step, Label>>>;
}

/**
 * Begins a flow.
 *
 * @example
 * const refund = defineFlow("refund")
 *   .start("quote", () => 180, { humanFeedback: { message: "Pay it?", outcomes: ["approved", "rejected"] } })
 *   .listen("pay", "approved", ({ input, idempotencyKey }) => pay(input.output, idempotencyKey));
 */
export function defineFlow<Inputs = Record<string, unknown>, State = Record<string, unknown>>(
  name: string,
  options: FlowOptions<Inputs, State> = {},
): FlowBuilder<{ inputs: Inputs; state: State; outputs: object; signal: never; heard: never }> {
  checkFlowOptions(options);
  // The interface above only narrows, for the compiler, what this one class does for every flow.
  return new Builder(name, options as FlowOptions<unknown, unknown>, []) as never;
}

type StepFunction = StepSpec["run"];
const STEP_OPTIONS = ["description", "retry", "timeout"];

class Builder {
  private compiled: Program | undefined;

  constructor(
    readonly name: string,
    private readonly options: FlowOptions<unknown, unknown>,
    private readonly steps: readonly StepSpec[],
  ) {}

  /** Compiled on first use, when it is known that no more steps follow. */
  get [PROGRAM](): Program {
    this.compiled ??= compileFlow(definitionOf(this.name, this.options, this.steps));
    return this.compiled;
  }

  start(name: string, run: StepFunction, options: { when?: Condition } = {}): Builder {
    return this.with({ name, run, start: options?.when ?? true }, options, ["when", "humanFeedback"]);
  }

  listen(name: string, when: Condition, run: StepFunction, options: object = {}): Builder {
    return this.with({ name, run, listen: when }, options, ["humanFeedback"]);
  }

  router(name: string, when: Condition, run: StepFunction, options: object = {}): Builder {
    return this.with({ name, run, listen: when, router: true }, options, ["emit"]);
  }

  private with(step: StepSpec, options: object, extras: readonly string[]): Builder {
    refuseUnknownKeys(options, [...STEP_OPTIONS, ...extras], `The step "${step.name}"`, "invalid_flow");
    const spec = { ...options, ...step };
    refuseProblems(this.name, problemsOfStep(spec, this.steps));
    return new Builder(this.name, this.options, [...this.steps, spec]);
  }
}
