import type { Dialect } from "../../contract.js";

/**
 * A process of format 1 checks the format only when it opens the store. One that is still running knows nothing of
 * rules or tenants, so it must fail. Its queries name these columns whenever it reads or stores a question, accepts a
 * token or a session, or on SQLite takes or stores a job. Unlike a trigger, a new name costs nothing afterwards.
 */
export const RETIRED_COLUMNS: ReadonlyArray<[table: string, name: string, newName: string | null]> = [
  ["questions", "deadline_at", "due_at"],
  ["questions", "search", null],
  ["credentials", "parent", "parent_hash"],
  ["jobs", "failures", "failed_tries"],
];

export function retireColumns(dialect: Dialect): string {
  return RETIRED_COLUMNS.filter(([table]) => table !== "jobs" || dialect.name === "sqlite")
    .map(
      ([table, name, newName]) => `ALTER TABLE ${table} ${newName ? `RENAME ${name} TO ${newName}` : `DROP ${name}`};`,
    )
    .join("\n");
}
