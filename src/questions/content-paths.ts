import { isRecord } from "../base/options.js";

// Paths into content, such as `payees.*.iban`, where `*` stands for every key or item. Any number of them are followed
// in one pass over the content.

interface Branch {
  next: Map<string, Branch>;
  /** The paths that end here, as they were written. */
  paths: string[];
}

export function partsOf(path: string): string[] {
  return path
    .replace(/\[(\d+|\*)\]/g, ".$1")
    .replace(/^\./, "")
    .split(".");
}

function treeOf(paths: readonly string[]): Branch {
  const root: Branch = { next: new Map(), paths: [] };
  for (const path of paths) {
    let branch = root;
    for (const part of partsOf(path)) {
      const child = branch.next.get(part) ?? { next: new Map(), paths: [] };
      branch.next.set(part, child);
      branch = child;
    }
    branch.paths.push(path);
  }
  return root;
}

/** Applies `change` to each value that a path names, after those inside it. What is unchanged is not copied. */
export function changeAt(
  content: unknown,
  paths: readonly string[],
  change: (found: unknown, paths: readonly string[]) => unknown,
): unknown {
  const follow = (value: unknown, branch: Branch): unknown => {
    const { next, paths } = branch;
    const any = next.get("*");
    const followBoth = (child: unknown, key: string): unknown => {
      const named = key === "*" ? undefined : next.get(key);
      const changed = named ? follow(child, named) : child;
      return any ? follow(changed, any) : changed;
    };
    const inner = next.size === 0 ? value : mapChildren(value, followBoth);
    return paths.length > 0 ? change(inner, paths) : inner;
  };
  return paths.length === 0 ? content : follow(content, treeOf(paths));
}

export function valuesAt(content: unknown, paths: readonly string[]): unknown[] {
  const found: unknown[] = [];
  changeAt(content, paths, (value) => {
    found.push(value);
    return value;
  });
  return found;
}

export function pathsNotIn(content: unknown, paths: readonly string[]): string[] {
  const absent = new Set(paths);
  changeAt(content, paths, (value, naming) => {
    for (const path of naming) absent.delete(path);
    return value;
  });
  return [...absent];
}

/** Gives a list or a plain object itself where no child has changed. */
export function mapChildren(value: unknown, change: (child: unknown, key: string) => unknown): unknown {
  if (typeof value !== "object") return value;
  if (value instanceof Set) return new Set([...value].map((item, index) => change(item, String(index))));
  if (value instanceof Map) return new Map([...value].map(([key, item]) => [key, change(item, String(key))]));
  if (Array.isArray(value)) {
    const items = value.map((item, index) => change(item, String(index)));
    return items.every((item, index) => Object.is(item, value[index])) ? value : items;
  }
  if (!isRecord(value)) return value;
  let copy: Record<string, unknown> | undefined;
  for (const key of Object.keys(value)) {
    const changed = change(value[key], key);
    if (Object.is(changed, value[key])) continue;
    copy ??= { ...value };
    copy[key] = changed;
  }
  return copy ?? value;
}
