import type { Dialect } from "../../contract.js";
import { TENANT } from "./tenants.js";

/**
 * `events.proof` is described in `proof/event-proof.ts`, and `seals` in `proof/seals.ts`. `earlier_events` has a row
 * from the upgrade until the events of format 1 have their proofs, which takes code.
 *
 * `subjects` says whose data a question or an outermost run holds. It outlives both, as what was learnt from them does.
 */
export function proofTables(_dialect: Dialect): string {
  return `
ALTER TABLE events ADD COLUMN proof TEXT;

CREATE TABLE seals (
  num BIGINT NOT NULL,
  last_seq BIGINT NOT NULL,
  hash TEXT NOT NULL,
  entries TEXT NOT NULL,
  ${TENANT},
  PRIMARY KEY (tenant, num)
);

CREATE TABLE earlier_events (
  last_seq BIGINT NOT NULL,
  ${TENANT}
);

CREATE TABLE subjects (
  subject TEXT NOT NULL,
  holder_id TEXT NOT NULL,
  root_id TEXT,
  ${TENANT},
  PRIMARY KEY (tenant, subject, holder_id)
);
CREATE INDEX subjects_of_holder ON subjects (holder_id);
CREATE INDEX subjects_of_root ON subjects (root_id) WHERE root_id IS NOT NULL;`;
}

export function markEarlierEvents(_dialect: Dialect): string {
  return "INSERT INTO earlier_events (last_seq) SELECT seq FROM events ORDER BY seq DESC LIMIT 1;";
}
