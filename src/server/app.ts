import { Hono } from "hono";
import { cors } from "hono/cors";
import { HandraiseError } from "../base/errors.js";
import { underRequest } from "../base/tracing.js";
import type { Caller } from "./access/caller.js";
import { singleSignOnRoutes } from "./access/sso/routes.js";
import { chatDevRoutes } from "./chatdev/routes.js";
import type { Sockets } from "./chatdev/sockets.js";
import type { ServerContext } from "./http/context.js";
import { dispatch, explain } from "./http/dispatch.js";
import { InboxFiles } from "./http/inbox-files.js";
import { Metrics } from "./http/metrics.js";
import { problemResponse, toProblem } from "./http/problems.js";
import type { ApiRoute } from "./http/route.js";
import type { Settings } from "./options.js";
import { accessRoutes } from "./routes/access.js";
import { answerRoutes } from "./routes/answers.js";
import { eventRoutes } from "./routes/events.js";
import { lessonRoutes } from "./routes/lessons.js";
import { mcpRoutes } from "./routes/mcp.js";
import { operationRoutes } from "./routes/operations.js";
import { pausedFlowRoutes } from "./routes/paused-flows.js";
import { peopleRoutes } from "./routes/people.js";
import { pushRoutes } from "./routes/push.js";
import { questionRoutes } from "./routes/questions.js";
import { recordRoutes } from "./routes/records.js";
import { ruleRoutes } from "./routes/rules.js";
import { runRoutes } from "./routes/runs.js";
import { withServiceRoutes } from "./routes/service.js";
import { upstreamRoutes } from "./routes/upstreams.js";

interface Env {
  Bindings: { address: string };
  /** For logs and metrics, which never get the path itself: it may hold a secret. */
  Variables: { route?: string; caller?: Caller };
}

const ROUTES = [
  accessRoutes,
  questionRoutes,
  answerRoutes,
  runRoutes,
  pausedFlowRoutes,
  ruleRoutes,
  lessonRoutes,
  peopleRoutes,
  pushRoutes,
  operationRoutes,
  eventRoutes,
  recordRoutes,
  mcpRoutes,
  upstreamRoutes,
].flat();
const API_PATH = /^\/(v1|api|channels|mcp|ws)(\/|$)/;
/** For any response that has not set its own. */
const SAFE_HEADERS = Object.entries({
  "cache-control": "no-store",
  "content-security-policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
});

/** A host may pass a request on with the base path, or already without it. */
function pathWithin(basePath: string, url: string): string {
  const { pathname } = new URL(url);
  return `${pathname}/`.startsWith(`${basePath}/`) ? pathname.slice(basePath.length) || "/" : pathname;
}

export function createApp(context: ServerContext, settings: Settings, sockets: Sockets): Hono<Env> {
  const { basePath, log, parts } = context;
  const metrics = new Metrics(parts);
  const { oidc } = settings;
  const signOn = oidc ? singleSignOnRoutes(oidc) : [];
  const provider = oidc && (oidc.label ?? "single sign-on");
  const routes = withServiceRoutes(
    [...ROUTES, ...signOn, ...chatDevRoutes(sockets, settings.reviewersRunCode)],
    metrics,
    settings.openMetrics,
  );
  const inbox = settings.inbox === false ? undefined : new InboxFiles(settings.inbox, basePath, provider);
  const app = new Hono<Env>({ getPath: ({ url }) => pathWithin(basePath, url) });

  app.use(async (c, next) => {
    const began = performance.now();
    if (context.closing.aborted) c.res = problemResponse(toProblem(new HandraiseError("closed", "")));
    else await underRequest(c.req.raw.headers, next);
    for (const [name, value] of SAFE_HEADERS) if (!c.res.headers.has(name)) c.res.headers.set(name, value);
    const ms = Math.round((performance.now() - began) * 10) / 10;
    const labels = { method: c.req.method, route: c.get("route") ?? "other", status: c.res.status };
    metrics.observe(labels, ms);
    log.info({ ...labels, ms, caller: c.get("caller")?.id, tenant: c.get("caller")?.tenant }, "request");
  });
  if (settings.origins.length > 0) {
    const exposeHeaders = ["content-disposition", "handraise-media-type", "retry-after"];
    app.use(cors({ origin: [...settings.origins], credentials: true, exposeHeaders }));
  }

  for (const route of routes) {
    app.on(route.method, route.path.replace(/\{\w+\}/, ":id").replace(/\{(\w+)\}/g, ":$1"), async (c) => {
      const incoming = { request: c.req.raw, address: c.env.address };
      const { response, caller } = await dispatch(context, route, incoming, c.req.param("id") ?? "");
      c.set("route", route.path);
      c.set("caller", caller);
      return response;
    });
  }

  // Each channel proves its own requests, by a signature or a link's secret.
  app.all("/channels/*", async (c) => {
    c.set("route", "/channels");
    const response = await context.hub.channels.fetch(c.req.raw);
    // The headers of a redirect cannot be added to.
    return new Response(response.body, response);
  });

  app.all("*", async (c) => {
    const { method, path, raw } = c.req;
    const isPage = (method === "GET" || method === "HEAD") && !API_PATH.test(path);
    return (isPage && (await inbox?.respond(path, raw))) || noSuchRoute(routes, path);
  });
  app.onError(async (error) => problemResponse(await explain(context, error)));
  return app;
}

function noSuchRoute(routes: readonly ApiRoute[], path: string): Response {
  const allow = routes
    .filter((route) => new RegExp(`^${route.path.replace(/\{\w+\}/g, "[^/]+")}$`).test(path))
    .map(({ method }) => method.toUpperCase())
    .join(", ");
  const problem = toProblem(new HandraiseError("not_found", "There is no such route. /openapi.json lists them."));
  if (allow === "") return problemResponse(problem);
  const detail = `This route takes ${allow}.`;
  return problemResponse(
    { ...problem, status: 405, title: "Method Not Allowed", code: "unsupported", detail },
    { allow },
  );
}
