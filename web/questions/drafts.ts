import { forgetFile } from "../base/file-store.js";
import { isOnlyInMemory, keysUnder, recall, remember, useRecalled } from "../base/storage.js";
import type { GrantDraft } from "../rules/grant-form.js";

const KEPT_MS = 30 * 86_400_000;
const BLANK: Draft = {};

/** A file that goes with an answer. Its bytes are in the file store, under `key`. */
export interface DraftFile {
  key: string;
  name: string;
  size: number;
}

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
  files?: DraftFile[];
  grant?: GrantDraft;
  savedAt?: number;
}

export interface DraftHandle {
  draft: Draft;
  /** False when the browser would not store it. */
  isKept: boolean;
  /** Whether revealing the content brings back the edit that `hasSecretEdit` stands for. */
  canRestoreEdit: boolean;
  /** A function is given the draft as it is by then, for a change that comes late. */
  change(part: Draft | ((latest: Draft) => Draft)): void;
  /** Puts revealed values into the open edit, if there is one. It is then no longer stored. */
  keepSecret(reveal: (edited: unknown) => unknown): void;
  clear(): void;
}

/** An edit of revealed content holds its secrets, and so lasts only as long as the tab's memory. */
const secretEdits = new Map<string, Draft["edit"]>();

function keyOf(person: string, questionId: string): string {
  return `draft:${person}:${questionId}`;
}

function read(key: string): Draft {
  return recall<Draft>(key) ?? BLANK;
}

export function isBlank({ text, data, edit, hasSecretEdit, files, outcome, grant }: Draft): boolean {
  return !text && data === undefined && !edit && !hasSecretEdit && !files?.length && !outcome && !grant;
}

function save(key: string, draft: Draft): void {
  const dropped = read(key).files?.filter((file) => !draft.files?.some((kept) => kept.key === file.key));
  for (const file of dropped ?? []) void forgetFile(file.key);
  if (!draft.hasSecretEdit) secretEdits.delete(key);
  remember(key, isBlank(draft) ? undefined : { ...draft, savedAt: Date.now() });
}

export function useHasDraft(person: string, questionId: string): boolean {
  return !isBlank(useRecalled<Draft>(keyOf(person, questionId)) ?? BLANK);
}

export async function forgetDrafts(person: string): Promise<void> {
  const keys = keysUnder(keyOf(person, ""));
  await Promise.all(keys.flatMap((key) => read(key).files ?? []).map((file) => forgetFile(file.key)));
  for (const key of keys) save(key, {});
}

export function forgetOldDrafts(): void {
  for (const key of keysUnder("draft:")) if ((read(key).savedAt ?? Date.now()) < Date.now() - KEPT_MS) save(key, {});
}

/** Every tab shows the one draft in the browser's storage, and changes only the part that it touches. */
export function useDraft(person: string, questionId: string, isRevealed: boolean): DraftHandle {
  const key = keyOf(person, questionId);
  const stored = useRecalled<Draft>(key) ?? BLANK;
  const secretEdit = stored.hasSecretEdit ? secretEdits.get(key) : undefined;
  const change: DraftHandle["change"] = (given) => {
    const latest = read(key);
    const part = typeof given === "function" ? given(latest) : given;
    const hasSecretEdit = "edit" in part ? isRevealed && part.edit !== undefined : latest.hasSecretEdit;
    if (hasSecretEdit && part.edit) secretEdits.set(key, part.edit);
    save(key, { ...latest, ...part, hasSecretEdit, ...(hasSecretEdit && { edit: undefined }) });
  };
  const keepSecret: DraftHandle["keepSecret"] = (reveal) => {
    const latest = read(key);
    if (!latest.edit) return;
    secretEdits.set(key, { value: reveal(latest.edit.value) });
    save(key, { ...latest, hasSecretEdit: true, edit: undefined });
  };
  const draft = isRevealed && secretEdit ? { ...stored, edit: secretEdit } : stored;
  const isKept = !isOnlyInMemory(key);
  return { draft, isKept, canRestoreEdit: secretEdit !== undefined, change, keepSecret, clear: () => save(key, {}) };
}
