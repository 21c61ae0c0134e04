import { Readable } from "node:stream";
import { z } from "zod";
import { HandraiseError } from "../../base/errors.js";
import type { AuditEvent } from "../../store/audit-log.js";
import { eventStream } from "../events/event-stream.js";
import { whileConnected } from "../http/long-poll.js";
import { ADMINS, type ApiRoute, EVERYONE, route } from "../http/route.js";
import { auditEvent, pageOf } from "../schemas/records.js";
import { paging } from "../schemas/requests.js";

const COLUMNS = ["seq", "at", "type", "questionId", "runId", "actor", "data"] as const;
const MEDIA_TYPES = { jsonl: "application/jsonl", csv: "text/csv; charset=utf-8" };

/** A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. */
function cell(value: unknown): string {
  const text = value === null ? "" : typeof value === "object" ? JSON.stringify(value) : String(value);
  return `"${text.replace(/^\s*[=+\-@＝＋－＠]|^[\t\r]/, "'$&").replaceAll('"', '""')}"`;
}

async function* lines(events: AsyncIterable<AuditEvent>, format: "jsonl" | "csv"): AsyncGenerator<Buffer> {
  // Without the byte order mark, Excel does not read the file as UTF-8.
  if (format === "csv") yield Buffer.from(`\ufeff${COLUMNS.join(",")}\r\n`);
  for await (const event of events) {
    const line = format === "csv" ? `${COLUMNS.map((name) => cell(event[name])).join(",")}\r` : JSON.stringify(event);
    yield Buffer.from(`${line}\n`);
  }
}

export const eventRoutes: ApiRoute[] = [
  route({
    name: "followEvents",
    method: "get",
    path: "/v1/events",
    summary: "Follow the caller's events, from `Last-Event-ID`, from `after`, or from now",
    roles: EVERYONE,
    query: z.strictObject({ after: z.string().optional().describe("The `seq` of the last event seen.") }),
    returns: "text/event-stream",
    async handle(call) {
      const { request, query, caller, feed, gatekeeper, parts } = call;
      const given = request.headers.get("last-event-id") || query.after;
      if (given !== undefined && !/^\d{1,15}$/.test(given)) {
        throw new HandraiseError("invalid_input", "Last-Event-ID and after must be the id of an event: a number.");
      }
      const headers = { "content-type": "text/event-stream", "x-accel-buffering": "no" };
      if (request.method === "HEAD") return new Response(null, { headers });
      // An id from beyond the end, as after a restore, would otherwise silence the stream.
      const after = Math.min(Number(given ?? Number.POSITIVE_INFINITY), await parts.foundation.audit.lastSeq());
      const stillAdmitted = (): Promise<boolean> => gatekeeper.stillAdmits(call, caller);
      const connection = whileConnected(call);
      return new Response(eventStream({ feed, listener: caller, after, connection, stillAdmitted }), { headers });
    },
  }),
  route({
    name: "readAuditLog",
    method: "get",
    path: "/v1/audit",
    summary: "Read the audit log, oldest first: a page of JSON, or all of it as JSON Lines or CSV",
    roles: ADMINS,
    query: z
      .strictObject({
        questionId: z.string(),
        runId: z.string(),
        type: z.string(),
        actor: z.string(),
        format: z.enum(["json", "jsonl", "csv"]),
        ...paging,
      })
      .partial(),
    returns: pageOf(auditEvent),
    alsoReturns: Object.values(MEDIA_TYPES),
    async handle({ parts, query: { format = "json", ...filter } }) {
      const { audit } = parts.foundation;
      // An export reads it too, so that a bad filter is refused before the download begins.
      const page = await audit.list(filter);
      if (format === "json") return page;
      const disposition = `attachment; filename="audit.${format}"`;
      const headers = { "content-type": MEDIA_TYPES[format], "content-disposition": disposition };
      return new Response(Readable.toWeb(Readable.from(lines(audit.all(filter), format))), { headers });
    },
  }),
];
