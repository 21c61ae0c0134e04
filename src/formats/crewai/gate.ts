import { isHandraiseError } from "../../base/errors.js";
import { isMapping, type Mapping } from "../../base/options.js";
import { toJsonSchema } from "../../base/schemas.js";
import type { Path } from "../../documents/document.js";
import type { DynamicOptions, GateOptions } from "../../flows/definition.js";
import { checkGate } from "../../flows/problems.js";
import { COMPUTED_KEYS, type OptionName } from "../../questions/options/schema.js";
import { given, snakeCase, toOptions } from "../files/fields.js";
import { toQuestionOptions } from "../files/question-options.js";
import type { FlowLoader } from "./flow-loader.js";
import { compileProvider } from "./provider.js";
import type { GateData } from "./schema/gate.js";
import type { StepCompiler } from "./step-compiler.js";

/** Options that others are checked against. */
const CHECKED_FIRST = ["message", "dynamic", "outcomes", "deadline", "requester", "form"];

export async function compileHumanFeedback(data: GateData, path: Path, outer: StepCompiler): Promise<GateOptions> {
  const { loader } = outer;
  if (data.emit && data.outcomes) loader.report([...path, "outcomes"], 'This is another name for "emit". Keep one.');
  for (const key of ["form", "edit"] as const) {
    const schema = data[key];
    if (isMapping(schema)) await loader.attempt([...path, key], () => toJsonSchema(schema, "It", "invalid_flow"));
  }
  const outcomes = data.emit ?? data.outcomes;
  const { fixed, varying } = splitOptions({ ...data, outcomes: outcomes?.length ? outcomes : undefined });
  const gate = {
    ...fixed,
    ...given({
      message: data.message,
      dynamic: compileDynamic(data, varying, path, outer.with(["output"])),
      defaultOutcome: data.default_outcome,
      freeText: data.free_text,
      metadata: data.metadata,
      model: data.llm,
      learn: data.learn ? toOptions({ source: data.learn_source ?? "hitl", strict: data.learn_strict }) : undefined,
      provider: data.provider && (await compileProvider(data.provider, [...path, "provider"], loader)),
    }),
  };
  return keepValid(gate, data, path, loader);
}

/** The question options that are known when the flow loads, and those with a `${...}` to fill in. */
export function splitOptions(data: Mapping): { fixed: Mapping; varying: Mapping } {
  const options = Object.entries(toQuestionOptions(data));
  const varies = ([key, value]: [string, unknown]): boolean =>
    COMPUTED_KEYS.includes(key as OptionName) && hasMarker(value);
  return {
    fixed: Object.fromEntries(options.filter((option) => !varies(option))),
    varying: Object.fromEntries(options.filter(varies)),
  };
}

function compileDynamic(data: GateData, varying: Mapping, path: Path, compiler: StepCompiler): GateOptions["dynamic"] {
  // In CrewAI these two are fixed text, in which `${` starts no expression.
  const fillsText = !compiler.loader.isCrewAi && hasMarker([data.message, data.metadata]);
  if (!fillsText && Object.keys(varying).length === 0) return undefined;
  const message = fillsText ? compiler.text([...path, "message"], data.message) : undefined;
  const metadata = fillsText ? compiler.template([...path, "metadata"], data.metadata ?? undefined) : undefined;
  const options = compiler.options(path, varying);
  return async (output, context) => {
    const scope = await compiler.scope(context, { output });
    return { ...options(scope), message: message?.(scope), metadata: metadata?.(scope) } as DynamicOptions;
  };
}

/** `checkGate` stops at the first problem. Adding one option at a time finds them all, each with its line. */
function keepValid(gate: Mapping, data: GateData, path: Path, loader: FlowLoader): GateOptions {
  const keys = new Set([...CHECKED_FIRST.filter((key) => key in gate), ...Object.keys(gate)]);
  let valid: GateOptions = { message: "?" };
  for (const key of keys) {
    try {
      checkGate({ ...valid, [key]: gate[key] });
      valid = { ...valid, [key]: gate[key] };
    } catch (error) {
      if (!isHandraiseError(error)) throw error;
      const written = key === "outcomes" && data.emit ? "emit" : snakeCase(key);
      // Option names are respelt as the file spells them. What is in quotes is the author's own text.
      const message = error.message.replace(/"[^"]*"|\([^)]*\)|\b[a-z]+[A-Z]\w*/g, (part) =>
        /^\w/.test(part) ? snakeCase(part) : part,
      );
      loader.report([...path, written], message);
      if (key === "outcomes") break;
    }
  }
  return valid;
}

function hasMarker(value: unknown): boolean {
  return JSON.stringify(value).includes("${");
}
