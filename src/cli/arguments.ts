import { InvalidArgumentError } from "commander";
import { messageOf } from "../base/errors.js";
import { InexactJson, parseExactJson } from "../base/exact-json.js";
import { EMPTY_EDIT } from "../questions/edits.js";

/** Parsers and shared flags for commander's options. */

export function asPerson(who: string): [flag: string, help: string] {
  return ["--as <person>", `${who} (default: the operating system's user)`];
}

export function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export function commaList(value: string): string[] {
  return value.split(",").map((item) => item.trim());
}

export function wholeNumber(value: string): number {
  if (/^\d{1,15}$/.test(value)) return Number(value);
  throw new InvalidArgumentError("It must be a whole number.");
}

export function port(value: string): number {
  if (wholeNumber(value) < 65_536) return Number(value);
  throw new InvalidArgumentError("It must be from 0 to 65535.");
}

export function json(value: string): unknown {
  try {
    return parseExactJson(value);
  } catch (error) {
    if (error instanceof InexactJson) throw new InvalidArgumentError(error.message);
    throw new InvalidArgumentError(`It must be JSON (text goes in double quotes): ${messageOf(error)}.`);
  }
}

/** Commander would hand on a null as empty text. */
export function editedJson(value: string): unknown {
  const edited = json(value);
  if (edited === null) throw new InvalidArgumentError(EMPTY_EDIT);
  return edited;
}
