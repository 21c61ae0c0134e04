import type pg from "pg";
import { HandraiseError } from "../../base/errors.js";
import { migrationSql, STORE_FORMAT } from "../migrations/index.js";
import type { Address } from "./address.js";
import type { Connections } from "./connections.js";
import { postgresDialect } from "./dialect.js";
import { loadGraphile } from "./graphile.js";
import { explain } from "./postgres-errors.js";
import { routinesSql } from "./routines.js";

/** Brings the schema up to date. Of several processes that start at once, one does it and the others wait. */
export async function migrate(connections: Connections): Promise<void> {
  const { address } = connections;
  const session = await connections.session().catch((error: unknown) => {
    throw connections.explain(error);
  });
  const { client } = session;
  try {
    if ((await pendingMigration(client, address)) === "") return;
    // Closing the connection frees the lock and forgets the settings, whatever happens.
    session.isSpent = true;
    await client.query(`SET lock_timeout = '10min'; SET statement_timeout = 0;
      SELECT pg_advisory_lock(hashtext('handraise migration'), hashtext('${address.schema}'))`);
    const pending = await pendingMigration(client, address);
    if (pending === "") return;
    await loadGraphile(connections);
    // Text sorts by its bytes, as on SQLite, whatever the database's locale.
    await client.query(`CREATE SCHEMA IF NOT EXISTS "${address.schema}";
      ${pending.replace(/\bTEXT\b/g, 'TEXT COLLATE "C"')};
      ${routinesSql(address)}
      CREATE TABLE IF NOT EXISTS store_format (format INTEGER NOT NULL);
      DELETE FROM store_format;
      INSERT INTO store_format VALUES (${STORE_FORMAT})`);
  } catch (error) {
    throw explain(error, address.shown);
  } finally {
    session.release();
  }
}

async function pendingMigration(client: pg.ClientBase, { schema, shown }: Address): Promise<string> {
  const { rows } = await client.query<{ tables: string[]; encoding: string }>(
    `SELECT ARRAY(SELECT tablename::text FROM pg_tables WHERE schemaname = $1) AS tables,
       current_setting('server_encoding') AS encoding`,
    [schema],
  );
  const { tables, encoding } = rows[0] as (typeof rows)[number];
  if (encoding !== "UTF8") {
    const message = `The database ${shown} has the encoding ${encoding}. Create one with ENCODING 'UTF8'.`;
    throw new HandraiseError("store_unavailable", message);
  }
  if (tables.length === 0) return migrationSql(0, postgresDialect, shown);
  if (!tables.includes("store_format")) {
    const message = `The schema "${schema}" of ${shown} holds another program's tables. Give Handraise its own, with ?schema=NAME.`;
    throw new HandraiseError("store_unavailable", message);
  }
  const found = await client.query<{ format: number }>(`SELECT format FROM "${schema}".store_format`);
  return migrationSql(found.rows[0]?.format ?? 0, postgresDialect, shown);
}
