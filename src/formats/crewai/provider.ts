import { HandraiseError } from "../../base/errors.js";
import { isMapping } from "../../base/options.js";
import type { Path } from "../../documents/document.js";
import type { Provider, ProviderResult } from "../../flows/definition.js";
import type { Python } from "../code/python.js";
import type { PythonTarget } from "../code/refs.js";
import type { FlowLoader } from "./flow-loader.js";

/** CrewAI's name for asking in the terminal, which needs no provider here. */
const CONSOLE = /^crewai\.[\w.]+:ConsoleProvider$/;

/** Text with no colon is the name of a channel. */
export async function compileProvider(
  ref: string,
  path: Path,
  loader: FlowLoader,
): Promise<Provider | string | undefined> {
  if (CONSOLE.test(ref)) return undefined;
  if (!ref.includes(":")) return ref;
  const target = await loader.resolve(path, ref);
  if (target?.language === "python") return pythonProvider(loader.python, target);
  if (typeof target?.value === "function") return target.value as Provider;
  return target && loader.report(path, `"${ref}" is not a function.`);
}

function pythonProvider(python: Python, { ref, paths }: PythonTarget): Provider {
  return async ({ question, idempotencyKey, signal }) => {
    const context = {
      question_id: question.id,
      flow_id: question.runId,
      flow_class: question.kind?.split("/")[0] ?? null,
      method_name: question.step,
      method_output: question.content,
      message: question.message,
      emit: question.outcomes.length > 0 ? question.outcomes : null,
      default_outcome: question.defaultOutcome,
      metadata: question.metadata,
      requested_at: question.createdAt,
    };
    const flow = {
      flow_id: question.runId,
      idempotency_key: idempotencyKey,
      state: { id: question.runId },
      outputs: {},
    };
    const { value, pending } = await python.run({ operation: "provide", ref, paths, context, flow }, signal);
    if (pending) return { pending } as ProviderResult;
    if (value === null || typeof value === "string" || isMapping(value)) return value as ProviderResult;
    throw new HandraiseError("delivery_failed", `${ref} must return the reply as text, a dict of its fields, or None.`);
  };
}
