import { resolve } from "node:path";
import type { Path } from "../../../documents/document.js";
import type { Action } from "../schema/action.js";
import type { Run, StepCompiler } from "../step-compiler.js";

export async function compileChildFlow(
  action: Action<"flow">,
  path: Path,
  compiler: StepCompiler,
): Promise<Run | undefined> {
  const { loading } = compiler;
  const inputs = compiler.template([...path, "with"], action.with ?? {});
  const at = [...path, "file"];
  const child = await loading.attempt(at, () => loading.options.loadChild(resolve(loading.folder, action.file)));
  if (!child) return undefined;
  if (!loading.found.children.includes(child)) loading.found.children.push(child);
  return async (context) => context.runFlow(child.name, inputs(await compiler.scope(context)));
}
