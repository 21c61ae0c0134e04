import { HandraiseError } from "../base/errors.js";
import { exactJsonOr } from "../base/exact-json.js";
import { shellWord } from "./hints.js";

interface Field {
  type?: unknown;
  anyOf?: Field[];
}

/**
 * Reads `--input KEY=VALUE`. A value is JSON where it reads as such and the flow does not declare text for that key,
 * so `amount=180` is a number, while `zip=01234` and an id too long for a number stay text.
 */
export function readInputs(
  pairs: readonly string[],
  schema: Record<string, unknown> | undefined,
  warn: (text: string) => void,
): Record<string, unknown> {
  const declared = (schema?.properties ?? {}) as Record<string, Field | undefined>;
  const entries = pairs.map((pair): [string, unknown] => {
    const split = pair.indexOf("=");
    if (split < 1) throw new HandraiseError("invalid_input", `Write "${pair.slice(0, 80)}" as KEY=VALUE.`);
    const [key, text] = [pair.slice(0, split), pair.slice(split + 1)];
    const types = typesOf(declared[key]);
    const value = valueIn(text);
    if (value === null && types.includes("null")) return [key, null];
    if (types.filter((type) => type !== "null").join() === "string") return [key, text];
    // 12.50 is a price and 1.10 a version, and only the user knows which this is.
    if (typeof value === "number" && String(value) !== text.trim() && types.length === 0)
      warn(`${pair} is read as the number ${value}. For text, write ${shellWord(`${key}="${text}"`)}.`);
    return [key, value];
  });
  return Object.fromEntries(entries);
}

function typesOf(field: Field | undefined): unknown[] {
  return field?.anyOf?.flatMap(typesOf) ?? [field?.type ?? []].flat();
}

function valueIn(text: string): unknown {
  const value = exactJsonOr(text, text);
  const isLossy = typeof value === "number" && (Math.abs(value) > Number.MAX_SAFE_INTEGER || /e/i.test(text));
  return isLossy ? text : value;
}
