// The inbox's bundle holds this file too, so it imports nothing that needs Node.
import { isRecord } from "../base/options.js";

type Arguments = Record<string, unknown>;

/** A change to one file. `before` is undefined where the call replaces all of it. */
export interface FileChange {
  path: string;
  edits: Array<{ before?: string; after: string }>;
  /** The arguments that are not part of this. */
  rest: Arguments;
}

/** The arguments that a shell line may be in. */
export const LINE_ARGUMENTS = ["command", "cmd", "commands"];
/** What else shell tools take, in lower case and without underscores. */
const SHELL_ARGUMENTS = new Set([
  ...LINE_ARGUMENTS,
  ..."args env shell login tty cwd workdir workingdirectory directory dir dirpath".split(" "),
  ..."description justification explanation timeout timeoutms yieldtimems maxoutputlength maxoutputtokens".split(" "),
  ..."background isbackground runinbackground".split(" "),
]);

/**
 * Whether running a command is all that a call does. Most tools ignore an argument that they do not know, so an agent
 * could add `command: "ls"` to a payment.
 */
export function isShellCall(args: unknown, kind?: string | null): boolean {
  if (!isRecord(args) || /(^|[/_. -])(bash|shell)([_. -][^/]*)?$/i.test(kind ?? "")) return true;
  return Object.entries(args).every(([name, value]) =>
    name === "action"
      ? isRecord(value) && isShellCall(value)
      : SHELL_ARGUMENTS.has(name.toLowerCase().replaceAll("_", "")),
  );
}

/** How the arguments of a tool call are best drawn, going by the names that the common tools use. */
export function contentTypeOfCall(args: Arguments, kind?: string): "shell" | "diff" | undefined {
  if (typeof args.command !== "string") return fileChangeIn(args) && "diff";
  if (!isShellCall(args, kind)) return undefined;
  return args.command.startsWith("*** Begin Patch") ? "diff" : "shell";
}

export function fileChangeIn(args: Arguments): FileChange | undefined {
  const { [typeof args.file_path === "string" ? "file_path" : "path"]: path, ...change } = args;
  if (typeof path !== "string") return undefined;
  const { content, ...besideContent } = change;
  if (typeof content === "string") return { path, edits: [{ after: content }], rest: besideContent };
  const single = editIn(change);
  if (single) return { path, edits: [single], rest: single.rest };
  const { edits: list, ...rest } = change;
  if (!Array.isArray(list) || list.length === 0) return undefined;
  const edits = list.flatMap((item) => (isRecord(item) && editIn(item)) || []);
  // An option of one edit would have no place in the diff.
  const isWhole = edits.length === list.length && edits.every((edit) => Object.keys(edit.rest).length === 0);
  return isWhole ? { path, edits, rest } : undefined;
}

function editIn(fields: Arguments): { before: string; after: string; rest: Arguments } | undefined {
  const [from, to] = "oldText" in fields ? (["oldText", "newText"] as const) : (["old_string", "new_string"] as const);
  const { [from]: before, [to]: after, ...rest } = fields;
  return typeof before === "string" && typeof after === "string" ? { before, after, rest } : undefined;
}
