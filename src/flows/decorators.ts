import { HandraiseError, messageOf } from "../base/errors.js";
import { refuseUnknownKeys } from "../base/options.js";
import type { StepContext } from "../runs/step-context.js";
import type { StepOptions } from "./builder-types.js";
import { compileFlow } from "./compile.js";
import type { Condition } from "./conditions.js";
import type { GateOptions, StepSpec } from "./definition.js";
import { checkFlowOptions, definitionOf, type Flow, type FlowOptions, flowFrom } from "./flow.js";
import { checkGate } from "./problems.js";

type StepAnnotations = Partial<Omit<StepSpec, "name" | "run">>;
type StepDecorator = (method: (context: never) => unknown, context: ClassMethodDecoratorContext) => void;

/** Kept by instance, since `context.metadata` is missing under some compilers. */
const annotationsByInstance = new WeakMap<object, Map<string, StepAnnotations>>();

export function start(when?: Condition, options: StepOptions = {}): StepDecorator {
  return annotate({ ...checked(options), start: when ?? true });
}

export function listen(when: Condition, options: StepOptions = {}): StepDecorator {
  return annotate({ ...checked(options), listen: when });
}

/** Without a condition, it makes a router of a `@start`. */
export function router(when?: Condition, options: StepOptions & { emit?: readonly string[] } = {}): StepDecorator {
  return annotate({ ...checked(options, "emit"), ...(when !== undefined && { listen: when }), router: true });
}

export function humanFeedback<const Outcome extends string>(
  options: GateOptions<Outcome, never, never>,
): StepDecorator {
  const gate = options as GateOptions;
  try {
    checkGate(gate);
  } catch (error) {
    throw new HandraiseError("invalid_flow", `@humanFeedback is not valid. ${messageOf(error)}`, { cause: error });
  }
  return annotate({ humanFeedback: gate });
}

/**
 * The flow that a class's decorators describe. Each step runs on a new instance and gets its context as the argument,
 * so whatever must last goes in `context.state`, not in fields.
 */
export function flowOf<Inputs = Record<string, unknown>, State = Record<string, unknown>>(
  FlowClass: new () => object,
  { name = FlowClass.name, ...options }: FlowOptions<Inputs, State> & { name?: string } = {},
): Flow<Inputs> {
  checkFlowOptions(options);
  const steps = [...(annotationsByInstance.get(new FlowClass()) ?? [])].map(([step, annotations]): StepSpec => {
    const run = (context: StepContext): unknown =>
      (new FlowClass() as Record<string, StepSpec["run"]>)[step]?.(context);
    return { ...annotations, name: step, run };
  });
  return flowFrom(compileFlow(definitionOf(name, options as FlowOptions<unknown, unknown>, steps)));
}

function checked<Options extends StepOptions>(options: Options, ...extras: string[]): Options {
  refuseUnknownKeys(options, ["description", "retry", "timeout", ...extras], "A step's decorator", "invalid_flow");
  return options;
}

function annotate(annotations: StepAnnotations): StepDecorator {
  return (_method, context) => {
    if (context?.kind !== "method" || context.static || context.private || typeof context.name !== "string") {
      const message =
        "Step decorators go on public instance methods, with experimentalDecorators off in tsconfig.json.";
      throw new HandraiseError("invalid_flow", message);
    }
    const { name } = context;
    context.addInitializer(function (this: unknown): void {
      const steps = annotationsByInstance.get(this as object) ?? new Map<string, StepAnnotations>();
      annotationsByInstance.set(this as object, steps.set(name, { ...steps.get(name), ...annotations }));
    });
  };
}
