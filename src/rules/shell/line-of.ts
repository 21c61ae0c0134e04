import { isRecord } from "../../base/options.js";
import { LINE_ARGUMENTS } from "../../questions/call-shapes.js";
import type { ShellLine } from "./commands.js";
import { readLine } from "./read-line.js";

export { readLine };

/** The shell line in a question's content: the content itself, or a tool call's `command`, `cmd` or `commands`. */
export function lineOf(content: unknown): ShellLine | undefined {
  if (typeof content === "string") return readLine(content);
  if (!isRecord(content)) return undefined;
  const { action, args, env } = content;
  const given = LINE_ARGUMENTS.flatMap((name) => (name === "commands" ? content[name] : [content[name]]));
  const lines = given.flatMap((one) => (one == null ? [] : [read(one, args)]));
  // OpenAI's shell tool has its lines one level down.
  const [line, ...others] = lines.concat((isRecord(action) && lineOf(action)) || []);
  if (!line) return undefined;
  for (const other of others) {
    line.commands.push(...other.commands);
    line.flaw ??= other.flaw;
    line.hidesCommands ??= other.hidesCommands;
  }
  if (env != null && Object.keys(env).length > 0) line.flaw ??= "assigns a variable";
  return line;
}

function read(given: unknown, args: unknown): ShellLine {
  const more = args ?? [];
  if (isWords(given) && isWords(more)) return readLine([...given, ...more]);
  if (typeof given === "string" && isWords(more)) {
    return readLine([given, ...more.map((word) => `'${word.replaceAll("'", "'\\''")}'`)].join(" "));
  }
  return { commands: [], flaw: "is neither text nor a list of words", hidesCommands: true };
}

function isWords(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((word) => typeof word === "string");
}
