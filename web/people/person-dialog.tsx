import { type ReactNode, useContext, useState } from "react";
import { hasStatus, request } from "../base/api.js";
import { cache, useAction } from "../base/queries.js";
import type { Leave, PersonAtWork } from "../base/records.js";
import { Roster, useMe } from "../base/session.js";
import { isSame } from "../content/compare.js";
import { SchemaForm } from "../forms/schema-form.js";
import type { Schema } from "../forms/values.js";
import { FormDialog } from "../ui/dialog.js";

interface Values {
  id?: string;
  name?: string;
  email?: string;
  groups?: string;
  skills?: Array<{ skill: string; level: number }>;
  mostOpen?: number;
  timeZone?: string;
  hours?: string;
  deputy?: string;
  leave?: Leave[];
}

const text = (description?: string, format?: string): Schema => ({ type: "string", description, format });
const listOf = (properties: Record<string, Schema>, optional: Record<string, Schema> = {}): Schema => ({
  type: "array",
  items: { properties: { ...properties, ...optional }, required: Object.keys(properties) },
});

const FOR_ADMINS: Record<string, Schema> = {
  name: text(),
  email: text(undefined, "email"),
  groups: text("Separated by commas."),
  skills: listOf({
    skill: text(),
    level: { type: "number", default: 0.7, title: "Level, from 0 to 1" },
  }),
  mostOpen: { type: "integer", title: "Most open questions at once" },
};

function valuesOf(person: PersonAtWork): Values {
  const { id, name, contacts, groups, skills, limits, timeZone, hours, deputy, leave } = person;
  return {
    ...{ id, name: name ?? undefined, email: contacts.email, groups: groups.join(", "), mostOpen: limits.open },
    ...{ timeZone, hours: hours ?? undefined, deputy: deputy ?? undefined, leave },
    skills: Object.entries(skills).map(([skill, level]) => ({ skill, level })),
  };
}

/** Only what differs from `before`, so that a form which was open for a while undoes nobody else's change. */
function changeOf(values: Values, before: Values, latest: PersonAtWork | undefined): object {
  const {
    name = null,
    email,
    groups = "",
    skills = [],
    mostOpen,
    timeZone,
    hours = null,
    deputy = null,
    leave = [],
  } = values;
  const names = skills.map(({ skill }) => skill.trim().toLowerCase());
  const repeated = names.find((one, index) => names.indexOf(one) !== index);
  if (repeated) throw new Error(`The skill “${repeated}” is there twice. Remove one of them.`);
  const changes: Record<Exclude<keyof Values, "id">, object> = {
    name: { name },
    email: { contacts: { ...latest?.contacts, email } },
    groups: { groups: groups.split(",").flatMap((group) => group.trim() || []) },
    skills: { skills: Object.fromEntries(skills.map(({ skill, level }) => [skill, level])) },
    mostOpen: { limits: { ...latest?.limits, open: mostOpen } },
    timeZone: { timeZone },
    hours: { hours },
    deputy: { deputy },
    leave: { leave },
  };
  const isChanged = ([field]: [string, object]): boolean =>
    !isSame(values[field as keyof Values], before[field as keyof Values]);
  return Object.assign(
    {},
    ...Object.entries(changes)
      .filter(isChanged)
      .map(([, change]) => change),
  );
}

function find(path: string): Promise<PersonAtWork | undefined> {
  return request<PersonAtWork>("GET", path).catch((error) =>
    hasStatus(error, 404) ? undefined : Promise.reject(error),
  );
}

/** Without a person, it adds one. */
export function PersonDialog({ person, onClose }: { person?: PersonAtWork; onClose(): void }): ReactNode {
  const { isAdmin } = useMe();
  const roster = useContext(Roster);
  const [before] = useState<Values>(() => (person ? valuesOf(person) : {}));
  const [values, setValues] = useState<Values>(() =>
    person ? valuesOf(person) : { timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone },
  );
  const named = [before.deputy, ...(before.leave ?? []).map(({ deputy }) => deputy)];
  const others = roster
    .filter(({ id, active }) => id !== person?.id && (active || named.includes(id)))
    .map(({ id, name, active }) => ({ const: id, title: `${name ?? id}${active ? "" : " (deactivated)"}` }));
  const deputy = (description?: string): Record<string, Schema> =>
    others.length > 0 ? { deputy: { oneOf: others, description } } : {};
  const schema: Schema = {
    required: ["id", "timeZone"],
    properties: {
      ...(!person && { id: text("What questions and tokens call them. It cannot be changed.") }),
      ...(isAdmin && FOR_ADMINS),
      timeZone: text("Such as Europe/Paris."),
      hours: text("Such as mon-fri 09:00-17:00. Blank means any hour."),
      ...deputy("Who is asked during a leave that names nobody else."),
      leave: listOf({ from: text(undefined, "date"), until: text(undefined, "date") }, deputy()),
    },
  };
  const action = useAction(async (_: unknown) => {
    const id = values.id?.trim() ?? "";
    const path = `people/${encodeURIComponent(id)}`;
    if (/^\.{0,2}$/.test(id)) throw new Error("The id needs a letter or a digit.");
    const latest = await find(path);
    if (!person && latest) {
      throw new Error(`${id} is on the roster already, perhaps deactivated. Choose another id.`);
    }
    await request("PUT", path, changeOf(values, before, latest));
    await cache.invalidateQueries();
  }, onClose);
  return (
    <FormDialog
      title={person ? (person.name ?? person.id) : "Add a person"}
      submit="Save"
      action={action}
      onClose={onClose}
    >
      <SchemaForm
        schema={schema}
        label="Person"
        isOneLine
        value={values}
        onChange={(changed) => setValues(changed as Values)}
      />
    </FormDialog>
  );
}
