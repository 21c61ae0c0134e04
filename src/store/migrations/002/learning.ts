import type { Dialect } from "../../contract.js";
import { TENANT } from "./tenants.js";

/**
 * `lesson_uses` has a row for each lesson that a question's draft was checked against. `autopilot_snapshots` holds
 * what was learnt from a kind's cases, so whatever removes a case for good must also delete the snapshot.
 */
export function learningTables({ bytes }: Dialect): string {
  return `
CREATE TABLE lesson_uses (
  lesson_id TEXT NOT NULL,
  question_id TEXT NOT NULL,
  applied INTEGER NOT NULL,
  ${TENANT},
  PRIMARY KEY (lesson_id, question_id)
);
CREATE INDEX uses_of_question ON lesson_uses (question_id);

CREATE TABLE autopilot_snapshots (
  kind TEXT NOT NULL,
  generation INTEGER NOT NULL,
  embedder TEXT NOT NULL,
  version INTEGER NOT NULL,
  state ${bytes} NOT NULL,
  ${TENANT},
  PRIMARY KEY (tenant, kind)
);

ALTER TABLE autopilot_kinds ADD COLUMN outcome_ceilings TEXT;
ALTER TABLE autopilot_cases ADD COLUMN verdict TEXT;`;
}
