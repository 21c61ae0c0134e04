import { useState } from "react";
import { keysUnder, recall, remember } from "../base/storage.js";

const KEPT_MS = 30 * 86_400_000;

/** An answer that has not been sent. */
export interface Draft {
  text?: string;
  data?: unknown;
  /** The choice made on a `solve` question. */
  outcome?: string;
  /** Present while the editor is open. */
  edit?: { value: unknown };
  savedAt?: number;
}

export interface DraftHandle {
  draft: Draft;
  /** False when the browser would not store it. */
  isKept: boolean;
  change(part: Draft): void;
  clear(): void;
}

function keyOf(person: string, questionId: string): string {
  return `draft:${person}:${questionId}`;
}

export function hasDraft(person: string, questionId: string): boolean {
  return recall(keyOf(person, questionId)) !== undefined;
}

export function forgetDrafts(person: string): void {
  for (const key of keysUnder(keyOf(person, ""))) remember(key, undefined);
}

export function forgetOldDrafts(): void {
  for (const key of keysUnder("draft:")) {
    if ((recall<Draft>(key)?.savedAt ?? 0) < Date.now() - KEPT_MS) remember(key, undefined);
  }
}

/** An edit of revealed content holds its secrets, and so is never stored. */
export function useDraft(person: string, questionId: string, isRevealed: boolean): DraftHandle {
  const key = keyOf(person, questionId);
  const [state, setState] = useState(() => ({ draft: recall<Draft>(key) ?? {}, isKept: true }));
  const save = (draft: Draft): void => {
    const kept = { ...draft, edit: isRevealed ? undefined : draft.edit, savedAt: Date.now() };
    const isBlank = !kept.text && kept.data === undefined && !kept.edit;
    setState({ draft, isKept: remember(key, isBlank ? undefined : kept) });
  };
  return { ...state, change: (part) => save({ ...state.draft, ...part }), clear: () => save({}) };
}
