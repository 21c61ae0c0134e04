import { HandraiseError } from "../base/errors.js";
import { fold } from "../base/words.js";
import type { Identities } from "../questions/directory.js";
import type { Audience } from "../questions/types.js";
import { levelOf } from "./ranking/skills.js";
import { addressKey } from "./roster.js";
import type { Roster } from "./roster-table.js";
import { describeAudience } from "./routing/audience.js";
import type { Person } from "./types.js";

const MOST_LISTED = 20;

/** A roster in memory never changes, so its indexes are built once. */
const built = new WeakMap<Roster, RosterIdentities>();

export function identitiesIn(roster: Roster): RosterIdentities {
  const identities = built.get(roster) ?? new RosterIdentities(roster);
  built.set(roster, identities);
  return identities;
}

/** Says whom a name stands for. Nothing else compares names with the roster. */
class RosterIdentities implements Identities {
  private byAddress: Map<string, string[]> | undefined;
  private byLooseName: Map<string, string[]> | undefined;

  constructor(private readonly roster: Roster) {}

  resolve(name: string): string {
    return this.roster.has(name) ? name : (this.ownerOf(name) ?? name);
  }

  /** The ids of all whom a name could mean. An id or a contact address means one person. */
  candidatesFor(name: string): string[] {
    const id = this.resolve(name);
    if (this.roster.has(id)) return [id];
    this.byLooseName ??= this.index((person) =>
      [person.id, person.name ?? person.id, ...Object.values(person.contacts)].map(loosely),
    );
    return this.byLooseName.get(loosely(name)) ?? [];
  }

  /** An application knows its users by address or name, and a question records its requester by id. */
  requesterNamed(name: string): string {
    const ids = this.candidatesFor(name);
    if (ids.length <= 1) return ids[0] ?? name;
    const listed = ids.slice(0, MOST_LISTED).join(" or ");
    throw new HandraiseError("invalid_question", `The requester "${name}" could be ${listed}. Give their id.`);
  }

  mayBeSame(one: string, other: string): boolean {
    const [a, b] = [this.resolve(one), this.resolve(other)];
    if (a === b) return true;
    // Two profiles are two people, whatever their names, unless one is filed under the other's address.
    if (this.roster.has(a) && this.roster.has(b)) return this.ownerOf(a) === b || this.ownerOf(b) === a;
    const others = this.candidatesFor(b);
    return loosely(a) === loosely(b) || this.candidatesFor(a).some((id) => others.includes(id));
  }

  mayBeDeactivated(name: string): boolean {
    return this.candidatesFor(name).some((id) => this.roster.get(id)?.active === false);
  }

  isWithin(to: Audience, id: string): boolean {
    const { people = [], groups = [], skills = [] } = describeAudience(to, this.roster);
    const person = this.roster.get(id);
    const isListed =
      people.length + groups.length === 0
        ? person !== undefined
        : people.some((name) => this.resolve(name) === id) ||
          groups.some((group) => person?.groups.includes(fold(group)));
    return isListed && skills.every((skill) => person !== undefined && levelOf(person, fold(skill)) > 0);
  }

  boundOf(to: Audience): Audience | undefined {
    const { groups = [], skills = [] } = describeAudience(to, this.roster);
    return groups.length > 0 ? to : skills.length > 0 ? { skills } : undefined;
  }

  /** Two people may have the same handle on different types of channel, and then it names neither. */
  private ownerOf(address: string): string | undefined {
    this.byAddress ??= this.index(({ contacts }) => Object.values(contacts).map(addressKey));
    const owners = this.byAddress.get(addressKey(address));
    return owners?.length === 1 ? owners[0] : undefined;
  }

  private index(keysOf: (person: Person) => string[]): Map<string, string[]> {
    const index = new Map<string, string[]>();
    for (const person of this.roster.values()) {
      for (const key of new Set(keysOf(person))) index.set(key, [...(index.get(key) ?? []), person.id]);
    }
    return index;
  }
}

/** Leaves out what does not make another person: case, spacing, unseen characters, and the trimmings of an address or a mention. */
function loosely(name: string): string {
  const plain = fold(name.replace(/\p{Default_Ignorable_Code_Point}/gu, "")).replace(/\s+/g, " ");
  const address = /<([^<>]+)>$/.exec(plain)?.[1] ?? plain;
  return address.replace(/^(?:mailto:|@)/, "").replace(/^([^+@]+)\+[^@]*@/, "$1@");
}
