import type { Dialect } from "../../contract.js";

/**
 * `roster` is one row, which every change of a profile and every routing locks. `workload` has a row for each person
 * who still owes an answer; `person` is empty for the channel as a whole.
 */
export function peopleTables({ serial }: Dialect): string {
  return `
CREATE TABLE roster (
  version BIGINT NOT NULL,
  turns BIGINT NOT NULL
);
INSERT INTO roster (version, turns) VALUES (0, 0);

CREATE TABLE people (
  id TEXT PRIMARY KEY,
  version BIGINT NOT NULL,
  active INTEGER NOT NULL,
  profile TEXT NOT NULL
);
CREATE INDEX people_by_version ON people (version);

CREATE TABLE track_record (
  seq ${serial},
  person TEXT NOT NULL,
  question_id TEXT,
  at BIGINT NOT NULL,
  correct INTEGER,
  response_ms BIGINT,
  topic TEXT,
  subject TEXT NOT NULL
);
CREATE INDEX track_record_verdicts ON track_record (question_id) WHERE question_id IS NOT NULL AND correct IS NOT NULL;

CREATE TABLE workload (
  seq ${serial},
  question_id TEXT NOT NULL,
  person TEXT NOT NULL,
  priority INTEGER NOT NULL,
  held TEXT,
  due_at BIGINT,
  UNIQUE (question_id, person)
);
CREATE INDEX workload_of_person ON workload (person, held, priority, seq);

CREATE TABLE interruptions (
  person TEXT NOT NULL,
  at BIGINT NOT NULL
);
CREATE INDEX interruptions_of_person ON interruptions (person, at);

CREATE TABLE routing_alerts (
  cause TEXT PRIMARY KEY,
  at BIGINT NOT NULL
);

CREATE TABLE solutions (
  id TEXT PRIMARY KEY,
  run_id TEXT NOT NULL,
  kind TEXT NOT NULL,
  at BIGINT NOT NULL,
  questions INTEGER NOT NULL,
  summary TEXT
);
CREATE INDEX solutions_by_time ON solutions (at);
CREATE INDEX solutions_helped ON solutions (kind, at) WHERE summary IS NOT NULL;`;
}
