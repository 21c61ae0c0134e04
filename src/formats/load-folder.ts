import { readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { HandraiseError, isHandraiseError } from "../base/errors.js";
import { isFile } from "../documents/is-file.js";
import { readText } from "../documents/read-text.js";
import type { Program } from "../runs/program.js";
import { duplicateNameError, exportedFlows, isModule, loadFile } from "./load-file.js";
import type { LoadOptions } from "./load-options.js";

const DATA_FILE = /\.(?:ya?ml|jsonc?)$/i;
const NOT_A_FLOW = /^\.|\.(?:test|spec|d)\.\w+$|^package(?:-lock)?\.json$|\.schema\.json$/;
/** Looked for in the text, so that a flow with a syntax error is reported and another tool's broken file is not. */
const FLOW_KEY = /^["']?(?:methods|graph)["']?\s*:|(?:crewai|handraise)\.flow\/v|"(?:methods|graph)"\s*:\s*\{/m;
const MAKES_FLOWS = /\b(?:defineFlow|flowOf)\b/;
const OPENS_A_HUB = /\bimport\s*\{[^}]*\bopen\b[^}]*\}\s*from\s*["']handraise["']/;
const MOST_SEARCHED_BYTES = 16 * 1024 * 1024;

export async function loadPath(path: string, options: LoadOptions): Promise<Program[]> {
  if (isFile(path) || !statSync(path, { throwIfNoEntry: false })?.isDirectory()) return loadFile(path, options);
  const programs = new Map<string, Program>();
  const errors: HandraiseError[] = [];
  for (const file of flowFilesIn(resolve(path))) {
    try {
      for (const program of await (isModule(file) ? exportedFlows(file, options) : loadFile(file, options))) {
        const duplicate = programs.get(program.name);
        // Two modules may export the very same flow.
        if (duplicate && duplicate.scheduler !== program.scheduler)
          throw duplicateNameError(program.name, duplicate.source?.path ?? "", file);
        programs.set(program.name, duplicate ?? program);
      }
    } catch (error) {
      if (!isHandraiseError(error)) throw error;
      if (options.onBrokenFile) options.onBrokenFile(error);
      else errors.push(error);
    }
  }
  if (errors.length > 0) throw combine(errors);
  return [...programs.values()];
}

function flowFilesIn(folder: string): string[] {
  const names = readdirSync(folder).filter(
    (name) => !NOT_A_FLOW.test(name) && (DATA_FILE.test(name) || isModule(name)),
  );
  return names
    .sort()
    .map((name) => join(folder, name))
    .filter((file) => isFile(file) && looksLikeFlow(file));
}

/** Importing a module runs it, so one that opens a hub is taken for an application and skipped. */
function looksLikeFlow(file: string): boolean {
  try {
    const text = readText(file, { maxBytes: MOST_SEARCHED_BYTES });
    return isModule(file)
      ? MAKES_FLOWS.test(text) && /\bexport/.test(text) && !OPENS_A_HUB.test(text)
      : FLOW_KEY.test(text);
  } catch (error) {
    // An unreadable file could be a flow. Trying to load it reports the reason.
    return isHandraiseError(error) && error.cause !== undefined;
  }
}

function combine(errors: readonly HandraiseError[]): HandraiseError {
  const codes = new Set(errors.map(({ code }) => code));
  const problems = errors.flatMap(({ details }) => details.problems ?? []);
  const message = [...new Set(errors.map((error) => error.message))].join("\n");
  return new HandraiseError(codes.size === 1 ? ([...codes][0] ?? "invalid_flow") : "invalid_flow", message, {
    details: { problems },
  });
}
