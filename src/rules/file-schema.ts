import { z } from "zod";
import { type Notation, toZodShape } from "../questions/options/to-zod.js";
import { RULE_FIELDS } from "./schema.js";

/** A rules file spells its keys as the library does. */
const NOTATION: Notation = {
  key: (name) => name,
  checksLength: true,
  scalar(shape) {
    if (shape.type === "choice") return z.enum(shape.values);
    if (shape.type === "count")
      return z
        .int()
        .min(1)
        .max(shape.most ?? Number.MAX_SAFE_INTEGER);
    return {
      text: z.string(),
      name: z.string().min(1),
      boolean: z.boolean(),
      share: z.number().gt(0).lt(1),
      duration: z.union([z.string(), z.number()]),
      mapping: z.record(z.string(), z.unknown()),
    }[shape.type];
  },
};

/** Unlike a question's option, a key of a rule is never null. */
function withoutNull(schema: z.ZodType): z.ZodType {
  if (!(schema instanceof z.ZodOptional)) return schema;
  const value = (schema.unwrap() as z.ZodNullable<z.ZodType>).unwrap();
  return value.optional().describe(schema.description ?? "");
}

/** For editors and the OpenAPI document. `checkRules` is what refuses a rule. Importing this module loads zod. */
export const ruleSchema = z.strictObject(
  Object.fromEntries(
    Object.entries(toZodShape(RULE_FIELDS, NOTATION)).map(([key, field]) => [key, withoutNull(field)]),
  ),
);

export const rulesFileSchema = z.strictObject({
  $schema: z.string().optional(),
  rules: z.array(ruleSchema).describe("Any matching refusal wins. Otherwise the first match applies."),
});
