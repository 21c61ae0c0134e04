import { HandraiseError } from "../base/errors.js";
import { isRecord, refuseUnknownKeys } from "../base/options.js";
import { isStandardSchema, parseStandard, type StandardSchema, toJsonSchema } from "../base/schemas.js";
import type { Program, Reducer } from "../runs/program.js";
import type { FlowDefinition, StepSpec } from "./definition.js";
import { stateGaps } from "./state-defaults.js";

/** `Symbol.for`, because a flow file may have imported another copy of this package. */
export const PROGRAM: unique symbol = Symbol.for("handraise.program");

/** Something that a hub can start. The compiler refuses one that listens to a signal which nothing gives. */
export interface Flow<Inputs = Record<string, unknown>, UnknownSignal = never> {
  readonly name: string;
  /** Only for type checking: it is never set. */
  readonly types?: { inputs: Inputs; listensToUnknownSignal: UnknownSignal };
}

export interface FlowOptions<Inputs = Record<string, unknown>, State = Inputs> {
  description?: string;
  /** Checks a run's inputs and fills in defaults. The result is the first state. */
  state?: StandardSchema<Inputs, State>;
  /** For state keys that parallel steps may both write. */
  reducers?: { [Key in keyof State]?: Reducer<NoInfer<State[Key]>> };
  /** The flows that its steps may run with `runFlow`. */
  children?: ReadonlyArray<Flow<unknown>>;
  /** How often one step may start in a run. Default 100. */
  maxStepRuns?: number;
}

export function isFlow(value: unknown): value is Flow {
  return typeof value === "object" && value !== null && PROGRAM in value;
}

export function programOf(flow: unknown): Program {
  if (isFlow(flow)) return (flow as Flow & { [PROGRAM]: Program })[PROGRAM];
  throw new HandraiseError("invalid_flow", "That is not a flow. Pass what defineFlow, flowOf or loadFlow returns.");
}

export function flowFrom<Inputs = Record<string, unknown>>(program: Program): Flow<Inputs> {
  const flow = { name: program.name, [PROGRAM]: program };
  return flow;
}

export function checkFlowOptions(options: unknown): void {
  refuseUnknownKeys(
    options,
    ["description", "state", "reducers", "children", "maxStepRuns"],
    "The flow",
    "invalid_flow",
  );
  const { state } = options as FlowOptions;
  if (state !== undefined && !isStandardSchema(state)) {
    throw new HandraiseError("invalid_flow", "state must be a Standard Schema, such as z.object({...}).");
  }
}

/** The definition of a flow written in code. */
export function definitionOf(
  name: string,
  options: FlowOptions<unknown, unknown>,
  steps: readonly StepSpec[],
): FlowDefinition {
  const { description, state, maxStepRuns, reducers, children } = options;
  const definition: FlowDefinition = {
    name,
    description,
    steps,
    maxStepRuns,
    reducers,
    children: children?.map(programOf),
  };
  if (!state) return definition;
  return {
    ...definition,
    async initialState(inputs: Record<string, unknown>): Promise<Record<string, unknown>> {
      const parsed = await parseStandard(state, inputs, `The input of "${name}"`, "invalid_input");
      if (isRecord(parsed)) return parsed;
      throw new HandraiseError("invalid_flow", `The state of "${name}" must be an object.`);
    },
    stateGaps: (view) => stateGaps(state, view),
    // A schema that cannot be converted still checks inputs; it only gives no form.
    inputSchema: () => toJsonSchema(state, "The state", "invalid_flow").catch(() => undefined),
  };
}
