import type { Dialect } from "../../contract.js";
import { splitIndex, TENANT, tenantIndex } from "./tenants.js";

/**
 * `policy` has one row for a tenant once its rules or the switch have been set, and every change of either locks it. A question's
 * transaction relies on `revision` being NOT NULL: see `requireRevision`.
 */
export function ruleTables({ serial }: Dialect): string {
  return `
CREATE TABLE policy (
  id INTEGER NOT NULL,
  revision BIGINT NOT NULL,
  version BIGINT NOT NULL,
  paused TEXT,
  ${TENANT},
  PRIMARY KEY (tenant, id)
);

CREATE TABLE rule_versions (
  version BIGINT NOT NULL,
  at BIGINT NOT NULL,
  actor TEXT,
  record TEXT NOT NULL,
  ${TENANT},
  PRIMARY KEY (tenant, version)
);

CREATE TABLE rule_checks (
  num ${serial},
  question_id TEXT NOT NULL UNIQUE,
  rule TEXT NOT NULL,
  version BIGINT NOT NULL,
  agreed INTEGER NOT NULL,
  ${TENANT}
);
${splitIndex("rule_checks_of_rule", "rule_checks", "rule, num")}

CREATE TABLE grants (
  num ${serial},
  id TEXT NOT NULL UNIQUE,
  question_id TEXT NOT NULL,
  person TEXT NOT NULL,
  kind TEXT NOT NULL,
  asker TEXT NOT NULL,
  terms TEXT NOT NULL,
  uses INTEGER,
  used INTEGER NOT NULL,
  created_at BIGINT NOT NULL,
  expires_at BIGINT NOT NULL,
  revoked_at BIGINT,
  revoked_by TEXT,
  ${TENANT}
);
${splitIndex("grants_of_kind", "grants", "kind, asker, expires_at")}

CREATE TABLE automatic_decisions (
  num ${serial},
  question_id TEXT NOT NULL UNIQUE,
  source TEXT NOT NULL,
  kind TEXT,
  decider TEXT,
  version BIGINT,
  person TEXT,
  verdict TEXT NOT NULL,
  review TEXT,
  ${TENANT}
);
${splitIndex("automatic_decisions_by_decider", "automatic_decisions", "decider, num", "decider IS NOT NULL")}
${tenantIndex("tenant_automatic_decisions_by_num", "automatic_decisions", "num")}`;
}

/** In format 1, `result` is `expired` also for a question that its deadline decided. */
export function earlierAutomaticDecisions(_dialect: Dialect): string {
  return `
INSERT INTO automatic_decisions (question_id, source, kind, verdict)
SELECT id, CASE result WHEN 'autopilot' THEN 'autopilot' ELSE 'default' END, kind, 'none' FROM questions
WHERE status = 'decided' AND result IN ('autopilot', 'expired') ORDER BY settled_at, num;`;
}
