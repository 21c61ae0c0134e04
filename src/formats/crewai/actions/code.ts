import type { Path } from "../../../documents/document.js";
import type { Action } from "../schema/action.js";
import type { ActionContext, Run, StepCompiler } from "../step-compiler.js";

export async function compileCode(
  action: Action<"code">,
  path: Path,
  compiler: StepCompiler,
): Promise<Run | undefined> {
  const { loading } = compiler;
  const render = action.with ? compiler.template([...path, "with"], action.with) : undefined;
  const named = async (context: ActionContext): Promise<unknown> => render?.(await compiler.scope(context));
  const target = await loading.resolve([...path, "ref"], action.ref);
  if (!target) return undefined;

  if (target.language === "python") {
    const request = { operation: "call", ref: target.ref, paths: target.paths, bindsFlow: loading.isCrewAi } as const;
    return async (context) => (await compiler.python(context, { ...request, arguments: await named(context) })).value;
  }
  const { value: work } = target;
  if (typeof work !== "function") return loading.report([...path, "ref"], `"${action.ref}" is not a function.`);
  return async (context) => work(render ? await named(context) : context.input, context);
}

export function compileScript({ code }: Action<"script">, path: Path, compiler: StepCompiler): Run {
  const { loading } = compiler;
  loading.requireCode([...path, "call"], "An inline script");
  loading.noteScript([...path, "code"], code);
  return async (context) =>
    (await compiler.python(context, { operation: "script", code, paths: [loading.folder] })).value;
}
