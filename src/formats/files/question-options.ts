import { z } from "zod";
import { readDuration } from "../../base/duration.js";
import type { Mapping } from "../../base/options.js";
import type { Field } from "../../questions/options/fields.js";
import {
  type Audience,
  audience as audienceField,
  COMPUTED_KEYS,
  OPTION_KEYS,
  OPTIONS,
  type OptionName,
} from "../../questions/options/schema.js";
import { type Notation, toZod, toZodShape } from "../../questions/options/to-zod.js";
import type { QuestionOptions } from "../../questions/types.js";
import { count, DURATION_ADVICE, duration, mapping, name, snakeCase, toOptions } from "./fields.js";

const FIXED: Notation = {
  key: snakeCase,
  checksLength: true,
  scalar(shape) {
    if (shape.type === "choice") return z.enum(shape.values);
    if (shape.type === "count") return shape.most === undefined ? count : count.max(shape.most);
    return { text: z.string(), name, boolean: z.boolean(), share: z.number().gt(0).lt(1), duration, mapping }[
      shape.type
    ];
  },
};

/** A `${...}` may stand for a count, a duration or a choice. What it gives is checked when the question is asked. */
const COMPUTED: Notation = {
  ...FIXED,
  scalar(shape) {
    const computedOr = (isValid: (text: string) => boolean, advice: string): z.ZodString =>
      z.string().refine((text) => text.includes("${") || isValid(text), advice);
    switch (shape.type) {
      case "count":
        return z.union([
          FIXED.scalar(shape),
          z.string().regex(/\$\{/, "Expected a whole number, or a ${...} that gives one."),
        ]);
      case "duration":
        return computedOr((text) => readDuration(text) !== undefined, DURATION_ADVICE);
      case "choice": {
        const advice = `Expected one of: ${shape.values.join(", ")}.`;
        return computedOr((text) => shape.values.includes(text), advice).meta({ examples: [...shape.values] });
      }
      default:
        return FIXED.scalar(shape);
    }
  },
};

export const audience = toZod(audienceField, FIXED) as z.ZodType<Audience>;

type SnakeCase<Name extends string> = Name extends `${infer First}${infer Rest}`
  ? `${First extends Lowercase<First> ? First : `_${Lowercase<First>}`}${SnakeCase<Rest>}`
  : Name;

/** Keys inside a value are in snake case too, so only a list's being one is typed. */
type Written<Value> = Value extends readonly unknown[] ? unknown[] : unknown;
type FileShape<Key extends OptionName> = {
  [Name in Key as SnakeCase<Name>]: z.ZodOptional<z.ZodType<Written<NonNullable<QuestionOptions[Name]>> | null>>;
};

/** The schemas of these options as a flow file writes them. `toQuestionOptions` reads what they accept. */
export function fileOptions<Key extends OptionName>(keys: readonly Key[]): FileShape<Key> {
  const shapes = keys.map((key) => toZodShape({ [key]: OPTIONS[key] }, COMPUTED_KEYS.includes(key) ? COMPUTED : FIXED));
  return Object.assign({}, ...shapes);
}

/** CrewAI and ChatDev each have their own way to say these, or none. */
const FORMAT_SPECIFIC = ["message", "defaultOutcome", "freeText", "metadata", "learn"] as const;

/** The options that every format writes in the same way. */
export const COMMON_KEYS = OPTION_KEYS.filter(
  (key): key is Exclude<OptionName, (typeof FORMAT_SPECIFIC)[number]> => !FORMAT_SPECIFIC.some((own) => own === key),
);

/** The options among `data`, as the library takes them. */
export function toQuestionOptions(data: Mapping, keys: readonly OptionName[] = COMMON_KEYS): Partial<QuestionOptions> {
  const entries = keys.flatMap((key) => {
    const value = data[snakeCase(key)];
    return value == null ? [] : [[key, hasUsersKeys(OPTIONS[key]) ? value : toOptions(value)]];
  });
  return Object.fromEntries(entries);
}

/** The keys of a JSON Schema or of metadata are the author's, and stay as they are written. */
function hasUsersKeys({ shape }: Field): boolean {
  return shape.type === "mapping" || (shape.type === "either" && shape.alternatives.some(hasUsersKeys));
}
