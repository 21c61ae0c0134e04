import { resolve } from "node:path";
import { type Approval, invalidAgent, type Tool, type ToolContext } from "../agents/tools.js";
import { refuseUnknownKeys } from "../base/options.js";
import { didYouMean } from "../base/suggest.js";
import { internalsOf } from "../flows/step-services.js";
import { BUILT_IN_TOOLS, builtInsNamed, toTool } from "./catalogue.js";
import { dataFolder, workspaceFolder } from "./run-folder.js";

export interface BuiltInToolOptions {
  /** The folder that the tools are confined to. Default: one for each run, beside the store. */
  workspace?: string;
  /** Permits the tools that run code or install packages. */
  allowCode?: boolean;
  /** Puts each of these tools behind a person's approval. */
  approval?: Approval;
  /** Where the keys and addresses of services are read. Default: `process.env`. */
  env?: Readonly<Record<string, string | undefined>>;
}

/**
 * Tools for files, Python, the web and reports, by name or as `MODULE:All`.
 *
 * @example
 * const tools = [...builtInTools(["file:All"]), ...builtInTools(["uv_run"], { allowCode: true, approval: true })];
 */
export function builtInTools(names: readonly string[], options: BuiltInToolOptions = {}): Tool[] {
  refuseUnknownKeys(options, ["workspace", "allowCode", "approval", "env"], "builtInTools()", "invalid_flow");
  if (!Array.isArray(names)) throw invalidAgent('builtInTools() takes a list of names, such as ["file:All"].');
  const { workspace, allowCode, approval, env = process.env } = options;
  const folderOf = (call: ToolContext): string =>
    workspace === undefined
      ? workspaceFolder(dataFolder(internalsOf(call).services.foundation.store, process.cwd()), call.runId)
      : resolve(workspace);
  const chosen = names.flatMap((written: string) => {
    const found = builtInsNamed(written);
    if (found.length > 0) return found;
    const known = BUILT_IN_TOOLS.flatMap(({ name, module }) => [name, `${module}:All`]);
    throw invalidAgent(`No tool "${written}" is built in.${didYouMean(String(written), known)}`);
  });
  return [...new Set(chosen)].map((tool) => {
    if (tool.runsCode && allowCode !== true) {
      throw invalidAgent(`The tool "${tool.name}" runs code on this machine, so it needs allowCode: true.`);
    }
    return { ...toTool(tool, folderOf, (name) => env[name]), approval };
  });
}
