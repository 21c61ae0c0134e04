import { z } from "zod";
import { HandraiseError } from "../../base/errors.js";
import { MOST } from "../../base/fixed-limits.js";
import type { Person, PersonInput } from "../../people/types.js";
import { countOpenByPerson } from "../../questions/question-queries.js";
import type { ServerContext } from "../http/context.js";
import { ADMINS, type ApiRoute, ASKERS, type Call, PEOPLE, route } from "../http/route.js";
import { listOf, person } from "../schemas/records.js";
import { fields, flag, names, options } from "../schemas/requests.js";

/** What reviewers may change of their own profile: when and where they are asked, and never what about. */
const OWN_FIELDS = ["leave", "deputy", "hours", "timeZone", "channels"];

const { to, quorum, priority, requester, deadline } = options;
const moment = z.iso.datetime({ offset: true }).transform((text) => new Date(text));
const subject = z.strictObject({ message: z.string(), topic: z.string(), tags: names, at: moment }).partial();
const personAtWork = z.object({ ...person.shape, load: z.int().describe("Their open questions."), record: fields });

async function withWork({ hub, parts }: ServerContext, people: readonly Person[]): Promise<unknown[]> {
  const rows = await countOpenByPerson(
    parts.foundation.store,
    people.map(({ id }) => id),
  );
  const loads = new Map(rows.map((row) => [row.person, row.n]));
  const describe = async (one: Person): Promise<unknown> => ({
    ...one,
    load: loads.get(one.id) ?? 0,
    record: await hub.people.trackRecord(one.id),
  });
  return Promise.all(people.map(describe));
}

async function ownOrAny({ hub, caller, id }: Call): Promise<Person> {
  if (caller.role === "admin") return hub.people.get(id);
  if (id !== caller.id) throw new HandraiseError("forbidden", "A reviewer can see and change only their own profile.");
  const own = await hub.people.find(id);
  if (own) return own;
  throw new HandraiseError("not_found", `${id} is not on the roster. An admin can add them.`);
}

export const peopleRoutes: ApiRoute[] = [
  route({
    name: "listNames",
    method: "get",
    path: "/v1/names",
    summary: "List those whom a question can be handed to",
    roles: PEOPLE,
    query: z.strictObject({ all: flag.describe("Also those who are deactivated, with `active`.") }).partial(),
    returns: listOf(z.object({ id: z.string(), name: z.string().nullable(), active: z.boolean().optional() })),
    async handle({ hub, query: { all } }) {
      const people = await hub.people.list({ all });
      return { items: people.map(({ id, name, active }) => ({ id, name, ...(all && { active }) })) };
    },
  }),
  route({
    name: "listPeople",
    method: "get",
    path: "/v1/people",
    summary: "List people, each with their load and track record",
    roles: ADMINS,
    query: z.strictObject({ group: z.string(), skill: z.string(), all: flag }).partial(),
    returns: listOf(personAtWork),
    handle: async (call) => ({ items: await withWork(call, await call.hub.people.list(call.query)) }),
  }),
  route({
    name: "findPerson",
    method: "get",
    path: "/v1/contacts",
    summary: "Find who has an address on a type of channel",
    roles: ADMINS,
    query: z.strictObject({ channel: z.string().describe("Such as `email` or `slack`."), address: z.string() }),
    returns: person,
    async handle({ hub, query }) {
      const found = await hub.people.findByContact(query.channel, query.address);
      if (found) return found;
      throw new HandraiseError("not_found", "Nobody on the roster has that address on that channel.");
    },
  }),
  route({
    name: "getPerson",
    method: "get",
    path: "/v1/people/{id}",
    summary: "Get a person. A reviewer can get only themselves",
    roles: PEOPLE,
    returns: personAtWork,
    handle: async (call) => (await withWork(call, [await ownOrAny(call)]))[0],
  }),
  route({
    name: "putPerson",
    method: "put",
    path: "/v1/people/{id}",
    summary: "Add a person, or change the fields given. A reviewer can change their own hours, leave and deputy",
    roles: PEOPLE,
    body: z
      .strictObject({
        ...person.shape,
        skills: z.union([person.shape.skills, names]),
        leave: z.array(person.shape.leave.element.strict()),
        limits: person.shape.limits.strict(),
      })
      .partial(),
    returns: person,
    async handle(call) {
      const { hub, caller, body, id } = call;
      if ((body.id ?? id) !== id)
        throw new HandraiseError("invalid_input", "The id in the body is not that in the path.");
      if (caller.role !== "admin") {
        await ownOrAny(call);
        const barred = Object.keys(body).find((field) => field !== "id" && !OWN_FIELDS.includes(field));
        if (barred) throw new HandraiseError("forbidden", `Only an admin can change ${barred}.`);
      }
      return hub.people.put({ ...body, id } satisfies PersonInput, { by: caller.id });
    },
  }),
  route({
    name: "listLinkableChannels",
    method: "get",
    path: "/v1/channels/linkable",
    summary: "List the channels on which people can link their own accounts",
    roles: PEOPLE,
    returns: listOf(z.object({ name: z.string(), type: z.string().describe("The key in a person's `contacts`.") })),
    handle: async ({ parts }) => ({ items: parts.channels.linkable.map(({ name, type = name }) => ({ name, type })) }),
  }),
  route({
    name: "invitePerson",
    method: "post",
    path: "/v1/people/{id}/invite",
    summary: "Get a one-time code that links a chat account to a person. A reviewer can get only their own",
    roles: PEOPLE,
    body: z.strictObject({ channel: z.string().optional() }),
    returns: z.object({
      channel: z.string(),
      code: z.string(),
      url: z.string().optional(),
      instructions: z.string(),
      expiresAt: z.string(),
    }),
    handle: async (call) => call.hub.channels.invite((await ownOrAny(call)).id, call.body),
  }),
  route({
    name: "deactivatePerson",
    method: "post",
    path: "/v1/people/{id}/deactivate",
    summary: "Stop asking a person, shut them out, and move their open questions",
    roles: ADMINS,
    returns: z.object({ person, moved: z.array(z.object({ question: z.string(), to: names })) }),
    handle: ({ hub, id, caller }) => hub.people.deactivate(id, { by: caller.id }),
  }),
  route({
    name: "importPeople",
    method: "post",
    path: "/v1/people/import",
    summary: "Store all of a CSV, JSON or YAML roster, or none of it",
    roles: ADMINS,
    body: z.strictObject({
      roster: z.string().describe("The file's text."),
      name: z.string().optional().describe("The file's name."),
      dryRun: z.boolean().optional(),
    }),
    size: "content",
    returns: z.object({ added: names, updated: names, ignoredColumns: names }),
    handle: ({ hub, caller, body: { roster, ...options } }) => hub.people.import(roster, { ...options, by: caller.id }),
  }),
  route({
    name: "recordWork",
    method: "post",
    path: "/v1/people/record",
    summary: "Add past work to the track record",
    roles: ADMINS,
    body: z.strictObject({
      items: z
        .array(
          subject.extend({ person: z.string(), correct: z.boolean().optional(), responseMs: z.number().optional() }),
        )
        .meta({ maxItems: MOST.recordedWork }),
    }),
    size: "content",
    handle: ({ hub, body }) => hub.people.record(body.items),
  }),
  route({
    name: "rankPeople",
    method: "post",
    path: "/v1/people/rank",
    summary: "Rank people for a piece of work, best first",
    roles: ADMINS,
    body: subject.extend({ skills: names, among: names }).partial(),
    returns: listOf(z.object({ person: z.string(), score: z.number(), reasons: names })),
    handle: async ({ hub, body }) => ({ items: await hub.people.rank(body) }),
  }),
  route({
    name: "routeQuestion",
    method: "post",
    path: "/v1/people/route",
    summary: "See who would be asked, and why. Nobody is",
    roles: ADMINS,
    body: subject.extend({ to, quorum, priority, requester, deadline }),
    returns: z.object({ assignments: z.array(fields), passedOver: z.array(fields), alert: z.string().nullable() }),
    handle: ({ hub, body }) => hub.people.route(body),
  }),
  route({
    name: "giveVerdict",
    method: "post",
    path: "/v1/questions/{id}/verdict",
    summary: "Say whether a decision turned out right",
    roles: ASKERS,
    body: z.strictObject({ correct: z.boolean(), note: z.string().optional() }),
    handle: async ({ hub, visibility, id, body, caller }) =>
      hub.people.verdict(await visibility.idIn("questions", id), { ...body, by: caller.id }),
  }),
];
