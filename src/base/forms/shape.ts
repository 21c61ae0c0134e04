import { labelOf } from "../label.js";
import { isRecord } from "../options.js";

// The one reading of JSON Schema as a form, for the inbox and for every channel. It only chooses controls: whether an
// answer is valid is for the hub's validator to say.

/** The keywords that shape a form. */
export interface Schema {
  $ref?: string;
  type?: string | string[];
  title?: string;
  description?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  items?: Schema;
  prefixItems?: Schema[];
  maxItems?: number;
  format?: string;
  pattern?: string;
}

export interface Option {
  label: string;
  value: unknown;
}

/** A field of a group. A tuple's keys are numbers. */
export interface Member {
  key: string | number;
  label: string;
  schema: Schema;
  isRequired: boolean;
}

export type Format = "date" | "time" | "date-time" | "email" | "uri";

export type Control =
  | { kind: "text"; format?: Format; orNumber?: boolean }
  | { kind: "number"; orText?: boolean }
  | { kind: "choice"; options: Option[]; isBoolean?: boolean }
  | { kind: "choices"; options: Option[] }
  | { kind: "group"; members: Member[]; isTuple: boolean }
  | { kind: "list"; items: Schema }
  /** Names of the person's own choosing, each with a simple value. */
  | { kind: "pairs"; values: Shape }
  /** One of several groups. `tag` is the field whose constant tells them apart, if there is one. */
  | { kind: "variants"; variants: Array<{ label: string; schema: Schema }>; tag: string | undefined }
  | { kind: "json" };

export type Shape = Control & { schema: Schema; isNullable: boolean };

/** A schema may refer to itself. Below this depth a value is typed as JSON. */
export const DEEPEST = 6;
const FORMATS: readonly unknown[] = ["date", "time", "date-time", "email", "uri"];
const YES_OR_NO = [
  { label: "Yes", value: true },
  { label: "No", value: false },
];

/** `root` is what a `$ref` is relative to. */
export function shapeOf(given: Schema, root: Schema, depth = 0): Shape {
  const outer = resolve(given, root);
  const branches = branchesOf(outer, root);
  const real = branches.filter((branch) => branch.type !== "null" && branch.const !== null);
  const { anyOf: _any, oneOf: _one, type: _type, ...notes } = outer;
  const schema = real.length === 1 ? { ...real[0], ...notes } : outer;
  const isNullable = real.length < branches.length || schema.enum?.includes(null) === true;
  const control: Control = depth > DEEPEST ? { kind: "json" } : controlOf(real, root, depth);
  return { ...control, schema, isNullable };
}

/** Follows `$ref` and merges `allOf`. */
function resolve(given: unknown, root: Schema, hops = 0): Schema {
  if (!isRecord(given) || hops > DEEPEST) return {};
  const { $ref, allOf = [], ...own } = given as Schema;
  const step = (at: unknown, key: string): unknown =>
    isRecord(at) ? at[key.replaceAll("~1", "/").replaceAll("~0", "~")] : undefined;
  const target = $ref === undefined ? [] : [$ref.split("/").slice(1).reduce(step, root)];
  const parts = [...target, ...allOf].map((part) => resolve(part, root, hops + 1));
  // The title of a shared definition names a type, such as "Priority", and not the field that has that type.
  if ($ref !== undefined) parts[0] = { ...parts[0], title: undefined };
  return [...parts, own].reduce(merge);
}

function merge(first: Schema, second: Schema): Schema {
  const both = { ...first, ...second };
  if (first.properties && second.properties) both.properties = { ...first.properties, ...second.properties };
  if (first.required && second.required) both.required = [...first.required, ...second.required];
  return both;
}

/** The alternatives that a schema allows, with unions of unions made flat. */
function branchesOf(schema: Schema, root: Schema, hops = 0): Schema[] {
  const { anyOf, oneOf, title: _title, ...shared } = schema;
  const listed = schema.properties || hops > 2 ? undefined : (anyOf ?? oneOf);
  if (listed) return listed.flatMap((one) => branchesOf({ ...shared, ...resolve(one, root) }, root, hops + 1));
  return Array.isArray(schema.type) ? schema.type.map((type) => ({ ...schema, type })) : [schema];
}

function controlOf(branches: Schema[], root: Schema, depth: number): Control {
  const [first, second] = branches;
  if (!first) return { kind: "json" };
  const options = optionsOf(branches);
  if (options) return { kind: "choice", options, isBoolean: !second && first.type === "boolean" };
  if (!second) return singleControlOf(first, root, depth);
  if (branches.every(({ properties }) => properties)) return variantsOf(branches, root);
  const texts = branches.filter(({ type }) => type === "string");
  const numbers = branches.filter(isNumeric);
  if (texts.length + numbers.length < branches.length) return { kind: "json" };
  // pydantic writes a Decimal as a number or a pattern of digits.
  if (
    numbers.length > 0 &&
    texts.every(({ pattern }) => pattern && /\\d/.test(pattern) && !/[a-z]/i.test(pattern.replace(/\\./g, "")))
  )
    return { kind: "number", orText: texts.length > 0 };
  return { kind: "text", orNumber: numbers.length > 0 };
}

function singleControlOf(schema: Schema, root: Schema, depth: number): Control {
  const { type, properties = {}, required = [], items, prefixItems, additionalProperties } = schema;
  if (type === "string")
    return { kind: "text", format: FORMATS.includes(schema.format) ? (schema.format as Format) : undefined };
  if (isNumeric(schema)) return { kind: "number" };
  const member = (key: string | number, field: Schema, isRequired: boolean): Member => {
    const label =
      resolve(field, root).title?.trim() || (typeof key === "number" ? `Item ${key + 1}` : labelOf(key).trim());
    return { key, label: label || "Value", schema: field, isRequired };
  };
  const named = Object.entries(properties).map(([key, field]) => member(key, field, required.includes(key)));
  if (named.length > 0) return { kind: "group", members: named, isTuple: false };
  const places: Schema[] | undefined = Array.isArray(items) ? items : prefixItems;
  if (places) return { kind: "group", members: places.map((item, at) => member(at, item, true)), isTuple: true };
  if (type === "array" && isRecord(items)) {
    const options = optionsOf(branchesOf(resolve(items, root), root));
    return options && resolve(items, root).type !== "boolean" ? { kind: "choices", options } : { kind: "list", items };
  }
  const values = isRecord(additionalProperties) ? shapeOf(additionalProperties, root, depth + 1) : undefined;
  return values?.kind === "text" || values?.kind === "number" ? { kind: "pairs", values } : { kind: "json" };
}

function isNumeric({ type }: Schema): boolean {
  return type === "number" || type === "integer";
}

function optionsOf(branches: Schema[]): Option[] | undefined {
  const named = (value: unknown, title?: string): Option => ({
    value,
    label: (title ?? (typeof value === "string" ? value : JSON.stringify(value))).trim() || "(blank)",
  });
  const lists = branches.map((branch) => {
    if (branch.const !== undefined) return [named(branch.const, branches.length > 1 ? branch.title : undefined)];
    return branch.enum?.map((value) => named(value)) ?? (branch.type === "boolean" ? YES_OR_NO : undefined);
  });
  if (!lists.every((list) => list !== undefined)) return undefined;
  const options = new Map(lists.flat().map((option) => [JSON.stringify(option.value), option]));
  options.delete("null");
  return options.size > 0 ? [...options.values()] : undefined;
}

function variantsOf(branches: Schema[], root: Schema): Control {
  const constantOf = ({ properties }: Schema, key: string): unknown => {
    const field = resolve(properties?.[key], root);
    return field.enum?.length === 1 ? field.enum[0] : field.const;
  };
  const tag = Object.keys(branches[0]?.properties ?? {}).find((key) =>
    branches.every((branch) => constantOf(branch, key) !== undefined),
  );
  const variants = branches.map((branch) => ({
    schema: { ...branch, default: undefined },
    label: tag
      ? labelOf(String(constantOf(branch, tag)))
      : (branch.title ??
        Object.keys(branch.properties ?? {})
          .map(labelOf)
          .join(", ")),
  }));
  return { kind: "variants", variants, tag };
}
