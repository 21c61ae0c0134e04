import { z } from "zod";
import { HandraiseError, isHandraiseError } from "../../base/errors.js";
import { asStage } from "../../base/long-turns.js";
import { loadAttachment } from "../../questions/attachments.js";
import { countOpen, listKinds, type Scope } from "../../questions/list-questions.js";
import { eachOfRoot } from "../../questions/question-table.js";
import { type StoredQuestion, toMaskedRecord, toRecord } from "../../questions/stored-question.js";
import type { QuestionFilter, QuestionInput } from "../../questions/types.js";
import { longPoll } from "../http/long-poll.js";
import { type ApiRoute, ASKERS, type Call, EVERYONE, route } from "../http/route.js";
import { delivery, historyEntry, listOf, pageOf, question, run } from "../schemas/records.js";
import { questionFilter, questionInput, waiting } from "../schemas/requests.js";

/** Every open inbox counts again after each event, so a count must stay cheap. */
const MOST_COUNTED = 10_000;
/** Types that a browser can only draw. SVG is not among them, because it can hold script. */
const PLAIN_IMAGE = /^image\/(png|jpeg|gif|webp|avif)$/;

/** A reviewer's open questions are those that they may answer. Their other lists also hold what they passed on. */
function confined({ caller, visibility }: Call, filter: QuestionFilter): [QuestionFilter, Scope] {
  if (caller.role !== "reviewer") return [filter, { owner: visibility.owner }];
  for (const name of ["answerableBy", "passedOnBy"] as const) {
    if (caller.identities.resolve(filter[name] ?? caller.id) === caller.id) continue;
    throw new HandraiseError("forbidden", `A reviewer lists only their own questions. Leave ${name} out.`);
  }
  const isToDo = (filter.status ?? "open") === "open" && filter.passedOnBy === undefined;
  return isToDo ? [{ ...filter, answerableBy: caller.id }, {}] : [filter, { readableBy: caller.id }];
}

/** Receipts and errors can hold people's addresses. */
async function deliveriesOf({ hub, caller }: Call, id: string): Promise<unknown[]> {
  const deliveries = await hub.questions.deliveries(id);
  if (caller.role === "admin") return deliveries;
  return deliveries.map(({ channel, person, status, attempts, updatedAt }) => ({
    channel,
    person,
    status,
    attempts,
    updatedAt,
    error: null,
  }));
}

/** Keeps nothing of the question in memory. Gives its whole id, since the start of one may become ambiguous meanwhile. */
async function waitWhileOpen(call: Call, seconds: number): Promise<string> {
  const { id, status } = await asStage(() => call.visibility.question(call.id));
  if (status === "open") await longPoll(call, seconds, (signal) => call.parts.questions.waitFor(id, { signal }));
  return id;
}

async function placeInRun({ hub, parts, visibility }: Call, stored: StoredQuestion): Promise<Record<string, unknown>> {
  if (stored.runId === null || stored.rootId === null) return { previous: null, nextId: null, run: null };
  let [previous, nextId]: [StoredQuestion | undefined, string | null] = [undefined, null];
  for await (const draft of eachOfRoot(parts.foundation.store, stored.rootId)) {
    if (!visibility.sees(draft)) continue;
    if (draft.id === stored.asked.previousId) previous = draft;
    if (draft.asked.previousId === stored.id) nextId ??= draft.id;
  }
  const row = { owner: stored.owner, root_id: stored.rootId };
  const { id, flow, status, error } = await visibility.showRun(await hub.runs.get(stored.runId), row);
  return {
    previous: previous ? await visibility.showOne(toMaskedRecord(previous)) : null,
    nextId,
    run: { id, flow, status, error },
  };
}

export const questionRoutes: ApiRoute[] = [
  route({
    name: "ask",
    method: "post",
    path: "/v1/questions",
    summary: "Ask a question",
    roles: ASKERS,
    body: questionInput,
    size: "files",
    invalid: "invalid_question",
    returns: question,
    status: 201,
    handle: ({ parts, body, caller }) => parts.questions.ask(body as QuestionInput, caller.subject),
  }),
  route({
    name: "listQuestions",
    method: "get",
    path: "/v1/questions",
    summary: "List questions",
    roles: EVERYONE,
    query: questionFilter,
    returns: pageOf(question),
    async handle(call) {
      const { parts, visibility } = call;
      const { brief, ...given } = call.query;
      const [filter, scope] = confined(call, given);
      if (filter.runId !== undefined) filter.runId = await visibility.idIn("runs", filter.runId);
      if (filter.key !== undefined) scope.owner = call.caller.subject;
      const { items, next } = await parts.questions.list(filter, scope, { brief });
      return { items: await visibility.show(items), next };
    },
  }),
  route({
    name: "listKinds",
    method: "get",
    path: "/v1/kinds",
    summary: "List the kinds of the questions that a list would give",
    roles: EVERYONE,
    query: questionFilter.pick({ status: true, answerableBy: true, passedOnBy: true }),
    returns: listOf(z.string()),
    async handle(call) {
      const [{ status, ...names }, scope] = confined(call, call.query);
      const [answerableBy, passedOnBy] = [names.answerableBy, names.passedOnBy].map(
        (name) => name && call.caller.identities.resolve(name),
      );
      return { items: await listKinds(call.parts.foundation.store, { status, answerableBy, passedOnBy, ...scope }) };
    },
  }),
  route({
    name: "countQuestions",
    method: "get",
    path: "/v1/counts",
    summary: "Count, up to 10,000, the open questions that the caller sees, those they may answer, and the urgent ones",
    roles: EVERYONE,
    returns: z.object({ open: z.int(), mine: z.int(), urgent: z.int() }),
    async handle({ parts, caller }) {
      await parts.lifecycle.expireOverdue();
      const count = (filter: Parameters<typeof countOpen>[1]): Promise<number> =>
        countOpen(parts.foundation.store, filter, MOST_COUNTED);
      if (caller.role === "agent") return { open: await count({ owner: caller.id }), mine: 0, urgent: 0 };
      const mine = await count({ answerableBy: caller.id });
      const open = caller.role === "admin" ? await count({}) : mine;
      return { open, mine, urgent: await count({ answerableBy: caller.id, onlyUrgent: true }) };
    },
  }),
  route({
    name: "getQuestion",
    method: "get",
    path: "/v1/questions/{id}",
    summary: "Get a question, or with `wait` wait for it to be settled. With `wait`, its asker gets it without masks",
    roles: EVERYONE,
    query: waiting,
    returns: question,
    async handle(call) {
      const { visibility, query } = call;
      const id = query.wait ? await waitWhileOpen(call, query.wait) : call.id;
      const stored = await asStage(() => visibility.question(id));
      return query.wait !== undefined && visibility.owns(stored)
        ? toRecord(stored)
        : visibility.showOne(toMaskedRecord(stored));
    },
  }),
  route({
    name: "getQuestionDetails",
    method: "get",
    path: "/v1/questions/{id}/details",
    summary: "Get a question with its history, deliveries, neighbouring drafts and run",
    roles: EVERYONE,
    returns: z.object({
      question,
      history: z.array(historyEntry),
      deliveries: z.array(delivery),
      previous: z.union([question, z.null()]),
      nextId: z.string().nullable(),
      run: z.object(run.pick({ id: true, flow: true, status: true, error: true }).shape).nullable(),
      mayAnswer: z.boolean(),
    }),
    async handle(call) {
      const { hub, visibility } = call;
      const stored = await asStage(() => visibility.question(call.id));
      return {
        question: await visibility.showOne(toMaskedRecord(stored)),
        history: await visibility.showHistory(await hub.questions.history(stored.id)),
        deliveries: await deliveriesOf(call, stored.id),
        ...(await placeInRun(call, stored)),
        mayAnswer: visibility.mayAnswer(stored),
      };
    },
  }),
  route({
    name: "getQuestionHistory",
    method: "get",
    path: "/v1/questions/{id}/history",
    summary: "List what has happened to a question",
    roles: EVERYONE,
    returns: listOf(historyEntry),
    handle: async ({ hub, visibility, id }) => ({
      items: await visibility.showHistory(await hub.questions.history(await visibility.idIn("questions", id))),
    }),
  }),
  route({
    name: "getQuestionDeliveries",
    method: "get",
    path: "/v1/questions/{id}/deliveries",
    summary: "List the messages sent about a question",
    roles: EVERYONE,
    returns: listOf(delivery),
    handle: async (call) => ({ items: await deliveriesOf(call, await call.visibility.idIn("questions", call.id)) }),
  }),
  route({
    name: "getAttachment",
    method: "get",
    path: "/v1/attachments/{id}",
    summary: "Download an attachment. `Handraise-Media-Type` has the type that it was given",
    roles: EVERYONE,
    returns: "application/octet-stream",
    async handle({ parts, visibility, id }) {
      const file = await loadAttachment(parts.foundation.store, id).catch((error: unknown) => {
        if (!isHandraiseError(error, "not_found")) throw error;
      });
      if (!file || (await visibility.seenAmong([file.questionId])).size === 0) {
        throw new HandraiseError("not_found", "There is no attachment with that id that you can see.");
      }
      const name = encodeURIComponent(file.name).replace(/['()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
      const headers = {
        "content-type": PLAIN_IMAGE.test(file.mediaType) ? file.mediaType : "application/octet-stream",
        "content-disposition": `attachment; filename="${file.name.replace(/[^\w .-]/g, "_")}"; filename*=UTF-8''${name}`,
        "handraise-media-type": file.mediaType.replace(/\s+/g, " "),
      };
      return new Response(file.data, { headers });
    },
  }),
];
