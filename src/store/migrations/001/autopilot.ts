import type { Dialect } from "../../contract.js";

/**
 * A case takes its `num` from its kind's row, and so holds that row's lock: cases commit in order, and a process
 * catches up by reading those above the last it saw. Raising `generation` makes every process learn the kind afresh.
 * A case holds hashed features, not text. In `autopilot_modes`, an empty `kind` stands for every kind.
 */
export function autopilotTables({ bytes }: Dialect): string {
  return `
CREATE TABLE autopilot_kinds (
  kind TEXT PRIMARY KEY,
  generation INTEGER NOT NULL,
  cases BIGINT NOT NULL,
  learned BIGINT NOT NULL,
  decided BIGINT NOT NULL,
  audited BIGINT NOT NULL,
  overruled BIGINT NOT NULL,
  max_error DOUBLE PRECISION NOT NULL,
  shadow INTEGER NOT NULL,
  embedder TEXT NOT NULL
);

CREATE TABLE autopilot_cases (
  kind TEXT NOT NULL,
  num BIGINT NOT NULL,
  question_id TEXT NOT NULL,
  at BIGINT NOT NULL,
  embedder TEXT NOT NULL,
  forecast TEXT,
  label TEXT,
  features ${bytes},
  embedding ${bytes},
  PRIMARY KEY (kind, num)
);

CREATE TABLE autopilot_modes (
  kind TEXT PRIMARY KEY,
  mode TEXT NOT NULL
);`;
}
