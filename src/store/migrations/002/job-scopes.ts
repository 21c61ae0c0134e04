import type { Dialect } from "../../contract.js";

/** `jobs_due` orders each share's jobs, and `scoped_jobs_due` a task's jobs across its tenants. */
const SQLITE_JOBS = `
ALTER TABLE jobs ADD COLUMN scope TEXT NOT NULL DEFAULT '';
DROP INDEX jobs_due;
CREATE INDEX jobs_due ON jobs (task, scope, run_at);
CREATE INDEX scoped_jobs_due ON jobs (task, run_at, scope) WHERE scope <> '';`;

/** On PostgreSQL a job's scope is part of the name of its task. */
export function jobScopes({ name }: Dialect): string {
  return name === "sqlite" ? SQLITE_JOBS : "";
}
