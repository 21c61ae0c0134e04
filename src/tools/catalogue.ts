import type { Tool, ToolContext } from "../agents/tools.js";
import { HandraiseError } from "../base/errors.js";
import type { CallContext, Definition, ToolModule, Variables } from "./definition.js";
import { folderTools } from "./folders.js";
import { loadFileTools } from "./load-file.js";
import { codeTools, uvTools } from "./python.js";
import { reportTools } from "./report.js";
import { searchTools } from "./search.js";
import { utilityTools, weatherDemoTools } from "./small-tools.js";
import { sourceTools } from "./sources.js";
import { textFileTools } from "./text-files.js";
import { videoTools } from "./video.js";
import { webTools } from "./web.js";
import { Workspace } from "./workspace.js";

/** The modules, tools and arguments have ChatDev's names, which its workflows and their prompts rely on. */
const MODULES: Readonly<Record<string, ToolModule>> = {
  file: { ...folderTools, ...textFileTools, ...searchTools, ...loadFileTools },
  uv_related: uvTools,
  code_executor: codeTools,
  utils: utilityTools,
  weather: weatherDemoTools,
  web: webTools,
  deep_research: { ...sourceTools, ...reportTools },
  video: videoTools,
};

export interface BuiltInTool extends Definition {
  name: string;
  module: string;
}

export const BUILT_IN_TOOLS: readonly BuiltInTool[] = Object.entries(MODULES).flatMap(([module, tools]) =>
  Object.entries(tools).map(([name, definition]) => ({ ...definition, name, module })),
);

/** The tool of that name, or with `MODULE:All` those of that module. */
export function builtInsNamed(written: string): BuiltInTool[] {
  return BUILT_IN_TOOLS.filter(({ name, module }) => written === name || written === `${module}:All`);
}

/** What the tool lacks on this machine, as a sentence. */
export function lackOf({ name, needs }: BuiltInTool, variable: Variables): string | undefined {
  return needs && !needs.isMet(variable) ? `The tool "${name}" needs ${needs.advice}` : undefined;
}

export function toTool(tool: BuiltInTool, folderOf: (call: ToolContext) => string, variable: Variables): Tool {
  return {
    name: tool.name,
    description: tool.description,
    parameters: tool.parameters as Tool["parameters"],
    async execute(args, call) {
      const lack = lackOf(tool, variable);
      if (lack) throw new HandraiseError("missing_dependency", lack);
      let workspace: Workspace | undefined;
      const context: CallContext = {
        get workspace() {
          workspace ??= new Workspace(folderOf(call));
          return workspace;
        },
        signal: call.signal,
        variable,
      };
      return tool.execute(args as never, context);
    },
  };
}
