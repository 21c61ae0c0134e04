import { HandraiseError } from "../../base/errors.js";
import { checkCount, MOST } from "../../base/fixed-limits.js";
import { parseJson } from "../http/body.js";
import { type ApiRoute, ASKERS, type Call, route } from "../http/route.js";

async function handle(call: Call): Promise<Response> {
  const { request, caller, upstreams, parts } = call;
  // The upstreams' credentials are the operator's own, and not for its customers' agents.
  if (parts.foundation.store.tenant)
    throw new HandraiseError("not_found", "This server offers a tenant no MCP servers.");
  const gateway = await upstreams.gatewayFor(call.id, caller.subject);
  if (request.method !== "POST") return gateway.respond(request, undefined);
  const body = await parseJson(await call.readBody("content"), parts.foundation.limits);
  if (Array.isArray(body)) {
    checkCount(body.length, "The batch", MOST.bulk);
    for (const _ of body.slice(1)) call.gatekeeper.count(caller);
  }
  return gateway.respond(request, body);
}

const common = { path: "/mcp/{name}", roles: ASKERS, handle };

export const upstreamRoutes: ApiRoute[] = [
  route({
    ...common,
    name: "callUpstream",
    method: "post",
    summary: "An MCP server from the settings, with each tool call put to the rules and to people",
    returns: "application/json",
    alsoReturns: ["text/event-stream"],
  }),
  route({
    ...common,
    name: "listenToUpstream",
    method: "get",
    summary: "What that server sends unasked, in an MCP session",
    returns: "text/event-stream",
  }),
  route({
    ...common,
    name: "endUpstreamSession",
    method: "delete",
    summary: "End an MCP session",
    returns: "text/plain",
  }),
];
