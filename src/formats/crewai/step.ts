import { ownModelsOf, withOwnModels } from "../../agents/own-models.js";
import type { Condition } from "../../flows/conditions.js";
import type { StepSpec } from "../../flows/definition.js";
import type { RetryPolicy } from "../../runs/program.js";
import { given, snakeCase, toOptions } from "../files/fields.js";
import { COMMON_KEYS } from "../files/question-options.js";
import { compileAction } from "./actions/compile-action.js";
import type { FlowLoader } from "./flow-loader.js";
import { compileHumanFeedback } from "./gate.js";
import { HANDRAISE_SCHEMA, type MethodData, stepOptions } from "./schema/flow.js";
import type { ActionFunction, StepCompiler } from "./step-compiler.js";

/** `listenedTo` holds every signal that some step listens to. */
export async function compileStep(
  name: string,
  data: MethodData,
  listenedTo: ReadonlySet<string>,
  compiler: StepCompiler,
): Promise<StepSpec> {
  const { loader, info } = compiler;
  const path = ["methods", name];
  const { description, start, listen, timeout, retry, human_feedback: gate } = data;
  const hasOutcomes = Boolean((gate?.emit ?? gate?.outcomes)?.length);
  const router = Boolean(data.router) && !hasOutcomes;
  if (start && listen) {
    loader.reportOrWarn(
      [...path, "listen"],
      'A start ignores "listen". Put the work in a step that listens to {or: [...]}.',
    );
  }
  if (data.emit?.length && !data.router && !hasOutcomes) {
    const advice = gate ? 'Move it under "human_feedback".' : 'Add "router: true".';
    loader.reportOrWarn([...path, "emit"], `Only a router has labels. ${advice}`);
  }
  if (loader.isCrewAi) warnOfHandraiseKeys(name, data, loader);

  const declared = router && data.emit?.length ? data.emit : undefined;
  const run = (await compileAction(data.do, [...path, "do"], compiler, declared)) ?? (async () => null);
  const expression =
    data.do.call === "expression" ? compiler.expression([...path, "do", "expr"], data.do.expr) : undefined;
  if (expression?.isDecimal) info.decimals.add(`outputs.${name}`);
  const written = router && !gate ? expression?.literals : undefined;
  return {
    name,
    run: router ? withOwnModels(withPythonBooleans(run, listenedTo), ownModelsOf(run)) : run,
    ...given({
      description,
      timeout,
      start: (start || undefined) as StepSpec["start"],
      listen: start ? undefined : (listen as Condition),
      router: router || undefined,
      emit: (declared || written) && [...new Set([...(declared ?? []), ...(written ?? [])])],
      retry: toOptions<RetryPolicy>(retry),
      humanFeedback: gate && (await compileHumanFeedback(gate, [...path, "human_feedback"], compiler)),
    }),
  };
}

/** CrewAI spells a router's boolean as Python does, so its files listen to "True". */
function withPythonBooleans(run: ActionFunction, listenedTo: ReadonlySet<string>): ActionFunction {
  return async (context) => {
    const label = await run(context);
    const spelt = label ? "True" : "False";
    return typeof label === "boolean" && listenedTo.has(spelt) ? spelt : label;
  };
}

function warnOfHandraiseKeys(name: string, data: MethodData, loader: FlowLoader): void {
  const used = (keys: string[], fields: object): string[] => keys.filter((key) => key in fields);
  const paths = [
    ...used(Object.keys(stepOptions), data).map((key) => [key]),
    ...used(COMMON_KEYS.map(snakeCase), data.human_feedback ?? {}).map((key) => ["human_feedback", key]),
  ];
  for (const path of paths) {
    loader.warn(
      ["methods", name, ...path],
      `This works here, but CrewAI ignores it. It is part of ${HANDRAISE_SCHEMA}.`,
    );
  }
}
