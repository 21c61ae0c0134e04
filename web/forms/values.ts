import { DEEPEST, type Member, type Schema, type Shape, shapeOf } from "../../src/base/forms/shape.js";
import { isRecord } from "../../src/base/options.js";

export type { Schema };

/** What the server sends in place of a sensitive value. */
export const MASK = "••••••";

/** Stands in a draft for text that is not yet a value, such as "12,5" in a number, so that it is kept too. */
export interface Unreadable {
  $unreadable: string;
}

export function isUnreadable(value: unknown): value is Unreadable {
  return isRecord(value) && typeof value.$unreadable === "string";
}

/** With such text as it was typed. */
export function asTyped(value: unknown): unknown {
  return value === undefined
    ? value
    : JSON.parse(JSON.stringify(value, (_, one) => (isUnreadable(one) ? one.$unreadable : one)));
}

export function fieldOf(value: unknown, key: Member["key"]): unknown {
  return typeof value === "object" && value !== null && Object.hasOwn(value, key) ? Object(value)[key] : undefined;
}

/** What a required field holds before anyone has touched it. */
export function initialOf(schema: Schema, root: Schema, depth = 0): unknown {
  const shape = shapeOf(schema, root, depth);
  if (shape.schema.default !== undefined) return shape.schema.default;
  return shape.isNullable ? null : blankOf(shape, root, depth);
}

/** What a field holds once the person has chosen to fill it in. */
export function blankOf(shape: Shape, root: Schema, depth = 0): unknown {
  if (shape.kind === "choice") return shape.isBoolean ? false : shape.schema.const;
  if (shape.kind === "choices" || shape.kind === "list") return [];
  if (shape.kind === "pairs" || (shape.kind === "json" && shape.schema.type === "object")) return {};
  if (shape.kind !== "group" || depth > DEEPEST) return undefined;
  const fields = shape.members.map(({ key, schema, isRequired }) => [
    key,
    isRequired ? initialOf(schema, root, depth + 1) : shapeOf(schema, root).schema.default,
  ]);
  if (shape.isTuple) return fields.map(([, value]) => value ?? null);
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}

/** The position of the variant that a value is of, or -1. */
export function variantOf(shape: Shape & { kind: "variants" }, value: unknown, root: Schema): number {
  if (!isRecord(value)) return -1;
  const { tag } = shape;
  return shape.variants.findIndex(({ schema }) => {
    const known = schema.properties ?? {};
    if (tag === undefined) return Object.keys(value).every((key) => Object.hasOwn(known, key));
    const tagged = shapeOf(known[tag] ?? {}, root);
    return tagged.kind === "choice" && tagged.options[0]?.value === value[tag];
  });
}

/** A schema for editing a value: what `given` says, and for the rest what the value itself shows. */
export function schemaFor(value: unknown, given: Schema, root: Schema): Schema {
  const shape = shapeOf(given, root);
  const { title, description, maxItems, properties } = shape.schema;
  const isOpen = shape.kind === "json" || shape.kind === "list" || (shape.kind === "group" && !shape.isTuple);
  if (value === null || !isOpen) return given;
  if (Array.isArray(value)) {
    const kinds = new Set(value.map((item) => JSON.stringify(schemaFor(item, {}, root))));
    const items = shape.kind === "list" ? shape.items : kinds.size === 1 ? schemaFor(value[0], {}, root) : undefined;
    return { title, description, maxItems, type: "array", items };
  }
  if (!isRecord(value)) return { title, description, type: typeof value };
  const known = new Map(Object.entries(properties ?? {}));
  const own = Object.entries(value).map(([name, field]) => [name, schemaFor(field, known.get(name) ?? {}, root)]);
  const added = [...known].filter(([name]) => !Object.hasOwn(value, name));
  return {
    title,
    description,
    type: "object",
    properties: Object.fromEntries([...own, ...added]),
    required: Object.keys(value),
  };
}

/** A text box turns every line break into a line feed. This makes only the person's own change, on the text as it was. */
export function withLineBreaksOf(before: string, typed: string): string {
  if (!before.includes("\r")) return typed;
  const units: string[] = before.match(/\r\n|[\s\S]/g) ?? [];
  const shown = (at: number): string | undefined => units.at(at)?.replace(/\r\n?/, "\n");
  const most = Math.min(units.length, typed.length);
  let [start, end] = [0, 0];
  while (start < most && shown(start) === typed[start]) start++;
  while (end < most - start && shown(-1 - end) === typed.at(-1 - end)) end++;
  const added = typed.slice(start, typed.length - end).replaceAll("\n", before.includes("\r\n") ? "\r\n" : "\n");
  return units.slice(0, start).join("") + added + units.slice(units.length - end).join("");
}
