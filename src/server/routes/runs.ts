import { z } from "zod";
import { HandraiseError, messageOf } from "../../base/errors.js";
import { didYouMean } from "../../base/suggest.js";
import { loadFirstState } from "../../runs/journal.js";
import type { Program } from "../../runs/program.js";
import type { RunRow } from "../../runs/run-table.js";
import { flowsOfRuns, listRuns } from "../../runs/run-table.js";
import type { Run } from "../../runs/types.js";
import { View } from "../../runs/view.js";
import { takesOnlyTask } from "../chatdev/workflows.js";
import type { ServerContext } from "../http/context.js";
import { longPoll } from "../http/long-poll.js";
import { type ApiRoute, ASKERS, type Call, EVERYONE, route } from "../http/route.js";
import { flow, graph, historyEntry, listOf, pageOf, run, runStatus } from "../schemas/records.js";
import { fields, file, paging, waiting } from "../schemas/requests.js";

const USUAL_WAIT_SECONDS = 30;
const MOST_QUESTIONS_SEARCHED = 200;

function served({ flows }: ServerContext, name: string): Program {
  const program = flows.get(name);
  if (program) return program;
  const hint = didYouMean(name, flows.keys()) || " GET /v1/flows lists those that it does.";
  throw new HandraiseError("not_found", `This server has no flow named ${JSON.stringify(name.slice(0, 80))}.${hint}`);
}

async function describeFlow(program: Program): Promise<z.infer<typeof flow>> {
  const { name, description = null } = program;
  return { name, description, inputSchema: (await program.inputSchema?.()) ?? null, graph: program.graph() };
}

/** Why a flow cannot be loaded names the server's files, so only an admin is told. */
function programOf({ parts, caller }: Call, row: RunRow): Promise<Program> {
  return parts.programs.forRun(row).catch((error: unknown) => {
    const why = caller.role === "admin" ? messageOf(error) : "An admin can see why.";
    throw new HandraiseError("flow_unavailable", `This server does not have the flow "${row.flow}". ${why}`);
  });
}

/** The run once it waits or has ended, or as it is when the time is up. */
async function atRest(call: Call, row: Pick<RunRow, "id" | "owner" | "root_id">, seconds: number): Promise<Run> {
  const { runs } = call.hub;
  await longPoll(call, seconds, (signal) => runs.wait(row.id, { signal }));
  return call.visibility.showRun(await runs.get(row.id), row);
}

/** A run is also found by the questions that it asked, as far as the caller may read them. */
async function searchOf(
  { parts, visibility }: Call,
  search = "",
): Promise<{ text: string; runIds: string[] } | undefined> {
  const text = search.trim().slice(0, 200);
  if (text === "") return undefined;
  const filter = { search: text, status: "all", order: "newest", limit: MOST_QUESTIONS_SEARCHED } as const;
  const scope = { owner: visibility.owner, readableBy: visibility.viewer.reviewer };
  const { items } = await parts.questions.list(filter, scope, { brief: true });
  return { text, runIds: items.flatMap(({ runId }) => runId ?? []) };
}

/** A run keeps only its first state. Its own id is no input, and nor is a field that the flow no longer takes. */
async function inputsOf({ parts }: Call, row: RunRow, program: Program): Promise<Record<string, unknown>> {
  const state = View.empty.with(await loadFirstState(parts.foundation.store, row.id)).state();
  const schema = await program.inputSchema?.();
  const isInput = ([name, value]: [string, unknown]): boolean =>
    value !== row.id && (schema?.additionalProperties !== false || Object.hasOwn(Object(schema.properties), name));
  return Object.fromEntries(Object.entries(state).filter(isInput));
}

export const runRoutes: ApiRoute[] = [
  route({
    name: "listFlows",
    method: "get",
    path: "/v1/flows",
    summary: "List the flows that can be started",
    roles: ASKERS,
    returns: listOf(flow),
    handle: async ({ flows }) => ({ items: await Promise.all([...flows.values()].map(describeFlow)) }),
  }),
  route({
    name: "getFlow",
    method: "get",
    path: "/v1/flows/{name}",
    summary: "Get a flow's input schema and graph",
    roles: ASKERS,
    returns: flow,
    handle: (call) => describeFlow(served(call, call.id)),
  }),
  route({
    name: "startRun",
    method: "post",
    path: "/v1/runs",
    summary: "Start a run. Returns when it first waits or ends, or after `wait` seconds (default 30)",
    roles: ASKERS,
    query: waiting,
    body: z.strictObject({
      flow: z.string(),
      inputs: fields.optional(),
      key: z.string().optional().describe("Starting again with the same key gives the same run."),
      from: z.string().optional().describe("A run whose state this one begins with."),
      subjects: z.array(z.string()).optional().describe("Whose data it holds, so that erase can find it."),
      attachments: z.array(file).optional().describe("Files that go with the task of a ChatDev workflow."),
    }),
    size: "files",
    returns: run,
    status: 201,
    async handle(call) {
      const { parts, visibility, caller, body, query } = call;
      const from = body.from === undefined ? undefined : await visibility.idIn("runs", body.from);
      const program = served(call, body.flow);
      // A workflow's `files` can name any stored attachment.
      const { files } = { ...(from === undefined ? {} : await parts.runs.state(from)), ...body.inputs };
      if (files !== undefined && (await takesOnlyTask(program))) {
        throw new HandraiseError("invalid_input", "A workflow's files go through /api/uploads. Leave files out.");
      }
      const options = { key: body.key, from, attachments: body.attachments, subjects: body.subjects, wait: false };
      const { id } = await parts.runs.start(program, body.inputs, options, caller.subject);
      return atRest(call, { id, root_id: id, owner: caller.subject }, query.wait ?? USUAL_WAIT_SECONDS);
    },
  }),
  route({
    name: "listRuns",
    method: "get",
    path: "/v1/runs",
    summary: "List runs, newest first",
    roles: EVERYONE,
    query: z
      .strictObject({
        status: runStatus,
        flow: z.string(),
        search: z.string().describe("The start of an id, part of a flow's name, or words in a question."),
        ...paging,
      })
      .partial(),
    returns: pageOf(run),
    async handle(call) {
      const { parts, visibility, query } = call;
      await parts.lifecycle.expireOverdue();
      const { items, next } = await listRuns(
        parts.foundation.store,
        query,
        visibility.viewer,
        await searchOf(call, query.search),
      );
      return { items: await Promise.all(items.map((row) => atRest(call, row, 0))), next };
    },
  }),
  route({
    name: "listFlowsOfRuns",
    method: "get",
    path: "/v1/run-flows",
    summary: "List the names of the flows that the caller's runs are of",
    roles: EVERYONE,
    returns: listOf(z.string()),
    handle: async ({ parts, visibility }) => ({
      items: (await flowsOfRuns(parts.foundation.store, visibility.viewer)).map((row) => row.flow),
    }),
  }),
  route({
    name: "getRunSource",
    method: "get",
    path: "/v1/runs/{id}/source",
    summary: "See whether a run keeps the text of a flow's file, and whether the server has another version",
    roles: ASKERS,
    returns: z.object({ isKept: z.boolean(), isServed: z.boolean(), hasChanged: z.boolean() }),
    async handle({ parts, visibility, flows, id }) {
      const row = await visibility.run(id);
      const program = flows.get(row.flow);
      const isKept = row.source_hash !== null;
      return {
        isKept,
        isServed: !!program,
        hasChanged: isKept && !!program && parts.programs.hashOf(program) !== row.source_hash,
      };
    },
  }),
  route({
    name: "restartRun",
    method: "post",
    path: "/v1/runs/{id}/restart",
    summary: "Start a new run of the flow as it is served now, with a failed run's inputs. A repeat gives the same run",
    roles: ASKERS,
    query: waiting,
    returns: run,
    status: 201,
    async handle(call) {
      const { parts, visibility, query } = call;
      const row = await visibility.run(call.id);
      if (row.status !== "failed" || row.parent_id !== null)
        throw new HandraiseError(
          "wrong_status",
          `Run ${row.id} is not an outermost run that has failed, so it cannot be started anew.`,
        );
      const program = served(call, row.flow);
      const options = { key: `restart:${row.id}:${parts.programs.hashOf(program)}`, wait: false };
      // It stays its owner's, for whom its inputs are not masked.
      const { id } = await parts.runs.start(
        program,
        await inputsOf(call, row, program),
        options,
        row.owner ?? undefined,
      );
      return atRest(call, { id, root_id: id, owner: row.owner }, query.wait ?? USUAL_WAIT_SECONDS);
    },
  }),
  route({
    name: "getRun",
    method: "get",
    path: "/v1/runs/{id}",
    summary: "Get a run, or with `wait` wait until it waits or has ended",
    roles: EVERYONE,
    query: waiting,
    returns: run,
    handle: async (call) => atRest(call, await call.visibility.run(call.id), call.query.wait ?? 0),
  }),
  route({
    name: "getRunHistory",
    method: "get",
    path: "/v1/runs/{id}/history",
    summary: "Get one timeline of a run, its questions and its children",
    roles: EVERYONE,
    returns: listOf(historyEntry),
    async handle({ hub, visibility, id }) {
      const row = await visibility.run(id);
      const history = await visibility.showHistory(await hub.runs.history(row.id));
      const data = await visibility.masked(
        history.map((entry) => entry.data),
        row,
      );
      return { items: history.map((entry, index) => ({ ...entry, data: data[index] })) };
    },
  }),
  route({
    name: "getRunGraph",
    method: "get",
    path: "/v1/runs/{id}/graph",
    summary: "Get the graph of the flow that a run started with",
    roles: EVERYONE,
    returns: graph,
    handle: async (call) => (await programOf(call, await call.visibility.run(call.id))).graph(),
  }),
  route({
    name: "getRunState",
    method: "get",
    path: "/v1/runs/{id}/state",
    summary: "Get a run's state",
    roles: ASKERS,
    returns: fields,
    async handle({ hub, visibility, id }) {
      const row = await visibility.run(id);
      return visibility.masked(await hub.runs.state(row.id), row);
    },
  }),
  route({
    name: "retryRun",
    method: "post",
    path: "/v1/runs/{id}/retry",
    summary: "Run a failed step again. Nobody is asked twice",
    roles: ASKERS,
    query: waiting,
    returns: run,
    async handle(call) {
      const row = await call.visibility.run(call.id);
      await call.hub.runs.retry(row.id, { by: call.caller.id, wait: false });
      return atRest(call, row, call.query.wait ?? USUAL_WAIT_SECONDS);
    },
  }),
  route({
    name: "resumeRun",
    method: "post",
    path: "/v1/runs/{id}/resume",
    summary: "Continue an interrupted run. 409 if this server does not have its flow",
    roles: EVERYONE,
    query: waiting,
    returns: run,
    async handle(call) {
      const row = await call.visibility.run(call.id);
      if (row.status === "running" && row.holder === null) await programOf(call, row);
      return atRest(call, row, call.query.wait ?? USUAL_WAIT_SECONDS);
    },
  }),
  route({
    name: "cancelRun",
    method: "post",
    path: "/v1/runs/{id}/cancel",
    summary: "Cancel a run and its children, and withdraw their questions",
    roles: ASKERS,
    body: z.strictObject({ reason: z.string().optional() }),
    returns: run,
    async handle({ hub, visibility, id, body, caller }) {
      const row = await visibility.run(id);
      return visibility.showRun(await hub.runs.cancel(row.id, { ...body, by: caller.id }), row);
    },
  }),
];
