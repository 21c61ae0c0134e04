import type { z } from "zod";
import { isMapping, type Mapping } from "../base/options.js";
import { didYouMean } from "../base/suggest.js";
import { type Document, type Path, pathKey, valueAt } from "./document.js";
import type { Problems } from "./problems.js";
import { readPlainScalar } from "./scalars.js";

export interface Checked<T> {
  /** What is left when misspelt keys are corrected and wrong values dropped; undefined if that is not enough. */
  readonly value: T | undefined;
  /** Whether nothing had to be dropped. */
  readonly isWhole: boolean;
}

type Issue = z.core.$ZodIssue;

interface UnknownKey {
  readonly path: Path;
  readonly key: string;
  readonly known: string[];
  readonly meant: string | undefined;
}

const KINDS: Readonly<Record<string, string>> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a mapping",
  record: "a mapping",
};
const MOST_PASSES = 12;
const MOST_STRAYS = 100;

/**
 * Checks the part of a document at `base` against a schema, and reports every difference. No message quotes a value,
 * since it may be a secret. The valid part is returned, so that the caller can go on looking for other problems.
 */
export function checkShape<T>(schema: z.ZodType<T>, document: Document, base: Path, problems: Problems): Checked<T> {
  const draft = new RepairedCopy(document, base, problems);
  for (let pass = 0; pass < MOST_PASSES; pass++) {
    const result = schema.safeParse(draft.value, { error: describeIssue });
    if (result.success) return { value: result.data, isWhole: draft.isWhole };
    if (!draft.repair(result.error.issues.flatMap((issue) => narrow(issue, [])))) break;
  }
  return { value: undefined, isWhole: false };
}

class RepairedCopy {
  value: unknown;
  isWhole = true;
  readonly #dropped = new Set<string>();
  readonly #written = new Map<string, string>();
  readonly #document: Document;
  readonly #base: Path;
  readonly #problems: Problems;

  constructor(document: Document, base: Path, problems: Problems) {
    this.value = structuredClone(valueAt(document.value, base));
    this.#document = document;
    this.#base = base;
    this.#problems = problems;
  }

  /** False when nothing more can be repaired. Keys go first, because a misspelt key also shows as a missing one. */
  repair(issues: readonly Issue[]): boolean {
    const unknownKeys = issues.flatMap(unknownKeysOf);
    const misspelt = unknownKeys.filter(
      ({ path, meant }) => meant && valueAt(this.value, [...path, meant]) === undefined,
    );
    // Correcting one key can make others known, as when it says which kind of mapping this is.
    for (const unknownKey of misspelt.length > 0 ? misspelt : unknownKeys) this.#repairKey(unknownKey);
    if (unknownKeys.length > 0) return true;
    const respelt = issues.filter((issue) => this.#respell(issue));
    if (respelt.length > 0) return true;
    for (const issue of issues) this.#report(issue);
    return issues
      .map((issue) => this.#drop(("discriminator" in issue ? issue.path.slice(0, -1) : issue.path) as Path))
      .every(Boolean);
  }

  #repairKey({ path, key, known, meant }: UnknownKey): void {
    this.#problems.unknownKey(this.#document, this.#asWritten([...path, key]), known);
    const parent = valueAt(this.value, path) as Mapping;
    if (meant !== undefined && !Object.hasOwn(parent, meant)) {
      parent[meant] = parent[key];
      this.#written.set(pathKey([...path, meant]), key);
    } else this.isWhole = false;
    delete parent[key];
  }

  /** Where only one type fits, quoting does not matter: `yes` can be text, and `"25"` a number. */
  #respell(issue: Issue): boolean {
    const path = issue.path as Path;
    const value = valueAt(this.value, path);
    if (path.length === 0 || typeof value === "object" || value === undefined) return false;
    const kinds = expectedKinds(issue);
    const typed = this.#document.spellings[pathKey(this.#asWritten(path))] ?? String(value);
    const meant = typeof value === "string" ? readPlainScalar(value.trim(), "1.2") : typed;
    if (typeof meant === typeof value || !kinds.includes(typeof meant)) return false;
    (valueAt(this.value, path.slice(0, -1)) as Mapping)[String(path.at(-1))] = meant;
    return true;
  }

  #report(issue: Issue): void {
    const path = issue.path as Path;
    if (path.some((_, index) => this.#dropped.has(pathKey(path.slice(0, index + 1))))) return;
    const isMissing = path.length > 0 && issue.code !== "custom" && valueAt(this.value, path) === undefined;
    if (isMissing)
      this.#problems.add(this.#document, this.#asWritten(path.slice(0, -1)), `"${path.at(-1)}" is missing.`);
    else this.#problems.add(this.#document, this.#asWritten(path), issue.message);
  }

  /** Removes the nearest mapping entry that holds `path`. */
  #drop(path: Path): boolean {
    this.isWhole = false;
    for (let length = path.length; length > 0; length--) {
      const parent = valueAt(this.value, path.slice(0, length - 1));
      const key = String(path[length - 1]);
      if (!isMapping(parent) || !Object.hasOwn(parent, key)) continue;
      delete parent[key];
      this.#dropped.add(pathKey(path.slice(0, length)));
      return true;
    }
    return false;
  }

  #asWritten(path: Path): Path {
    return [...this.#base, ...path.map((part, index) => this.#written.get(pathKey(path.slice(0, index + 1))) ?? part)];
  }
}

/** `describeIssue` passes the known keys in the message, since zod keeps nothing else of the schema. */
function unknownKeysOf(issue: Issue): UnknownKey[] {
  if (issue.code !== "unrecognized_keys") return [];
  const known = issue.message.split(" ");
  const meant = (key: string): string | undefined => /"(.*)"/.exec(didYouMean(key, known))?.[1];
  return issue.keys.slice(0, MOST_STRAYS).map((key) => ({ path: issue.path as Path, key, known, meant: meant(key) }));
}

/** Of a union's alternatives, the one that the author evidently meant. */
function narrow(issue: Issue, prefix: readonly PropertyKey[]): Issue[] {
  const path = [...prefix, ...issue.path];
  const alternatives = issue.code === "invalid_union" ? issue.errors : [];
  const fitting = alternatives.filter(
    (issues) => !issues.some((each) => !each.path.length && expectedKinds(each).length),
  );
  const [best] = fitting.toSorted((a, b) => a.length - b.length);
  return best ? best.flatMap((inner) => narrow(inner, path)) : [{ ...issue, path }];
}

/** The types wanted, where the issue is that the value has none of them. */
function expectedKinds(issue: Issue | z.core.$ZodRawIssue): string[] {
  if (issue.code === "invalid_type") return [issue.expected];
  if (issue.code !== "invalid_union") return [];
  const kinds = issue.errors.map((issues) => issues.filter(({ path }) => !path.length).flatMap(expectedKinds));
  return kinds.every((each) => each.length > 0) ? kinds.flat() : [];
}

function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  const kinds = [...new Set(expectedKinds(issue).map((kind) => KINDS[kind] ?? kind))];
  if (kinds.length > 0) return `Expected ${kinds.join(" or ")}, but found ${kindOf(issue.input)}.`;
  switch (issue.code) {
    case "unrecognized_keys":
      return Object.keys((issue.inst as z.ZodObject).shape).join(" ");
    case "invalid_value":
      return oneOf(issue.input, issue.values);
    case "invalid_union": {
      const { discriminator, options } = issue as { discriminator?: string; options?: unknown[] };
      return discriminator && options ? oneOf(valueAt(issue.input, [discriminator]), options) : undefined;
    }
    case "too_small":
      if (issue.origin !== "number") return issue.minimum === 1 ? "This must not be empty." : undefined;
      return `This must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}.`;
    case "too_big":
      return issue.origin === "number"
        ? `This must be ${issue.inclusive ? "at most" : "less than"} ${issue.maximum}.`
        : undefined;
    default:
      return undefined;
  }
}

function oneOf(found: unknown, allowed: readonly unknown[]): string {
  const names = allowed.filter((value) => value !== undefined).map(String);
  const suggestion = typeof found === "string" ? didYouMean(found, names) : "";
  return `Expected ${names.length > 1 ? "one of: " : ""}${names.join(", ")}.${suggestion}`;
}

function kindOf(value: unknown): string {
  if (value === null || value === undefined) return "nothing";
  if (typeof value === "number" && !Number.isInteger(value)) return "a fraction";
  return KINDS[Array.isArray(value) ? "array" : typeof value] ?? typeof value;
}
