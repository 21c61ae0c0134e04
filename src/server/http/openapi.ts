import { OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import { z } from "zod";
import { packageVersion } from "../../base/version.js";
import { SESSION_COOKIE } from "../access/gatekeeper.js";
import { problem } from "../schemas/records.js";
import type { ApiRoute } from "./route.js";

/**
 * OpenAPI 3.1, from the schemas that validate the requests. `x-roles` says who may call each operation, and
 * `x-operator-only` marks those that are only for the default tenant.
 */
export function describeApi(routes: readonly ApiRoute[], basePath: string): unknown {
  const version = packageVersion();
  const app = new OpenAPIHono();
  const registry = app.openAPIRegistry;
  registry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });
  registry.registerComponent("securitySchemes", "session", { type: "apiKey", in: "cookie", name: SESSION_COOKIE });
  for (const route of routes) registry.registerPath(describeRoute(route));
  const info = { title: "Handraise", version, description: "Where an AI agent asks a person." };
  return app.getOpenAPI31Document({ openapi: "3.1.0", info, servers: [{ url: basePath || "/" }] });
}

function describeBody({ body, upload }: ApiRoute): NonNullable<RouteConfig["request"]>["body"] {
  if (body) return { required: !body.safeParse({}).success, content: { "application/json": { schema: body } } };
  if (upload === undefined) return undefined;
  const schema = z.object({ [upload]: z.string().meta({ format: "binary" }) });
  return { required: true, content: { "multipart/form-data": { schema } } };
}

function describeRoute(route: ApiRoute): RouteConfig {
  const { name, method, path, summary, roles, query, returns, alsoReturns = [], status } = route;
  const parameters = [...path.matchAll(/\{(\w+)\}/g)].map(([, parameter]) => [parameter, z.string()]);
  const content = {
    ...(typeof returns === "string" ? { [returns]: {} } : { "application/json": { schema: returns } }),
    ...Object.fromEntries(alsoReturns.map((type) => [type, {}])),
  };
  return {
    operationId: name,
    method,
    path,
    summary,
    tags: [/^\/v1\/([a-z-]+)/.exec(path)?.[1] ?? (path.startsWith("/api/") ? "chatdev" : "service")],
    security: roles === "open" ? [] : [{ token: [] }, { session: [] }],
    "x-roles": roles === "open" ? [] : roles,
    ...(route.operatorOnly && { "x-operator-only": true }),
    request: {
      params: parameters.length === 0 ? undefined : z.object(Object.fromEntries(parameters)),
      query,
      body: describeBody(route),
    },
    responses: {
      [status ?? (returns ? 200 : 204)]: { description: "Done.", ...(returns && { content }) },
      default: { description: "Refused, or failed.", content: { "application/problem+json": { schema: problem } } },
    },
  };
}
