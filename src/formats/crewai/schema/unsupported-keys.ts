import { z } from "zod";

type Fields<Key extends string> = Record<Key, z.ZodOptional<z.ZodUnknown>>;

const SWITCHED_OFF = [null, false, [], {}];

/** Keys for CrewAI features that Handraise lacks, each with what to do. They pass only when switched off. */
export function unsupportedKeys<Key extends string>(advice: Readonly<Record<Key, string>>): Fields<Key> {
  const field = (key: string, instead: string): z.ZodType => {
    const message = `CrewAI's "${key}" is not supported. ${instead}`;
    return z.unknown().refine(isSwitchedOff, message).meta({ description: message, enum: SWITCHED_OFF }).optional();
  };
  return Object.fromEntries(
    Object.entries<string>(advice).map(([key, instead]) => [key, field(key, instead)]),
  ) as Fields<Key>;
}

/** Keys that tune CrewAI's own logs and caches, and change no result. */
export function ignoredKeys<Key extends string>(...keys: Key[]): Fields<Key> {
  const field = z.unknown().describe("Accepted for CrewAI. It has no effect.").optional();
  return Object.fromEntries(keys.map((key) => [key, field])) as Fields<Key>;
}

function isSwitchedOff(value: unknown): boolean {
  return value === undefined || SWITCHED_OFF.some((off) => JSON.stringify(off) === JSON.stringify(value));
}
