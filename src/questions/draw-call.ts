// The inbox's bundle holds this file too, so it imports nothing that needs Node.
import { diffArrays } from "diff";
import { isRecord } from "../base/options.js";
import { toPlainJson } from "../base/values.js";
import { fileChangeIn } from "./call-shapes.js";

/** Past this many changed lines, the old text is shown removed and the new added, which takes no search. */
const MOST_EDITS = 500;

/**
 * A tool call's arguments as a command or a diff, with every other argument on a line of its own. Undefined where they
 * are neither. `fileBefore` is what a file that is replaced holds now.
 */
export function drawCall(args: unknown, type: string | undefined, fileBefore?: unknown): string | undefined {
  if (!isRecord(args) || (type !== "shell" && type !== "diff")) return undefined;
  const { command, ...others } = args;
  if (typeof command === "string") return [command, ...asComments(others)].join("\n");
  const change = type === "diff" ? fileChangeIn(args) : undefined;
  if (!change) return undefined;
  const path = /[\n"]/.test(change.path) ? JSON.stringify(change.path) : change.path;
  const hunks = change.edits.flatMap(({ before, after }) => {
    if (before !== undefined) return ["@@", ...diffLines(before, after)];
    if (typeof fileBefore === "string") return ["@@ the whole file", ...diffLines(fileBefore, after)];
    return ["@@ the whole file, in place of anything that it holds", ...diffLines("", after)];
  });
  return [`--- ${path}`, `+++ ${path}`, ...hunks, ...asComments(change.rest)].join("\n");
}

function asComments(fields: Record<string, unknown>): string[] {
  const lines = Object.entries(fields).map(
    ([name, value]) => `# ${JSON.stringify(name).slice(1, -1)}: ${JSON.stringify(toPlainJson(value))}`,
  );
  return lines.length > 0 ? ["", ...lines] : [];
}

/** Unchanged lines are all kept, so the new text is there in full whatever `before` is said to be. */
function diffLines(before: string, after: string): string[] {
  const [old, lines] = [linesOf(before), linesOf(after)];
  // Two masks may stand for different keys.
  const comparator = (a: string, b: string): boolean => a === b && !a.includes("••");
  const parts = diffArrays(old, lines, { comparator, maxEditLength: MOST_EDITS }) ?? [
    { value: old, removed: true, added: false },
    { value: lines, removed: false, added: true },
  ];
  return parts.flatMap(({ value, added, removed }) =>
    value.map((line) => (added ? "+" : removed ? "-" : " ") + line.replace(/\n$/, "")),
  );
}

function linesOf(text: string): string[] {
  return text === "" ? [] : text.split(/(?<=\n)/);
}

/** The words of an MCP tool's result, where it has any. */
export function textOfToolResult(result: unknown): string | undefined {
  const parts: unknown[] = isRecord(result) && Array.isArray(result.content) ? result.content : [];
  return (
    parts.flatMap((part) => (isRecord(part) && typeof part.text === "string" ? [part.text] : [])).join("\n") ||
    undefined
  );
}
