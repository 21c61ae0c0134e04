import { eraseDeliveriesTo } from "../delivery/delivery-table.js";
import { deleteMemoryOf } from "../delivery/memory-table.js";
import { deleteRows } from "../store/catalog.js";
import type { Transaction } from "../store/contract.js";
import { eraseDetails, eventsAboutPerson, PERSON_DELETED } from "../store/proof/event-table.js";
import { applyChange } from "./profile.js";
import type { Roster } from "./roster-table.js";
import type { PeopleContext } from "./routing/router.js";
import { deleteWorkOf } from "./track-record.js";
import type { Person } from "./types.js";

/** The id stays, deactivated, so that nobody answers under it and their grants never decide again. */
type Stored = Person & { isDeleted?: true };

/** The roster as admins know it. */
export function withoutDeleted(roster: Roster): Roster {
  for (const person of roster.values())
    if ((person as Stored).isDeleted) return new Map([...roster].filter(([, one]) => !(one as Stored).isDeleted));
  return roster;
}

/** Removes all that is known of someone who has been deactivated, but for their id beside what they did. */
export async function deletePerson(
  tx: Transaction,
  { foundation, roster }: PeopleContext,
  id: string,
  actor: string | null,
): Promise<void> {
  const remains: Stored = { ...applyChange(undefined, { id }), active: false, isDeleted: true };
  await roster.change(tx, (people) => [remains, ...[...people.values()].flatMap((other) => withoutDeputy(other, id))]);
  deleteWorkOf(tx, id, foundation.clock.now());
  deleteRows(tx, "interruptions", "person", [id]);
  deleteMemoryOf(tx, id);
  eraseDeliveriesTo(tx, id);
  eraseDetails(tx, await eventsAboutPerson(tx, id));
  foundation.audit.append(tx, { type: PERSON_DELETED, actor, data: { person: id } });
}

/** Nothing where they never had this deputy. */
function withoutDeputy(person: Person, id: string): Person[] {
  if (person.id === id || (person.deputy !== id && !person.leave.some(({ deputy }) => deputy === id))) return [];
  const leave = person.leave.map(({ deputy, ...span }) => (deputy === id || !deputy ? span : { ...span, deputy }));
  return [{ ...person, deputy: person.deputy === id ? null : person.deputy, leave }];
}
