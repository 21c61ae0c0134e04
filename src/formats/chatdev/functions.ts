import { join } from "node:path";
import { type AnyTool, checkTool, type Tool, type ToolContext } from "../../agents/tools.js";
import { messageOf } from "../../base/errors.js";
import { isMapping } from "../../base/options.js";
import { didYouMean } from "../../base/suggest.js";
import { isFile } from "../../documents/is-file.js";
import { BUILT_IN_TOOLS, type BuiltInTool, builtInsNamed } from "../../tools/catalogue.js";
import { importModule, MODULE_EXTENSIONS } from "../code/import-module.js";
import { BUILT_IN_CONDITIONS, type ConditionFunction } from "./nodes/conditions.js";
import type { NameReference, Requirements } from "./workflow/read-context.js";

export const CALL_USER = "call_user";
export const UPPERCASE = "uppercase_payload";
export const SAVE_AND_RUN = "code_save_and_run";
const MODULE = "functions";
const WHOLE_MODULE = /^(.+):All$/;

export interface FunctionContext extends ToolContext {
  /** The folder in which this graph's python nodes run. It is made when first read. */
  readonly workspace: string;
}

export interface WorkflowTool extends Omit<AnyTool, "name" | "execute"> {
  /** Puts the tool among those that `MODULE:All` stands for. */
  module?: string;
  execute(args: never, context: FunctionContext): unknown;
}

/** Returns the text to send on, or null to drop the message. */
type ProcessorFunction = (text: string, context: FunctionContext) => string | null | Promise<string | null>;

/** What a ChatDev workflow may name beyond what is built in. */
export interface WorkflowFunctions {
  tools?: Record<string, WorkflowTool>;
  conditions?: Record<string, ConditionFunction>;
  processors?: Record<string, ProcessorFunction>;
}

export interface Functions {
  tools: ReadonlyMap<string, WorkflowTool>;
  conditions: ReadonlyMap<string, ConditionFunction>;
  processors: ReadonlyMap<string, ProcessorFunction>;
}

/**
 * Finds all that the workflow names, and reports each that is missing. The module beside the workflow is imported only
 * if a name is not given, and then its tools come before the built-in ones of the same name or module.
 */
export async function findFunctions(
  requirements: Requirements,
  given: WorkflowFunctions,
  folder: string,
): Promise<Functions> {
  let functions = combine([given]);
  const file = MODULE_EXTENSIONS.map((extension) => join(folder, MODULE + extension)).find(isFile);
  const usesBuiltIns = requirements.tools.flat().some(({ name }) => builtInsFor(name, functions).length > 0);
  if (file && (usesBuiltIns || missing(requirements, functions).length > 0)) {
    functions = combine([await importModule(file), given]);
  }
  for (const [{ fields, key }, message] of missing(requirements, functions)) fields.error(key, message);
  for (const references of requirements.tools) checkTools(references, functions);
  return functions;
}

/** The tools that a name in a workflow stands for: itself, or with `MODULE:All` those of that module. */
export function toolsNamed(written: string, { tools }: Functions): string[] {
  const module = WHOLE_MODULE.exec(written)?.[1];
  const builtIn = builtInsNamed(written).map(({ name }) => name);
  if (module === undefined) return written === CALL_USER || tools.has(written) ? [written] : builtIn;
  const own = [...tools].filter(([name, tool]) => tool?.module === module && name !== CALL_USER).map(([name]) => name);
  if (module === "user") return [CALL_USER, ...own];
  return own.length > 0 ? own : builtIn;
}

/** Those of the tools that a name stands for which the user has not replaced. */
export function builtInsFor(written: string, functions: Functions): BuiltInTool[] {
  return toolsNamed(written, functions).flatMap((name) => (functions.tools.has(name) ? [] : builtInsNamed(name)));
}

export function offeredName(name: string, prefix: string | undefined): string {
  return prefix ? `${prefix}_${name}` : name;
}

function combine(sources: readonly WorkflowFunctions[]): Functions {
  const entries = <T>(pick: (source: WorkflowFunctions) => Record<string, T> | undefined): [string, T][] =>
    sources.flatMap((source) => Object.entries(pick(source) ?? {}));
  const callable = <T>([, value]: [string, T]): boolean => typeof value === "function";
  return {
    tools: new Map(entries(({ tools }) => tools)),
    conditions: new Map([...entries(({ conditions }) => conditions).filter(callable), ...BUILT_IN_CONDITIONS]),
    processors: new Map(entries(({ processors }) => processors).filter(callable)),
  };
}

function missing(requirements: Requirements, functions: Functions): [NameReference, string][] {
  const report = (kind: string, known: string[], reference: NameReference): [NameReference, string] => {
    const module = WHOLE_MODULE.exec(reference.name)?.[1];
    const place = `under "${kind}s" from ${MODULE}.ts, .mjs or .js beside the workflow`;
    const supply = module ? `Export tools with module: "${module}" ${place}` : `Export it ${place}`;
    const otherwise = kind === "tool" ? ", or use an MCP server" : "";
    const hint = didYouMean(reference.name, known);
    return [reference, `The ${kind} "${reference.name}" is not built in.${hint} ${supply}${otherwise}.`];
  };
  const builtIn = BUILT_IN_TOOLS.flatMap(({ name, module }) => [name, `${module}:All`]);
  const tools = [CALL_USER, ...functions.tools.keys(), ...builtIn];
  const conditions = [...functions.conditions.keys()];
  const processors = [UPPERCASE, SAVE_AND_RUN, ...functions.processors.keys()];
  // A missing tool is reported once, at its first use.
  const toolReferences = new Map(
    requirements.tools
      .flat()
      .reverse()
      .map((reference) => [reference.name, reference]),
  );
  return [
    ...[...toolReferences.values()]
      .filter(({ name }) => toolsNamed(name, functions).length === 0)
      .map((reference) => report("tool", tools, reference)),
    ...requirements.conditions
      .filter(({ name }) => !conditions.includes(name))
      .map((reference) => report("condition", conditions, reference)),
    ...requirements.processors
      .filter(({ name }) => !processors.includes(name))
      .map((reference) => report("processor", processors, reference)),
  ];
}

function checkTools(references: Requirements["tools"][number], functions: Functions): void {
  const seen = new Set<string>();
  for (const { fields, key, name: written, prefix } of references) {
    for (const name of toolsNamed(written, functions)) {
      const offered = offeredName(name, prefix);
      if (seen.has(offered)) fields.error(key, `The agent is given the tool "${offered}" twice. Remove one.`);
      seen.add(offered);
      if (name === CALL_USER || !functions.tools.has(name)) continue;
      const tool: unknown = functions.tools.get(name);
      const { module: _module, ...rest } = isMapping(tool) ? tool : { module: undefined };
      try {
        checkTool({ ...rest, name: offered } as Tool);
      } catch (error) {
        fields.error(key, messageOf(error));
      }
    }
  }
}
