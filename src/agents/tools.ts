import { type ErrorCode, HandraiseError } from "../base/errors.js";
import { isRecord, refuseUnknownKeys } from "../base/options.js";
import { isStandardSchema, type JsonSchema, type StandardSchema } from "../base/schemas.js";
import { ASK_KEYS, type AskOptions, REVIEW_KEYS, type ReviewOptions } from "../questions/options/schema.js";
import type { Question, QuestionInput, QuestionOptions } from "../questions/types.js";
import type { StepContext } from "../runs/step-context.js";
import type { ComputedOptions } from "./computed-options.js";

export type Arguments = Record<string, unknown>;

/** What agents and tools need of a step. A tool's `idempotencyKey` belongs to its one call. */
export type ToolContext = Pick<
  StepContext<unknown, unknown>,
  "runId" | "flow" | "step" | "input" | "idempotencyKey" | "signal" | "once" | "askAndWait" | "onLeave"
>;

/** All that it takes to put a question, which an adapter for another framework can supply too. */
export type Asker = Pick<ToolContext, "flow" | "step"> & {
  askAndWait(question: QuestionInput & { name: string }): Promise<Question>;
  once<T>(name: string, work: () => Promise<T>): Promise<T>;
};

export interface ApprovalOptions<Args = Arguments>
  extends ComputedOptions<Args>,
    ReviewOptions,
    Pick<QuestionOptions<"approved" | "rejected">, "onExpiry"> {
  /** A call goes ahead unasked only where this returns `false`. Default: always ask. */
  when?(args: Args): boolean | Promise<boolean>;
  message?: string | ((args: Args) => string);
  /** Whether the person may change the arguments, or a schema that an edit must pass beside the tool's. Default true. */
  edit?: QuestionOptions["edit"];
}

export type Approval<Args = Arguments> = boolean | ((args: Args) => boolean | Promise<boolean>) | ApprovalOptions<Args>;

export interface Tool<Args = Arguments> {
  name: string;
  description?: string;
  /** Describes an object of arguments. Default: any object. */
  parameters?: JsonSchema | StandardSchema<unknown, Args>;
  approval?: Approval<Args>;
  /** The result, or an error that it throws, is told to the model. A `HandraiseError` fails the step instead. */
  execute(args: Args, context: ToolContext): unknown;
}

/** Tools that are known only once a server has been asked. */
export interface ToolSource {
  open(step: ToolContext, name: string): Promise<Tool[]>;
}

/** A list holds tools of differing arguments. Each is called only with what its own schema has accepted. */
export type AnyTool = Omit<Tool<never>, "parameters"> & { parameters?: JsonSchema | StandardSchema<unknown, unknown> };
export type Tools = ReadonlyArray<AnyTool | ToolSource>;

const TOOL_KEYS = ["name", "description", "parameters", "approval", "execute"];
const APPROVAL_KEYS = [...ASK_KEYS, ...REVIEW_KEYS, "onExpiry", "when", "message", "edit"];

/** Checks a tool, and types the arguments of `execute` and `approval` from its schema. */
export function defineTool<Args = Arguments>(tool: Tool<Args>): Tool<Args> {
  checkTool(tool as Tool);
  return tool;
}

export function checkTool(tool: Tool): void {
  if (typeof tool?.name !== "string" || !/^[\w-]{1,64}$/.test(tool.name)) {
    const shown = typeof tool?.name === "string" ? ` "${tool.name.slice(0, 80)}"` : "";
    throw invalidAgent(`The tool${shown} needs a name of up to 64 letters, digits, "_" and "-".`);
  }
  const what = `The tool "${tool.name}"`;
  // Ignoring another library's `needsApproval` would run the tool unasked.
  const stray = Object.keys(tool).find((key) => key !== "approval" && /approv|confirm/i.test(key));
  if (stray) throw invalidAgent(`${what} has no field "${stray}". Did you mean "approval"?`);
  if (isRecord(tool)) refuseUnknownKeys(tool, TOOL_KEYS, what, "invalid_flow");
  if (typeof tool.execute !== "function") throw invalidAgent(`${what} needs an execute function.`);
  approvalOf(tool.approval, what);
}

/** Undefined for a tool that never needs approval. */
export function approvalOf(approval: Approval | undefined, owner: string): ApprovalOptions | undefined {
  if (approval === undefined || approval === false) return undefined;
  if (approval === true) return {};
  if (typeof approval === "function") return { when: approval };
  refuseUnknownKeys(approval, APPROVAL_KEYS, `${owner}'s approval`, "invalid_flow");
  if (approval.when !== undefined && typeof approval.when !== "function") {
    throw invalidAgent(`${owner}'s approval.when must be a function of the arguments.`);
  }
  checkEditOption(approval.edit, `${owner}'s approval.edit`, "invalid_flow");
  return approval;
}

/** A flow file says when to ask. What it leaves unsaid, such as who approves and what is masked, stays the tool's own. */
export function mergeApproval(own: Approval | undefined, written: Approval | undefined): Approval | undefined {
  if (written === undefined || typeof own !== "object") return written ?? own;
  const { when: _, ...kept } = own;
  const changes = typeof written === "object" ? written : {};
  const sensitive = [...new Set([...(own.sensitive ?? []), ...(changes.sensitive ?? [])])];
  return { ...kept, ...changes, sensitive };
}

export function checkEditOption(edit: unknown, what: string, code: ErrorCode): void {
  if (edit == null || typeof edit === "boolean" || isRecord(edit) || isStandardSchema(edit)) return;
  throw new HandraiseError(code, `${what} must be true, false or a schema.`);
}

export function checkAskOptions(options: AskOptions, what: string): void {
  refuseUnknownKeys(options, ASK_KEYS, what, "invalid_flow");
}

export function isToolSource(entry: Tools[number]): entry is ToolSource {
  return typeof (entry as ToolSource | undefined)?.open === "function" && !("execute" in entry);
}

export async function openTools(step: ToolContext, name: string, entries: Tools): Promise<Map<string, Tool>> {
  const tools = new Map<string, Tool>();
  for (const [index, entry] of entries.entries()) {
    for (const tool of isToolSource(entry) ? await entry.open(step, `${name}/tools/${index}`) : [entry as Tool]) {
      checkTool(tool);
      if (tools.has(tool.name)) {
        throw invalidAgent(`Two tools are named "${tool.name}". Rename one, or give its MCP server a prefix.`);
      }
      tools.set(tool.name, tool);
    }
  }
  return tools;
}

export function invalidAgent(message: string): HandraiseError {
  return new HandraiseError("invalid_flow", message);
}
