import { z } from "zod";
import { HandraiseError, isHandraiseError } from "../../base/errors.js";
import { MOST } from "../../base/fixed-limits.js";
import { formatBytes } from "../../base/limits.js";
import { asStage } from "../../base/long-turns.js";
import { REPORTED_STATUSES } from "../../questions/executions.js";
import { idsOf } from "../../questions/lifecycle.js";
import { sizesOf } from "../../questions/question-table.js";
import type { AnswerInput, AnswerResult, Question } from "../../questions/types.js";
import { batchesThatFit, countThatFit } from "../../store/paging.js";
import { explain } from "../http/dispatch.js";
import { type ApiRoute, ASKERS, type Call, EVERYONE, PEOPLE, route } from "../http/route.js";
import { answerResult, execution, listOf, question, reading, refusedItem } from "../schemas/records.js";
import { answerInput, reply } from "../schemas/requests.js";

async function answer(call: Call, id: string, given: Omit<AnswerInput, "by">): Promise<AnswerResult> {
  const { parts, visibility, caller } = call;
  const channel = caller.via === "token" ? "api" : "inbox";
  const whole = await visibility.idIn("questions", id).catch(async (error: unknown) => {
    if (isHandraiseError(error, "not_found")) await recordStrayAnswer(call, id, channel);
    throw error;
  });
  const result = await parts.answering.answer(whole, { ...given, by: caller.id, channel }, caller.signedInAt);
  return { ...result, question: await visibility.showOne(result.question) };
}

/** An answer to someone else's question goes on record, though its sender is not told that the question exists. */
async function recordStrayAnswer({ parts, caller }: Call, id: string, channel: string): Promise<void> {
  const stored = await parts.lifecycle.load(id).catch(() => undefined);
  if (stored?.id !== id) return;
  const event = { type: "answer.refused", ...idsOf(stored), actor: caller.id, data: { code: "forbidden", channel } };
  await parts.foundation.audit.record(event).catch(() => {});
}

/** Each item stands or falls alone. */
async function inBulk<Item extends { id: string }>(
  call: Call,
  items: readonly Item[],
  act: (item: Item) => Promise<object>,
): Promise<{ items: object[] }> {
  const { store } = call.parts.foundation;
  const ids = await Promise.all(items.map(({ id }) => call.visibility.idIn("questions", id).catch(() => "")));
  const bytesOf = new Map((await sizesOf(store, ids)).map(({ id, bytes }) => [id, bytes]));
  const sizes = items.map((item, at) => ({
    item,
    bytes: (bytesOf.get(ids[at] ?? "") ?? 0) + JSON.stringify(item).length,
  }));
  if (countThatFit(sizes, MOST.bulkBytes) < sizes.length) {
    const message = `Together, these questions and what is said of each are over ${formatBytes(MOST.bulkBytes)}. Send fewer at a time.`;
    throw new HandraiseError("too_large", message, { details: { limit: "bulkBytes" } });
  }
  const attempt = async (item: Item): Promise<object> => {
    try {
      return { id: item.id, ...(await act(item)) };
    } catch (error) {
      return { id: item.id, status: "refused", error: await explain(call, error, call.visibility) };
    }
  };
  // A group shares a commit and a turn of the event loop. Checking data against a schema may be slow, whatever its size.
  const costs = sizes.map(({ item, bytes }) => ({
    item,
    bytes: bytes + ("data" in item || "edited" in item ? MOST.bytesAtOnce : 0),
  }));
  const results: object[] = [];
  for (const group of batchesThatFit(costs, MOST.bytesAtOnce)) {
    results.push(...(await asStage(() => Promise.all(group.map(({ item }) => attempt(item))))));
  }
  return { items: results };
}

/** `POST /v1/questions/{id}/ACTION`, which gives the question back. */
function action<Body>(
  [name, action, summary]: [name: string, action: string, summary: string],
  roles: typeof PEOPLE,
  body: z.ZodObject & z.ZodType<Body>,
  act: (call: Call<unknown, Body>, actor: { by: string; override: boolean }) => Promise<Question>,
): ApiRoute {
  return route<unknown, Body>({
    name,
    method: "post",
    path: `/v1/questions/{id}/${action}`,
    summary,
    roles,
    body,
    returns: question,
    async handle(call) {
      const { visibility, caller } = call;
      const id = await visibility.idIn("questions", call.id);
      return visibility.showOne(await act({ ...call, id }, { by: caller.id, override: caller.role === "admin" }));
    },
  });
}

/** An approval belongs to whoever asked for it, and what its call gave is not masked. */
async function ownQuestion({ visibility, id }: Call): Promise<string> {
  const stored = await visibility.question(id);
  if (visibility.owns(stored)) return stored.id;
  throw new HandraiseError("forbidden", `Only the caller that asked question ${stored.id} can spend its approval.`);
}

const nothing = z.strictObject({});
const note = z.strictObject({ note: z.string().optional() });
const reason = z.strictObject({ reason: z.string().optional() });

export const answerRoutes: ApiRoute[] = [
  route({
    name: "answer",
    method: "post",
    path: "/v1/questions/{id}/answers",
    summary: "Answer a question. 409 if it is settled, with what won",
    roles: PEOPLE,
    body: answerInput,
    size: "files",
    invalid: "invalid_answer",
    returns: answerResult,
    handle: (call) => answer(call, call.id, call.body),
  }),
  route({
    name: "answerMany",
    method: "post",
    path: "/v1/answers",
    summary: "Answer several questions, with a result for each",
    roles: PEOPLE,
    body: z.strictObject({ items: z.array(reply.extend({ id: z.string() })).max(MOST.bulk) }),
    size: "content",
    invalid: "invalid_answer",
    returns: listOf(z.union([answerResult.extend({ id: z.string() }), refusedItem])),
    handle: (call) => inBulk(call, call.body.items, ({ id, ...given }) => answer(call, id, given)),
  }),
  route({
    name: "previewReply",
    method: "post",
    path: "/v1/questions/{id}/preview",
    summary: "See how a reply would be read. Nothing is kept",
    roles: PEOPLE,
    body: z.strictObject({ text: z.string() }),
    returns: reading,
    handle: async ({ hub, visibility, id, body }) =>
      hub.questions.preview(await visibility.idIn("questions", id), body.text),
  }),
  action(
    ["reveal", "reveal", "Get a question without its masks. Each look is on record"],
    PEOPLE,
    nothing,
    (call, actor) => call.hub.questions.reveal(call.id, actor),
  ),
  action(["claim", "claim", "Claim a question, so that nobody repeats the work"], PEOPLE, nothing, (call, { by }) =>
    call.hub.questions.claim(call.id, { by }),
  ),
  action(["release", "release", "Release a claim. An admin may release anyone's"], PEOPLE, nothing, (call, actor) =>
    call.hub.questions.release(call.id, actor),
  ),
  action(["decline", "decline", "Pass a question to whoever is next"], PEOPLE, note, (call, { by }) =>
    call.hub.questions.decline(call.id, { ...call.body, by }),
  ),
  action(
    ["handOver", "hand-over", "Hand a question to someone. An admin may hand over anyone's"],
    PEOPLE,
    note.extend({ to: z.string(), from: z.string().optional() }),
    (call, actor) => call.hub.questions.handOver(call.id, { ...call.body, ...actor }),
  ),
  action(
    ["comment", "comments", "Ask back, or as the asker reply, without deciding"],
    EVERYONE,
    z.strictObject({ text: z.string(), role: z.enum(["reviewer", "asker"]).optional() }),
    ({ hub, id, body, caller }, { by }) => {
      const own = caller.role === "agent" ? "asker" : "reviewer";
      const { text, role = own } = body;
      if (role === own || caller.role === "admin") return hub.questions.comment(id, { by, text, role });
      throw new HandraiseError("forbidden", `${by} can comment only as the ${own}. Leave role out.`);
    },
  ),
  action(["withdraw", "withdraw", "Withdraw a question"], ASKERS, reason, (call, { by }) =>
    call.hub.withdraw(call.id, { ...call.body, by }),
  ),
  route({
    name: "spendApproval",
    method: "post",
    path: "/v1/questions/{id}/spend",
    summary: "Claim the right to act on an approval. Only the first request gets a `claim`",
    roles: ASKERS,
    body: z.strictObject({ within: z.union([z.string(), z.number()]).optional() }),
    returns: z.object({ claim: z.string().nullable(), execution }),
    handle: async (call) => call.parts.executions.spend(await ownQuestion(call), call.body, call.caller.id),
  }),
  route({
    name: "reportExecution",
    method: "post",
    path: "/v1/questions/{id}/report",
    summary: "Record what came of the call that a claim allowed",
    roles: ASKERS,
    body: z.strictObject({ claim: z.string(), status: z.enum(REPORTED_STATUSES), result: z.unknown().optional() }),
    size: "content",
    returns: execution,
    handle: async (call) => call.parts.executions.report(await ownQuestion(call), call.body),
  }),
  route({
    name: "withdrawMany",
    method: "post",
    path: "/v1/withdrawals",
    summary: "Withdraw several questions, with a result for each",
    roles: ASKERS,
    body: reason.extend({ ids: z.array(z.string()).max(MOST.bulk) }),
    returns: listOf(z.union([z.object({ id: z.string(), status: z.literal("withdrawn"), question }), refusedItem])),
    handle(call) {
      const { hub, visibility, caller, body } = call;
      const withdraw = async ({ id, reason }: { id: string; reason?: string }): Promise<object> => ({
        status: "withdrawn",
        question: await hub.withdraw(await visibility.idIn("questions", id), { by: caller.id, reason }),
      });
      const items = body.ids.map((id) => ({ id, reason: body.reason }));
      return inBulk(call, items, withdraw);
    },
  }),
];
