import { fold, wordsOf } from "../../base/words.js";
import type { Person, Subject } from "../types.js";

type Skilled = Pick<Person, "skills">;

/** The roster's skills that a piece of work names, in its topic, tags or words. */
export function skillsNamedIn({ message = "", topic, tags = [] }: Subject, people: readonly Skilled[]): string[] {
  const declared = new Set<string>();
  for (const person of people) for (const skill in person.skills) declared.add(skill);
  if (declared.size === 0) return [];
  const words = new Set([topic ?? "", message, ...tags].flatMap(wordsOf));
  return [...declared].filter((skill) => {
    const parts = wordsOf(skill);
    return (topic && fold(topic) === skill) || (parts.length > 0 && parts.every((part) => words.has(part)));
  });
}

/** Zero for a skill that they have not declared. `skill` is folded, as a profile's skills are. */
export function levelOf({ skills }: Skilled, skill: string): number {
  return Object.hasOwn(skills, skill) ? (skills[skill] as number) : 0;
}
