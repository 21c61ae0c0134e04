import type { ASTNode } from "@marcbachmann/cel-js";

/** A name that an expression reads: `state.topic` is the root `state` and the key `topic`. */
export interface Reference {
  readonly root: string;
  readonly key: string | undefined;
}

/** What is known of a flow that changes the meaning of its expressions. */
export interface FlowHints {
  /** The names, such as `state.price`, whose whole values stand for doubles. */
  readonly decimals: ReadonlySet<string>;
  /** Whether the flow has agents, whose answer CrewAI files read as `outputs.STEP.raw`. */
  readonly hasAgents: boolean;
  /** The gates with outcomes, whose review CrewAI files read as `outputs.STEP.feedback`. The scope has `REVIEWS`. */
  readonly gates?: readonly string[];
  /** Whether `now()` may be called. The scope has `NOW`. */
  readonly hasClock?: boolean;
}

/** Variables that only a translation reads. */
export const REVIEWS = "_reviews";
export const NOW = "_now";

const REVIEW_FIELDS = new Set(["feedback", "outcome", "output", "timestamp", "method_name", "metadata"]);
const AGENT_FIELDS = new Set(["raw", "json_dict", "pydantic"]);
const MACROS = new Set(["all", "exists", "exists_one", "filter", "map"]);
const TEXT_TESTS = new Set(["contains", "startsWith", "endsWith"]);
const TYPE_NAMES = new Set(["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"]);
const ARITHMETIC = new Set(["+", "-", "*", "/"]);

/**
 * Rewrites CEL as CrewAI's evaluator accepts it into CEL that our stricter library evaluates to the same result:
 * branches and lists of mixed types, `has` along a path with missing parents, negative indexes and RE2 flags.
 */
export class CelTranslation {
  readonly source: string;
  readonly references: Reference[] = [];
  /** Those of `REVIEWS` and `NOW` that it reads. */
  readonly hidden: Reference[] = [];
  hasPattern = false;
  /** Whether the result is a double even when it is a whole number. */
  readonly isDecimal: boolean;
  /** Its possible results as text, if each is a literal. A router's labels are inferred from them. */
  readonly literals: string[] | undefined;
  readonly #hints: FlowHints;

  constructor(tree: ASTNode, hints: FlowHints) {
    this.#hints = hints;
    this.source = this.#write(tree, []);
    this.isDecimal = this.#isDecimal(tree);
    this.literals = literalsOf(tree);
  }

  /** `path` is the fields that are read from the node's value, as far as they are written out. */
  #write(node: ASTNode, locals: readonly string[], path: readonly string[] = []): string {
    const write = (child: ASTNode): string => this.#write(child, locals);
    switch (node.op) {
      case "value":
        return `(${node.input.slice(node.start, node.end)})`;
      case "id":
        return locals.includes(node.args) || TYPE_NAMES.has(node.args) ? node.args : this.#variable(node.args, path);
      case ".":
        return this.#select(node.args[0], node.args[1], locals, path);
      case "[]": {
        const [target, index] = node.args;
        if (index.op === "-_" && index.args.op === "value") return `fromEnd(${write(target)}, ${write(index.args)})`;
        const name = index.op === "value" && typeof index.args === "string" ? index.args : undefined;
        return `${this.#write(target, locals, name === undefined ? [] : [name, ...path])}[${write(index)}]`;
      }
      case "list":
        return `dyn([${node.args.map(write).join(", ")}])`;
      case "map":
        return `dyn(mapOf([${node.args.map((pair) => `dyn([${pair.map(write).join(", ")}])`).join(", ")}]))`;
      case "?:":
        return `(${write(node.args[0])} ? dyn(${write(node.args[1])}) : dyn(${write(node.args[2])}))`;
      case "!_":
      case "-_":
        return `(${node.op[0]}${write(node.args)})`;
      case "call":
        return this.#call(node.args[0], node.args[1], locals);
      case "rcall":
        return this.#method(node.args[0], node.args[1], node.args[2], locals);
      case "==":
      case "!=":
        return `(dyn(${write(node.args[0])}) ${node.op} dyn(${write(node.args[1])}))`;
      default: {
        const [left, right] = node.args as [ASTNode, ASTNode];
        const widen = node.op === "/" && this.#isDecimal(node) ? " * 1.0" : "";
        return `(${write(left)}${widen} ${node.op} ${write(right)})`;
      }
    }
  }

  #variable(root: string, [key, field = ""]: readonly string[]): string {
    const isReview = root === "outputs" && REVIEW_FIELDS.has(field) && this.#hints.gates?.includes(key ?? "");
    if (isReview) this.hidden.push({ root: REVIEWS, key });
    else this.references.push({ root, key });
    return isReview ? REVIEWS : root;
  }

  #select(target: ASTNode, field: string, locals: readonly string[], path: readonly string[]): string {
    const [root] = dottedName(target).split(".");
    if (this.#hints.hasAgents && AGENT_FIELDS.has(field) && root !== "state") {
      return `agentField(${this.#write(target, locals)}, "${field}")`;
    }
    return `${this.#write(target, locals, [field, ...path])}.${field}`;
  }

  #call(name: string, args: ASTNode[], locals: readonly string[]): string {
    const [first, ...rest] = args;
    if (name === "now" && !first && this.#hints.hasClock) {
      this.hidden.push({ root: NOW, key: undefined });
      return NOW;
    }
    if (first && (name === "matches" || TEXT_TESTS.has(name))) return this.#method(name, first, rest, locals);
    if (name !== "has" || first?.op !== "." || rest.length > 0) {
      return `${name}(${args.map((arg) => this.#write(arg, locals)).join(", ")})`;
    }
    const keys: string[] = [];
    let base: ASTNode = first;
    for (; base.op === "."; base = base.args[0]) keys.unshift(base.args[1]);
    return `hasPath(${this.#write(base, locals, keys)}, ${JSON.stringify(keys)})`;
  }

  #method(name: string, receiver: ASTNode, args: ASTNode[], locals: readonly string[]): string {
    const [first] = args;
    const inner = MACROS.has(name) && first?.op === "id" ? [...locals, first.args] : locals;
    const written = args.map((arg) => this.#write(arg, inner));
    const target = this.#write(receiver, locals);
    this.hasPattern ||= name === "matches";
    if (name === "matches") return `matchesPattern(${[target, ...written].join(", ")})`;
    const call = `${target}.${name}(${written.join(", ")})`;
    return name === "map" || name === "filter" ? `dyn(${call})` : call;
  }

  #isDecimal(node: ASTNode): boolean {
    if (node.op === "value") return typeof node.args === "number";
    if (node.op === ".") return this.#hints.decimals.has(dottedName(node));
    if (node.op === "call") return node.args[0] === "double";
    if (node.op === "-_") return this.#isDecimal(node.args);
    if (node.op === "?:") return this.#isDecimal(node.args[1]) || this.#isDecimal(node.args[2]);
    return ARITHMETIC.has(node.op) && (node.args as ASTNode[]).some((operand) => this.#isDecimal(operand));
  }
}

function dottedName(node: ASTNode): string {
  if (node.op === ".") return `${dottedName(node.args[0])}.${node.args[1]}`;
  return node.op === "id" ? node.args : "";
}

function literalsOf(node: ASTNode): string[] | undefined {
  if (node.op === "value" && typeof node.args !== "boolean") return node.args === null ? [] : [String(node.args)];
  if (node.op !== "?:") return undefined;
  const [then, otherwise] = [literalsOf(node.args[1]), literalsOf(node.args[2])];
  return then && otherwise && [...new Set([...then, ...otherwise])];
}
