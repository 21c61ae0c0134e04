import { resolve } from "node:path";
import type { Path } from "../../../documents/document.js";
import type { Action } from "../schema/action.js";
import type { ActionFunction, StepCompiler } from "../step-compiler.js";

export async function compileChildFlow(
  action: Action<"flow">,
  path: Path,
  compiler: StepCompiler,
): Promise<ActionFunction | undefined> {
  const { loader } = compiler;
  const inputs = compiler.template([...path, "with"], action.with ?? {});
  const at = [...path, "file"];
  const child = await loader.attempt(at, () => loader.options.loadChild(resolve(loader.folder, action.file)));
  if (!child) return undefined;
  if (!loader.collected.children.includes(child)) loader.collected.children.push(child);
  return async (context) => context.runFlow(child.name, inputs(await compiler.scope(context)));
}
