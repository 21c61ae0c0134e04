import { sha256 } from "../../../base/hash.js";
import { parseJson } from "../../../base/parse-json.js";
import { pythonJson } from "../../../base/python-json.js";
import { valueAt } from "../../../documents/document.js";
import { findAll } from "../../../expressions/pattern-matching.js";
import { type Message, textOf, withText } from "../message.js";
import type { Split } from "../workflow/model.js";

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** The units of work that a dynamic edge makes of its messages. If it finds none, each message is one. */
export function splitMessages(split: Split, messages: readonly Message[]): Message[] {
  const units = messages.flatMap((message) => {
    const texts = piecesOf(split, textOf(message));
    return texts ? texts.map((text) => withText(message, text)) : [message];
  });
  return units.length > 0 ? units : [...messages];
}

/** Undefined where the message stays whole. */
function piecesOf(split: Split, text: string): string[] | undefined {
  if (split.type === "message") return undefined;
  if (split.type === "json_path") return itemsAt(text, split.path);
  const matches = findAll(split.pattern, text, split.group).map((match) => match ?? "");
  if (matches.length > 0) return matches;
  return split.onNoMatch === "empty" ? [""] : undefined;
}

function itemsAt(json: string, path: readonly string[]): string[] | undefined {
  if (parseJson(json) === undefined) return undefined;
  // Python keeps every digit of a whole number, so a long one travels as text, behind a mark that `json` cannot hold.
  const mark = sha256(json, "hex");
  const marked = json.replace(TOKEN, (token) => (/^-?\d{16,}$/.test(token) ? `"${mark}${token}"` : token));
  const value = valueAt(parseJson(marked), path) ?? [];
  return (Array.isArray(value) ? value : [value])
    .map((item) => (typeof item === "string" ? item : pythonJson(item)))
    .map((text) => text.replace(new RegExp(`"?${mark}(-?\\d+)"?`, "g"), "$1"));
}
