import type { Dialect } from "../../contract.js";

export function accessTables(_dialect: Dialect): string {
  return "";
}
