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
  /** Stored in place of an edit of revealed content, so that its absence is noticed. */
  hasSecretEdit?: boolean;
  savedAt?: number;
}

export interface DraftHandle {
  draft: Draft;
  /** False when the browser would not store it. */
  isKept: boolean;
  /** Whether revealing the content brings back the edit that `hasSecretEdit` stands for. */
  canRestoreEdit: boolean;
  change(part: Draft): void;
  clear(): void;
}

/** An edit of revealed content holds its secrets, and so lasts only as long as the tab's memory. */
const secretEdits = new Map<string, Draft["edit"]>();

function keyOf(person: string, questionId: string): string {
  return `draft:${person}:${questionId}`;
}

export function hasDraft(person: string, questionId: string): boolean {
  return recall(keyOf(person, questionId)) !== undefined;
}

export function forgetDrafts(person: string): void {
  secretEdits.clear();
  for (const key of keysUnder(keyOf(person, ""))) remember(key, undefined);
}

export function forgetOldDrafts(): void {
  for (const key of keysUnder("draft:")) {
    if ((recall<Draft>(key)?.savedAt ?? 0) < Date.now() - KEPT_MS) remember(key, undefined);
  }
}

export function useDraft(person: string, questionId: string, isRevealed: boolean): DraftHandle {
  const key = keyOf(person, questionId);
  const [{ stored, isKept }, setState] = useState(() => ({ stored: recall<Draft>(key) ?? {}, isKept: true }));
  const secretEdit = stored.hasSecretEdit ? secretEdits.get(key) : undefined;
  const save = (draft: Draft): void => {
    const isBlank = !draft.text && draft.data === undefined && !draft.edit && !draft.hasSecretEdit;
    if (!draft.hasSecretEdit) secretEdits.delete(key);
    setState({ stored: draft, isKept: remember(key, isBlank ? undefined : { ...draft, savedAt: Date.now() }) });
  };
  const change = (part: Draft): void => {
    const hasSecretEdit = "edit" in part ? isRevealed && part.edit !== undefined : stored.hasSecretEdit;
    if (hasSecretEdit && part.edit) secretEdits.set(key, part.edit);
    save({ ...stored, ...part, hasSecretEdit, ...(hasSecretEdit && { edit: undefined }) });
  };
  const draft = isRevealed && secretEdit ? { ...stored, edit: secretEdit } : stored;
  return { draft, isKept, canRestoreEdit: secretEdit !== undefined, change, clear: () => save({}) };
}
