import { HandraiseError, messageOf } from "../../base/errors.js";
import { didYouMean } from "../../base/suggest.js";
import { checkProfile, type ProfileChange } from "../profile.js";
import { readDate, readLeave, readLevel, readList, readNumber, readSkills, readYesOrNo } from "./cells.js";

/** Each column, and the headings that it goes by once case, spaces and punctuation are dropped. */
const HEADINGS = {
  id: "id person personid user userid username login handle employeeid",
  name: "name fullname displayname",
  firstName: "firstname givenname",
  lastName: "lastname surname familyname",
  email: "email emailaddress mail workemail",
  slack: "slack slackid slackuser slackuserid slackmemberid",
  channels: "channels channel preferredchannel",
  groups: "groups group teams team",
  skills: "skills skill",
  timeZone: "timezone tz",
  hours: "hours workinghours workhours",
  leave: "leave",
  leaveFrom: "leavefrom leavestart",
  leaveUntil: "leaveuntil leaveto leaveend",
  deputy: "deputy",
  open: "maxopen openlimit limitsopen openatonce",
  perHour: "perhour maxperhour limitsperhour",
  active: "active",
};
const BY_HEADING = new Map(
  Object.entries(HEADINGS).flatMap(([field, names]) => names.split(" ").map((name) => [name, field as Field] as const)),
);

type Field = keyof typeof HEADINGS;

export interface Column {
  heading: string;
  field: Field | "skill" | "contact";
  /** Which skill, or which channel's contact. */
  name?: string;
}

/** Undefined for a heading that means nothing here. */
export function columnOf(heading: string): Column | undefined {
  const field = BY_HEADING.get(bare(heading));
  if (field) return { heading, field };
  const [, prefix, name] = /^(skill|contact)s? ?[:._] ?(.+)$/i.exec(heading.trim()) ?? [];
  return prefix ? { heading, field: prefix.toLowerCase() as "skill" | "contact", name } : undefined;
}

/** A suggestion, if the heading looks like a slip for a known one. */
export function nearHeading(heading: string): string {
  return bare(heading).length < 4 ? "" : didYouMean(bare(heading), BY_HEADING.keys());
}

/** Makes a profile of one row's cells. An empty cell says nothing. `typed` holds fields that need no reading. */
export function profileOf(cells: readonly (readonly [Column, string])[], typed: object = {}): ProfileChange {
  const person: Record<string, unknown> = { ...typed };
  const parts: Partial<Record<Field, string>> = {};
  const merge = (field: string, more: object): void => {
    person[field] = { ...(person[field] as object | undefined), ...more };
  };
  for (const [{ heading, field, name = "" }, cell] of cells) {
    if (cell === "") continue;
    try {
      if (field === "skill") merge("skills", { [name]: readLevel(cell) });
      else if (field === "skills") merge("skills", readSkills(cell));
      else if (field === "contact") merge("contacts", { [name]: cell });
      else if (field === "slack") merge("contacts", { slack: cell });
      else if (field === "email") merge("contacts", { email: cell.replace(/^mailto:|^[^<>]*<(?=.*>$)|>$/gi, "") });
      else if (field === "open" || field === "perHour") merge("limits", { [field]: readNumber(cell) });
      else if (field === "groups" || field === "channels") person[field] = readList(cell);
      else if (field === "active") person.active = readYesOrNo(cell);
      else if (field === "leave") person.leave = readLeave(cell);
      else if (field === "leaveFrom" || field === "leaveUntil") parts[field] = readDate(cell);
      else if (field === "firstName" || field === "lastName") parts[field] = cell;
      else if (field === "hours") person.hours = cell.replaceAll("\n", ", ");
      else person[field] = field === "name" ? cell.replace(/\s+/g, " ") : cell;
    } catch (error) {
      throw new HandraiseError("invalid_input", `${heading}: ${messageOf(error)}`);
    }
  }
  const { firstName, lastName, leaveFrom, leaveUntil } = parts;
  if (firstName || lastName) person.name ??= [firstName, lastName].filter(Boolean).join(" ");
  if (leaveFrom || leaveUntil) {
    person.leave = [
      ...(Array.isArray(person.leave) ? person.leave : []),
      { from: leaveFrom ?? "", until: leaveUntil ?? "" },
    ];
  }
  if (!("id" in person) && !cells.some(([{ field }]) => field === "id")) {
    person.id = (person.contacts as { email?: string } | undefined)?.email?.toLowerCase?.();
  }
  return checkProfile(person);
}

function bare(heading: string): string {
  return heading
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
}
