import { join } from "node:path";
import { describe } from "vitest";
import { tempFolder } from "./hubs.js";
import { describePostgres } from "./postgres.js";

/** Runs the same tests on both databases. Inside a test, `newStore()` gives a location that nothing has used. */
export function describeStores(name: string, define: (tools: { newStore(): string }) => void) {
  describe(`${name} on SQLite`, () => define({ newStore: () => join(tempFolder(), "store.db") }));
  describePostgres(`${name} on PostgreSQL`, define);
}
