import picomatch from "picomatch";
import { z } from "zod";
import { decodeText } from "../base/decode-text.js";
import { messageOf } from "../base/errors.js";
import { bounded } from "../expressions/pattern-matching.js";
import { compilePattern } from "../expressions/python-pattern.js";
import { count, define, flag, type ToolModule } from "./definition.js";
import { MOST_FILE_BYTES } from "./workspace.js";

const SEARCH_MS = 20_000;
/** Matching holds up the whole process, so each file gets only a moment. */
const MATCH_MS = 1000;
const LONGEST_LINE = 500;

const globs = z.array(z.string().min(1).max(500)).max(50).nullish();

/** A pattern that a model wrote may never finish. That is its mistake to hear of, and no failure of the run. */
function briefly<T>(written: string, work: () => T): T {
  try {
    return bounded({ written }, work, MATCH_MS);
  } catch (error) {
    throw new Error(messageOf(error));
  }
}

/** A glob without a slash matches a name at any depth. */
function matcherOf(patterns: readonly string[]): (path: string) => boolean {
  const tests = patterns.map((glob) => picomatch(glob, { dot: true, basename: !glob.includes("/") }));
  return (path) => tests.length > 0 && briefly(patterns.join(", "), () => tests.some((test) => test(path)));
}

export function isBinary(bytes: Buffer): boolean {
  const isUtf16 = /^(?:fffe|feff)/.test(bytes.toString("hex", 0, 2));
  return !isUtf16 && bytes.subarray(0, 8000).includes(0);
}

export const searchTools: ToolModule = {
  search_in_files: define(
    "Search the workspace's text files, line by line.",
    {
      pattern: z.string().min(1).max(2000).describe("A regular expression in Python's syntax, or plain text."),
      globs: globs.describe('Only files that match one of these, such as "**/*.py".'),
      exclude_globs: globs,
      use_regex: flag(true),
      case_sensitive: flag(false),
      max_results: count(200),
      before_context: count(2, 0, 100),
      after_context: count(2, 0, 100),
      include_hidden: flag(false),
    },
    async (args, { workspace, signal }) => {
      const source = args.use_regex ? args.pattern : args.pattern.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
      const { regex } = compilePattern(source, { ignoreCase: !args.case_sensitive });
      const isWanted = args.globs?.length ? matcherOf(args.globs) : (): boolean => true;
      const options = { hidden: args.include_hidden, skip: matcherOf(args.exclude_globs ?? []) };
      const deadline = performance.now() + SEARCH_MS;
      const matches: Record<string, unknown>[] = [];
      let searched = 0;
      const result = (limited: boolean): unknown => ({
        limited,
        engine: "handraise",
        searched_files: searched,
        matches,
      });
      for await (const { path, stats } of workspace.walk(".", options)) {
        signal.throwIfAborted();
        if (performance.now() > deadline) return result(true);
        if (!stats.isFile() || stats.nlink > 1 || stats.size > MOST_FILE_BYTES || !isWanted(path)) continue;
        const bytes = workspace.read(path);
        if (isBinary(bytes)) continue;
        searched++;
        const lines = decodeText(bytes).replace(/\n$/, "").split("\n");
        const shown = (from: number, to: number): string[] =>
          lines.slice(Math.max(0, from), to).map((line) => line.slice(0, LONGEST_LINE));
        for (const [at, column] of briefly(args.pattern, () => lines.map((line) => line.search(regex))).entries()) {
          if (column < 0) continue;
          if (matches.length === args.max_results) return result(true);
          matches.push({
            file: path,
            line: at + 1,
            column: column + 1,
            line_text: shown(at, at + 1)[0],
            before: shown(at - args.before_context, at),
            after: shown(at + 1, at + 1 + args.after_context),
          });
        }
      }
      return result(false);
    },
  ),
};
