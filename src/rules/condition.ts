import type { ASTNode } from "@marcbachmann/cel-js";
import { isRecord } from "../base/options.js";
import { celEnvironment } from "../expressions/cel-environment.js";
import { compileExpression, type Expression, type Scope } from "../expressions/expression.js";

const ROOTS = ["content", "message", "kind", "tags", "metadata", "requester", "asker"];

type Literal = string | number | boolean;

/** A part of a condition, such as `content.amount < 50`, that makes the whole false if it is false. */
interface Comparison {
  readonly path: readonly string[];
  readonly operator: string;
  readonly literal: Literal;
}

/** Throws what is wrong with it. */
export function compileWhen(source: string): Expression {
  return compileExpression(source, { roots: ROOTS, keys: {}, used: new Set(), decimals: new Set(), hasAgents: false });
}

/**
 * A rule's `when`. Most rules do not match most questions, and a plain comparison shows that in a small part of the time
 * that CEL takes. Only CEL ever says that a condition holds.
 */
export class Condition {
  readonly #source: string;
  #comparisons: Comparison[] | undefined;
  #expression: Expression | undefined;

  constructor(source: string) {
    this.#source = source;
  }

  /** Throws where it fails, or gives anything but a boolean. */
  holds(scope: Scope): boolean {
    this.#comparisons ??= comparisonsIn(celEnvironment().parse(this.#source).ast);
    for (const comparison of this.#comparisons) if (isFalse(comparison, scope)) return false;
    this.#expression ??= compileWhen(this.#source);
    const result = this.#expression.evaluate(scope);
    if (typeof result !== "boolean") throw new Error("The condition gives neither true nor false.");
    return result;
  }
}

/** In CEL one false operand makes `&&` false, even where the other fails. */
function comparisonsIn(node: ASTNode): Comparison[] {
  if (node.op === "&&") return node.args.flatMap(comparisonsIn);
  if (node.op !== "==" && node.op !== "<" && node.op !== "<=" && node.op !== ">" && node.op !== ">=") return [];
  const [path, literal] = [pathOf(node.args[0]), literalOf(node.args[1])];
  if (!path || literal === undefined || (node.op !== "==" && typeof literal !== "number")) return [];
  return [{ path, operator: node.op, literal }];
}

function pathOf(node: ASTNode): string[] | undefined {
  if (node.op === "id") return [node.args];
  if (node.op !== ".") return undefined;
  return pathOf(node.args[0])?.concat(node.args[1]);
}

function literalOf({ op, args }: ASTNode): Literal | undefined {
  if (op !== "value") return undefined;
  if (typeof args === "bigint") return Number.isSafeInteger(Number(args)) ? Number(args) : undefined;
  return typeof args === "string" || typeof args === "number" || typeof args === "boolean" ? args : undefined;
}

/** A value that is missing or of another type is left to CEL. */
function isFalse({ path, operator, literal }: Comparison, scope: Scope): boolean {
  let value: unknown = scope[path[0] as string];
  for (let depth = 1; depth < path.length; depth++) {
    if (!isRecord(value)) return false;
    value = value[path[depth] as string];
  }
  if (typeof value !== typeof literal) return false;
  const found = value as Literal;
  if (operator === "==") return found !== literal;
  if (operator === "<") return found >= literal;
  if (operator === "<=") return found > literal;
  return operator === ">" ? found <= literal : found < literal;
}
