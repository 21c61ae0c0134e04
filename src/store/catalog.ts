import type { Job, Param, Reader, Transaction } from "./contract.js";
import { batchesThatFit, type Sized } from "./paging.js";
import { allJobs, lateShares } from "./postgres/job-table.js";
import { fixed, type List, queryBuilder, write } from "./query.js";

/** What export, import and prune need to know of a store, read from the database so that no table can be forgotten. */
export interface TableInfo {
  name: string;
  columns: string[];
  /** The columns that hold bytes. */
  binary: string[];
  key: string[];
  /** The column that counts up, if there is one. */
  serial?: string;
}

export type Row = Record<string, Param>;

interface ColumnRow {
  table_name: string;
  name: string;
  is_binary: number;
  is_serial: number;
  /** Its place in the primary key, from 1. */
  key_place: number | null;
}

/** Leaves out each database's own bookkeeping and full-text index, and the jobs, which `storedJobs` reads. */
const COLUMNS = {
  sqlite: `SELECT t.name AS table_name, c.name, c.type = 'BLOB' AS is_binary, c.pk AS key_place,
      c.pk > 0 AND t.sql LIKE '%AUTOINCREMENT%' AS is_serial
    FROM sqlite_schema t, pragma_table_info(t.name) c
    WHERE t.name IN (SELECT name FROM pragma_table_list WHERE type = 'table')
      AND t.name NOT LIKE 'sqlite%' AND t.name <> 'jobs' ORDER BY t.name, c.cid`,
  postgres: `SELECT t.relname AS table_name, c.attname AS name, (c.atttypid = 'bytea'::regtype)::int AS is_binary,
      array_position(k.conkey, c.attnum) AS key_place, (c.attidentity <> '')::int AS is_serial
    FROM pg_class t JOIN pg_attribute c ON c.attrelid = t.oid AND c.attnum > 0 AND NOT c.attisdropped
      AND c.attgenerated = ''
      LEFT JOIN pg_constraint k ON k.conrelid = t.oid AND k.contype = 'p'
    WHERE t.relnamespace = current_schema()::regnamespace AND t.relkind = 'r'
      AND t.relname NOT IN ('commits', 'store_format') ORDER BY t.relname, c.attnum`,
};
const ROWS_PER_PAGE = 100;

export async function listTables(reader: Reader): Promise<TableInfo[]> {
  const all = await reader.all<ColumnRow>(COLUMNS[reader.dialect.name]);
  return [...new Set(all.map(({ table_name }) => table_name))].map((name) => {
    const columns = all.filter(({ table_name }) => table_name === name);
    const key = columns.filter(({ key_place }) => key_place).sort((a, b) => Number(a.key_place) - Number(b.key_place));
    return {
      name,
      columns: namesOf(columns),
      binary: namesOf(columns.filter(({ is_binary }) => is_binary)),
      key: namesOf(key),
      serial: columns.find(({ is_serial }) => is_serial)?.name,
    };
  });
}

function namesOf(columns: readonly ColumnRow[]): string[] {
  return columns.map(({ name }) => name);
}

function quoted(names: readonly string[]): string {
  return names.map((name) => `"${name}"`).join(", ");
}

/** All rows, or for a named tenant its own. Of the store-wide tables it gets only the flow files that its runs need. */
function rowsOf({ tenant }: Reader, name: string, columns: readonly string[]): [condition: string, params: Param[]] {
  if (!tenant) return ["1 = 1", []];
  if (columns.includes("tenant")) return ["tenant = ?", [tenant]];
  return name === "sources" ? ["hash IN (SELECT source_hash FROM runs WHERE tenant = ?)", [tenant]] : ["1 = 0", []];
}

/** Every row of a table, or of a named tenant's part of it, a page at a time. A page of large rows ends early. */
export async function* pagesOf(snapshot: Reader, table: TableInfo): AsyncGenerator<Row[]> {
  const { name, columns, binary } = table;
  const sizeOf = (column: string): string =>
    `coalesce(octet_length(${binary.includes(column) ? `"${column}"` : `CAST("${column}" AS TEXT)`}), 0)`;
  const nextSizes = await openCursor<Sized>(
    snapshot,
    table,
    `sizes_${name}`,
    `${columns.map(sizeOf).join(" + ")} AS bytes`,
  );
  const nextRows = await openCursor<Row>(snapshot, table, `rows_${name}`, quoted(columns));
  for (let sizes = await nextSizes(ROWS_PER_PAGE); sizes.length > 0; sizes = await nextSizes(ROWS_PER_PAGE)) {
    for (const batch of batchesThatFit(sizes)) yield await nextRows(batch.length);
  }
}

/** Gives a function that reads the next rows of a table. Every cursor on one snapshot has them in the same order. */
async function openCursor<Selected>(
  snapshot: Reader,
  { name, columns, key }: TableInfo,
  cursor: string,
  selection: string,
): Promise<(count: number) => Promise<Selected[]>> {
  const [condition, params] = rowsOf(snapshot, name, columns);
  const from = `FROM "${name}" WHERE ${condition}`;
  if (snapshot.dialect.name === "postgres") {
    const order = key.length > 0 ? quoted(key) : "ctid";
    await snapshot.all(`DECLARE "${cursor}" CURSOR FOR SELECT ${selection} ${from} ORDER BY ${order}`, params);
    return (count) => snapshot.all<Selected>(`FETCH ${count} FROM "${cursor}"`);
  }
  const order = key.length > 0 ? key : ["rowid"];
  const sortKey = order.map((column) => `\`${column}\``).join(", ");
  let last: Param[] = [];
  return async (count) => {
    const after = last.length > 0 ? `AND (${sortKey}) > (${last.map(() => "?")})` : "";
    const sql = `SELECT ${selection}, ${sortKey} ${from} ${after} ORDER BY ${sortKey} LIMIT ?`;
    const rows = await snapshot.all<Row>(sql, [...params, ...last, count]);
    last = order.map((column) => rows.at(-1)?.[column] ?? null);
    return rows.map(({ rowid: _position, ...row }) => row as Selected);
  };
}

export async function countRows(reader: Reader, { name }: TableInfo): Promise<number> {
  return (await reader.get<{ n: number }>(`SELECT count(*) AS n FROM "${name}"`))?.n ?? 0;
}

export function clearTable(tx: Transaction, { name }: TableInfo): void {
  tx.write(`DELETE FROM "${name}"`);
}

/** `values` are in the order of the table's columns. */
export function insertRow(tx: Transaction, { name, columns }: TableInfo, values: readonly Param[]): void {
  tx.write(`INSERT INTO "${name}" (${quoted(columns)}) VALUES (${columns.map(() => "?")})`, values);
}

/** On PostgreSQL, writes wait in memory for the next statement whose result is needed. */
export async function sendWrites(tx: Transaction): Promise<void> {
  await tx.get("SELECT 1");
}

const deleteIn = write((table: string, column: string, ids: List<string>) =>
  queryBuilder<Record<string, Row>>().deleteFrom(table).where(column, "in", ids),
);

export function deleteRows(tx: Transaction, table: string, column: string, ids: readonly string[]): void {
  if (ids.length > 0) deleteIn(tx, fixed(table), fixed(column), ids);
}

/** SQLite's first complaint about its file, or "ok". */
export async function checkSqliteFile(reader: Reader): Promise<string | undefined> {
  return (await reader.get<{ quick_check: string }>("PRAGMA quick_check(1)"))?.quick_check;
}

export function postgresSettings(reader: Reader): Promise<{ fsync: string; version: string } | undefined> {
  return reader.get("SELECT current_setting('fsync') AS fsync, current_setting('server_version') AS version");
}

/** The highest number that a table's serial column has handed out, even if that row has been deleted since. */
export async function lastSerial(reader: Reader, { name, serial = "" }: TableInfo): Promise<number> {
  const row =
    reader.dialect.name === "sqlite"
      ? await reader.get<{ last: number }>("SELECT seq AS last FROM sqlite_sequence WHERE name = ?", [name])
      : await reader.get<{ last: number | null }>(
          "SELECT pg_sequence_last_value(pg_get_serial_sequence(?, ?)) AS last",
          [name, serial],
        );
  return row?.last ?? 0;
}

/** Makes the serial column go on above `last` and above every row. */
export async function continueSerial(tx: Transaction, table: TableInfo, last: number): Promise<void> {
  const { name, serial = "" } = table;
  const top = await tx.get<{ top: number | null }>(`SELECT max("${serial}") AS top FROM "${name}"`);
  const highest = Math.max(last, top?.top ?? 0);
  if (highest === 0) return;
  if (tx.dialect.name === "postgres") {
    await tx.get("SELECT setval(pg_get_serial_sequence(?, ?), ?)", [name, serial, highest]);
    return;
  }
  tx.write("DELETE FROM sqlite_sequence WHERE name = ?", [name]);
  tx.write("INSERT INTO sqlite_sequence (name, seq) VALUES (?, CAST(? AS INTEGER))", [name, highest]);
}

export interface LateJobs {
  task: string;
  count: number;
  /** When the oldest was due. */
  since: number;
}

/** It goes from one task to the next in the index, so that timers which are not due cost nothing. */
const SQLITE_LATE_JOBS = `WITH RECURSIVE tasks (name) AS (
    SELECT min(task) FROM jobs
    UNION ALL SELECT (SELECT min(task) FROM jobs WHERE task > name) FROM tasks WHERE name IS NOT NULL)
  SELECT task, count(*) AS count, min(run_at) AS since FROM (
    SELECT task, run_at FROM tasks CROSS JOIN jobs ON task = name AND scope = '' AND run_at < ?
    UNION ALL SELECT task, run_at FROM tasks CROSS JOIN jobs INDEXED BY scoped_jobs_due
      ON task = name AND scope <> '' AND run_at < ?)
  GROUP BY task`;

/** The jobs that were due before a time and that no process has taken, by task. */
export async function lateJobs(reader: Reader, before: number): Promise<LateJobs[]> {
  if (reader.dialect.name === "sqlite") return reader.all<LateJobs>(SQLITE_LATE_JOBS, [before, before]);
  const late = new Map<string, LateJobs>();
  for (const { task, count, since } of await lateShares(reader, before)) {
    const earlier = late.get(task) ?? { task, count: 0, since };
    late.set(task, { ...earlier, count: earlier.count + count });
  }
  return [...late.values()];
}

/** Every job that is waiting or running, or a named tenant's own, soonest first. */
export async function storedJobs(reader: Reader): Promise<Job[]> {
  let jobs: Job[];
  if (reader.dialect.name === "sqlite") {
    const rows = await reader.all<Omit<Job, "payload"> & { payload: string }>(
      "SELECT task, scope, key, payload, run_at AS runAt, failed_tries AS failures FROM jobs",
    );
    jobs = rows.map((row) => ({ ...row, scope: row.scope || undefined, payload: JSON.parse(row.payload) }));
  } else {
    jobs = await allJobs(reader);
  }
  if (reader.tenant) jobs = jobs.filter(({ scope }) => scope === reader.tenant);
  return jobs.sort((a, b) => a.runAt - b.runAt || (a.key < b.key ? -1 : 1));
}
