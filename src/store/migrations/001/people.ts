import type { Dialect } from "../../contract.js";

export function peopleTables(_dialect: Dialect): string {
  return "";
}
