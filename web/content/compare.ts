import { diffArrays } from "diff";
import { isRecord } from "../../src/base/options.js";
import { labelOf } from "../base/words.js";

export const GIVE_UP_MS = 300;
/** Past this many, the items of a changed stretch are not matched with each other. */
const MOST_MATCHED = 200;

/** A side is undefined where something was added or removed. */
export interface Difference {
  path: string[];
  before: unknown;
  after: unknown;
}

/** The same text for equal values, whatever the order of their fields. */
function canonical(value: unknown): string {
  const sorted = (_: string, one: unknown): unknown =>
    isRecord(one) ? Object.fromEntries(Object.entries(one).sort(([a], [b]) => (a < b ? -1 : 1))) : one;
  return JSON.stringify(value, sorted) ?? "";
}

export function isSame(before: unknown, after: unknown): boolean {
  return canonical(before) === canonical(after);
}

/** An edit of masked content, with the revealed value wherever it left the masked one alone. */
export function withRevealed(edited: unknown, masked: unknown, revealed: unknown): unknown {
  if (isSame(edited, masked)) return revealed;
  if (isRecord(edited) && isRecord(masked) && isRecord(revealed)) {
    const fields = Object.entries(edited).map(([key, one]) => [
      key,
      Object.hasOwn(masked, key) ? withRevealed(one, masked[key], revealed[key]) : one,
    ]);
    return Object.fromEntries(fields);
  }
  if (!Array.isArray(edited) || !Array.isArray(masked) || !Array.isArray(revealed)) return edited;
  // Where items may have moved, a mask's position no longer says whose value it hides, so the mask stays.
  const changed = edited.filter((item, at) => !isSame(item, masked[at])).length;
  const isInPlace = edited.length === masked.length && changed === 1;
  return edited.map((item, at) => {
    const places = isInPlace ? [at] : [...masked.keys()].filter((place) => isSame(masked[place], item));
    return places.length === 1 ? withRevealed(item, masked[places[0] ?? at], revealed[places[0] ?? at]) : item;
  });
}

export function differencesOf(before: unknown, after: unknown, path: string[] = []): Difference[] {
  if (before === after) return [];
  if (Array.isArray(before) && Array.isArray(after)) return inLists(before, after, path);
  if (!isRecord(before) || !isRecord(after)) return [{ before, after, path }];
  const [old, current] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...old.keys(), ...current.keys()])].flatMap((key) =>
    differencesOf(old.get(key), current.get(key), [...path, labelOf(key)]),
  );
}

/** Equal items are matched first. Between them, an item counts as changed if enough of it is still there. */
function inLists(before: unknown[], after: unknown[], path: string[]): Difference[] {
  const parts = diffArrays(before.map(canonical), after.map(canonical), { timeout: GIVE_UP_MS });
  if (!parts) return [{ before, after, path }];
  const found: Difference[] = [];
  let [gone, come]: [number[], number[]] = [[], []];
  let [from, to] = [0, 0];
  const note = (old: number | undefined, current: number | undefined): void => {
    const place = String((current ?? old ?? 0) + 1);
    const name = old === undefined ? `${place}, added` : current === undefined ? `${place}, removed` : place;
    found.push(...differencesOf(before[old ?? -1], after[current ?? -1], [...path, name]));
  };
  const settle = (): void => {
    for (const old of gone) {
      const scores = come.length > MOST_MATCHED ? [] : come.map((one) => likeness(before[old], after[one]));
      const best = gone.length === come.length && gone.length === 1 ? 0 : scores.indexOf(Math.max(0.5, ...scores));
      // Only later items are left to match, so that a change of order is never hidden.
      for (const current of come.splice(0, Math.max(best, 0))) note(undefined, current);
      note(old, best < 0 ? undefined : come.shift());
    }
    for (const current of come) note(undefined, current);
    [gone, come] = [[], []];
  };
  for (const { added, removed, value } of parts) {
    if (!added && !removed) settle();
    for (let count = value.length; count > 0; count--) {
      if (removed) gone.push(from);
      if (added) come.push(to);
      if (!added) from++;
      if (!removed) to++;
    }
  }
  settle();
  return found;
}

/** The share of their fields that two records agree on. */
function likeness(first: unknown, second: unknown): number {
  if (!isRecord(first) || !isRecord(second)) return 0;
  if (first.id !== undefined && second.id !== undefined) return Number(first.id === second.id);
  const names = [...new Set([...Object.keys(first), ...Object.keys(second)])];
  return names.filter((name) => isSame(first[name], second[name])).length / (names.length || 1);
}
