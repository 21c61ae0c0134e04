import { HandraiseError } from "../base/errors.js";
import { pythonJson } from "../base/python-json.js";
import { compileExpression, type Declarations, type Expression, type Scope } from "./expression.js";

export type Render<T = unknown> = (scope: Scope) => T;

/** Text with `${...}` markers. A marker alone keeps its value's type; amid text, null is empty and the rest is JSON. */
export function compileTemplate(text: string, declarations: Declarations): Render {
  const parts = splitTemplate(text).map((part, index) => (index % 2 ? compileExpression(part, declarations) : part));
  const [before, only, after] = parts;
  if (parts.length === 3 && `${before}${after}`.trim() === "") return (only as Expression).evaluate;
  return (scope) => parts.map((part) => (typeof part === "string" ? part : asText(part.evaluate(scope)))).join("");
}

/** A whole expression may be written bare or as `${...}`. */
export function unwrapExpression(text: string): string {
  const trimmed = text.trim();
  return trimmed.startsWith("${") && trimmed.endsWith("}") ? trimmed.slice(2, -1) : trimmed;
}

export function asText(value: unknown): string {
  if (value === null || value === undefined) return "";
  return typeof value === "string" ? value : pythonJson(value);
}

/** Literal text at the even places, expressions at the odd ones. */
function splitTemplate(text: string): string[] {
  const parts: string[] = [];
  let from = 0;
  for (let start = text.indexOf("${"); start >= 0; start = text.indexOf("${", from)) {
    const end = markerEnd(text, start + 2);
    parts.push(text.slice(from, start), text.slice(start + 2, end));
    from = end + 1;
  }
  return [...parts, text.slice(from)];
}

function markerEnd(text: string, start: number): number {
  let depth = 1;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === '"' || character === "'") at = lastQuote(text, at);
    else if (character === "{") depth++;
    else if (character === "}" && --depth === 0) return at;
  }
  throw new HandraiseError("invalid_flow", "A ${ is not closed. For a literal one, write ${'${'}.");
}

/** The index of the last quote of the CEL string that opens at `open`. */
function lastQuote(text: string, open: number): number {
  const single = text.charAt(open);
  const quote = text.startsWith(single.repeat(3), open) ? single.repeat(3) : single;
  const isRaw = /[rR]/.test(text.charAt(open - 1));
  for (let at = open + quote.length; at < text.length; at++) {
    if (text.startsWith(quote, at)) return at + quote.length - 1;
    if (text[at] === "\\" && !isRaw) at++;
  }
  return text.length;
}
