import { setMaxListeners } from "node:events";
import { HandraiseError } from "../../base/errors.js";
import { checkCount, MOST } from "../../base/fixed-limits.js";
import type { McpHub } from "../../integrations/mcp/hub.js";
import { toMaskedRecord } from "../../questions/stored-question.js";
import { parseJson } from "../http/body.js";
import { explain } from "../http/dispatch.js";
import { whileConnected } from "../http/long-poll.js";
import { type ApiRoute, ASKERS, type Call, route } from "../http/route.js";

/** The hub as this caller has it through the other routes. The tools wait for and withdraw only what they have read. */
function hubOf(call: Call, signal: AbortSignal): McpHub {
  const { hub, parts, visibility, caller } = call;
  const refuse = async (error: unknown): Promise<never> => {
    const { code, detail } = await explain(call, error, visibility);
    throw new HandraiseError(code, detail);
  };
  return {
    ask: ((question) => parts.questions.ask(question, caller.subject).catch(refuse)) as McpHub["ask"],
    waitFor: (id, limits) => hub.waitFor(id, { ...limits, signal }),
    withdraw: (id, options) => hub.withdraw(id, { ...options, by: caller.id }).catch(refuse),
    questions: {
      get: (id) => visibility.question(id).then(toMaskedRecord, refuse),
      list: (filter) => parts.questions.list(filter, { owner: caller.subject }).catch(refuse),
    },
    lessons: { recall: (request) => hub.lessons.recall(request).catch(refuse) },
  };
}

export const mcpRoutes: ApiRoute[] = [
  route({
    name: "mcp",
    method: "post",
    path: "/mcp",
    summary: "The Model Context Protocol, over Streamable HTTP",
    roles: ASKERS,
    returns: "application/json",
    async handle(call) {
      const { limits } = call.parts.foundation;
      const body = await parseJson(await call.readBody("content"), limits);
      if (Array.isArray(body)) checkCount(body.length, "The batch", MOST.mcpBatch);
      // Each message of a batch counts against the caller's rate.
      if (Array.isArray(body)) for (const _ of body.slice(1)) call.gatekeeper.count(call.caller);
      const { respondToMcp } = await import("../../integrations/mcp/http.js");
      const { signal, release } = whileConnected(call);
      // Each message of a batch may wait on it.
      setMaxListeners(0, signal);
      return respondToMcp(hubOf(call, signal), call.request, body).finally(release);
    },
  }),
];
