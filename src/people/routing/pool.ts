import { didYouMean } from "../../base/suggest.js";
import { fold } from "../../base/words.js";
import type { Audience } from "../../questions/types.js";
import { identitiesIn } from "../identities.js";
import type { Roster } from "../roster-table.js";
import { type Description, describeAudience } from "./audience.js";

export interface Candidate {
  id: string;
  /** How the audience comes to include them; absent where it is the whole roster. */
  reason?: string;
  named: boolean;
}

/** Who an audience describes, before anything is known of their time. */
export interface Pool {
  candidates: Candidate[];
  /** Required of every candidate. */
  skills: string[];
  /** Whether only the best are asked, and not all. */
  best: boolean;
  /** What is wrong with its names. */
  problems: string[];
}

export function poolOf(to: Audience, roster: Roster): Pool {
  const { people = [], groups = [], skills = [] } = describeAudience(to, roster);
  const candidates = new Map<string, Candidate>();
  const problems: string[] = [];
  for (const id of people.map((name) => identitiesIn(roster).resolve(name))) {
    candidates.set(id, { id, reason: "is named in the question", named: true });
    if (roster.size > 0 && !roster.has(id)) problems.push(`"${id}" is not on the roster.${hint(id, roster)}`);
  }
  for (const group of groups.map(fold)) {
    const members = [...roster.values()].filter((person) => person.groups.includes(group));
    if (members.length === 0) problems.push(`The group "${group}" has no members.${hint(group, roster)}`);
    for (const { id } of members) {
      if (!candidates.has(id)) candidates.set(id, { id, reason: `is in the group ${group}`, named: false });
    }
  }
  const isOpen = people.length + groups.length === 0;
  if (isOpen) for (const { id, active } of roster.values()) if (active) candidates.set(id, { id, named: false });
  if (isOpen && roster.size === 0) problems.push("The roster is empty.");
  return {
    candidates: [...candidates.values()],
    skills: skills.map(fold),
    best: isBestOnly(to),
    problems,
  };
}

/** An audience that names no people or groups is the whole roster, of which only the best are asked. */
export function isBestOnly(to: Audience): boolean {
  if (typeof to === "string" || Array.isArray(to)) return to === "best";
  const { best, people = [], groups = [] } = to as Description;
  return best ?? people.length + groups.length === 0;
}

/** Where the next best person is looked for. It never leaves the groups and skills that the question asks for. */
export function nextBestWithin(to: Audience | undefined, roster: Roster): Audience {
  const described = to === undefined ? {} : describeAudience(to, roster);
  const isBounded = described.best || (described.groups?.length ?? 0) > 0;
  return isBounded ? { ...described, best: true } : { skills: described.skills, best: true };
}

function hint(name: string, roster: Roster): string {
  return didYouMean(name, new Set([...roster.values()].flatMap(({ id, groups }) => [id, ...groups])));
}
