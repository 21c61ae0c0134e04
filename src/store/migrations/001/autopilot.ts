import type { Dialect } from "../../contract.js";

export function autopilotTables(_dialect: Dialect): string {
  return "";
}
