import type { Dialect } from "../../contract.js";

/**
 * Every change to lessons first raises the one row of `lesson_revision`, and stamps the rows that it changes. Changes
 * thus commit in the order of their stamps, and a process keeps its index fresh by reading those above the last it saw.
 * An empty `kind` stands for every kind. `gist` and `words` are made from `text`, for merging and for recall.
 *
 * `conversations` holds what each agent of a step last knew, so that any process can reply to a reviewer for it.
 */
export function lessonTables({ serial, bytes }: Dialect): string {
  return `
CREATE TABLE lessons (
  num ${serial},
  id TEXT NOT NULL UNIQUE,
  kind TEXT NOT NULL,
  source TEXT,
  form TEXT NOT NULL,
  status TEXT NOT NULL,
  gist TEXT NOT NULL,
  replaces TEXT NOT NULL,
  superseded_by TEXT,
  revision BIGINT NOT NULL,
  created_at BIGINT NOT NULL,
  affirmed_at BIGINT NOT NULL,
  updated_at BIGINT NOT NULL,
  words TEXT NOT NULL,
  text TEXT NOT NULL,
  embedder TEXT,
  embedding ${bytes}
);
CREATE INDEX lessons_by_revision ON lessons (kind, revision);
CREATE INDEX lessons_by_gist ON lessons (gist);

CREATE TABLE lesson_origins (
  lesson_id TEXT NOT NULL,
  question_id TEXT,
  run_id TEXT,
  person TEXT,
  at BIGINT NOT NULL
);
CREATE INDEX origins_of_lesson ON lesson_origins (lesson_id);
CREATE INDEX origins_of_question ON lesson_origins (question_id);

CREATE TABLE lesson_revision (revision BIGINT NOT NULL);
INSERT INTO lesson_revision (revision) VALUES (0);

CREATE TABLE conversations (
  run_id TEXT NOT NULL,
  step TEXT NOT NULL,
  agent TEXT NOT NULL,
  model TEXT NOT NULL,
  transcript TEXT NOT NULL,
  PRIMARY KEY (run_id, step, agent)
);`;
}
