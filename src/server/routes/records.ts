import { z } from "zod";
import { ADMINS, type ApiRoute, route } from "../http/route.js";

const count = z.int();
const texts = z.array(z.string());

/** Proving the record, and erasing from it. */
export const recordRoutes: ApiRoute[] = [
  route({
    name: "takeCheckpoint",
    method: "post",
    path: "/v1/audit/checkpoint",
    summary: "Get one line that vouches for the audit log so far, to keep somewhere else",
    roles: ADMINS,
    returns: z.object({ checkpoint: z.string() }),
    handle: async ({ hub }) => ({ checkpoint: await hub.audit.checkpoint() }),
  }),
  route({
    name: "verifyAuditLog",
    method: "post",
    path: "/v1/audit/verify",
    summary: "Check every event, and every question against its events",
    roles: ADMINS,
    body: z.strictObject({ against: z.string().optional().describe("Checkpoints, one on each line.") }),
    size: "content",
    returns: z.object({
      ok: z.boolean(),
      problem: z
        .object({
          code: z.enum(["changed", "removed", "inserted", "seal", "checkpoint", "question"]),
          message: z.string(),
          seq: count.nullable(),
          questionId: z.string().nullable(),
        })
        .nullable(),
      ...{ events: count, unsealed: count, erased: count, pruned: count, questions: count, checkpoints: count },
    }),
    handle: ({ hub, body }) => hub.audit.verify(body),
  }),
  route({
    name: "erase",
    method: "post",
    path: "/v1/erase",
    summary: "Remove the data of one subject, question or run, and keep who decided what and when",
    roles: ADMINS,
    body: z
      .strictObject({
        subject: z.string().describe("As it was given in `subjects`."),
        question: z.string(),
        run: z.string(),
        dryRun: z.boolean(),
        vacuum: z.boolean().describe("Rewrites a SQLite file however large it is, while all writers wait."),
        reason: z.string().describe("For the record. It is kept, so it should not name the subject."),
      })
      .partial(),
    returns: z.object({
      dryRun: z.boolean(),
      ...{ questions: texts, runs: texts, withdrawn: count, cancelled: count },
      rows: z.record(z.string(), count),
      workspaces: texts,
      unreached: texts.describe("Where the data may still be."),
    }),
    handle: ({ hub, body, caller }) => hub.erase({ ...body, by: caller.id }),
  }),
  route({
    name: "deleteLesson",
    method: "delete",
    path: "/v1/lessons/{id}",
    summary: "Delete a lesson for good, with its text in the questions that quote it",
    roles: ADMINS,
    handle: ({ hub, id, caller }) => hub.lessons.delete(id, { by: caller.id }),
  }),
  route({
    name: "deletePerson",
    method: "delete",
    path: "/v1/people/{id}",
    summary: "Deactivate a person, and delete all of them but their id beside what they did",
    roles: ADMINS,
    returns: z.object({ moved: z.array(z.object({ question: z.string(), to: texts })) }),
    handle: ({ hub, id, caller }) => hub.people.delete(id, { by: caller.id }),
  }),
];
