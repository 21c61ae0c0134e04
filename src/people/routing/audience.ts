import { fold } from "../../base/words.js";
import type { Audience } from "../../questions/types.js";
import type { Roster } from "../roster-table.js";

export type Description = Exclude<Audience, string | readonly string[]>;

/** A bare name is a person's before it is a group's. One that is neither may be a person who has no profile. */
export function describeAudience(to: Audience, roster: Roster): Description {
  if (to === "best") return { best: true };
  if (typeof to !== "string" && !Array.isArray(to)) return to as Description;
  const names = [to].flat() as string[];
  const isGroup = (name: string): boolean =>
    !roster.has(name) && [...roster.values()].some(({ groups }) => groups.includes(fold(name)));
  const groups = names.filter(isGroup);
  return { people: names.filter((name) => !groups.includes(name)), groups };
}
