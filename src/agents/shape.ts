import { HandraiseError, messageOf } from "../base/errors.js";
import {
  isStandardSchema,
  type JsonSchema,
  parseStandard,
  type StandardSchema,
  toJsonSchema,
  validatorFor,
} from "../base/schemas.js";

/** A schema as a model is told of it, and the check of what the model writes. */
export interface Shape {
  json: JsonSchema;
  /** Gives the value with its defaults, or throws what is wrong with it. */
  parse(value: unknown, root: string): Promise<unknown>;
}

interface Convertible {
  jsonSchema?: { input(options: { target: string }): JsonSchema };
}

/** Unlike a form, this is checked where the code is, so it may have rules that JSON Schema cannot state. */
export async function shapeOf(schema: JsonSchema | StandardSchema<unknown, unknown>, what: string): Promise<Shape> {
  if (isStandardSchema(schema)) {
    return {
      json: describe(schema, what),
      parse: (value, root) => parseStandard(schema, value, root, "invalid_input"),
    };
  }
  const json = await toJsonSchema(schema, what, "invalid_flow");
  const validate = await validatorFor(json);
  return {
    json,
    async parse(value, root) {
      const problems = validate(value, root);
      if (problems.length > 0) throw new HandraiseError("invalid_input", `${problems.join("; ")}.`);
      return value;
    },
  };
}

function describe(schema: StandardSchema, what: string): JsonSchema {
  try {
    const { jsonSchema, vendor } = schema["~standard"] as StandardSchema["~standard"] & Convertible;
    if (!jsonSchema) throw new Error(`this ${vendor} schema has no converter`);
    return JSON.parse(JSON.stringify(jsonSchema.input({ target: "draft-07" })));
  } catch (error) {
    const message = `${what} cannot be told to a model: ${messageOf(error)}. Use types that JSON has, or a JSON Schema.`;
    throw new HandraiseError("invalid_flow", message);
  }
}
