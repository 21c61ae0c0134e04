import { renderHold } from "../channels/terminal/render.js";
import type { Person, Route } from "../people/types.js";

const MOST_PASSED_OVER = 10;

export function describeRoute({ assignments, passedOver, alert }: Route): string {
  const entry = (title: string, reasons: readonly string[]): string[] => [
    `  ${title}`,
    ...reasons.map((reason) => `    - ${reason}`),
  ];
  const unlisted = passedOver.length - MOST_PASSED_OVER;
  return [
    ...(alert ? [`Alert: ${alert}`] : []),
    assignments.length > 0 ? "Would ask:" : "Would ask nobody.",
    ...assignments.flatMap(({ person, reasons, held }) => entry(person + renderHold(held), reasons)),
    ...(passedOver.length > 0 ? ["Passed over:"] : []),
    ...passedOver.slice(0, MOST_PASSED_OVER).flatMap(({ person, reasons }) => entry(person, reasons)),
    ...(unlisted > 0 ? [`  and ${unlisted} more, whom --json lists`] : []),
  ].join("\n");
}

export function describeSkills({ skills }: Person): string {
  return Object.entries(skills)
    .map(([skill, level]) => `${skill}:${level}`)
    .join(", ");
}

export function describePerson(person: Person): string {
  const { id, name, active, contacts, channels, groups, timeZone, hours, leave, deputy, limits } = person;
  const fields: Array<[string, string | null | undefined]> = [
    ...Object.entries(contacts),
    ["channels", channels.join(", ")],
    ["groups", groups.join(", ")],
    ["skills", describeSkills(person)],
    ["hours", `${hours ?? "always"} (${timeZone})`],
    ["leave", leave.map((span) => `${span.from}..${span.until}${span.deputy ? ` (${span.deputy})` : ""}`).join(", ")],
    ["deputy", deputy],
    [
      "limits",
      [limits.open && `${limits.open} open at once`, limits.perHour && `${limits.perHour} an hour`]
        .filter(Boolean)
        .join(", "),
    ],
  ];
  const lines = fields.filter(([, value]) => value).map(([label, value]) => `  ${label.padEnd(9)} ${value}`);
  return [`${id}${name ? ` (${name})` : ""}${active ? "" : ", deactivated"}`, ...lines].join("\n");
}
