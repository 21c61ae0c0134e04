import { isRecord, type Mapping } from "../base/options.js";
import { isStandardSchema, type StandardSchema } from "../base/schemas.js";
import { decodeValue } from "../base/values.js";
import type { StateGaps } from "../runs/program.js";
import type { View } from "../runs/view.js";

type Schema = StandardSchema<unknown, unknown>;

/**
 * What a stored state lacks because the flow's schema has gained fields since the run began. Only absent fields are
 * put to the schema: those that are there have been converted once, and might not pass a second time.
 */
export async function stateGaps(schema: Schema, view: View): Promise<StateGaps> {
  const gaps: StateGaps = { filled: {}, missing: [] };
  const fields = fieldsOf(schema);
  if (!fields) return { ...gaps, filled: await filledByParsing(schema, view) };
  for (const [key, field] of fields) {
    const slot = view.slots.get(key);
    // A key that a step has deleted still has its slot, and stays deleted.
    if (slot && (slot.text === null || !fieldsOf(field))) continue;
    const stored = slot?.text ? decodeValue(slot.text) : undefined;
    const value = await complete(field, stored, key, gaps.missing);
    if (value !== stored) gaps.filled[key] = value;
  }
  return gaps;
}

/** Gives `value` itself where it lacks nothing. */
async function complete(schema: Schema, value: unknown, path: string, missing: string[]): Promise<unknown> {
  if (value === undefined) {
    const result = await parse(schema, undefined);
    if (!result) missing.push(path);
    return result?.value;
  }
  if (!isRecord(value)) return value;
  let whole = value;
  for (const [key, field] of fieldsOf(schema) ?? []) {
    const part = await complete(field, value[key], `${path}.${key}`, missing);
    if (part !== value[key]) whole = { ...whole, [key]: part };
  }
  return whole;
}

/** Standard Schema cannot list an object's fields. zod has them as `shape`, and Valibot as `entries`. */
function fieldsOf(schema: unknown): Array<[string, Schema]> | undefined {
  if (!isStandardSchema(schema)) return undefined;
  const { shape, entries, unwrap } = schema as { shape?: unknown; entries?: unknown; unwrap?(): unknown };
  const fields = shape ?? entries;
  if (isRecord(fields))
    return Object.entries(fields).filter((entry): entry is [string, Schema] => isStandardSchema(entry[1]));
  return typeof unwrap === "function" ? fieldsOf(unwrap.call(schema)) : undefined;
}

async function filledByParsing(schema: Schema, view: View): Promise<Mapping> {
  const parsed = (await parse(schema, view.state()))?.value;
  const entries = Object.entries(isRecord(parsed) ? parsed : {});
  return Object.fromEntries(entries.filter(([key, value]) => value !== undefined && !view.slots.has(key)));
}

/** Undefined where the schema refuses the value, or its own code throws on it. */
async function parse(schema: Schema, value: unknown): Promise<{ value: unknown } | undefined> {
  try {
    const result = await schema["~standard"].validate(value);
    return result.issues ? undefined : result;
  } catch {
    return undefined;
  }
}
