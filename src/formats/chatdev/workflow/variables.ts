import { join } from "node:path";
import { parseEnv } from "node:util";
import { formatBytes } from "../../../base/limits.js";
import { isMapping, type Mapping } from "../../../base/options.js";
import { didYouMean } from "../../../base/suggest.js";
import { mapScalars, type Path } from "../../../documents/document.js";
import { isFile } from "../../../documents/is-file.js";
import { MAX_FILE_BYTES, readText } from "../../../documents/read-text.js";

const PLACEHOLDER = /\$\{(\w+)\}/g;
export const LONE_PLACEHOLDER = /^\$\{(\w+)\}$/;
const DEEPEST_NESTING = 100;
/** A shorter value would be found in an error message by chance. */
const SHORTEST_HIDDEN = 8;

export interface VariableReports {
  error(path: Path, message: string): void;
  unset(name: string, path: Path, message: string): void;
}

/** The process's environment over `.env` files. It remembers what it gave out, to keep that out of errors. */
export class Environment {
  readonly #values: Readonly<Record<string, string | undefined>>;
  readonly #folders: readonly string[];
  readonly #given = new Map<string, string>();
  #files: Record<string, string | undefined>[] | undefined;

  constructor(values: Readonly<Record<string, string | undefined>>, folders: readonly string[]) {
    this.#values = values;
    this.#folders = folders;
  }

  get(name: string): string | undefined {
    const holder = Object.hasOwn(this.#values, name) && this.#values[name] !== undefined ? this.#values : undefined;
    const value = (holder ?? this.#dotFiles().find((file) => Object.hasOwn(file, name)))?.[name];
    if (value !== undefined && value.length >= SHORTEST_HIDDEN) this.#given.set(value, name);
    return value;
  }

  /** Puts each reference back in place of its value. */
  hide(text: string): string {
    const longestFirst = [...this.#given].sort(([a], [b]) => b.length - a.length);
    return longestFirst.reduce((hidden, [value, name]) => hidden.replaceAll(value, () => `\${${name}}`), text);
  }

  #dotFiles(): Record<string, string | undefined>[] {
    this.#files ??= this.#folders
      .map((folder) => join(folder, ".env"))
      .filter(isFile)
      .map((file) => parseEnv(readText(file)) as Record<string, string | undefined>);
    return this.#files;
  }
}

/** One file's `vars`, over whatever `outer` knows: its parent's variables, and in the end the environment. */
export class Variables {
  readonly #resolved = new Map<string, unknown>();
  readonly #resolving: string[] = [];
  #bytesLeft = MAX_FILE_BYTES;

  constructor(
    private readonly overrides: Mapping,
    private readonly own: Mapping,
    private readonly outer: { get(name: string): unknown },
    private readonly reports: VariableReports,
  ) {
    for (const name of Object.keys(own)) this.get(name);
  }

  get(name: string): unknown {
    if (Object.hasOwn(this.overrides, name)) return this.overrides[name];
    if (!Object.hasOwn(this.own, name)) return this.outer.get(name);
    if (this.#resolved.has(name)) return this.#resolved.get(name);
    // `API_KEY: ${API_KEY}` can only mean the one outside.
    if (this.#resolving.at(-1) === name) return this.outer.get(name);
    if (this.#resolving.includes(name)) {
      const circle = [...this.#resolving.slice(this.#resolving.indexOf(name)), name].join(" -> ");
      this.reports.error(["vars", name], `Variables refer to each other in a circle: ${circle}. Give one a value.`);
      return "";
    }
    if (this.#resolving.length >= DEEPEST_NESTING) {
      this.reports.error(["vars", name], `Variables nest over the limit of ${DEEPEST_NESTING} levels.`);
      return "";
    }
    this.#resolving.push(name);
    this.#resolved.set(name, this.fill(this.own[name], ["vars", name]));
    this.#resolving.pop();
    return this.#resolved.get(name);
  }

  /** A copy of `value` with its placeholders replaced. One that is unset is reported and left as written. */
  fill(value: unknown, at: Path): unknown {
    const fillScalar = (scalar: unknown, path: Path): unknown => {
      if (typeof scalar !== "string") return scalar;
      const lone = LONE_PLACEHOLDER.exec(scalar)?.[1];
      if (lone !== undefined) return this.#lookUp(lone, path);
      return scalar.replace(PLACEHOLDER, (_written, name: string) => asText(this.#lookUp(name, path)));
    };
    return mapScalars(value, fillScalar, at);
  }

  #lookUp(name: string, path: Path): unknown {
    const value = this.get(name);
    if (value === undefined) {
      const others = Object.keys(this.own).filter((other) => other !== name);
      const advice = `Set ${name} in the environment, in a .env file beside the workflow, under "vars" or with --var.`;
      this.reports.unset(name, path, `\${${name}} is not set.${didYouMean(name, others) || ` ${advice}`}`);
      return `\${${name}}`;
    }
    if (this.#bytesLeft < 0) return "";
    this.#bytesLeft -= asText(value).length;
    if (this.#bytesLeft >= 0) return value;
    this.reports.error(path, `The variables expand to over the limit of ${formatBytes(MAX_FILE_BYTES)} a file.`);
    return "";
  }
}

/** As Python prints it, since that is what the workflow's prompts were written for. */
function asText(value: unknown): string {
  if (typeof value === "boolean") return value ? "True" : "False";
  if (value === null) return "None";
  return isMapping(value) || Array.isArray(value) ? JSON.stringify(value) : String(value);
}
