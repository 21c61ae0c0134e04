import { HandraiseError } from "./errors.js";
import { checkTextSize, type Limits, tooLarge } from "./limits.js";
import { isRecord } from "./options.js";

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** Marks a value that JSON cannot hold: `{"$hr": ["date", "2026-01-01T00:00:00.000Z"]}`. */
const TAG = "$hr";

/**
 * Text from which `decodeValue` gives the value back, dates, bigints, maps, sets and bytes included.
 * Anything that would come back different is refused, with its path. `what` names the value in that error.
 */
export function encodeValue(value: unknown, what: string, limits: Limits): string {
  const text = JSON.stringify(new ValueEncoder(what, limits).visit(value));
  checkTextSize(text, what, "content", limits);
  return text;
}

/** For records of our own, whose parts were each checked against the limits on the way in. */
export function encodeRecord(value: unknown): string {
  return JSON.stringify(new ValueEncoder("A record", undefined).visit(value));
}

export function decodeValue<T = unknown>(text: string): T {
  const parsed: unknown = JSON.parse(text);
  // Without the opening quote, since a search is slow for text that begins with a common character.
  return (text.includes(`${TAG}"`) ? untag(parsed) : parsed) as T;
}

/** A deep copy of a value that `decodeValue` gave. It is several times as quick as decoding again, or `structuredClone`. */
export function copyValue<T>(value: T): T {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(copyValue) as T;
  if (!isRecord(value)) return decodeValue(encodeRecord(value));
  const copy: Record<string, unknown> = { ...value };
  for (const key in copy) if (typeof copy[key] === "object") copy[key] = copyValue(copy[key]);
  return copy as T;
}

class ValueEncoder {
  private readonly path: Array<string | number> = [];
  private readonly ancestors: object[] = [];
  private size = 0;

  constructor(
    private readonly what: string,
    private readonly limits: Limits | undefined,
  ) {}

  /** Returns the value itself where nothing in it needs a tag. */
  visit(value: unknown): unknown {
    // An object that is referenced many times is written each time, so a small value can expand hugely. Stop early.
    this.size += typeof value === "string" ? value.length : 1;
    if (this.limits && this.size > this.limits.content) throw tooLarge(this.what, "content", this.limits);
    switch (typeof value) {
      case "string":
      case "boolean":
        return value;
      case "number":
        if (Object.is(value, -0)) return tag("number", "-0");
        return Number.isFinite(value) ? value : tag("number", String(value));
      case "undefined":
        return tag("undefined", null);
      case "bigint":
        return tag("bigint", String(value));
      case "object":
        return value === null ? null : this.enter(value);
      default:
        throw this.refusal(`a ${typeof value}`);
    }
  }

  private enter(value: object): unknown {
    if (this.ancestors.includes(value)) throw this.refusal("a reference to an object that contains it");
    if (this.limits && this.ancestors.length >= this.limits.nesting) throw tooLarge(this.what, "nesting", this.limits);
    this.ancestors.push(value);
    const tagged = this.object(value);
    this.ancestors.pop();
    return tagged;
  }

  private object(value: object): unknown {
    if (Array.isArray(value)) return this.list(value);
    if (isRecord(value)) return this.record(value);
    if (value instanceof Date) {
      if (Number.isNaN(value.getTime())) throw this.refusal("an invalid Date");
      return tag("date", value.toISOString());
    }
    if (value instanceof Map) return tag("map", this.list([...value]));
    if (value instanceof Set) return tag("set", this.list([...value]));
    if (value instanceof Uint8Array) {
      return tag(Buffer.isBuffer(value) ? "buffer" : "bytes", this.visit(Buffer.from(value).toString("base64")));
    }
    throw this.refusal(`an instance of ${value.constructor?.name || "a class"}`);
  }

  private list(items: readonly unknown[]): readonly unknown[] {
    let copy: unknown[] | undefined;
    for (let index = 0; index < items.length; index++) {
      const tagged = this.child(index, items[index]);
      if (tagged === items[index]) continue;
      copy ??= [...items];
      copy[index] = tagged;
    }
    return copy ?? items;
  }

  private record(fields: Record<string, unknown>): unknown {
    let result = fields;
    for (const key of Object.keys(fields)) {
      const field = fields[key];
      if (field === undefined) continue;
      const tagged = this.child(key, field);
      if (tagged === field) continue;
      if (result === fields) result = { ...fields };
      Object.defineProperty(result, key, { value: tagged });
    }
    if (!Object.hasOwn(result, TAG)) return result;
    return tag(
      "object",
      Object.entries(result).filter(([, field]) => field !== undefined),
    );
  }

  private child(key: string | number, value: unknown): unknown {
    this.path.push(key);
    const tagged = this.visit(value);
    this.path.pop();
    return tagged;
  }

  private refusal(found: string): HandraiseError {
    const where = this.path.length > 0 ? ` at ${this.path.join(".")}` : "";
    return new HandraiseError(
      "unstorable_value",
      `${this.what} holds ${found}${where}, which cannot be stored. Use plain objects, lists, text, numbers, dates, bigints, maps, sets or bytes.`,
    );
  }
}

function tag(type: string, value: unknown): unknown {
  return { [TAG]: [type, value] };
}

function untag(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(untag);
  if (!isRecord(value)) return value;
  if (!Object.hasOwn(value, TAG)) return mapFields(value, untag);
  const [type, inner] = value[TAG] as [string, never];
  const revivers: Record<string, () => unknown> = {
    number: () => Number(inner),
    bigint: () => BigInt(inner),
    date: () => new Date(inner),
    map: () => new Map(untag(inner) as Array<[unknown, unknown]>),
    set: () => new Set(untag(inner) as unknown[]),
    buffer: () => Buffer.from(inner as string, "base64"),
    bytes: () => new Uint8Array(Buffer.from(inner as string, "base64")),
    object: () => Object.fromEntries(untag(inner) as Array<[string, unknown]>),
  };
  return revivers[type]?.();
}

export function mapFields<T>(
  fields: Record<string, unknown>,
  change: (value: unknown, key: string) => T,
): Record<string, T> {
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, change(value, key)]));
}

/** The value as it is shown, printed or sent over HTTP: dates and bigints as text, maps as objects, sets as lists. */
export function toPlainJson(value: unknown): Json {
  if (value === undefined || value === null) return null;
  if (typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (typeof value !== "object") return String(value);
  if (value instanceof Date) return value.toISOString();
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  if (Array.isArray(value) || value instanceof Set) return Array.from(value as Iterable<unknown>, toPlainJson);
  if (value instanceof Map) {
    return toPlainJson(
      [...value.keys()].every((key) => typeof key === "string") ? Object.fromEntries(value) : [...value],
    );
  }
  // Every response passes through here, and `Object.fromEntries` takes several times as long.
  const plain: Record<string, Json> = {};
  for (const key of Object.keys(value)) {
    const field = (value as Record<string, unknown>)[key];
    if (field === undefined) continue;
    if (key !== "__proto__") plain[key] = toPlainJson(field);
    else
      Object.defineProperty(plain, key, {
        value: toPlainJson(field),
        enumerable: true,
        writable: true,
        configurable: true,
      });
  }
  return plain;
}

/** Text as it is, anything else as indented JSON. */
export function toText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(toPlainJson(value), null, 2);
}

/** The start of a text, or of any other value as JSON. It does not read a large value to its end. */
export function startOfText(value: unknown, length: number): string {
  if (typeof value === "string") return value.slice(0, length);
  // Each value takes at least one character.
  let left = length;
  const cut = (part: unknown): unknown => {
    if (part !== undefined) left--;
    if (typeof part === "string") return part.slice(0, length);
    if (Array.isArray(part)) return part.slice(0, Math.max(left, 0)).map(cut);
    if (!isRecord(part)) return part;
    const fields: Array<[string, unknown]> = [];
    for (const key of Object.keys(part)) {
      if (left <= 0) break;
      fields.push([key, cut(part[key])]);
    }
    return Object.fromEntries(fields);
  };
  return value == null ? "" : JSON.stringify(toPlainJson(cut(value))).slice(0, length);
}

/** The same text for equal values, whatever the order of their fields. */
export function canonicalJson(value: unknown): string {
  const sorted = (_: string, field: unknown): unknown =>
    isRecord(field) ? Object.fromEntries(Object.entries(field).sort(([a], [b]) => (a < b ? -1 : 1))) : field;
  return JSON.stringify(toPlainJson(value), sorted);
}
