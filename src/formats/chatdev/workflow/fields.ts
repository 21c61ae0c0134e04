import { isMapping, type Mapping } from "../../../base/options.js";
import { didYouMean } from "../../../base/suggest.js";
import { type Document, type Path, pathKey } from "../../../documents/document.js";
import type { Problems } from "../../../documents/problems.js";
import { LONE_PLACEHOLDER } from "./variables.js";

/**
 * One mapping of a workflow, read by ChatDev's rules: unknown keys are ignored, and null or "" means unset.
 * A bad value is reported and reads as unset, so that one pass finds every problem.
 */
export class Fields {
  constructor(
    readonly values: Mapping,
    readonly path: Path,
    readonly document: Document,
    readonly problems: Problems,
  ) {}

  error(key: string | Path, message: string): undefined {
    this.problems.add(this.document, this.path.concat(key), message);
  }

  warn(key: string | Path, message: string): undefined {
    this.problems.warn(this.document, this.path.concat(key), message);
  }

  raw(key: string): unknown {
    const value = Object.hasOwn(this.values, key) ? this.values[key] : undefined;
    return value === null || value === "" ? undefined : value;
  }

  has(key: string): boolean {
    return this.raw(key) !== undefined;
  }

  text(key: string): string | undefined {
    return this.has(key) ? this.#asText(this.raw(key), [key]) : undefined;
  }

  requiredText(key: string): string {
    if (!this.has(key)) this.error(key, `"${key}" is required.${this.#misspelling(key)}`);
    return this.text(key) ?? "";
  }

  /** A list of texts, or a single one. */
  texts(key: string): string[] {
    const value = this.raw(key) ?? [];
    if (!Array.isArray(value)) return [this.#asText(value, [key]) ?? []].flat();
    return value.flatMap((item, index) => this.#asText(item, [key, index]) ?? []);
  }

  textMap(key: string): Record<string, string> {
    const map = this.child(key);
    return Object.fromEntries(Object.keys(map.values).map((name) => [name, map.text(name) ?? ""]));
  }

  flag(key: string, fallback: boolean): boolean {
    const value = this.#known(key) ?? fallback;
    if (typeof value === "boolean") return value;
    if (typeof value === "string" && /^(?:true|false)$/i.test(value)) return value.toLowerCase() === "true";
    return this.error(key, "This must be true or false.") ?? fallback;
  }

  /** Text is read too, because that is all an environment variable can be. */
  number(key: string, rule: { whole?: boolean; least?: number; above?: number } = {}): number | undefined {
    const value = this.#known(key);
    if (value === undefined) return undefined;
    const number =
      typeof value === "number" || (typeof value === "string" && value.trim()) ? Number(value) : Number.NaN;
    const { whole = false, least = -Infinity, above = -Infinity } = rule;
    if ((whole ? Number.isInteger(number) : Number.isFinite(number)) && number >= least && number > above)
      return number;
    const bound = rule.least !== undefined ? `, ${least} or more` : rule.above !== undefined ? ` above ${above}` : "";
    return this.error(key, `This must be a ${whole ? "whole " : ""}number${bound}.`);
  }

  choice<const T extends string>(key: string, choices: readonly T[]): T | undefined {
    const value = this.#known(key);
    if (value === undefined) return undefined;
    const written = typeof value === "string" ? value : JSON.stringify(value);
    const hint = didYouMean(written, choices) || ` Use one of: ${choices.join(", ")}.`;
    return choices.find((choice) => choice === written) ?? this.error(key, `Unknown ${key} "${written}".${hint}`);
  }

  requiredChoice<const T extends string>(key: string, choices: readonly T[]): T | undefined {
    if (!this.has(key)) this.error(key, `"${key}" is required. Use one of: ${choices.join(", ")}.`);
    return this.choice(key, choices);
  }

  /** The mapping under `key`, which is empty if there is none. */
  child(key: string): Fields {
    return this.#mapping(this.raw(key) ?? {}, [key]) ?? this.#at({}, [key]);
  }

  children(key: string): Fields[] {
    const value = this.raw(key) ?? [];
    if (!Array.isArray(value)) return this.error(key, 'This must be a list, with a "-" before each item.') ?? [];
    return value.flatMap((item, index) => this.#mapping(item, [key, index]) ?? []);
  }

  /**
   * Unknown keys are ignored, but not one that is nearly a key in `guards`: ignoring a misspelt "condition" or "quorum"
   * would let through what it should stop.
   */
  refuseNearMisses(guards: readonly string[]): void {
    for (const key of Object.keys(this.values).filter((written) => !guards.includes(written) && this.has(written))) {
      const hint = didYouMean(key, guards);
      if (hint) this.error(key, `Unknown key "${key}".${hint}`);
    }
  }

  /** The `config` of something that ChatDev demands one for. */
  config(): Fields {
    if (!this.has("config")) {
      this.warn("config", `"config" is empty, which ChatDev refuses. It is read as {}.${this.#misspelling("config")}`);
    }
    return this.child("config");
  }

  /** Treats a `${NAME}` that was not filled in as no value. The missing variable has been reported already. */
  #known(key: string): unknown {
    const value = this.raw(key);
    return typeof value === "string" && LONE_PLACEHOLDER.test(value) ? undefined : value;
  }

  #asText(value: unknown, path: Path): string | undefined {
    if (typeof value === "string") return value;
    if (typeof value !== "number" && typeof value !== "boolean") return this.error(path, "This must be text.");
    return this.document.spellings[pathKey([...this.path, ...path])] ?? String(value);
  }

  #mapping(value: unknown, path: Path): Fields | undefined {
    return isMapping(value) ? this.#at(value, path) : this.error(path, "This must be a mapping of keys to values.");
  }

  #at(values: Mapping, path: Path): Fields {
    return new Fields(values, [...this.path, ...path], this.document, this.problems);
  }

  #misspelling(key: string): string {
    const near = Object.keys(this.values).find((other) => other !== key && didYouMean(other, [key]));
    return near === undefined ? "" : ` Is "${near}" a misspelling of it?`;
  }
}
