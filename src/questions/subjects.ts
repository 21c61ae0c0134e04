import { type ErrorCode, HandraiseError } from "../base/errors.js";
import { sha256 } from "../base/hash.js";
import { checkNames } from "../base/options.js";
import type { Reader, Transaction } from "../store/contract.js";
import { queryBuilder } from "../store/query.js";
import { table } from "../store/table.js";

/** A question, or an outermost run, that holds someone's data. */
export interface Holder {
  holder_id: string;
  /** The outermost run that it is, or is part of. */
  root_id: string | null;
}

/** `subject` is a hash of the name, since the row outlives pruning. For a run that began as a copy, it is the original's id. */
const db = queryBuilder<{ subjects: Holder & { subject: string } }>();
const subjects = table(db, "subjects");

/** Undefined where there are none. */
export function checkSubjects(given: unknown, code: ErrorCode): string[] | undefined {
  if (typeof given === "string") throw new HandraiseError(code, 'subjects must be a list, such as ["customer:42"].');
  return given == null ? undefined : allSubjects(checkNames(given, "subjects", code));
}

export function allSubjects(own: readonly string[] = [], inherited: readonly string[] = []): string[] | undefined {
  return own.length + inherited.length === 0 ? undefined : [...new Set([...inherited, ...own])];
}

/** A name that is typed again later must match, whichever way its accents were composed. */
function keyOf(name: string): string {
  return sha256(name.trim().normalize(), "base64url");
}

export function addSubjects(tx: Transaction, names: readonly string[] | undefined, holder: Holder): void {
  for (const name of names ?? []) subjects.insertIfNew(tx, { subject: keyOf(name), ...holder });
}

/** Erasing the original then erases the copy too. Both are outermost runs. */
export function addCopy(tx: Transaction, originalId: string, copyId: string): void {
  subjects.insertIfNew(tx, { subject: originalId, holder_id: copyId, root_id: copyId });
}

export function holdersOf(reader: Reader, name: string): Promise<Holder[]> {
  return subjects.filter(reader, { subject: keyOf(name) });
}

export function copiesOf(reader: Reader, rootId: string): Promise<Holder[]> {
  return subjects.filter(reader, { subject: rootId });
}

export function findHolders(reader: Reader, match: { holder_id: string } | { root_id: string }): Promise<Holder[]> {
  return subjects.filter(reader, match);
}

export function forgetHolders(tx: Transaction, ids: readonly string[]): void {
  subjects.delete(tx, { holder_id: ids });
}
