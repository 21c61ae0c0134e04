import type { Path } from "../../../documents/document.js";
import type { Action } from "../schema/action.js";
import type { ActionContext, ActionFunction, StepCompiler } from "../step-compiler.js";

export async function compileCode(
  action: Action<"code">,
  path: Path,
  compiler: StepCompiler,
): Promise<ActionFunction | undefined> {
  const { loader } = compiler;
  const render = action.with ? compiler.template([...path, "with"], action.with) : undefined;
  const named = async (context: ActionContext): Promise<unknown> => render?.(await compiler.scope(context));
  const target = await loader.resolve([...path, "ref"], action.ref);
  if (!target) return undefined;

  if (target.language === "python") {
    const request = { operation: "call", ref: target.ref, paths: target.paths, bindsFlow: loader.isCrewAi } as const;
    return async (context) => (await compiler.python(context, { ...request, arguments: await named(context) })).value;
  }
  const { value: work } = target;
  if (typeof work !== "function") return loader.report([...path, "ref"], `"${action.ref}" is not a function.`);
  return async (context) => work(render ? await named(context) : context.input, context);
}

export function compileScript({ code }: Action<"script">, path: Path, compiler: StepCompiler): ActionFunction {
  const { loader } = compiler;
  loader.requireCode([...path, "call"], "An inline script");
  loader.noteScript([...path, "code"], code);
  return async (context) =>
    (await compiler.python(context, { operation: "script", code, paths: [loader.folder] })).value;
}
