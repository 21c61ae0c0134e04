import { statSync } from "node:fs";
import iconv from "iconv-lite";
import { z } from "zod";
import { encodingOf } from "../base/decode-text.js";
import { count, define, flag, pathArgument, type ToolModule } from "./definition.js";
import type { Workspace } from "./workspace.js";

const NEWLINES = { lf: "\n", crlf: "\r\n", cr: "\r" } as const;
const LINE = /[^\r\n]+(?:\r\n|\r|\n)?|\r\n|\r|\n/g;
const LINE_END = /(?:\r\n|\r|\n)$/;
const MARK = "\ufeff";

interface TextFile {
  encoding: string;
  /** The byte order mark, if the file has one. */
  mark: string;
  /** Each with its own ending, so that an edit leaves the other lines as they are. */
  lines: string[];
  newline: keyof typeof NEWLINES;
}

/** Takes Python's names too. */
function encodingNamed(name: string): iconv.Encoding {
  const known = name.replace(/[-_]sig$/i, "");
  if (iconv.encodingExists(known)) return known;
  throw new Error(`There is no encoding "${name}". Try utf-8.`);
}

function readTextFile(workspace: Workspace, path: string, asked: string): TextFile {
  const bytes = workspace.read(path);
  const encoding = asked === "auto" ? encodingOf(bytes).replace("ascii", "utf-8") : asked;
  const whole = iconv.decode(bytes, encodingNamed(encoding), { stripBOM: false });
  const mark = whole.startsWith(MARK) ? MARK : "";
  const lines = whole.slice(mark.length).match(LINE) ?? [];
  const first = LINE_END.exec(lines[0] ?? "")?.[0];
  return { encoding, mark, lines, newline: first === "\r\n" ? "crlf" : first === "\r" ? "cr" : "lf" };
}

/** The library writes "?" for a character that the encoding lacks. */
function encode(text: string, name: string): Buffer {
  const encoding = encodingNamed(name);
  const bytes = iconv.encode(text, encoding, { addBOM: false });
  if (/^utf/i.test(name) || iconv.decode(bytes, encoding) === text) return bytes;
  throw new Error(`The text has characters that ${name} cannot hold. Nothing was written.`);
}

function factsOf(workspace: Workspace, path: string, { encoding, newline }: TextFile): Record<string, unknown> {
  const file = workspace.resolve(path);
  const { size, mtimeMs } = statSync(file);
  return { path: workspace.relative(file), encoding, newline, size, modified_ts: mtimeMs / 1000 };
}

export const textFileTools: ToolModule = {
  read_text_file_snippet: define(
    "Read a range of characters from a text file.",
    { path: pathArgument, offset: count(0, 0, 2 ** 31), limit: count(4000), encoding: z.string().default("utf-8") },
    ({ path, offset, limit, encoding }, { workspace }) => {
      const text = readTextFile(workspace, path, encoding).lines.join("");
      const snippet = text.slice(offset, offset + limit);
      return { snippet, truncated: offset + limit < text.length, length: text.length, offset };
    },
  ),

  read_file_segment: define(
    "Read a range of lines from a text file. Lines count from 1.",
    {
      path: pathArgument,
      start_line: count(1, 1, 2 ** 31),
      line_count: count(40),
      inline_line_numbers: flag(false).describe("Put each line after its number and a colon."),
      encoding: z.string().default("auto"),
      include_line_offsets: flag(false).describe("Also give the character at which each line starts."),
    },
    ({ path, start_line: start, line_count: most, encoding, ...options }, { workspace }) => {
      const file = readTextFile(workspace, path, encoding);
      const total = file.lines.length;
      if (start > Math.max(total, 1)) throw new Error(`"${path}" has ${total} lines, so there is no line ${start}.`);
      const lines = file.lines.slice(start - 1, start - 1 + most);
      let offset = file.lines.slice(0, start - 1).join("").length;
      const offsets = lines.map((line, index) => {
        offset += line.length;
        return { line: start + index, offset: offset - line.length };
      });
      return {
        ...factsOf(workspace, path, file),
        start_line: start,
        end_line: start + lines.length - 1,
        lines_returned: lines.length,
        total_lines: total,
        truncated: start - 1 + lines.length < total,
        ...(options.include_line_offsets && { line_offsets: offsets }),
        snippet: lines.map((line, index) => (options.inline_line_numbers ? `${start + index}:${line}` : line)).join(""),
      };
    },
  ),

  save_file: define(
    "Write text to a file, and make any folders that are missing.",
    {
      path: pathArgument,
      content: z.string(),
      encoding: z.string().default("utf-8"),
      mode: z.enum(["overwrite", "append"]).default("overwrite"),
    },
    ({ path, content, encoding, mode }, { workspace }) => {
      const old = mode === "append" && workspace.has(path) ? workspace.read(path) : Buffer.alloc(0);
      const mark = old.length === 0 && /sig$|^utf[-_]?(?:16|32)$/i.test(encoding) ? MARK : "";
      const bytes = Buffer.concat([old, encode(mark + content, encoding)]);
      const file = workspace.write(path, bytes);
      return { path: workspace.relative(file), absolute_path: file, size: bytes.length };
    },
  ),

  apply_text_edits: define(
    "Replace the lines from start_line to end_line, both included, in an existing file. To insert, set end_line to " +
      "one less than start_line. To delete, leave the replacement empty. To append, start just past the last line.",
    {
      path: pathArgument,
      start_line: z.int().min(1),
      end_line: z.int().min(0).nullish().describe("Default: start_line."),
      replacement: z.string().nullable().default(""),
      encoding: z.string().default("auto"),
      newline: z.enum(["preserve", "lf", "crlf", "cr"]).default("preserve"),
      ensure_trailing_newline: z.boolean().nullish().describe("Default: as the file is now."),
    },
    ({ path, start_line: start, end_line, replacement, encoding, newline, ...options }, { workspace }) => {
      const file = readTextFile(workspace, path, encoding);
      const end = end_line ?? start;
      const total = file.lines.length;
      if (start > total + 1 || end > Math.max(total, start) || end < start - 1) {
        throw new Error(`"${path}" has ${total} lines, so lines ${start} to ${end} cannot be replaced.`);
      }
      const style = newline === "preserve" ? file.newline : newline;
      const ended = (line: string): string => line.replace(LINE_END, "") + NEWLINES[style];
      const kept = file.lines.map((line) => (newline === "preserve" && LINE_END.test(line) ? line : ended(line)));
      const lines = [...kept.slice(0, start - 1), ...(replacement?.match(LINE) ?? []).map(ended), ...kept.slice(end)];
      const endsLine = options.ensure_trailing_newline ?? LINE_END.test(file.lines.at(-1) ?? "\n");
      if (!endsLine && lines.length > 0) lines.push((lines.pop() ?? "").replace(LINE_END, ""));
      workspace.write(path, encode(file.mark + lines.join(""), file.encoding));
      return { ...factsOf(workspace, path, { ...file, newline: style }), line_count: lines.length, applied_edits: 1 };
    },
  ),
};
