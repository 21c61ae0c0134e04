import type { ErrorObject } from "ajv";
import { type ErrorCode, HandraiseError, messageOf } from "./errors.js";
import { checkCount, MOST } from "./fixed-limits.js";
import { type FieldProblem, fieldProblemsOf } from "./forms/problems.js";
import { isRecord } from "./options.js";

export type JsonSchema = Record<string, unknown>;

interface StandardIssue {
  readonly message: string;
  readonly path?: ReadonlyArray<PropertyKey | { readonly key: PropertyKey }> | undefined;
}
type StandardResult<Output> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: ReadonlyArray<StandardIssue> };

/** A schema of zod, Valibot, ArkType or any other library that follows Standard Schema. */
export interface StandardSchema<Input = unknown, Output = Input> {
  readonly "~standard": {
    readonly vendor: string;
    readonly validate: (value: unknown) => StandardResult<Output> | Promise<StandardResult<Output>>;
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
  };
}

interface Convertible {
  jsonSchema?: { input(options: { target: string; libraryOptions?: Record<string, unknown> }): JsonSchema };
}

/** Lists what is wrong with a value, each problem with its field. */
export interface Validator {
  (value: unknown, root: string): string[];
  /** The same problems, and for a form also by field, from one check. */
  inDetail(value: unknown, root: string): { problems: string[]; byField: FieldProblem[] };
}

const MOST_CACHED = 200;
const MOST_PROBLEMS = 10;
const validators = new Map<string, Validator>();

export function isStandardSchema(schema: unknown): schema is StandardSchema {
  return (typeof schema === "object" || typeof schema === "function") && schema !== null && "~standard" in schema;
}

/** Returns the parsed value, with the schema's defaults filled in. */
export async function parseStandard<T>(
  schema: StandardSchema<unknown, T>,
  value: unknown,
  what: string,
  code: ErrorCode,
): Promise<T> {
  const result = await schema["~standard"].validate(value);
  if (!result.issues) return result.value;
  const problems = result.issues.slice(0, MOST_PROBLEMS).map(({ path = [], message }) => {
    const field = path.map((part) => String(typeof part === "object" ? part.key : part)).join(".");
    return field ? `${field}: ${message}` : message;
  });
  throw new HandraiseError(code, `${what} is not valid. ${problems.join("; ")}.`, { details: { problems } });
}

/** Any process must be able to check an answer, so a rule that only code can check is refused. */
export async function toJsonSchema(schema: unknown, what: string, code: ErrorCode): Promise<JsonSchema> {
  try {
    const converted = convert(schema);
    checkParts(converted);
    await validatorFor(converted);
    return converted;
  } catch (error) {
    throw new HandraiseError(code, `${what} cannot be stored as JSON Schema: ${messageOf(error)}`, { cause: error });
  }
}

function checkParts(schema: JsonSchema): void {
  const pending: unknown[] = [schema];
  for (let parts = 0; pending.length > 0; ) {
    const part = pending.pop() as object;
    // This also ends the walk of a schema that contains itself.
    checkCount(++parts, "the number of its objects and lists", MOST.partsOfSchema);
    for (const inner of Object.values(part)) if (typeof inner === "object" && inner !== null) pending.push(inner);
  }
}

function convert(schema: unknown): JsonSchema {
  if (!isStandardSchema(schema)) {
    if (isRecord(schema)) return schema;
    throw new Error("it is neither a JSON Schema nor a Standard Schema.");
  }
  const { jsonSchema, vendor } = schema["~standard"] as StandardSchema["~standard"] & Convertible;
  if (!jsonSchema) throw new Error(`this ${vendor} schema has no converter. Pass a JSON Schema.`);
  const libraryOptions = vendor === "zod" ? { override: refuseZodRefinement } : {};
  return JSON.parse(JSON.stringify(jsonSchema.input({ target: "draft-2020-12", libraryOptions })));
}

interface ZodInternals {
  _zod: { def: { check?: string; checks?: ZodInternals[] } };
}

/** zod drops these without a word, which would let through what the author meant to refuse. */
function refuseZodRefinement({ zodSchema }: { zodSchema: ZodInternals }): void {
  if (zodSchema._zod.def.checks?.some((check) => check._zod.def.check === "custom")) {
    throw new Error("refine() and superRefine() have no JSON Schema form. Check that rule after the answer.");
  }
}

export async function validatorFor(schema: JsonSchema): Promise<Validator> {
  const key = JSON.stringify(schema);
  const known = validators.get(key);
  if (known) return known;
  const errorsIn = await (await import("./schema-compiler.js")).compileSchema(schema);
  const describeAll = (errors: ErrorObject[], root: string): string[] =>
    errors.slice(0, MOST_PROBLEMS).map((error) => describe(error, root));
  const validator: Validator = (value, root) => describeAll(errorsIn(value), root);
  validator.inDetail = (value, root) => {
    const errors = errorsIn(value);
    return { problems: describeAll(errors, root), byField: fieldProblemsOf(errors) };
  };
  if (validators.size >= MOST_CACHED) validators.clear();
  validators.set(key, validator);
  return validator;
}

function describe({ instancePath, params, message, keyword }: ErrorObject, root: string): string {
  const field = root + instancePath.replaceAll("/", ".");
  if (keyword === "required") return `${field}.${params.missingProperty} is required`;
  if (keyword === "additionalProperties") return `${field}.${params.additionalProperty} is not a known field`;
  if (keyword === "enum") return `${field} must be one of ${JSON.stringify(params.allowedValues)}`;
  return `${field} ${message}`;
}
