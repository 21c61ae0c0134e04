import type { Dialect } from "../../contract.js";

export function pausedFlowTables(_dialect: Dialect): string {
  return `
CREATE TABLE paused_flows (
  flow TEXT PRIMARY KEY,
  at BIGINT NOT NULL,
  actor TEXT,
  reason TEXT
);`;
}
