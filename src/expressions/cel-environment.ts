import { isDeepStrictEqual } from "node:util";
import { Environment } from "@marcbachmann/cel-js";
import { isMapping } from "../base/options.js";
import { type Matcher, re2Matcher } from "../base/patterns.js";

const ARITHMETIC: Readonly<Record<string, (a: number, b: number) => number>> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
};

const MOST_MATCHERS = 100;

const matchers = new Map<string, Matcher>();
let shared: Environment | undefined;

/**
 * Standard CEL, plus the functions that `CelTranslation` writes calls to. `compileExpression` checks variable names.
 */
export function celEnvironment(): Environment {
  if (shared) return shared;
  shared = new Environment({ homogeneousAggregateLiterals: false, unlistedVariablesAreDyn: true })
    .registerFunction("hasPath(dyn, list): bool", hasPath)
    .registerFunction("fromEnd(dyn, int): dyn", fromEnd)
    .registerFunction("matchesPattern(string, string): bool", matchesPattern)
    .registerFunction("mapOf(list): map", mapOf)
    .registerFunction("agentField(dyn, string): dyn", agentField)
    .registerFunction("string(google.protobuf.Timestamp): string", fromCel)
    .registerFunction("string(google.protobuf.Duration): string", fromCel)
    .registerFunction("int(google.protobuf.Timestamp): int", (time: Date) => BigInt(Math.floor(time.getTime() / 1000)))
    .registerFunction("list.contains(dyn): bool", (list: unknown[], wanted: unknown) =>
      list.some((item) => isDeepStrictEqual(item, wanted)),
    )
    .registerFunction("map.contains(dyn): bool", (map: Map<unknown, unknown>, key: unknown) => map.has(key))
    .registerFunction("list.min(): dyn", (list: unknown[]) => minOrMax(list, (a, b) => a < b))
    .registerFunction("list.max(): dyn", (list: unknown[]) => minOrMax(list, (a, b) => a > b));
  // JSON does not tell 10.0 from 10, so a whole number may stand for a double.
  for (const [operator, apply] of Object.entries(ARITHMETIC)) {
    const mixed = (a: bigint | number, b: bigint | number): number => apply(Number(a), Number(b));
    shared.registerOperator(`int ${operator} double: double`, mixed);
    shared.registerOperator(`double ${operator} int: double`, mixed);
  }
  return shared;
}

/** Whole numbers become CEL's `int`, so that `7 / 2` is 3 whether it is written out or read from the state. */
export function toCel(value: unknown): unknown {
  if (typeof value === "number") return Number.isSafeInteger(value) ? BigInt(value) : value;
  if (value === undefined) return null;
  if (typeof value !== "object" || value === null || value instanceof Date || value instanceof Uint8Array) return value;
  if (Array.isArray(value) || value instanceof Set) return Array.from(value, toCel);
  const entries = value instanceof Map ? [...value] : Object.entries(value).filter(([, item]) => item !== undefined);
  // CrewAI's name for the step of a gate's result.
  if ("questionId" in value && "step" in value) entries.push(["method_name", value.step]);
  return new Map(entries.map(([key, item]) => [toCel(key), toCel(item)]));
}

/** A result as JSON data. Timestamps, durations and bytes become text. */
export function fromCel(value: unknown): unknown {
  if (typeof value === "bigint") {
    if (!Number.isSafeInteger(Number(value))) throw new Error(`${value} is too large to keep exactly; use string()`);
    return Number(value);
  }
  if (typeof value === "number" && !Number.isFinite(value)) throw new Error(`the result is ${value}`);
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Date) return value.toISOString().replace(".000Z", "Z");
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  if (Array.isArray(value)) return value.map(fromCel);
  if (value instanceof Map) return Object.fromEntries([...value].map(([key, item]) => [String(key), fromCel(item)]));
  if (isMapping(value) && typeof value.seconds === "bigint")
    return `${Number(value.seconds) + Number(value.nanos) / 1e9}s`;
  const primitive: unknown = value.valueOf();
  if (typeof primitive === "bigint") return fromCel(primitive);
  throw new Error("the result is a type, not a value");
}

function hasPath(root: unknown, keys: string[]): boolean {
  let value = root;
  for (const key of keys) {
    if (!(value instanceof Map) || !value.has(key)) return false;
    value = value.get(key);
  }
  return true;
}

function fromEnd(list: unknown, count: bigint): unknown {
  const item: unknown = Array.isArray(list) ? list.at(-Number(count)) : undefined;
  if (item === undefined) throw new Error(`there is no item at index -${count}`);
  return item;
}

function matchesPattern(text: string, pattern: string): boolean {
  if (matchers.size >= MOST_MATCHERS) matchers.clear();
  const matcher = matchers.get(pattern) ?? re2Matcher(pattern);
  matchers.set(pattern, matcher);
  return matcher.test(text);
}

/** The library's own map literals drop keys such as "constructor". */
function mapOf(pairs: [unknown, unknown][]): Map<unknown, unknown> {
  const map = new Map(pairs);
  if (map.size < pairs.length) throw new Error("a map has the same key twice");
  return map;
}

/** CrewAI wraps an agent's answer in `raw`, `json_dict` and `pydantic`. We store it bare, and derive those. */
function agentField(answer: unknown, field: string): unknown {
  if (answer instanceof Map && answer.has(field)) return answer.get(field);
  if (field === "raw") return typeof answer === "string" ? answer : JSON.stringify(fromCel(answer));
  return answer instanceof Map ? answer : null;
}

function minOrMax(list: unknown[], beats: (a: number, b: number) => boolean): unknown {
  const kinds = new Set(list.map((item) => (typeof item === "bigint" ? "number" : typeof item)));
  if (kinds.size !== 1 || !(kinds.has("number") || kinds.has("string"))) {
    throw new Error("min() and max() need a list of numbers or of texts that is not empty");
  }
  return (list as number[]).reduce((best, item) => (beats(item, best) ? item : best));
}
