import { z } from "zod";
import type { Metrics } from "../http/metrics.js";
import { ADMINS, type ApiRoute, openRoute, route } from "../http/route.js";
import { fields } from "../schemas/requests.js";

/** Health, metrics, and the description of `others` and of these. */
export function withServiceRoutes(others: readonly ApiRoute[], metrics: Metrics, openMetrics: boolean): ApiRoute[] {
  let description: Promise<unknown> | undefined;
  const scrape = {
    name: "getMetrics",
    method: "get",
    path: "/metrics",
    summary: "Metrics for Prometheus",
    returns: "text/plain",
    handle: async (): Promise<Response> =>
      new Response(await metrics.text(), { headers: { "content-type": metrics.contentType } }),
  } as const;
  const routes: ApiRoute[] = [
    ...others,
    openMetrics ? openRoute(scrape) : route({ ...scrape, roles: ADMINS }),
    openRoute({
      name: "getHealth",
      method: "get",
      path: "/healthz",
      summary: "200 while the store answers, and otherwise 503",
      returns: z.object({ status: z.literal("ok") }),
      async handle({ parts }) {
        await parts.foundation.audit.lastSeq();
        return { status: "ok" };
      },
    }),
    openRoute({
      name: "getOpenApi",
      method: "get",
      path: "/openapi.json",
      summary: "This document",
      returns: fields,
      handle({ basePath }) {
        description ??= import("../http/openapi.js").then(({ describeApi }) => describeApi(routes, basePath));
        return description;
      },
    }),
  ];
  return routes;
}
