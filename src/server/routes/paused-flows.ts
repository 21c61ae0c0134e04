import { z } from "zod";
import { ADMINS, type ApiRoute, ASKERS, route } from "../http/route.js";
import { listOf } from "../schemas/records.js";

const pausedFlow = z
  .object({ flow: z.string(), pausedAt: z.string(), by: z.string().nullable(), reason: z.string().nullable() })
  .meta({ id: "PausedFlow" });

export const pausedFlowRoutes: ApiRoute[] = [
  route({
    name: "pauseFlow",
    method: "post",
    path: "/v1/flows/{name}/pause",
    summary: "Start no more steps of a flow, in any process. New runs and answers are still stored",
    roles: ADMINS,
    body: z.strictObject({ reason: z.string().optional() }),
    returns: pausedFlow,
    handle: ({ hub, id, body, caller }) => hub.flows.pause(id, { ...body, by: caller.id }),
  }),
  route({
    name: "resumeFlow",
    method: "post",
    path: "/v1/flows/{name}/resume",
    summary: "Let the runs of a paused flow go on. 409 if it is not paused",
    roles: ADMINS,
    returns: z.object({ flow: z.string(), runs: z.int().describe("How many runs were held.") }),
    handle: ({ hub, id, caller }) => hub.flows.resume(id, { by: caller.id }),
  }),
  route({
    name: "listPausedFlows",
    method: "get",
    path: "/v1/paused-flows",
    summary: "List the flows that are paused",
    roles: ASKERS,
    returns: listOf(pausedFlow),
    handle: async ({ hub }) => ({ items: await hub.flows.paused() }),
  }),
];
