// npx tsx bench/upgrade.ts [--postgres] [--questions 200000]
import { copyFileSync, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import Sqlite from "better-sqlite3";
import { runMigrations } from "graphile-worker";
import pg from "pg";
import { open } from "../dist/index.js";
import { startPostgres } from "../test/support/postgres-server.js";
import { rounded } from "./figures.js";

const { values: flags } = parseArgs({
  options: { postgres: { type: "boolean" }, questions: { type: "string", default: "200000" } },
});
const fixture = (name: string): URL => new URL(`../test/released-stores/fixtures/${name}`, import.meta.url);

/** Copies a decided question of the saved store, with its three events. */
function copiesSql(twelveDigits: string): string {
  const columns =
    "status, kind, restricted, urgency, created_at, settled_at, result, answered_by, search, progress, request";
  const copies = `WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${Number(flags.questions)}),
    copies AS (SELECT n, 'q0000000' || ${twelveDigits} AS copy FROM numbers),
    original AS (SELECT * FROM questions WHERE kind = 'fee' ORDER BY num LIMIT 1)`;
  return `${copies} INSERT INTO questions (id, ${columns}) SELECT copy, ${columns} FROM copies, original ORDER BY n;
    ${copies} INSERT INTO events (at, type, question_id, actor, data) SELECT at, type, copy, actor, data
      FROM copies, (SELECT * FROM events WHERE question_id = (SELECT id FROM original)) AS own ORDER BY n, seq;`;
}

async function fillPostgres(url: string): Promise<void> {
  await runMigrations({ connectionString: url, schema: "handraise_jobs" });
  const client = new pg.Client(url);
  await client.connect();
  await client.query(readFileSync(fixture("format-1.sql"), "utf8"));
  await client.query(`SET search_path = handraise; ${copiesSql("lpad(n::text, 12, '0')")}`);
  await client.query("VACUUM ANALYZE");
  await client.end();
}

function fillSqlite(path: string): void {
  copyFileSync(fixture("format-1.db"), path);
  new Sqlite(path).exec(copiesSql("printf('%012d', n)")).close();
  console.log(`The file has ${rounded(statSync(path).size / 1e6)} MB.`);
}

const folder = mkdtempSync(join(tmpdir(), "handraise-bench-"));
const server = flags.postgres ? await startPostgres() : undefined;
const store = server?.url ?? join(folder, "store.db");
try {
  await (server ? fillPostgres(store) : fillSqlite(store));
  console.log("Upgrading.");
  const [began, before] = [performance.now(), process.cpuUsage()];
  const hub = await open({ store, jobs: "none" });
  const { user, system } = process.cpuUsage(before);
  const seconds = rounded((performance.now() - began) / 1000);
  console.log(JSON.stringify({ seconds, processorSeconds: rounded((user + system) / 1e6) }));
  console.log(JSON.stringify(await hub.audit.verify()));
  await hub.close();
} finally {
  await server?.remove();
  rmSync(folder, { recursive: true, force: true });
}
