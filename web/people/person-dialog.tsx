import { type ReactNode, useState } from "react";
import { hasStatus, request } from "../base/api.js";
import { cache, useAction } from "../base/queries.js";
import type { Leave, PersonAtWork } from "../base/records.js";
import { useMe, useRoster } from "../base/session.js";
import type { Schema } from "../forms/schema.js";
import { SchemaForm } from "../forms/schema-form.js";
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
const listOf = (properties: Record<string, Schema>): Schema => ({
  type: "array",
  items: { properties, required: Object.keys(properties) },
});

const FOR_ADMINS: Record<string, Schema> = {
  name: text(),
  email: text(undefined, "email"),
  groups: text("Separated by commas."),
  skills: listOf({
    skill: text(),
    level: { type: "number", minimum: 0, maximum: 1, default: 0.7, title: "Level, from 0 to 1" },
  }),
  mostOpen: { type: "integer", minimum: 1, title: "Most open questions at once" },
};

function valuesOf(person: PersonAtWork): Values {
  const { id, name, contacts, groups, skills, limits, timeZone, hours, deputy, leave } = person;
  return {
    ...{ id, name: name ?? undefined, email: contacts.email, groups: groups.join(", "), mostOpen: limits.open },
    ...{ timeZone, hours: hours ?? undefined, deputy: deputy ?? undefined, leave },
    skills: Object.entries(skills).map(([skill, level]) => ({ skill, level })),
  };
}

function changeOf(values: Values, person: PersonAtWork | undefined, isAdmin: boolean): object {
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
  const own = { timeZone, hours, deputy, leave };
  if (!isAdmin) return own;
  return {
    ...own,
    name,
    contacts: { ...person?.contacts, email },
    groups: groups.split(",").flatMap((group) => group.trim() || []),
    skills: Object.fromEntries(skills.map(({ skill, level }) => [skill, level])),
    limits: { ...person?.limits, open: mostOpen },
  };
}

function exists(path: string): Promise<boolean> {
  return request("GET", path).then(
    () => true,
    (error) => (hasStatus(error, 404) ? false : Promise.reject(error)),
  );
}

/** Without a person, it adds one. */
export function PersonDialog({ person, onClose }: { person?: PersonAtWork; onClose(): void }): ReactNode {
  const { isAdmin } = useMe();
  const roster = useRoster();
  const [values, setValues] = useState<Values>(() =>
    person ? valuesOf(person) : { timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone },
  );
  const others = roster.filter(({ id }) => id !== person?.id).map(({ id, name }) => ({ const: id, title: name ?? id }));
  const schema: Schema = {
    required: ["id", "timeZone"],
    properties: {
      ...(!person && { id: text("What questions and tokens call them. It cannot be changed.") }),
      ...(isAdmin && FOR_ADMINS),
      timeZone: text("Such as Europe/Paris."),
      hours: text("Such as mon-fri 09:00-17:00. Blank means any hour."),
      deputy: { oneOf: others, description: "Who is asked during leave." },
      leave: listOf({ from: text(undefined, "date"), until: text(undefined, "date") }),
    },
  };
  const action = useAction(async (_: unknown) => {
    const id = values.id?.trim() ?? "";
    const path = `people/${encodeURIComponent(id)}`;
    if (!person && (await exists(path))) {
      throw new Error(`${id} is on the roster already, perhaps deactivated. Choose another id.`);
    }
    await request("PUT", path, changeOf(values, person, isAdmin));
    await cache.invalidateQueries();
  }, onClose);
  return (
    <FormDialog
      title={person ? (person.name ?? person.id) : "Add a person"}
      submit="Save"
      action={action}
      onClose={onClose}
    >
      <SchemaForm schema={schema} label="Person" value={values} onChange={(changed) => setValues(changed as Values)} />
    </FormDialog>
  );
}
