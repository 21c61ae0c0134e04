import type { Dialect } from "../../contract.js";
import { TENANT } from "./tenants.js";

export function pausedFlowTables(_dialect: Dialect): string {
  return `
CREATE TABLE paused_flows (
  flow TEXT NOT NULL,
  at BIGINT NOT NULL,
  actor TEXT,
  reason TEXT,
  ${TENANT},
  PRIMARY KEY (tenant, flow)
);`;
}
