import { isRecord } from "../../src/base/options.js";

/** The keywords of JSON Schema that shape a form. The server checks an answer against all of them. */
export interface Schema {
  $ref?: string;
  type?: string | string[];
  title?: string;
  description?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  maxItems?: number;
  format?: string;
  minLength?: number;
  maxLength?: number;
  minimum?: number;
  maximum?: number;
}

/** A schema with its reference followed, and with one type where the only other is null. */
export type Shape = Schema & { type?: string; isNullable?: boolean };

export const DEEPEST = 6;

export function shapeOf(given: Schema, root: Schema, hops = 0): Shape {
  if (!isRecord(given) || hops > DEEPEST) return {};
  const { $ref, type, ...schema } = given as Schema;
  if ($ref !== undefined) {
    const step = (at: unknown, key: string): unknown => (isRecord(at) ? at[key] : undefined);
    const target = $ref.split("/").slice(1).reduce(step, root);
    return { ...shapeOf(target as Schema, root, hops + 1), ...schema };
  }
  const { anyOf, oneOf, ...rest } = schema;
  const branches = anyOf ?? oneOf;
  const real = branches?.filter((branch) => branch.type !== "null");
  const isOnlyOption = branches?.length === 1 && branches[0]?.const !== undefined;
  if (real?.length === 1 && real[0] && type === undefined && !isOnlyOption) {
    return { ...shapeOf(real[0], root, hops + 1), ...rest, isNullable: branches?.length !== 1 };
  }
  const types = [type ?? (schema.properties ? "object" : [])].flat();
  const [only, other] = types.filter((name) => name !== "null");
  return { ...schema, type: other ? undefined : only, isNullable: types.includes("null") };
}

export function optionsOf(shape: Shape): Array<{ value: unknown; label: string }> | undefined {
  const branches = shape.enum?.map((value): Schema => ({ const: value })) ?? shape.anyOf ?? shape.oneOf ?? [shape];
  if (!branches.every((branch) => branch.const !== undefined)) return undefined;
  return branches.map(({ const: value, title }) => ({
    value,
    label: title ?? (typeof value === "string" ? value : JSON.stringify(value)),
  }));
}

/** What a required field holds before anyone has touched it. */
export function initialOf(schema: Schema, root: Schema, depth = 0): unknown {
  const shape = shapeOf(schema, root);
  if (shape.default !== undefined) return shape.default;
  if (shape.const !== undefined) return shape.const;
  if (shape.isNullable) return null;
  if (shape.type === "boolean") return false;
  if (shape.type === "array") return [];
  if (shape.type !== "object" || depth > DEEPEST) return undefined;
  const fields = Object.entries(shape.properties ?? {}).map(([name, field]) => [
    name,
    shape.required?.includes(name) ? initialOf(field, root, depth + 1) : shapeOf(field, root).default,
  ]);
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}

/** A schema for editing a value: what `given` says, and for the rest what the value itself shows. */
export function schemaFor(value: unknown, given: Schema, root: Schema): Schema {
  const shape = shapeOf(given, root);
  if (Array.isArray(value)) {
    const kinds = new Set(value.map((item) => JSON.stringify(schemaFor(item, {}, root))));
    const items = shape.items ?? (kinds.size === 1 ? schemaFor(value[0], {}, root) : undefined);
    return { ...shape, type: "array", items };
  }
  if (value === null) return given;
  if (!isRecord(value)) return { ...given, type: shape.type ?? typeof value };
  const known = new Map(Object.entries(shape.properties ?? {}));
  const own = Object.entries(value).map(([name, field]) => [name, schemaFor(field, known.get(name) ?? {}, root)]);
  const added = [...known].filter(([name]) => !Object.hasOwn(value, name));
  return { ...shape, type: "object", properties: Object.fromEntries([...own, ...added]), required: Object.keys(value) };
}
