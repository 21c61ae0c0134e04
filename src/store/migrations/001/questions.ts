import type { Dialect } from "../../contract.js";

/**
 * `request` is what was asked, and never changes. `progress` is what has happened since. `open_urgency` repeats a
 * restricted question's urgency while it is open, so that a person's own questions are read in order from an index.
 */
export function questionTables({ serial, bytes }: Dialect): string {
  return `
CREATE TABLE questions (
  num ${serial},
  id TEXT NOT NULL UNIQUE,
  status TEXT NOT NULL,
  key TEXT,
  kind TEXT,
  run_id TEXT,
  root_id TEXT,
  owner TEXT,
  restricted INTEGER NOT NULL,
  urgency BIGINT NOT NULL,
  created_at BIGINT NOT NULL,
  deadline_at BIGINT,
  settled_at BIGINT,
  topic TEXT,
  skills TEXT,
  result TEXT,
  answered_by TEXT,
  search TEXT NOT NULL,
  progress TEXT NOT NULL,
  request TEXT NOT NULL
);
CREATE UNIQUE INDEX questions_by_key ON questions (key) WHERE key IS NOT NULL;
CREATE INDEX questions_of_run ON questions (root_id) WHERE root_id IS NOT NULL;
CREATE INDEX questions_open ON questions (num, restricted) WHERE status = 'open';
CREATE INDEX questions_urgent ON questions (restricted, urgency, num) WHERE status = 'open';
CREATE INDEX questions_due ON questions (deadline_at) WHERE status = 'open' AND deadline_at IS NOT NULL;

CREATE TABLE assignments (
  person TEXT NOT NULL,
  question_id TEXT NOT NULL,
  question_num BIGINT NOT NULL,
  open_urgency BIGINT,
  PRIMARY KEY (person, question_id)
);
CREATE INDEX assignments_urgent ON assignments (person, open_urgency, question_num) WHERE open_urgency IS NOT NULL;
CREATE INDEX assignments_of_question ON assignments (question_id);

CREATE TABLE attachments (
  id TEXT PRIMARY KEY,
  question_id TEXT NOT NULL,
  name TEXT NOT NULL,
  media_type TEXT NOT NULL,
  data ${bytes} NOT NULL
);
CREATE INDEX attachments_of_question ON attachments (question_id);`;
}
