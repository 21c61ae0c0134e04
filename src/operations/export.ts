import { createWriteStream } from "node:fs";
import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { isoTime } from "../base/clock.js";
import { HandraiseError, isHandraiseError, messageOf } from "../base/errors.js";
import { questionIdsAmong } from "../questions/question-table.js";
import { lastSerial, listTables, pagesOf, type Row, storedJobs } from "../store/catalog.js";
import type { Job, Reader, Store } from "../store/contract.js";
import { STORE_FORMAT } from "../store/migrations/index.js";
import { readAcrossTenants } from "../store/tenants.js";
import { writeNewFile } from "./new-file.js";

/** The lines of an export, in this order. `end` counts the rows and jobs, so that a file that was cut short is noticed. */
export type ExportLine =
  | { handraise: "export"; format: number; at: string }
  | { table: string; row: Record<string, string | number | null> }
  | { table: string; lastSerial: number }
  | { job: Job }
  | { end: number };

/** How much an export or an import held. */
export interface RowCounts {
  /** By table. */
  rows: Record<string, number>;
  jobs: number;
}

function totalOf({ rows, jobs }: RowCounts): number {
  return Object.values(rows).reduce((sum, count) => sum + count, jobs);
}

/** Writes the whole store, or all of a named tenant, as JSON Lines, as it was at one moment, to a new file or a stream that is left open. */
export async function exportStore(store: Store, target: string | Writable): Promise<RowCounts> {
  const write = (stream: Writable, end: boolean): Promise<RowCounts> =>
    store.snapshot(async (snapshot) => {
      const counts: RowCounts = { rows: {}, jobs: 0 };
      await pipeline(linesOf(snapshot, store.clock.now(), counts), stream, { end });
      return counts;
    });
  if (typeof target === "string") return writeNewFile(target, (temporary) => write(createWriteStream(temporary), true));
  try {
    const counts = await write(target, false);
    // A stream that is left open is not waited for, and its last lines may yet fail.
    await new Promise<void>((resolve, reject) => target.write("", (error) => (error ? reject(error) : resolve())));
    return counts;
  } catch (error) {
    if (isHandraiseError(error)) throw error;
    const message = `The export was cut short (${messageOf(error)}), and cannot be imported. Check where its output goes.`;
    throw new HandraiseError("aborted", message, { cause: error });
  }
}

async function* linesOf(snapshot: Reader, now: number, counts: RowCounts): AsyncGenerator<string> {
  yield toLine({ handraise: "export", format: STORE_FORMAT, at: isoTime(now) });
  for (const table of await listTables(snapshot)) {
    let count = 0;
    for await (const page of pagesOf(snapshot, table)) {
      for (const row of page) yield toLine({ table: table.name, row: withBase64(row) });
      count += page.length;
    }
    counts.rows[table.name] = count;
    if (table.serial) yield toLine({ table: table.name, lastSerial: await lastSerial(snapshot, table) });
  }
  for (const { task, scope, key, payload, runAt, failures } of await jobsOf(snapshot)) {
    counts.jobs++;
    yield toLine({ job: { task, scope, key, payload, runAt, failures } });
  }
  yield toLine({ end: totalOf(counts) });
}

/** A channel serves all tenants, so its jobs, such as a reply that is still to be read, belong to one only by their question. */
async function jobsOf(snapshot: Reader): Promise<Job[]> {
  const jobs = await storedJobs(readAcrossTenants(snapshot));
  if (!snapshot.tenant) return jobs;
  const questionsOf = ({ scope, payload }: Job): string[] => (scope ? [] : questionIdsIn(payload));
  const own = new Set((await questionIdsAmong(snapshot, {}, jobs.flatMap(questionsOf))).map(({ id }) => id));
  return jobs.filter((job) => job.scope === snapshot.tenant || questionsOf(job).some((id) => own.has(id)));
}

/** Goes by the field's name, so that no text which someone typed can pass for an id. */
function questionIdsIn(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([name, inner]) =>
    name === "questionId" && typeof inner === "string" ? [inner] : questionIdsIn(inner),
  );
}

function toLine(line: ExportLine): string {
  // Some line readers, Node's among them, also break at the Unicode separators.
  return `${JSON.stringify(line).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029")}\n`;
}

function withBase64(row: Row): Record<string, string | number | null> {
  return Object.fromEntries(
    Object.entries(row).map(([name, value]) => [
      name,
      value instanceof Uint8Array ? Buffer.from(value).toString("base64") : value,
    ]),
  );
}
