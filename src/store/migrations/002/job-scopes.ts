import type { Dialect } from "../../contract.js";

/** The index holds the scope, so that passing over the jobs of a full share reads no rows. */
const SQLITE_JOBS = `
ALTER TABLE jobs ADD COLUMN scope TEXT NOT NULL DEFAULT '';
DROP INDEX jobs_due;
CREATE INDEX jobs_due ON jobs (task, run_at, scope);`;

/** On PostgreSQL a job's scope is part of the name of its task. */
export function jobScopes({ name }: Dialect): string {
  return name === "sqlite" ? SQLITE_JOBS : "";
}
