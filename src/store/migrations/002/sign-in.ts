import type { Dialect } from "../../contract.js";

/** When a session's person last proved to their provider who they are. */
export function signInTimes(_dialect: Dialect): string {
  return "ALTER TABLE credentials ADD COLUMN signed_in_at BIGINT;";
}
