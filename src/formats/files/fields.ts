import { z } from "zod";
import { readDuration } from "../../base/duration.js";
import { messageOf } from "../../base/errors.js";
import { isMapping } from "../../base/options.js";
import { splitModelName } from "../../models/endpoint.js";
import { parseModelSettings } from "../../models/settings.js";

type Optional<T extends z.ZodType> = z.ZodOptional<z.ZodNullable<T>>;

/** A key that may be left out or left empty. The description is what an editor shows for it. */
export function optional<T extends z.ZodType>(schema: T, description: string): Optional<T> {
  return schema.nullish().describe(description);
}

export const name = z.string().min(1);
export const names = z.array(name);
export const count = z.int().min(1);
export const mapping = z.record(z.string(), z.unknown());

/** A bare number is refused: half of its authors would mean seconds and half milliseconds. */
export const DURATION_ADVICE = 'Write a duration with its unit, such as "90s", "4h" or "2d".';
export const duration = z.string().refine((text) => readDuration(text) !== undefined, DURATION_ADVICE);

export const model = z.union([name, mapping]).superRefine((value, context) => {
  try {
    const settings = parseModelSettings(value);
    if (!`${settings.provider}${settings.model}`.includes("${")) splitModelName(settings);
  } catch (error) {
    context.addIssue({ code: "custom", message: messageOf(error) });
  }
});

export function snakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

/** The keys inside these are names of outcomes, and stay as they are written. */
const KEYED_BY_OUTCOME = new Set(["max_error_for"]);

/** Options as the library takes them: keys in camelCase at every level, and none that was left empty. */
export function toOptions<Options>(fields: unknown): Options {
  if (Array.isArray(fields)) return fields.map(toOptions) as Options;
  if (!isMapping(fields)) return fields as Options;
  const camelCase = (key: string): string => key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
  return Object.fromEntries(
    Object.entries(given(fields)).map(([key, value]) => [
      camelCase(key),
      KEYED_BY_OUTCOME.has(key) ? value : toOptions(value),
    ]),
  ) as Options;
}

type Given<Fields> = { [Key in keyof Fields]?: NonNullable<Fields[Key]> };

/** Drops the keys that were left out or left empty. */
export function given<Fields extends object>(fields: Fields): Given<Fields> {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null)) as Given<Fields>;
}
