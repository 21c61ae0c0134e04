import { checkTextSize, type Limits } from "../base/limits.js";
import { isRecord } from "../base/options.js";
import { encodeValue, mapFields } from "../base/values.js";
import type { StateChanges } from "./state-changes.js";
import type { View } from "./view.js";

const LONG_LIST_CHARACTERS = 4096;

/** One attempt's own copy of a run's state. */
export class StateCopy {
  /** Long lists as they were given. A history mostly just grows, and then only its new items need encoding. */
  private readonly lists = new Map<string, unknown[]>();

  constructor(
    private readonly snapshot: View,
    readonly values: Record<string, unknown> = snapshot.state(),
  ) {
    for (const [key, { text }] of snapshot.slots) {
      const value = this.values[key];
      if (Array.isArray(value) && (text?.length ?? 0) >= LONG_LIST_CHARACTERS) this.lists.set(key, value.map(copyOf));
    }
  }

  changes(limits: Limits): StateChanges {
    const { values } = this;
    const changes = new Map<string, string | null>();
    for (const key of new Set([...this.snapshot.slots.keys(), ...Object.keys(values)])) {
      const before = this.snapshot.slots.get(key)?.text ?? null;
      const value = Object.hasOwn(values, key) ? values[key] : undefined;
      const text = value === undefined ? null : this.encode(key, value, before ?? "", limits);
      if (text !== before) changes.set(key, text);
    }
    return changes;
  }

  private encode(key: string, value: unknown, before: string, limits: Limits): string {
    const what = `The state key "${key}"`;
    const given = this.lists.get(key);
    if (!given || !Array.isArray(value) || !startsWith(value, given)) return encodeValue(value, what, limits);
    if (value.length === given.length) return before;
    const added = encodeValue(value.slice(given.length), `What was added to the state key "${key}"`, limits);
    const text = `${before.slice(0, -1)},${added.slice(1)}`;
    checkTextSize(text, what, "content", limits);
    return text;
  }
}

/** Strings are shared and not copied, so long ones cost nothing. */
function copyOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(copyOf);
  return isRecord(value) ? mapFields(value, copyOf) : value;
}

function startsWith(list: readonly unknown[], start: readonly unknown[]): boolean {
  return list.length >= start.length && start.every((item, index) => isUnchanged(list[index], item));
}

/** Dates, maps and the like are not copied, and may have been changed in place, so they always count as changed. */
function isUnchanged(value: unknown, copy: unknown): boolean {
  if (typeof copy !== "object" || copy === null) return Object.is(value, copy);
  if (Array.isArray(copy)) return Array.isArray(value) && value.length === copy.length && startsWith(value, copy);
  return isRecord(copy) && isRecord(value) && isUnchanged(Object.entries(value), Object.entries(copy));
}
