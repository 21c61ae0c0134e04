import type { Dialect } from "../../contract.js";

export function lessonTables(_dialect: Dialect): string {
  return "";
}
