import type { Dialect } from "../../contract.js";

/**
 * `head` is where a run stands, and `mail` lists the questions and child runs that have ended since it last looked.
 * `fence` goes up whenever the run changes hands, so that an earlier owner's commit fails.
 */
export function runTables({ serial }: Dialect): string {
  return `
CREATE TABLE runs (
  num ${serial},
  id TEXT NOT NULL UNIQUE,
  flow TEXT NOT NULL,
  status TEXT NOT NULL,
  key TEXT,
  fingerprint TEXT,
  parent_id TEXT,
  root_id TEXT NOT NULL,
  owner TEXT,
  source_hash TEXT,
  allow_code INTEGER NOT NULL,
  holder TEXT,
  lease_until BIGINT,
  fence INTEGER NOT NULL,
  mail TEXT NOT NULL,
  wakes_at BIGINT,
  created_at BIGINT NOT NULL,
  updated_at BIGINT NOT NULL,
  error TEXT,
  head TEXT NOT NULL,
  output TEXT
);
CREATE UNIQUE INDEX runs_by_key ON runs (key) WHERE key IS NOT NULL;
CREATE INDEX runs_of_root ON runs (root_id) WHERE parent_id IS NOT NULL;
CREATE INDEX runs_by_status ON runs (status, num);

CREATE TABLE journal (
  run_id TEXT NOT NULL,
  seq INTEGER NOT NULL,
  at BIGINT NOT NULL,
  type TEXT NOT NULL,
  firing INTEGER,
  step TEXT,
  name TEXT,
  data TEXT,
  PRIMARY KEY (run_id, seq)
);

CREATE TABLE sources (
  hash TEXT PRIMARY KEY,
  flow TEXT NOT NULL,
  path TEXT NOT NULL,
  snapshot TEXT NOT NULL
);`;
}
