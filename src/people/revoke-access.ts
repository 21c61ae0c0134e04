import type { Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { identitiesIn } from "./identities.js";
import type { Roster } from "./roster-table.js";
import type { Person } from "./types.js";

/**
 * Ends for good the tokens, sessions, sign-in links and email links of these people, under any of their names.
 * An agent's token is a program's, even where it bears a person's name.
 */
export async function revokeAccess(
  tx: Transaction,
  { audit }: Foundation,
  people: readonly Person[],
  before: Roster,
): Promise<void> {
  if (people.length === 0) return;
  // The same change may have taken an address away, or added one.
  const rosters = [before, new Map([...before, ...people.map((person) => [person.id, person] as const)])];
  const ids = new Set(people.map(({ id }) => id));
  const isTheirs = (name: string): boolean =>
    rosters.flatMap((roster) => identitiesIn(roster).candidatesFor(name)).some((id) => ids.has(id));
  const credentials = await tx.all<Record<"id" | "type" | "subject" | "role", string>>(
    "SELECT id, type, subject, role FROM credentials WHERE role <> 'agent'",
  );
  for (const { id, type, subject, role } of credentials.filter(({ subject }) => isTheirs(subject))) {
    tx.write("DELETE FROM credentials WHERE id = ?", [id]);
    audit.append(tx, { type: "credential.revoked", data: { id, type, for: subject, role } });
  }
  const holders = await tx.all<{ person: string }>(
    "SELECT DISTINCT person FROM channel_memory WHERE person IS NOT NULL AND revoked = 0",
  );
  for (const { person } of holders.filter(({ person }) => isTheirs(person))) {
    tx.write("UPDATE channel_memory SET revoked = 1 WHERE person = ?", [person]);
  }
}
