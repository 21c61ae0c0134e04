import { isDeepStrictEqual } from "node:util";
import { HandraiseError } from "../base/errors.js";
import type { Limits } from "../base/limits.js";
import { decodeValue, encodeValue } from "../base/values.js";
import type { JournalEntry } from "./journal.js";
import type { Reducer } from "./program.js";
import { makePatch } from "./text-patch.js";
import { encodeKey, ROW_WEIGHT, type StateSlot, type View } from "./view.js";

/** Encoded values by key. Null deletes the key. */
export type StateChanges = ReadonlyMap<string, string | null>;
export type StateEntry = Pick<JournalEntry, "type" | "name" | "data">;

const SMALLEST_PATCHED = 512;

/** The journal entries for changes made on `snapshot`, given that the run has since moved on to `current`. */
export function entriesFor(
  changes: StateChanges,
  { snapshot, current }: { snapshot: View; current: View },
  reducers: Readonly<Record<string, Reducer>>,
  limits: Limits,
): StateEntry[] {
  return [...changes].map(([key, mine]) => {
    const slot = current.slots.get(key);
    if ((slot?.seqs.at(-1) ?? 0) <= snapshot.seq) return entryFor(key, slot, mine);
    const reducer = Object.hasOwn(reducers, key) ? reducers[key] : undefined;
    if (!reducer) throw conflict(key, "Give the key a reducer, or let each step write a key of its own.");
    const [theirs, ours, base] = [slot?.text, mine, snapshot.slots.get(key)?.text].map((text) =>
      text == null ? undefined : decodeValue(text),
    );
    const merged =
      typeof reducer === "function" ? reducer(theirs, ours, base) : BUILT_IN[reducer](key, theirs, ours, base);
    return entryFor(key, slot, encodeValue(merged, `The state key "${key}"`, limits));
  });
}

/** A long value that grows is stored as patches, until reading those would cost twice as much as the value. */
function entryFor(key: string, slot: StateSlot | undefined, text: string | null): StateEntry {
  const name = encodeKey(key);
  if (text !== null && slot?.text && text.length >= SMALLEST_PATCHED) {
    const patch = makePatch(slot.text, text);
    const isWorthIt = patch.length < text.length && slot.weight + patch.length + ROW_WEIGHT < 2 * text.length;
    if (isWorthIt) return { type: "patch", name, data: patch };
  }
  return { type: "state", name, data: text };
}

const BUILT_IN = {
  append(key: string, current: unknown = [], mine: unknown = [], base: unknown = []): unknown {
    const areLists = Array.isArray(current) && Array.isArray(mine) && Array.isArray(base);
    if (areLists && isDeepStrictEqual(mine.slice(0, base.length), base))
      return [...current, ...mine.slice(base.length)];
    throw conflict(key, 'Its reducer "append" merges only items added to the end of a list.');
  },
  sum(key: string, current: unknown = 0, mine: unknown = 0, base: unknown = 0): unknown {
    if (typeof current === "number" && typeof mine === "number" && typeof base === "number")
      return current + mine - base;
    throw conflict(key, 'Its reducer "sum" merges only numbers.');
  },
};

function conflict(key: string, advice: string): HandraiseError {
  return new HandraiseError("state_conflict", `Parallel steps both wrote the state key "${key}". ${advice}`);
}
