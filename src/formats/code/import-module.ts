import { register } from "node:module";
import { pathToFileURL } from "node:url";
import { HandraiseError, isHandraiseError, messageOf } from "../../base/errors.js";
import { isMapping, type Mapping } from "../../base/options.js";
import { displayPath } from "../../documents/problems.js";

export const MODULE_EXTENSIONS = [".ts", ".mts", ".mjs", ".js", ".cjs"];

/** Lets a flow in a folder with no packages of its own import the running copy of Handraise, and its zod. */
const FALLBACK_HOOKS = `
export async function resolve(specifier, context, next) {
  try {
    return await next(specifier, context);
  } catch (error) {
    if (error.code !== "ERR_MODULE_NOT_FOUND" || !/^(handraise|zod)(\\/|$)/.test(specifier)) throw error;
    return next(specifier, { ...context, parentURL: ${JSON.stringify(import.meta.url)} });
  }
}`;

/**
 * Outside a package of type "module", tsx takes every file for CommonJS, which Node then refuses as a require cycle or
 * for a top-level await. It keeps a format that an earlier hook gives: TypeScript, and a .js file that exports, are modules.
 */
const FORMAT_HOOKS = String.raw`
import { readFileSync } from "node:fs";
const EXPORTS = /^export\s+(?:default|const|let|var|function|async|class|[{*])/m;
export async function resolve(specifier, context, next) {
  const resolved = await next(specifier, context);
  const url = new URL(resolved.url);
  if (url.protocol !== "file:" || url.pathname.includes("/node_modules/")) return resolved;
  const isUndeclared = url.pathname.endsWith(".js") && !resolved.format;
  const isModule = url.pathname.endsWith(".ts") || (isUndeclared && EXPORTS.test(readFileSync(url, "utf8")));
  return isModule ? { ...resolved, format: "module" } : resolved;
}`;

let hasFallback = false;
let hasTypeScript: Promise<unknown> | undefined;

/** The exports of a user's TypeScript or JavaScript file. */
export async function importModule(file: string): Promise<Mapping> {
  if (!hasFallback) addHooks(FALLBACK_HOOKS);
  hasFallback = true;
  if (/\.m?ts$/.test(file)) {
    hasTypeScript ??= import("tsx/esm/api").then((tsx) => {
      addHooks(FORMAT_HOOKS);
      tsx.register();
    });
    await hasTypeScript;
  }
  try {
    const exports: Mapping = await import(pathToFileURL(file).href);
    // A CommonJS module's exports arrive under `default`.
    return isMapping(exports.default) ? { default: exports.default, ...exports.default, ...named(exports) } : exports;
  } catch (cause) {
    const message = `${displayPath(file)} could not be loaded: ${messageOf(cause)}`;
    throw new HandraiseError(isHandraiseError(cause) ? cause.code : "invalid_flow", message, { cause });
  }
}

function addHooks(source: string): void {
  register(`data:text/javascript,${encodeURIComponent(source)}`);
}

function named({ default: _, ...exports }: Mapping): Mapping {
  return exports;
}
