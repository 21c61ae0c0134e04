import { isMapping, type Mapping } from "../base/options.js";

/** The way from the top of a file to one value: mapping keys and list indexes. */
export type Path = readonly (string | number)[];

export interface Position {
  readonly line: number;
  readonly column: number;
}

/** A parsed YAML or JSON file. */
export interface Document {
  readonly file: string;
  /** Plain JSON data, with aliases and merge keys expanded. Dates stay text. */
  readonly value: unknown;
  /** How a number or boolean was written, where that is not how it prints (`yes`, `1.0`), by `pathKey`. */
  readonly spellings: Readonly<Record<string, string>>;
  /** The keys that appear twice, in a file that was read with `duplicateKeys: "last"`. */
  readonly duplicates?: readonly { readonly position: Position; readonly message: string }[];
  /** Where the entry at `path` starts, or else its nearest ancestor. Unknown in a file restored from a snapshot. */
  positionOf(path: Path): Position | undefined;
}

export function pathKey(path: Path): string {
  return JSON.stringify(path);
}

/** `methods.draft.do[0]` */
export function describePath(path: Path): string {
  return path.map((part, index) => (typeof part === "number" ? `[${part}]` : index ? `.${part}` : part)).join("");
}

export function valueAt(root: unknown, path: Path): unknown {
  let value = root;
  for (const part of path) {
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, part)) return undefined;
    value = (value as Mapping)[part];
  }
  return value;
}

/** A copy of `value` in which each text, number, boolean and null is replaced by what `change` returns for it. */
export function mapScalars(value: unknown, change: (scalar: unknown, path: Path) => unknown, path: Path = []): unknown {
  if (Array.isArray(value)) return value.map((item, index) => mapScalars(item, change, [...path, index]));
  if (!isMapping(value)) return change(value, path);
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, mapScalars(item, change, [...path, key])]),
  );
}
