import { type RefObject, useEffect, useEffectEvent } from "react";
import { signal } from "./signal.js";
import { recall } from "./storage.js";

/** Speech input and some screen readers send plain letters, so shortcuts can be switched off. */
export const shortcutsOn = signal(recall<boolean>("shortcuts") ?? true);

const SEQUENCE_MS = 1500;
let prefixAt = Number.NEGATIVE_INFINITY;
let pressed: string | undefined;

function isTyping(target: EventTarget | null): boolean {
  return target instanceof Element && target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
}

// Runs before every `useKeys`, so that all of them agree on whether a key ends a sequence such as "g r".
addEventListener(
  "keydown",
  ({ key, target, ctrlKey, metaKey, altKey, timeStamp, repeat }) => {
    const isPlain = !(ctrlKey || metaKey || altKey || isTyping(target));
    const counts = isPlain && shortcutsOn.get() && (!repeat || key === "j" || key === "k");
    pressed = counts ? (timeStamp - prefixAt < SEQUENCE_MS ? `g ${key}` : key) : undefined;
    prefixAt = pressed === "g" ? timeStamp : Number.NEGATIVE_INFINITY;
  },
  { capture: true },
);

/**
 * Shortcuts move the focus or open something. None of them may decide a question. While a dialog is open, only those
 * count whose `owner` is inside it.
 */
export function useKeys(actions: Record<string, (() => void) | undefined>, owner?: RefObject<Element | null>): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const action = pressed === undefined ? undefined : actions[pressed];
    const dialog = [...document.querySelectorAll("dialog[open]")].at(-1);
    if (!action || (dialog && !dialog.contains(owner?.current ?? null))) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKey(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}
