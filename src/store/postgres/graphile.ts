import { createHash } from "node:crypto";
import type { RunOnceOptions } from "graphile-worker";
import type { Connections } from "./connections.js";

export type Graphile = typeof import("./graphile-library.js");

/** graphile-worker takes task names of up to 128 characters, and keys of up to 512. */
const LONGEST_NAME = 128;

/** Our whole `Job` travels as the payload, so graphile-worker's task and key need only be distinct, and may be hashes. */
export function jobName(name: string): string {
  return name.length <= LONGEST_NAME ? name : createHash("sha256").update(name).digest("hex");
}

export function graphileOptions({ Logger }: Graphile, schema: string): RunOnceOptions {
  // Its faults reach us as errors, and are reported in our own words.
  return { schema, noHandleSignals: true, logger: new Logger(() => () => {}) };
}

/** Loads the library, which only a migration and a due job need, and brings its tables up to date. */
export async function loadGraphile({ pool, address }: Connections): Promise<Graphile> {
  const graphile = await import("./graphile-library.js");
  await graphile.runMigrations({ ...graphileOptions(graphile, address.jobSchema), pgPool: pool });
  return graphile;
}
