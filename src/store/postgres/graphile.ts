import type { RunOnceOptions } from "graphile-worker";
import { sha256 } from "../../base/hash.js";
import type { Share } from "../shares.js";
import type { Connections } from "./connections.js";

export type Graphile = typeof import("./graphile-library.js");

/** graphile-worker takes task names of up to 128 characters, and keys of up to 512. */
const LONGEST_NAME = 128;

/** Our whole `Job` travels as the payload, so graphile-worker's task and key need only be distinct, and may be hashes. */
export function jobName(name: string): string {
  return name.length <= LONGEST_NAME ? name : sha256(name);
}

/** Each share is a task of graphile-worker's, so that a worker can be kept to one share. */
export function taskName({ task, scope }: Share): string {
  return scope ? `${scopedPrefix(task)}/${sha256(scope).slice(0, 32)}` : jobName(task);
}

/** What comes before the slash in the names of a task's scoped shares. */
export function scopedPrefix(task: string): string {
  return sha256(task).slice(0, 32);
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
