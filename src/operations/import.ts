import { createWriteStream } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { HandraiseError, isHandraiseError, messageOf } from "../base/errors.js";
import { finishUpgrade } from "../hub/audit.js";
import { releaseAllRuns } from "../runs/run-table.js";
import {
  clearTable,
  continueSerial,
  countRows,
  insertRow,
  listTables,
  sendWrites,
  storedJobs,
  type TableInfo,
} from "../store/catalog.js";
import type { Param, Reader, Store, Transaction } from "../store/contract.js";
import { backfill, renameColumns, STORE_FORMAT } from "../store/migrations/index.js";
import { openStore } from "../store/open-store.js";
import { MEMORY } from "../store/sqlite/connection.js";
import { writeAcrossTenants } from "../store/tenants.js";
import type { RowCounts } from "./export.js";
import { badLine, readExport } from "./export-reader.js";

const SEND_EVERY_BYTES = 500_000;

/** Fills an empty store from an export, wholly or not at all. */
export async function importStore(store: Store, source: string | Readable): Promise<RowCounts> {
  const counts = await (typeof source === "string" ? importFile(store, source) : importStream(store, source));
  await finishUpgrade(store);
  return counts;
}

async function importStream(store: Store, source: Readable): Promise<RowCounts> {
  // A transaction may be run again, and must not wait on a slow pipe.
  const folder = await mkdtemp(join(tmpdir(), "handraise-import-"));
  try {
    await pipeline(source, createWriteStream(join(folder, "export.jsonl")));
    return await importFile(store, join(folder, "export.jsonl"));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function importFile(store: Store, path: string): Promise<RowCounts> {
  const fresh = await openStore(MEMORY);
  const rowsWhenNew = await countAllRows(fresh).finally(() => fresh.close());
  try {
    return await store.transaction(async (tx) => {
      await refuseUsedStore(writeAcrossTenants(tx), rowsWhenNew, store.location);
      return copyIn(writeAcrossTenants(tx), path, store.tenant);
    });
  } catch (error) {
    if (isHandraiseError(error)) throw error;
    const message = `Nothing was imported. The store refused a row (${messageOf(error)}). Export again.`;
    throw new HandraiseError("invalid_input", message, { cause: error });
  }
}

async function countAllRows(reader: Reader): Promise<Map<string, number>> {
  const counts = new Map([["jobs", (await storedJobs(reader)).length]]);
  for (const table of await listTables(reader)) counts.set(table.name, await countRows(reader, table));
  return counts;
}

async function refuseUsedStore(tx: Transaction, rowsWhenNew: Map<string, number>, location: string): Promise<void> {
  const used = [...(await countAllRows(tx))].filter(([name, count]) => count > (rowsWhenNew.get(name) ?? 0));
  if (used.length === 0) return;
  throw new HandraiseError(
    "wrong_status",
    `Nothing was imported. ${location} is already in use (it has ${used.map(([name]) => name).join(", ")}), and stores are not merged. Give --store a new file, database or ?schema=NAME.`,
  );
}

async function copyIn(tx: Transaction, path: string, tenant: string | undefined): Promise<RowCounts> {
  const tables = new Map((await listTables(tx)).map((table) => [table.name, table]));
  const rows: RowCounts["rows"] = Object.fromEntries([...tables.keys()].map((name) => [name, 0]));
  const serials = new Map<string, number>();
  let format = STORE_FORMAT;
  let jobs = 0;
  let unsent = 0;
  for await (const { line, number, size } of readExport(path)) {
    unsent += size;
    if (unsent > SEND_EVERY_BYTES) {
      await sendWrites(tx);
      unsent = 0;
    }
    if ("handraise" in line) {
      format = line.format;
      continue;
    }
    if ("job" in line) {
      tx.enqueue(line.job);
      jobs++;
      continue;
    }
    const table = tables.get(line.table);
    if (!table) throw badLine(number, `This Handraise has no table "${line.table.slice(0, 60)}".`);
    if ("lastSerial" in line) {
      serials.set(table.name, line.lastSerial);
      continue;
    }
    if (tenant && table.columns.includes("tenant") && line.row.tenant !== tenant) {
      throw badLine(
        number,
        `It is not the tenant "${tenant}"'s. Import keeps each row's tenant, so leave --tenant out.`,
      );
    }
    // The export's rows take the place of those that a new store starts with.
    if (rows[table.name] === 0) clearTable(tx, table);
    const row = renameColumns(table.name, line.row, format);
    // A column that a later format added takes its default.
    const columns = table.columns.filter((column) => format === STORE_FORMAT || Object.hasOwn(row, column));
    insertRow(tx, { ...table, columns }, paramsOf({ ...table, columns }, row, number));
    rows[table.name] = (rows[table.name] ?? 0) + 1;
  }
  for (const table of tables.values()) if (table.serial) await continueSerial(tx, table, serials.get(table.name) ?? 0);
  backfill(tx, format);
  // Whoever held a run was at work on the other store.
  releaseAllRuns(tx);
  return { rows, jobs };
}

function paramsOf({ name, columns, binary }: TableInfo, row: Record<string, Param>, number: number): Param[] {
  if (Object.keys(row).length !== columns.length || columns.some((column) => !Object.hasOwn(row, column))) {
    throw badLine(number, `A row of ${name} must have the fields ${columns.join(", ")}.`);
  }
  return columns.map((column) => {
    const value = row[column] ?? null;
    return typeof value === "string" && binary.includes(column) ? Buffer.from(value, "base64") : value;
  });
}
