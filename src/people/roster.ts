import { HandraiseError } from "../base/errors.js";
import { didYouMean } from "../base/suggest.js";
import { fold } from "../base/words.js";
import { applyChange, deputiesOf, type ProfileChange } from "./profile.js";
import type { Person } from "./types.js";

const MOST_LISTED = 20;

export interface RosterEntry {
  /** Such as `row 7`. */
  where: string;
  change: ProfileChange;
}

export interface RosterFile {
  name: string;
  entries: RosterEntry[];
  ignoredColumns: string[];
}

export interface RosterProblem {
  where: string;
  message: string;
}

export function rosterError(name: string, problems: readonly RosterProblem[]): HandraiseError {
  const lines = problems.slice(0, MOST_LISTED).map(({ where, message }) => `\n  ${where}: ${message}`);
  if (problems.length > MOST_LISTED) lines.push(`\n  and ${problems.length - MOST_LISTED} more`);
  const message = `Nothing was imported from ${name}. Correct it and import it again.${lines.join("")}`;
  return new HandraiseError("invalid_input", message, { details: { problems: problems.slice(0, MOST_LISTED) } });
}

/** The profiles that a file adds or changes. It may give only some contacts, limits and skills, so others are kept. */
export function mergeRoster(known: ReadonlyMap<string, Person>, { name, entries }: RosterFile): Person[] {
  const problems: RosterProblem[] = [];
  const places = new Map<string, string>();
  const changed: Person[] = [];
  for (const { where, change } of entries) {
    const earlier = places.get(change.id);
    if (earlier) problems.push({ where, message: `"${change.id}" is already in ${earlier}. List each person once.` });
    else places.set(change.id, where);
    const before = known.get(change.id);
    const merged = {
      contacts: { ...before?.contacts, ...change.contacts },
      limits: { ...before?.limits, ...change.limits },
      skills: Object.fromEntries(
        Object.entries({ ...before?.skills, ...change.skills }).filter(([, level]) => level > 0),
      ),
    };
    if (!earlier) changed.push(applyChange(before, { ...change, ...merged }));
  }
  for (const { id, message } of conflicts(known, changed)) problems.push({ where: places.get(id) as string, message });
  if (problems.length > 0) throw rosterError(name, problems);
  return changed;
}

/** What is wrong with these profiles among the rest. A shared address would let one person answer as another. */
export function conflicts(
  known: ReadonlyMap<string, Person>,
  changed: readonly Person[],
): { id: string; message: string }[] {
  const changing = new Set(changed.map(({ id }) => id));
  const owners = new Map<string, string>();
  const found: { id: string; message: string }[] = [];
  for (const person of [...[...known.values()].filter(({ id }) => !changing.has(id)), ...changed]) {
    const report = (message: string): void => void (changing.has(person.id) && found.push({ id: person.id, message }));
    for (const [channel, address] of Object.entries(person.contacts)) {
      const owner = owners.get(contactKey(channel, address));
      if (owner) report(`The ${channel} address "${address}" belongs to "${owner}". Give each person their own.`);
      else owners.set(contactKey(channel, address), person.id);
    }
    for (const deputy of deputiesOf(person)) {
      if (deputy === person.id) report(`"${deputy}" cannot be their own deputy. Name somebody else.`);
      if (known.has(deputy) || changing.has(deputy)) continue;
      const hint = found.length < MOST_LISTED ? didYouMean(deputy, [...known.keys(), ...changing]) : "";
      report(`The deputy "${deputy}" is not on the roster.${hint || " Add them first."}`);
    }
  }
  return found;
}

export function contactKey(channel: string, address: string): string {
  return `${fold(channel)}\n${addressKey(address)}`;
}

/** Lower case in ASCII only: a look-alike of an address must not find its owner. */
export function addressKey(address: string): string {
  return address.trim().replace(/[A-Z]/g, (letter) => letter.toLowerCase());
}
