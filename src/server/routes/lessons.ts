import { z } from "zod";
import { HandraiseError, isHandraiseError } from "../../base/errors.js";
import { conflictsOf } from "../../learning/lessons/conflicts.js";
import { loadSoleAuthors } from "../../learning/lessons/lesson-table.js";
import type { Lesson } from "../../learning/lessons/types.js";
import { pageSize } from "../../store/paging.js";
import { ADMINS, type ApiRoute, ASKERS, type Call, PEOPLE, route } from "../http/route.js";
import { lesson, listOf, pageOf } from "../schemas/records.js";
import { names, paging } from "../schemas/requests.js";

function isCaller({ caller }: Call, name: string | null | undefined): boolean {
  return caller.role === "reviewer" && typeof name === "string" && caller.identities.resolve(name) === caller.id;
}

/** A lesson can repeat the question that it came from, so a reviewer has only those drawn from their own feedback. */
function isTheirs(call: Call, { origins }: Lesson): boolean {
  return call.caller.role === "admin" || origins.some(({ by }) => isCaller(call, by));
}

async function show(call: Call, lessons: Lesson[]): Promise<Array<Lesson & { mayChange?: boolean }>> {
  if (call.caller.role === "admin") return lessons;
  if (call.caller.role === "agent") return lessons.map((found) => ({ ...found, origins: [] }));
  const authors = await loadSoleAuthors(
    call.parts.foundation.store,
    lessons.map(({ id }) => id),
  );
  return lessons.map((found) => ({
    ...found,
    origins: found.origins.filter(({ by }) => isCaller(call, by)),
    mayChange: isCaller(call, authors.get(found.id)),
  }));
}

async function showOne(call: Call, found: Lesson): Promise<Lesson> {
  return (await show(call, [found]))[0] as Lesson;
}

/** Feedback that was merged into someone else's lesson gives no right to it, and another's change is not theirs to undo. */
async function checkMayChange(call: Call, ids: readonly string[]): Promise<void> {
  if (call.caller.role === "admin") return;
  const authors = await loadSoleAuthors(call.parts.foundation.store, ids);
  const other = ids.find((id) => !isCaller(call, authors.get(id)));
  if (other === undefined) return;
  const message = `That would change lesson ${other}, which someone else gave or has changed. Ask an admin.`;
  throw new HandraiseError("forbidden", message);
}

async function find(call: Call): Promise<Lesson> {
  if (call.caller.role === "admin") return call.hub.lessons.get(call.id);
  const found = await call.hub.lessons.get(call.id).catch((error: unknown) => {
    if (!isHandraiseError(error, "not_found") && !isHandraiseError(error, "ambiguous_id")) throw error;
  });
  if (found && isTheirs(call, found)) return found;
  throw new HandraiseError("not_found", "There is no lesson with that id that you can see. Give the whole id.");
}

function change(action: "accept" | "retire" | "restore", summary: string): ApiRoute {
  return route({
    name: `${action}Lesson`,
    method: "post",
    path: `/v1/lessons/{id}/${action}`,
    summary,
    roles: PEOPLE,
    returns: lesson,
    async handle(call) {
      const { id, status, replaces } = await find(call);
      await checkMayChange(call, action === "accept" && status === "proposed" ? [id, ...replaces] : [id]);
      return showOne(call, await call.hub.lessons[action](id, { by: call.caller.id }));
    },
  });
}

export const lessonRoutes: ApiRoute[] = [
  route({
    name: "listLessons",
    method: "get",
    path: "/v1/lessons",
    summary: "List lessons, oldest first",
    roles: PEOPLE,
    query: z
      .strictObject({
        status: z.enum([...lesson.shape.status.options, "current", "all"]).describe("Default `current`."),
        kind: z.string(),
        search: z.string(),
        ...paging,
      })
      .partial(),
    returns: pageOf(lesson),
    async handle(call) {
      const size = pageSize(call.query.limit);
      const items: Lesson[] = [];
      let next: string | null | undefined = call.query.cursor;
      do {
        const page = await call.hub.lessons.list({ ...call.query, limit: size - items.length, cursor: next });
        items.push(...page.items.filter((found) => isTheirs(call, found)));
        next = page.next;
      } while (next && items.length < size);
      return { items: await show(call, items), next };
    },
  }),
  route({
    name: "addLesson",
    method: "post",
    path: "/v1/lessons",
    summary: "Add a lesson, active at once",
    roles: ADMINS,
    body: z
      .strictObject({ kind: z.string(), source: z.string(), replaces: names })
      .partial()
      .extend({ text: z.string() }),
    returns: lesson,
    status: 201,
    handle: ({ hub, body, caller }) => hub.lessons.add({ ...body, by: caller.id }),
  }),
  route({
    name: "recallLessons",
    method: "post",
    path: "/v1/lessons/recall",
    summary: "Get the active lessons of a kind that are most relevant to a draft",
    roles: ASKERS,
    body: z
      .strictObject({
        kind: z.union([z.string(), names]),
        query: z.unknown(),
        source: z.string(),
        form: lesson.shape.form,
        limit: z.int(),
      })
      .partial(),
    size: "content",
    returns: listOf(lesson),
    handle: async (call) => ({ items: await show(call, await call.hub.lessons.recall(call.body)) }),
  }),
  route({
    name: "getLesson",
    method: "get",
    path: "/v1/lessons/{id}",
    summary: "Get a lesson",
    roles: PEOPLE,
    returns: lesson,
    handle: async (call) => showOne(call, await find(call)),
  }),
  route({
    name: "getLessonConflicts",
    method: "get",
    path: "/v1/lessons/{id}/conflicts",
    summary: "List the active lessons that a lesson replaces, was replaced by, or says the opposite of",
    roles: PEOPLE,
    returns: z.object({ items: z.array(lesson), unseen: z.int().describe("How many more the caller may not see.") }),
    async handle(call) {
      const all = await conflictsOf(call.parts.foundation.store, await find(call));
      const seen = all.filter((found) => isTheirs(call, found));
      return { items: await show(call, seen), unseen: all.length - seen.length };
    },
  }),
  route({
    name: "editLesson",
    method: "patch",
    path: "/v1/lessons/{id}",
    summary: "Change a lesson's text, or as an admin its kind",
    roles: PEOPLE,
    body: z.strictObject({ text: z.string(), kind: z.string().nullable() }).partial(),
    returns: lesson,
    async handle(call) {
      const { hub, body, caller } = call;
      const { id, kind } = await find(call);
      if (caller.role !== "admin" && body.kind !== undefined && body.kind !== kind) {
        throw new HandraiseError("forbidden", "Only an admin can move a lesson to another kind. Leave kind out.");
      }
      await checkMayChange(call, [id]);
      return showOne(call, await hub.lessons.edit(id, { ...body, by: caller.id }));
    },
  }),
  change("accept", "Put a proposed lesson to use"),
  change("retire", "Take a lesson out of use, or discard a proposed one"),
  change("restore", "Put a retired or superseded lesson back in use"),
];
