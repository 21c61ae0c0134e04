import { useMemo } from "react";
import { BASE_PATH } from "./router.js";
import { signal, useSignal } from "./signal.js";

// A browser may refuse storage, or have no room left. A value then lasts as long as the tab's memory.

const PREFIX = `handraise:${BASE_PATH}:`;

const unstored = new Map<string, unknown>();
/** Goes up whenever a value changes, in this tab or another. */
const changes = signal(0);
const announce = (): void => changes.set(changes.get() + 1);
addEventListener("storage", announce);

export function recall<Value>(key: string): Value | undefined {
  if (unstored.has(key)) return unstored.get(key) as Value;
  try {
    return JSON.parse(localStorage.getItem(PREFIX + key) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

/** Follows the value, so that a tab never writes an old copy over what was typed in another. */
export function useRecalled<Value>(key: string): Value | undefined {
  const count = useSignal(changes);
  return useMemo(() => recall<Value>(key), [key, count]);
}

/** `undefined` forgets. */
export function remember(key: string, value: unknown): void {
  unstored.delete(key);
  try {
    localStorage.removeItem(PREFIX + key);
    if (value !== undefined) localStorage.setItem(PREFIX + key, JSON.stringify(value));
  } catch {
    if (value !== undefined) unstored.set(key, value);
  }
  announce();
}

/** True if the browser would not store the value. */
export function isOnlyInMemory(key: string): boolean {
  return unstored.has(key);
}

export function keysUnder(start: string): string[] {
  try {
    return Object.keys(localStorage).flatMap((key) => (key.startsWith(PREFIX + start) ? key.slice(PREFIX.length) : []));
  } catch {
    return [];
  }
}
