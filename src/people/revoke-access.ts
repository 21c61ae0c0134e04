import { peopleWithLinks, revokeMemory } from "../delivery/memory-table.js";
import type { Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { deleteCredentials, findCredentials } from "./credential-table.js";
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
  const credentials = await findCredentials(tx, { role: ["admin", "reviewer"] });
  for (const { id, type, subject, role } of credentials.filter(({ subject }) => isTheirs(subject))) {
    deleteCredentials(tx, { id });
    audit.append(tx, { type: "credential.revoked", data: { id, type, for: subject, role } });
  }
  for (const { person } of await peopleWithLinks(tx))
    if (person && isTheirs(person)) await revokeMemory(tx, { person });
}
