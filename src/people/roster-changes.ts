import { isDeepStrictEqual } from "node:util";
import { HandraiseError } from "../base/errors.js";
import { type Json, toPlainJson } from "../base/values.js";
import type { Transaction } from "../store/contract.js";
import { listLive } from "./credential-table.js";
import { identitiesIn } from "./identities.js";
import { applyChange } from "./profile.js";
import type { Roster } from "./roster-table.js";
import type { Person } from "./types.js";

/** The audit log says that these changed, and not to what: it outlives the person's wish to be in it. */
const PERSONAL = ["name", "contacts"];

/** Each field that differs, for the audit log. */
export function changesTo(before: Person | undefined, after: Person): Record<string, Json> {
  const old = new Map(Object.entries(before ?? applyChange(undefined, { id: after.id })));
  return Object.fromEntries(
    Object.entries(after)
      .filter(([field, value]) => !isDeepStrictEqual(old.get(field), value))
      .map(([field, to]) => [field, PERSONAL.includes(field) ? "changed" : toPlainJson({ from: old.get(field), to })]),
  );
}

/** Deactivation ends a person's credentials, so the last admin would have nobody to let them back in. */
export async function refuseLockingOut(tx: Transaction, actor: string, roster: Roster, now: number): Promise<void> {
  const identities = identitiesIn(roster);
  const admins = (await listLive(tx, now))
    .filter(({ role, subject }) => role === "admin" && !identities.mayBeDeactivated(subject))
    .map(({ subject }) => identities.resolve(subject));
  if (admins.length === 0 || admins.some((admin) => admin !== actor)) return;
  const message = `${actor} is the only admin, and would be locked out. Make someone else an admin first.`;
  throw new HandraiseError("forbidden", message);
}
