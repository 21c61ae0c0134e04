import type { Dialect } from "../../contract.js";

/** On PostgreSQL the jobs are graphile-worker's. */
const SQLITE_JOBS = `
CREATE TABLE jobs (
  key TEXT PRIMARY KEY,
  task TEXT NOT NULL,
  payload TEXT NOT NULL,
  run_at BIGINT NOT NULL,
  failures INTEGER NOT NULL,
  claim TEXT
) WITHOUT ROWID;
CREATE INDEX jobs_due ON jobs (task, run_at);`;

export function sharedTables({ name, serial }: Dialect): string {
  return `
CREATE TABLE events (
  seq ${serial},
  at BIGINT NOT NULL,
  type TEXT NOT NULL,
  question_id TEXT,
  run_id TEXT,
  actor TEXT,
  data TEXT
);
CREATE INDEX events_of_question ON events (question_id) WHERE question_id IS NOT NULL;
CREATE INDEX events_of_run ON events (run_id) WHERE run_id IS NOT NULL;
${name === "sqlite" ? SQLITE_JOBS : ""}`;
}
