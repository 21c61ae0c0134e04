import { mcpServer } from "../../../agents/mcp-server.js";
import { runTool } from "../../../agents/run-tool.js";
import {
  type Approval,
  type ApprovalOptions,
  checkTool,
  invalidAgent,
  mergeApproval,
  openTools,
  type Tool,
  type ToolSource,
} from "../../../agents/tools.js";
import { HandraiseError } from "../../../base/errors.js";
import { isMapping, type Mapping } from "../../../base/options.js";
import type { JsonSchema } from "../../../base/schemas.js";
import type { Path } from "../../../documents/document.js";
import type { Python } from "../../code/python.js";
import { instanceOf, type PythonTarget } from "../../code/refs.js";
import { given, toOptions } from "../../files/fields.js";
import type { Action } from "../schema/action.js";
import type { ApprovalData, McpData } from "../schema/agent.js";
import type { ActionContext, ActionFunction, StepCompiler } from "../step-compiler.js";

/** A tool or agent is built each time its step runs, because its approval rule reads the state at that time. */
export type Factory<T> = (context: ActionContext) => Promise<T>;

type ApprovalSetting = ApprovalData | null | undefined;

export async function compileToolAction(
  action: Action<"tool">,
  path: Path,
  compiler: StepCompiler,
): Promise<ActionFunction | undefined> {
  const args = compiler.template([...path, "with"], action.with ?? {});
  const make = await compileTool(action, path, compiler);
  return make && (async (context) => runTool(context, await make(context), args(await compiler.scope(context))));
}

export async function compileTool(
  written: string | { ref: string; approval?: ApprovalSetting },
  path: Path,
  compiler: StepCompiler,
): Promise<Factory<Tool> | undefined> {
  const { loader } = compiler;
  const { ref, approval = undefined } = typeof written === "string" ? { ref: written } : written;
  const at = [...path, "ref"];
  const approvalFor = compileApproval(approval, [...path, "approval"], compiler);
  if (ref.startsWith("custom:") || !ref.includes(":")) {
    const example = ref.startsWith("custom:") ? `tools.${ref.slice("custom:".length)}:ClassName` : `tools:${ref}`;
    return loader.report(at, `CrewAI's tools by short name are not supported. Write a ref, such as "${example}".`);
  }
  const target = await loader.resolve(at, ref);
  if (!target) return undefined;
  const own =
    target.language === "javascript" ? await loader.attempt(at, async () => asTool(target.value, ref)) : undefined;
  let described: Tool | undefined;
  return async (context) => {
    if (target.language === "python") described ??= await pythonTool(loader.python, target, context.signal);
    const tool = (own ?? described) as Tool;
    const rule = mergeApproval(tool.approval, await approvalFor(context));
    const { name, description, parameters } = tool;
    return {
      name,
      ...given({ description, parameters, approval: rule }),
      execute: (args, call) => tool.execute(args, call),
    };
  };
}

export async function compileMcp(
  written: McpData,
  path: Path,
  compiler: StepCompiler,
): Promise<Factory<ToolSource> | undefined> {
  const { loader } = compiler;
  if (typeof written === "string" && !/^(https?:\/\/|\$\{)/.test(written)) {
    return loader.report(path, "CrewAI's hosted MCP connections are not supported. Give the server's address.");
  }
  const [address, only] = typeof written === "string" ? written.split("#") : [];
  const data = typeof written === "string" ? { url: address, only: only ? [only] : undefined } : written;
  const { url, headers, command, args, env, approval } = data as Exclude<McpData, string>;
  if (command) loader.requireCode([...path, "command"], "An MCP server's command");
  const options = given({
    url,
    headers,
    command,
    args,
    env,
    only: data.only,
    cwd: command ? loader.folder : undefined,
  });
  const approvalFor = compileApproval(approval, [...path, "approval"], compiler);
  await loader.attempt(path, async () => mcpServer(options));
  return async (context) => mcpServer({ ...options, ...given({ approval: await approvalFor(context) }) });
}

function compileApproval(written: ApprovalSetting, path: Path, outer: StepCompiler): Factory<Approval | undefined> {
  if (!isMapping(written)) return async () => written || undefined;
  const { when, message, ...asking } = written;
  const compiler = outer.with(["args"]);
  const test = when ? compiler.expression([...path, "when"], when) : undefined;
  const text = message ? compiler.text([...path, "message"], message) : undefined;
  const options = outer.options(path, asking);
  return async (context) => {
    const scope = await compiler.scope(context);
    const approval = toOptions<ApprovalOptions>(options(await outer.scope(context)));
    if (test) approval.when = (args) => test.evaluate({ ...scope, args }) !== false;
    if (text) approval.message = (args) => text({ ...scope, args });
    return approval;
  };
}

/** A tool, a class of one, or a plain function of the arguments. */
function asTool(value: unknown, ref: string): Tool {
  const made = instanceOf(value);
  const tool = typeof made === "function" ? { name: toolName(ref.split(/[:.]/).at(-1) ?? ref), execute: made } : made;
  if (!isMapping(tool)) throw new HandraiseError("invalid_flow", `"${ref}" is neither a tool nor a function.`);
  checkTool(tool as unknown as Tool);
  return tool as unknown as Tool;
}

async function pythonTool(python: Python, { ref, paths }: PythonTarget, signal: AbortSignal): Promise<Tool> {
  const { value } = await python.run({ operation: "describe_tool", ref, paths }, signal);
  const { name, description, schema } = value as { name: string; description: string; schema: JsonSchema };
  return {
    name: toolName(name),
    description,
    parameters: schema,
    async execute(args: Mapping, call): Promise<unknown> {
      const reply = await python
        .run({ operation: "tool", ref, paths, arguments: args }, call.signal)
        .catch(asToolError);
      return reply.value;
    },
  };
}

/** The model should be told what a Python tool raised. A `HandraiseError` would fail the step instead. */
function asToolError(error: HandraiseError): never {
  throw error.code === "step_failed" ? new Error(error.message) : error;
}

function toolName(name: string): string {
  return name.replace(/[^\w-]+/g, "_").slice(0, 64);
}

/** CrewAI's `tools_requiring_approval`. A name that matches no tool is an error, or a typo would run one unasked. */
export function requiringApproval(entries: ReadonlyArray<Tool | ToolSource>, names: readonly string[]): ToolSource {
  return {
    async open(step, name): Promise<Tool[]> {
      const tools = [...(await openTools(step, name, entries)).values()];
      const plain = (text: string): string => toolName(text).toLowerCase();
      const unknown = names.find((one) => !tools.some((tool) => plain(tool.name) === plain(one)));
      if (unknown !== undefined) {
        const known = tools.map((tool) => tool.name).join(", ") || "none";
        throw invalidAgent(`tools_requiring_approval names "${unknown}", and the agent's tools are: ${known}.`);
      }
      const isNamed = (tool: Tool): boolean => names.some((one) => plain(one) === plain(tool.name));
      return tools.map((tool) => (isNamed(tool) ? { ...tool, approval: mergeApproval(tool.approval, true) } : tool));
    },
  };
}
