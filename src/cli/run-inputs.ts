import { HandraiseError } from "../base/errors.js";
import { parseJson } from "../base/parse-json.js";

/**
 * Reads `--input KEY=VALUE`. A value is JSON where it reads as such and the flow does not declare text for that key,
 * so `amount=180` is a number, while `zip=01234` and an id too long for a number stay text.
 */
export function readInputs(
  pairs: readonly string[],
  schema: Record<string, unknown> | undefined,
): Record<string, unknown> {
  const declared = (schema?.properties ?? {}) as Record<string, { type?: unknown } | undefined>;
  const entries = pairs.map((pair): [string, unknown] => {
    const split = pair.indexOf("=");
    if (split < 1) throw new HandraiseError("invalid_input", `Write "${pair.slice(0, 80)}" as KEY=VALUE.`);
    const [key, text] = [pair.slice(0, split), pair.slice(split + 1)];
    return [key, declared[key]?.type === "string" ? text : valueIn(text)];
  });
  return Object.fromEntries(entries);
}

function valueIn(text: string): unknown {
  const value = parseJson(text, text);
  const isLossy = typeof value === "number" && (Math.abs(value) > Number.MAX_SAFE_INTEGER || /e/i.test(text));
  return isLossy ? text : value;
}
