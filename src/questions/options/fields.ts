import { type Duration, parseDuration } from "../../base/duration.js";
import { HandraiseError } from "../../base/errors.js";
import { checkCount } from "../../base/fixed-limits.js";
import { checkName, isMapping, isRecord, refuseUnknownKeys } from "../../base/options.js";
import { didYouMean } from "../../base/suggest.js";

// The parts that `schema.ts` is built from. They are not zod's, because loading zod takes longer than loading all the
// rest of the library. The server and the file loaders, which load it anyway, translate a `Shape` with `toZod`.

export const CODE = "invalid_question";

/** What a value looks like when written as JSON or YAML. */
export type Shape =
  | { type: "text" | "name" | "boolean" | "share" | "duration" | "mapping" }
  | { type: "count"; most?: number }
  | { type: "choice"; values: readonly string[] }
  | { type: "list"; item: Field; most?: number; mayBeEmpty: boolean }
  | { type: "object"; fields: Fields }
  | { type: "either"; alternatives: readonly Field[] };

/** A value that is given as `Input`, and stored as `Output` once it is checked. */
export interface Field<Input = unknown, Output = unknown> {
  readonly shape: Shape;
  /** For the OpenAPI document, and for editors of flow files. */
  readonly description?: string;
  readonly required?: true;
  /** Throws an error that names `path` and says what belongs there. */
  check(value: unknown, path: string): Output;
  /** Never set: it only carries the type. */
  readonly input?: Input;
}

export type Fields = Readonly<Record<string, Field>>;
export type InputOf<F> = F extends Field<infer Input> ? Input : never;
export type OutputOf<F> = F extends Field<unknown, infer Output> ? Output : never;

type Mandatory = { required: true };
type Flat<T> = { [Key in keyof T]: T[Key] } & {};

// These map over the keys of `F` itself, which is what keeps each key's doc comment.
export type Inputs<F> = Flat<
  { -readonly [Key in keyof F as F[Key] extends Mandatory ? Key : never]: InputOf<F[Key]> } & {
    -readonly [Key in keyof F as F[Key] extends Mandatory ? never : Key]?: InputOf<F[Key]>;
  }
>;
export type Outputs<F> = Flat<
  { -readonly [Key in keyof F as F[Key] extends Mandatory ? Key : never]: OutputOf<F[Key]> } & {
    -readonly [Key in keyof F as F[Key] extends Mandatory ? never : Key]?: OutputOf<F[Key]>;
  }
>;

export function invalid(message: string): HandraiseError {
  return new HandraiseError(CODE, message);
}

/** A key of an object that may be left out, or be null. */
export function optional<Input, Output>(field: Field<Input, Output>, description: string): Field<Input, Output> {
  return { ...field, description };
}

export function required<Input, Output>(
  field: Field<Input, Output>,
  description: string,
): Field<Input, Output> & Mandatory {
  return { ...field, description, required: true };
}

/** Adds a step after the field's check: a further rule, or the change into the stored form. */
export function refine<Input, Checked, Output>(
  field: Field<Input, Checked>,
  next: (value: Checked, path: string) => Output,
): Field<Input, Output> {
  return { shape: field.shape, check: (value, path) => next(field.check(value, path), path) };
}

/** A field that is written like another, and has a type and a check of its own. */
export function custom<Input, Output>(
  { shape }: Field,
  check: (value: Input, path: string) => Output,
): Field<Input, Output> {
  return { shape, check: check as Field<Input, Output>["check"] };
}

function scalar<Value>(shape: Shape, isValid: (value: unknown) => boolean): Field<Value, Value> {
  return {
    shape,
    check(value, path) {
      if (isValid(value)) return value as Value;
      const hint = shape.type === "choice" && typeof value === "string" ? didYouMean(value, shape.values) : "";
      throw invalid(`${path} must be ${expected(shape)}.${hint}`);
    },
  };
}

export const text = scalar<string>({ type: "text" }, (value) => typeof value === "string");
export const boolean = scalar<boolean>({ type: "boolean" }, (value) => typeof value === "boolean");
export const share = scalar<number>({ type: "share" }, (value) => typeof value === "number" && value > 0 && value < 1);
export const mapping = scalar<Record<string, unknown>>({ type: "mapping" }, isRecord);

export const name: Field<string, string> = {
  shape: { type: "name" },
  check: (value, path) => checkName(value, path, CODE),
};

/** Stored in milliseconds. */
export const duration: Field<Duration, number> = {
  shape: { type: "duration" },
  check: (value, path) => parseDuration(value, path, CODE),
};

/** A whole number from 1. */
export function count(most?: number): Field<number, number> {
  const isCount = (value: unknown): boolean =>
    typeof value === "number" && Number.isInteger(value) && value >= 1 && value <= (most ?? value);
  return scalar({ type: "count", most }, isCount);
}

export function choice<Value extends string>(values: readonly Value[]): Field<Value, Value> {
  return scalar({ type: "choice", values }, (value) => values.includes(value as Value));
}

/** `ifEmpty` ends the message that refuses an empty list. Without it, one is accepted. */
export function list<Input, Output>(
  item: Field<Input, Output>,
  { most, ifEmpty }: { most?: number; ifEmpty?: string } = {},
): Field<readonly Input[], Output[]> {
  const shape: Shape = { type: "list", item, most, mayBeEmpty: ifEmpty === undefined };
  return {
    shape,
    check(value, path) {
      if (!Array.isArray(value)) throw invalid(`${path} must be ${expected(shape)}.`);
      if (ifEmpty !== undefined && value.length === 0) throw invalid(`${path} ${ifEmpty}`);
      if (most !== undefined && value.length > most) throw invalid(`${path} has more than ${most} items. Remove some.`);
      checkCount(value.length, path);
      return Array.from(value, (each, index) => item.check(each, `${path}[${index}]`));
    },
  };
}

export function object<F extends Fields>(fields: F): Field<Inputs<F>, Outputs<F>> {
  const keys = Object.keys(fields);
  const checkKnown = checkerOf(fields);
  return {
    shape: { type: "object", fields },
    check(value, path) {
      refuseUnknownKeys(value, keys, path, CODE);
      return checkKnown(value as object, `${path}.`);
    },
  };
}

/** Checks the keys that `fields` names, and ignores others. What it gives has no key whose value is undefined. */
export function checkerOf<F extends Fields>(fields: F): (given: object, prefix: string) => Outputs<F> {
  const byKey = new Map(Object.entries(fields));
  const mandatory = [...byKey].filter(([, field]) => field.required);
  return (given, prefix) => {
    const values = given as Record<string, unknown>;
    const checked: Record<string, unknown> = {};
    for (const [key, field] of mandatory) checked[key] = field.check(values[key], prefix + key);
    // Few options are given, so it is quicker to go by those. An instance of a class may have getters, which have no key.
    for (const key of isRecord(given) ? Object.keys(given) : byKey.keys()) {
      const field = byKey.get(key);
      if (!field || field.required || values[key] == null) continue;
      const output = field.check(values[key], prefix + key);
      if (output !== undefined) checked[key] = output;
    }
    return checked as Outputs<F>;
  };
}

/** The value's JavaScript type picks the alternative, so that an error is about the one that was meant. */
export function either<F extends readonly Field[]>(...alternatives: F): Field<InputOf<F[number]>, OutputOf<F[number]>> {
  const shape: Shape = { type: "either", alternatives };
  return {
    shape,
    check(value, path) {
      const meant = alternatives.find((alternative) => hasTypeOf(alternative.shape, value));
      if (!meant) throw invalid(`${path} must be ${expected(shape)}.`);
      return meant.check(value, path) as OutputOf<F[number]>;
    },
  };
}

function hasTypeOf(shape: Shape, value: unknown): boolean {
  switch (shape.type) {
    case "text":
    case "name":
    case "choice":
      return typeof value === "string";
    case "count":
    case "share":
      return typeof value === "number";
    case "duration":
      return typeof value === "string" || typeof value === "number";
    case "boolean":
      return typeof value === "boolean";
    case "list":
      return Array.isArray(value);
    case "mapping":
    case "object":
      return isMapping(value);
    case "either":
      return shape.alternatives.some((alternative) => hasTypeOf(alternative.shape, value));
  }
}

function expected(shape: Shape): string {
  switch (shape.type) {
    case "text":
      return "text";
    case "name":
      return "a name";
    case "boolean":
      return "true or false";
    case "share":
      return "a share between 0 and 1, such as 0.05";
    case "duration":
      return 'a duration such as "4h"';
    case "mapping":
      return "a plain object";
    case "count":
      return shape.most === undefined ? "a whole number, 1 or more" : `a whole number from 1 to ${shape.most}`;
    case "choice":
      return `one of ${shape.values.join(", ")}`;
    case "list":
      return shape.item.shape.type === "name" ? "a list of names" : "a list";
    case "object":
      return `an object with some of: ${Object.keys(shape.fields).join(", ")}`;
    case "either":
      return shape.alternatives.map((alternative) => expected(alternative.shape)).join(", or ");
  }
}
