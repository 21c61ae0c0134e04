import { readdirSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { HandraiseError } from "../../base/errors.js";
import { didYouMean } from "../../base/suggest.js";
import { valueAt } from "../../documents/document.js";
import { isFile } from "../../documents/is-file.js";
import { displayPath } from "../../documents/problems.js";
import { importModule, MODULE_EXTENSIONS } from "./import-module.js";

/** `steps:publish`, or with dots on either side: `shop.steps:Refunds.send`. */
const REF = /^([\p{L}\p{N}_-]+(?:\.[\p{L}\p{N}_-]+)*):([\p{L}_$][\p{L}\p{N}_$]*(?:\.[\p{L}_$][\p{L}\p{N}_$]*)*)$/u;

export interface PythonTarget {
  readonly language: "python";
  readonly ref: string;
  readonly paths: readonly string[];
  /** Undefined when no file beside the flow matches, so that only an installed package can. */
  readonly file: string | undefined;
}

export interface ModuleTarget {
  readonly language: "javascript";
  readonly file: string;
  readonly names: readonly string[];
}

export type Target = PythonTarget | ModuleTarget;

/** Finds the file that a ref names, without running it. */
export function locateRef(ref: string, folder: string): Target {
  const [, module, names] = REF.exec(ref) ?? [];
  if (module === undefined || names === undefined) {
    throw invalid('A ref is "file:name", with no extension: "steps:publish" is publish in steps.ts, .js or .py.');
  }
  const parts = module.split(".");
  const roots = importRoots(folder, parts);
  for (const root of roots) {
    const stem = join(root, ...parts);
    const script = MODULE_EXTENSIONS.map((extension) => stem + extension).find(isFile);
    if (script) return { language: "javascript", file: script, names: names.split(".") };
    const file = [`${stem}.py`, join(stem, "__init__.py")].find(isFile);
    if (file) return { language: "python", ref, paths: [...new Set([root, folder])], file };
  }
  return { language: "python", ref, paths: [folder], file: undefined };
}

/** The export that a target names. A method stays bound to its object. */
export async function importTarget({ file, names }: ModuleTarget): Promise<unknown> {
  let owner: unknown;
  let value: unknown = await importModule(file);
  for (const name of names) {
    owner = value;
    value = member(owner, name);
    if (value === undefined) {
      const known = Object.keys(Object(owner)).filter((key) => key !== "default");
      const advice = didYouMean(name, known) || (known.length > 0 ? ` It has: ${known.join(", ")}.` : "");
      throw invalid(`${displayPath(file)} does not export "${names.join(".")}".${advice}`);
    }
  }
  return typeof value === "function" && names.length > 1 && !isClass(value) ? value.bind(owner) : value;
}

/** A class is built with no arguments; anything else is taken as it is. */
export function instanceOf(value: unknown): unknown {
  return isClass(value) ? new value() : value;
}

export function describeMissingModule(ref: string, folder: string): string {
  const [module = ""] = ref.split(":");
  const code = [...MODULE_EXTENSIONS, ".py"];
  if (code.includes(extname(module))) return `Leave out the extension: "${ref.replace(`${extname(module)}:`, ":")}".`;
  const stems = listFolder(folder).flatMap((name) =>
    code.includes(extname(name)) ? basename(name, extname(name)) : [],
  );
  const elsewhere =
    " For Python elsewhere, install its package or put its folder on PYTHONPATH, and pass --allow-code.";
  return `There is no ${module.replaceAll(".", "/")}.ts, .mjs, .js or .py beside the flow.${didYouMean(module, stems) || elsewhere}`;
}

/** Beside the flow, under its `src`, or in the package that the flow itself is in. */
function importRoots(folder: string, [first]: readonly string[]): string[] {
  const roots = [folder, join(folder, "src")];
  for (let inside = folder; inside !== dirname(inside); inside = dirname(inside)) {
    if (basename(inside) === first && isFile(join(inside, "__init__.py"))) roots.push(dirname(inside));
  }
  return roots;
}

/**
 * Skips inherited members such as `constructor`, through which a ref could reach code that its author did not write.
 */
function member(owner: unknown, name: string): unknown {
  if (name in Function.prototype && valueAt(owner, [name]) === undefined) return undefined;
  return (Object(owner) as Record<string, unknown>)[name];
}

function isClass(value: unknown): value is new () => unknown {
  return typeof value === "function" && /^class\b/.test(Function.prototype.toString.call(value));
}

function listFolder(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

function invalid(message: string): HandraiseError {
  return new HandraiseError("invalid_flow", message);
}
