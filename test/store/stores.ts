import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, onTestFinished } from "vitest";
import { describePostgres } from "../support/postgres.js";

export function describeStores(name: string, define: (tools: { newStore(): string }) => void) {
  describe(`${name} on SQLite`, () => define({ newStore: newFile }));
  describePostgres(`${name} on PostgreSQL`, define);
}

export function newFile() {
  const folder = mkdtempSync(join(tmpdir(), "handraise-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return join(folder, "store.db");
}
