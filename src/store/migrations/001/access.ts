import type { Dialect } from "../../contract.js";

/**
 * `credentials` holds tokens, sign-in links and sessions, each by the hash of its secret. `parent` is the hash of the
 * token that a session was opened with. `chatdev_sessions` ties a ChatDev client's session to its latest run.
 */
export function accessTables(_dialect: Dialect): string {
  return `
CREATE TABLE credentials (
  id TEXT PRIMARY KEY,
  hash TEXT NOT NULL UNIQUE,
  type TEXT NOT NULL,
  subject TEXT NOT NULL,
  role TEXT NOT NULL,
  label TEXT,
  parent TEXT,
  created_at BIGINT NOT NULL,
  expires_at BIGINT
);

CREATE TABLE chatdev_sessions (
  id TEXT PRIMARY KEY,
  owner TEXT NOT NULL,
  run_id TEXT,
  yaml_file TEXT,
  created_at BIGINT NOT NULL
);
CREATE INDEX chatdev_sessions_of_run ON chatdev_sessions (run_id, created_at);`;
}
