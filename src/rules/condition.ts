import type { ASTNode } from "@marcbachmann/cel-js";
import { isRecord } from "../base/options.js";
import { TIME_LIMIT_SECONDS, withinTimeLimit } from "../base/patterns.js";
import { celEnvironment } from "../expressions/cel-environment.js";
import { compileExpression, type Expression, type Scope } from "../expressions/expression.js";

const ROOTS = ["content", "message", "kind", "tags", "metadata", "requester", "asker"];

/** The asker chooses how long a list is, and a loop that searches or loops again takes the square of that. */
const LOOP = /\b(all|exists|exists_one|map|filter)\s*\(/;

type Literal = string | number | boolean;

/** True only where CEL would surely give false. A value that is missing or of another type is left to CEL. */
type IsFalse = (scope: Scope) => boolean;

const UNKNOWN: IsFalse = () => false;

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
  #isFalse: IsFalse | undefined;
  #expression: Expression | undefined;

  constructor(source: string) {
    this.#source = source;
  }

  /** Throws where it fails, or gives anything but a boolean. */
  holds(scope: Scope, converted: Record<string, unknown>): boolean {
    this.#isFalse ??= quickTestOf(celEnvironment().parse(this.#source).ast);
    if (this.#isFalse(scope)) return false;
    this.#expression ??= compileWhen(this.#source);
    const expression = this.#expression;
    const evaluate = (): unknown => expression.evaluate(scope, converted);
    const result = LOOP.test(this.#source) ? withinTimeLimit(evaluate, refuseSlowLoop) : evaluate();
    if (typeof result !== "boolean") throw new Error("The condition gives neither true nor false.");
    return result;
  }
}

function refuseSlowLoop(): never {
  throw new Error(`The condition took over ${TIME_LIMIT_SECONDS} s.`);
}

function quickTestOf(node: ASTNode): IsFalse {
  switch (node.op) {
    case "&&":
    case "||": {
      const [left, right] = [quickTestOf(node.args[0]), quickTestOf(node.args[1])];
      // In CEL one false operand makes `&&` false, even where the other fails.
      return node.op === "&&" ? (scope) => left(scope) || right(scope) : (scope) => left(scope) && right(scope);
    }
    case "==":
    case "!=":
    case "<":
    case "<=":
    case ">":
    case ">=": {
      const literal = literalOf(node.args[1]);
      const isOrdering = node.op !== "==" && node.op !== "!=";
      if (literal === undefined || (isOrdering && typeof literal !== "number")) return UNKNOWN;
      return comparing(pathOf(node.args[0]), node.op, literal);
    }
    case "rcall": {
      const [method, target, [argument, ...more]] = node.args;
      const literal = argument && literalOf(argument);
      return typeof literal === "string" && more.length === 0 ? comparing(pathOf(target), method, literal) : UNKNOWN;
    }
    case "in":
      return membership(...node.args);
    default:
      return UNKNOWN;
  }
}

function comparing(path: readonly string[] | undefined, operator: string, literal: Literal): IsFalse {
  if (!path) return UNKNOWN;
  return (scope) => {
    const value = valueAt(scope, path);
    return typeof value === typeof literal && fails(value as Literal, operator, literal);
  };
}

function fails(value: Literal, operator: string, literal: Literal): boolean {
  switch (operator) {
    case "==":
      return value !== literal;
    case "!=":
      return value === literal;
    case "<":
      return value >= literal;
    case "<=":
      return value > literal;
    case ">":
      return value <= literal;
    case ">=":
      return value < literal;
    case "startsWith":
      return !(value as string).startsWith(literal as string);
    case "endsWith":
      return !(value as string).endsWith(literal as string);
    case "contains":
      return !(value as string).includes(literal as string);
    default:
      return false;
  }
}

/** `content.region in ["eu", "uk"]`, or `"legal" in tags`. */
function membership(item: ASTNode, list: ASTNode): IsFalse {
  const isTextList = (value: unknown): value is string[] =>
    Array.isArray(value) && value.every((each) => typeof each === "string");
  const [itemPath, listPath, text] = [pathOf(item), pathOf(list), literalOf(item)];
  const texts = list.op === "list" ? list.args.map(literalOf) : undefined;
  if (itemPath && isTextList(texts)) {
    return (scope) => {
      const value = valueAt(scope, itemPath);
      return typeof value === "string" && !texts.includes(value);
    };
  }
  if (!listPath || typeof text !== "string") return UNKNOWN;
  return (scope) => {
    const value = valueAt(scope, listPath);
    return isTextList(value) && !value.includes(text);
  };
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

function valueAt(scope: Scope, path: readonly string[]): unknown {
  let value: unknown = scope[path[0] as string];
  for (let depth = 1; depth < path.length; depth++) {
    if (!isRecord(value)) return undefined;
    value = value[path[depth] as string];
  }
  return value;
}
