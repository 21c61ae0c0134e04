import { HandraiseError } from "../base/errors.js";
import { isMapping } from "../base/options.js";
import { didYouMean } from "../base/suggest.js";
import { fold } from "../base/words.js";
import { formatHours, parseHours } from "./hours.js";
import type { Leave, Person, PersonLimits } from "./types.js";

/** The level of a skill that is named without one. */
export const USUAL_LEVEL = 0.7;
const LONGEST_NAME = 320;
const MOST_ENTRIES = 500;

export type ProfileChange = { id: string } & Partial<Person>;

const FIELDS: { [Field in keyof Person]: (value: unknown) => Person[Field] } = {
  id: (value) => {
    const id = text("id", value);
    return id === "best" ? refuse('The id "best" is taken: `to: "best"` means the best person. Choose another.') : id;
  },
  name: (value) => (value === null ? null : text("name", value)),
  active: (value) => (typeof value === "boolean" ? value : expected("active", "true or false", value)),
  contacts: (value) =>
    Object.fromEntries(entries("contacts", value).map(([type, address]) => [fold(type), contact(fold(type), address)])),
  channels: (value) => [...new Set(list("channels", value).map((channel) => fold(text("channels", channel))))],
  groups: (value) => [...new Set(list("groups", value).map((group) => fold(text("groups", group))))],
  skills,
  timeZone,
  hours: (value) => (value === null ? null : formatHours(parseHours(text("hours", value)))),
  leave: (value) => list("leave", value).map(leave),
  deputy: (value) => (value === null ? null : text("deputy", value)),
  limits,
};

/** Checks the fields that are given, and puts them in their stored form. */
export function checkProfile(input: unknown): ProfileChange {
  const given = entries("A person", input, Object.keys(FIELDS));
  if (!given.some(([field]) => field === "id")) refuse("A person needs an id.");
  return Object.fromEntries(
    given.map(([field, value]) => [field, FIELDS[field as keyof Person](value)]),
  ) as ProfileChange;
}

export function applyChange(before: Person | undefined, change: ProfileChange): Person {
  const { id } = change;
  return {
    ...{ id, name: null, active: true, contacts: {}, channels: [], groups: [], skills: {} },
    ...{ timeZone: "UTC", hours: null, leave: [], deputy: null, limits: {} },
    ...before,
    ...change,
  };
}

export function deputiesOf(person: Person): string[] {
  return [person.deputy, ...person.leave.map(({ deputy }) => deputy)].filter((deputy) => typeof deputy === "string");
}

function skills(value: unknown): Record<string, number> {
  const levels = Array.isArray(value)
    ? list("skills", value).map((skill) => [skill, USUAL_LEVEL])
    : entries("skills", value);
  return Object.fromEntries(
    levels.map(([skill, level]) => [
      fold(text("skills", skill)),
      typeof level === "number" && level >= 0 && level <= 1
        ? level
        : expected(`The level of "${skill}"`, "a number from 0 to 1", level),
    ]),
  );
}

function contact(type: string, value: unknown): string {
  const address = text(`contacts.${text("contacts", type)}`, value);
  const malformed = type === "email" && !/^[^\s@<>,;]+@[^\s@<>,;]+$/.test(address);
  return malformed ? expected("email", "one address, such as p1@example.com", address) : address;
}

function timeZone(value: unknown): string {
  const name = text("timeZone", value);
  const advice = `Use an IANA name such as "Europe/Paris", or "UTC".`;
  // Intl takes these, but "BST" is Bangladesh to it, and "EST" has no summer time.
  if (/^[a-z]{3,4}$/i.test(name) && !/^(utc|gmt)$/i.test(name))
    refuse(`The time zone "${name}" is ambiguous. ${advice}`);
  try {
    const known = new Intl.DateTimeFormat("en-US", { timeZone: name }).resolvedOptions().timeZone;
    // Intl answers some current names with outdated ones, so only the case is taken from it.
    return fold(known) === fold(name) ? known : name;
  } catch {
    return refuse(`Unknown time zone "${name}".${didYouMean(name, Intl.supportedValuesOf("timeZone"))} ${advice}`);
  }
}

function leave(value: unknown): Leave {
  const given = Object.fromEntries(entries("leave", value, ["from", "until", "deputy"]));
  const [from, until] = [day("leave.from", given.from), day("leave.until", given.until)];
  if (until < from) refuse(`Leave cannot end (${until}) before it starts (${from}).`);
  return given.deputy == null ? { from, until } : { from, until, deputy: text("leave.deputy", given.deputy) };
}

function day(field: string, value: unknown): string {
  const real =
    typeof value === "string" && /^[12]\d{3}-\d\d-\d\d$/.test(value) && new Date(value).toJSON()?.startsWith(value);
  return real ? value : expected(field, "a date written as YYYY-MM-DD", value);
}

function limits(value: unknown): PersonLimits {
  return Object.fromEntries(
    entries("limits", value, ["open", "perHour"]).map(([name, limit]) => [
      name,
      Number.isSafeInteger(limit) && Number(limit) >= 1
        ? limit
        : expected(`limits.${name}`, "a whole number from 1", limit),
    ]),
  );
}

function text(field: string, value: unknown): string {
  if (typeof value !== "string" || value.trim() === "") return expected(field, "text that is not empty", value);
  if (value.length > LONGEST_NAME) refuse(`${field} is longer than ${LONGEST_NAME} characters. Shorten it.`);
  if (/[\p{Cc}\p{Cs}]/u.test(value)) refuse(`${field} holds a line break or control character. Remove it.`);
  return value.trim();
}

function list(field: string, value: unknown): unknown[] {
  if (!Array.isArray(value)) return expected(field, "a list", value);
  return value.length > MOST_ENTRIES ? refuse(`${field} has more than ${MOST_ENTRIES} entries.`) : value;
}

function entries(field: string, value: unknown, known?: readonly string[]): [string, unknown][] {
  if (!isMapping(value)) return expected(field, "an object", value);
  const given = Object.entries(value).filter(([, entry]) => entry !== undefined);
  list(field, given);
  const [unknown] = given.find(([key]) => known && !known.includes(key)) ?? [];
  if (known && unknown !== undefined) {
    refuse(
      `${field} has no field "${unknown}".${didYouMean(unknown, known) || ` The fields are ${known.join(", ")}.`}`,
    );
  }
  return given;
}

function expected(field: string, what: string, value: unknown): never {
  const shown =
    typeof value === "object" && value !== null ? (Array.isArray(value) ? "a list" : "an object") : String(value);
  return refuse(
    `${field} must be ${what}, not ${typeof value === "string" ? JSON.stringify(value.slice(0, 80)) : shown}.`,
  );
}

function refuse(message: string): never {
  throw new HandraiseError("invalid_input", message);
}
