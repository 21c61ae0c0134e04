import { InexactJson, isExactNumber, parseExactJson } from "../exact-json.js";
import { isRecord } from "../options.js";
import type { Format, Shape } from "./shape.js";

/** Text that is not a value of its field. The message reads on from the field's name: "must be a number". */
export class UnreadableText extends Error {}

const NUMBER = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;

/** The value that someone meant by the text in a control. */
export function valueFromText(shape: Shape, text: string): unknown {
  const trimmed = text.trim();
  switch (shape.kind) {
    case "text":
      if (shape.orNumber && NUMBER.test(trimmed) && String(Number(trimmed)) === trimmed) return Number(trimmed);
      return shape.format ? completed(shape.format, trimmed) : text;
    case "number":
      // A comma is a decimal point to some and groups thousands to others, so it is never guessed at.
      if (!NUMBER.test(trimmed)) throw new UnreadableText("must be a number with no commas, such as 1200 or 12.5");
      if (isExactNumber(trimmed.replace(/^\+/, ""))) return Number(trimmed);
      if (shape.orText) return trimmed;
      throw new UnreadableText("has too many digits to be kept exactly");
    case "pairs":
      return pairsFrom(shape.values, text);
    default:
      return jsonFrom(text);
  }
}

/** What a control shows for a value. */
export function textFromValue(shape: Shape, value: unknown): string {
  if (value === undefined || value === null) return "";
  if (shape.kind === "text" || shape.kind === "number") return String(value);
  if (shape.kind !== "pairs" || !isRecord(value)) return JSON.stringify(value, null, 2);
  return Object.entries(value)
    .map(([name, one]) => `${name}: ${one}`)
    .join("\n");
}

export function linesOf(text: string): string[] {
  return text.split(/\r?\n/).filter((line) => line.trim() !== "");
}

/** Pickers leave out the seconds and the zone, which JSON Schema's formats need. */
function completed(format: Format, text: string): string {
  const time = /^(?:(\d{4}-\d\d-\d\d)[T ])?(\d\d:\d\d)(:\d\d(?:\.\d+)?)?(Z|[+-]\d\d:\d\d)?$/.exec(text);
  if (!time || (format !== "time" && format !== "date-time")) return text;
  const [, day, minute, second = ":00", zone = "Z"] = time;
  return `${day ? `${day}T` : ""}${minute}${second}${zone}`;
}

function pairsFrom(values: Shape, text: string): Record<string, unknown> {
  const pairs = new Map<string, unknown>();
  for (const line of linesOf(text)) {
    const colon = line.indexOf(":");
    const name = line.slice(0, Math.max(colon, 0)).trim();
    if (name === "") throw new UnreadableText("needs a name, a colon and a value on each line");
    if (pairs.has(name)) throw new UnreadableText(`has "${name}" twice`);
    pairs.set(name, valueFromText(values, line.slice(colon + 1).trim()));
  }
  return Object.fromEntries(pairs);
}

function jsonFrom(text: string): unknown {
  try {
    return parseExactJson(text);
  } catch (error) {
    if (error instanceof InexactJson) throw new UnreadableText(`cannot be read. ${error.message.slice(0, -1)}`);
    throw new UnreadableText('is not valid JSON. Text needs quotes, as in "hello"');
  }
}
