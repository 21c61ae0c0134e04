import { z } from "zod";
import { findLateJobs } from "../../store/health.js";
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
    openMetrics ? openRoute(scrape) : route({ ...scrape, roles: ADMINS, operatorOnly: true }),
    openRoute({
      name: "getHealth",
      method: "get",
      path: "/healthz",
      summary: "200 while the store can be read and written, and otherwise 503",
      returns: z.object({
        status: z.enum(["ok", "degraded"]),
        problems: z.array(z.enum(["jobs_late", "jobs_stalled", "channel_down"])).optional(),
      }),
      async handle({ parts: { foundation, health, dispatcher } }) {
        const fault = await health.storeFault();
        if (fault) throw fault;
        // Answers are still taken, so these are no reason to send requests elsewhere or to restart the server.
        const found = {
          jobs_late: await findLateJobs(foundation.store),
          jobs_stalled: health.stalledTasks(),
          channel_down: dispatcher.channelsDown(),
        };
        const problems = Object.entries(found).flatMap(([name, cases]) => (cases.length > 0 ? name : []));
        return problems.length === 0 ? { status: "ok" } : { status: "degraded", problems };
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
