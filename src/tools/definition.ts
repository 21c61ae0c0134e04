import { z } from "zod";
import type { Workspace } from "./workspace.js";

export type Variables = (name: string) => string | undefined;

/** All that a built-in tool may reach. */
export interface CallContext {
  /** Its folder is made when this is first read. */
  readonly workspace: Workspace;
  readonly signal: AbortSignal;
  readonly variable: Variables;
}

/** What a tool cannot work without. */
export interface Requirement {
  isMet(variable: Variables): boolean;
  /** Names it, and says how to get it. It follows the word "needs". */
  advice: string;
}

export interface Definition {
  description: string;
  parameters: z.ZodType<unknown, unknown>;
  /** It runs code or installs packages, so it needs `allowCode`. */
  runsCode?: true;
  needs?: Requirement;
  execute(args: never, context: CallContext): unknown;
}

export type ToolModule = Readonly<Record<string, Definition>>;

/** Types the arguments of `execute` from their schemas. */
export function define<Shape extends z.ZodRawShape>(
  description: string,
  shape: Shape,
  execute: (args: z.output<z.ZodObject<Shape>>, context: CallContext) => unknown,
  more: Pick<Definition, "runsCode" | "needs"> = {},
): Definition {
  return { description, parameters: z.object(shape), execute, ...more };
}

export const pathArgument = z.string().min(1).max(4096).describe("A path inside the workspace.");

export function flag(fallback: boolean): z.ZodDefault<z.ZodBoolean> {
  return z.boolean().default(fallback);
}

export function count(fallback: number, least = 1, most = 100_000): z.ZodDefault<z.ZodInt> {
  return z.int().min(least).max(most).default(fallback);
}
