import { z } from "zod";
import type { Field, Fields, InputOf, Shape } from "./fields.js";

export type ScalarShape = Exclude<Shape, { type: "list" | "object" | "either" }>;

/** How one written form, such as a request's body or a flow file, spells keys and single values. */
export interface Notation {
  key(name: string): string;
  scalar(shape: ScalarShape): z.ZodType;
  /** Whether the form itself refuses a list of the wrong length. Otherwise it only states the limit. */
  checksLength: boolean;
}

/** A zod schema of the field as it is written in a notation. Importing this module loads zod. */
export function toZod({ shape }: Field, notation: Notation): z.ZodType {
  switch (shape.type) {
    case "object":
      return z.strictObject(toZodShape(shape.fields, notation));
    case "either":
      return z.union(shape.alternatives.map((alternative) => toZod(alternative, notation)));
    case "list": {
      const items = z.array(toZod(shape.item, notation));
      if (!notation.checksLength) return shape.most === undefined ? items : items.meta({ maxItems: shape.most });
      const bounded = shape.most === undefined ? items : items.max(shape.most, `Give at most ${shape.most}.`);
      return shape.mayBeEmpty ? bounded : bounded.min(1);
    }
    default:
      return notation.scalar(shape);
  }
}

/** The schemas of an object's keys. They give each value as it was written, so their types are those of the inputs. */
export type ZodShape<F> = {
  [Key in keyof F]: F[Key] extends { required: true }
    ? z.ZodType<InputOf<F[Key]>>
    : z.ZodOptional<z.ZodType<InputOf<F[Key]>>>;
};

/** As in the library, null stands for a key that is left out. */
export function toZodShape<F extends Fields>(fields: F, notation: Notation): ZodShape<F> {
  const entries = Object.entries(fields).map(([key, field]) => {
    const schema = field.required ? toZod(field, notation) : toZod(field, notation).nullish();
    return [notation.key(key), schema.describe(field.description ?? "")];
  });
  return Object.fromEntries(entries);
}
