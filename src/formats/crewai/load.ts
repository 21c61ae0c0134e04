import { z } from "zod";
import { isMapping } from "../../base/options.js";
import { type Document, valueAt } from "../../documents/document.js";
import { type Checked, checkShape } from "../../documents/shape.js";
import { compileFlow } from "../../flows/compile.js";
import type { FlowDefinition, StepSpec } from "../../flows/definition.js";
import type { Program } from "../../runs/program.js";
import { given } from "../files/fields.js";
import { checkGraph, signalsOf, withLenientDefaults, withoutIdleSteps } from "./check-graph.js";
import { type CrewAiOptions, FlowLoader } from "./flow-loader.js";
import { STEP_NAME, STEP_NAME_ADVICE } from "./schema/action.js";
import { CREWAI_SCHEMA, headSchema, type MethodData, methodSchema } from "./schema/flow.js";
import { compileState } from "./state.js";
import { compileStep } from "./step.js";
import { type FlowInfo, StepCompiler } from "./step-compiler.js";

type Methods = ReadonlyMap<string, Checked<MethodData>>;

const withoutAction = methodSchema.extend({ do: z.unknown().optional() });

/** Builds a `crewai.flow/v1` or `handraise.flow/v1` file, or throws one error that lists all that is wrong with it. */
export async function loadCrewAi(document: Document, options: CrewAiOptions): Promise<Program> {
  const { problems } = options;
  const loader = new FlowLoader(document, options, valueAt(document.value, ["schema"]) === CREWAI_SCHEMA);
  const head = checkShape(headSchema, document, [], problems).value;
  const methods = readMethods(loader);
  if (!methods) throw problems.toError("invalid_flow");

  const name = head?.name ?? "unnamed";
  const { isTyped, decimals, ...state } = await compileState(head?.state ?? {}, name, loader);
  const steps = await compileSteps(
    methods,
    { ...infoOf(methods), decimals: new Set(decimals), hasTypedState: isTyped },
    loader,
  );
  await loader.checkPython();
  const definition: FlowDefinition = {
    name,
    steps,
    children: loader.collected.children,
    ...state,
    ...given({ description: head?.description, maxStepRuns: head?.config?.max_method_calls }),
  };
  const unlisted = checkGraph(definition, loader);
  problems.throwIfAny(problems.errors.length === loader.collected.refusedCode ? "code_not_allowed" : "invalid_flow");
  return compileFlow(definition, unlisted);
}

function readMethods(loader: FlowLoader): Methods | undefined {
  const { document, options } = loader;
  const written = valueAt(document.value, ["methods"]);
  if (!isMapping(written)) return undefined;
  const methods = new Map<string, Checked<MethodData>>();
  for (const name of Object.keys(written)) {
    if (!STEP_NAME.test(name)) loader.report(["methods", name], STEP_NAME_ADVICE);
    const method = checkShape(methodSchema, document, ["methods", name], options.problems);
    // Without its action, the rest of a step can still be checked.
    const rest = method.value
      ? undefined
      : checkShape(withoutAction, document, ["methods", name], options.problems).value;
    methods.set(
      name,
      rest ? { value: { ...rest, do: { call: "expression", expr: "dyn(null)" } }, isWhole: false } : method,
    );
  }
  return methods;
}

function infoOf(methods: Methods): Pick<FlowInfo, "steps" | "agentSteps" | "gates"> {
  const named = (test: (method: MethodData) => unknown): string[] =>
    [...methods].flatMap(([name, { value }]) => (value && test(value) ? name : []));
  const asksAgent = ({ do: action }: MethodData): boolean =>
    (action.call === "each" ? action.do.map((step) => step.action) : [action]).some(
      (each) => each.call === "agent" || each.call === "crew",
    );
  return {
    steps: [...methods.keys()],
    agentSteps: named(asksAgent),
    gates: named(({ human_feedback: gate }) => (gate?.emit ?? gate?.outcomes)?.length),
  };
}

async function compileSteps(methods: Methods, info: FlowInfo, loader: FlowLoader): Promise<StepSpec[]> {
  const conditions = [...methods.values()].flatMap(({ value }) => signalsOf(value?.start || value?.listen));
  const listenedTo = new Set(conditions.map(([signal]) => signal));
  const steps: StepSpec[] = [];
  for (const [name, { value, isWhole }] of methods) {
    const step = value
      ? await compileStep(name, value, listenedTo, new StepCompiler(loader, info))
      : { name, run: () => null };
    steps.push(isWhole ? step : withLenientDefaults(step, valueAt(loader.document.value, ["methods", name])));
  }
  return withoutIdleSteps(steps, listenedTo, loader);
}
