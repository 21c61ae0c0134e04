import { z } from "zod";
import { ADMINS, type ApiRoute, route } from "../http/route.js";
import { delivery, listOf, pageOf, question } from "../schemas/records.js";
import { fields, paging } from "../schemas/requests.js";
import { attentionRoute } from "./attention.js";

const mode = z.enum(["on", "shadow", "off"]);

export const operationRoutes: ApiRoute[] = [
  attentionRoute,
  route({
    name: "getStats",
    method: "get",
    path: "/v1/stats",
    summary: "Get statistics on questions, people and skills",
    roles: ADMINS,
    query: z
      .strictObject({
        since: z.string().describe("A moment, or a duration before now. Default `30d`."),
        until: z.string(),
        kind: z.string(),
        interval: z.enum(["hour", "day", "week"]),
      })
      .partial(),
    returns: z.looseObject({ total: fields, backlog: fields, timeline: z.array(fields) }),
    handle: ({ hub, query }) => hub.stats(query),
  }),
  route({
    name: "getAutopilot",
    method: "get",
    path: "/v1/autopilot",
    summary: "See where autopilot stands on each kind of question",
    roles: ADMINS,
    query: z.strictObject({ kind: z.string().optional() }),
    returns: listOf(
      z.looseObject({ kind: z.string(), mode, maxError: z.number().nullable(), estimatedError: z.number().nullable() }),
    ),
    handle: async ({ hub, query }) => ({ items: await hub.autopilot.status(query.kind) }),
  }),
  route({
    name: "setAutopilotMode",
    method: "post",
    path: "/v1/autopilot/mode",
    summary: "Switch autopilot for one kind, or for all",
    roles: ADMINS,
    body: z.strictObject({ mode, kind: z.string().optional() }),
    handle: ({ hub, body, caller }) => hub.autopilot.setMode(body.mode, { kind: body.kind, by: caller.id }),
  }),
  route({
    name: "resetAutopilot",
    method: "post",
    path: "/v1/autopilot/reset",
    summary: "Forget all that autopilot has learned about a kind",
    roles: ADMINS,
    body: z.strictObject({ kind: z.string() }),
    handle: ({ hub, body, caller }) => hub.autopilot.reset(body.kind, { by: caller.id }),
  }),
  route({
    name: "listDeliveries",
    method: "get",
    path: "/v1/deliveries",
    summary: "List the messages that channels sent or have yet to send, newest first",
    roles: ADMINS,
    query: z
      .strictObject({
        questionId: z.string(),
        channel: z.string(),
        status: z.enum(["pending", "sent", "failed", "unreachable", "skipped", "undelivered"]),
        ...paging,
      })
      .partial(),
    returns: pageOf(delivery),
    handle: ({ hub, query }) => hub.channels.deliveries(query),
  }),
  route({
    name: "replayDeliveries",
    method: "post",
    path: "/v1/deliveries/replay",
    summary: "Try again whatever matches and has not gone out",
    roles: ADMINS,
    body: z.strictObject({ id: z.string(), questionId: z.string(), channel: z.string() }).partial(),
    returns: listOf(delivery),
    handle: async ({ hub, body }) => ({ items: await hub.channels.replay(body) }),
  }),
  route({
    name: "revokeAnswerLinks",
    method: "post",
    path: "/v1/deliveries/revoke",
    summary: "End the email links and reply addresses of a question, or of a person",
    roles: ADMINS,
    body: z.strictObject({ questionId: z.string(), person: z.string() }).partial(),
    returns: z.object({ revoked: z.int() }),
    handle: async ({ hub, body }) => ({ revoked: await hub.channels.revoke(body) }),
  }),
  route({
    name: "checkChannels",
    method: "post",
    path: "/v1/channels/check",
    summary: "Prove each channel's settings. Nothing is sent",
    roles: ADMINS,
    operatorOnly: true,
    returns: listOf(z.looseObject({ channel: z.string(), ok: z.boolean(), message: z.string() })),
    handle: async ({ hub }) => ({ items: await hub.channels.check() }),
  }),
  route({
    name: "testChannels",
    method: "post",
    path: "/v1/channels/test",
    summary: "Send a real question that expires in an hour",
    roles: ADMINS,
    body: z.strictObject({ channel: z.string(), to: z.string() }).partial(),
    returns: z.object({ question, deliveries: z.array(delivery) }),
    status: 201,
    handle: ({ hub, body }) => hub.channels.test(body),
  }),
];
