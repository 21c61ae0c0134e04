import { HandraiseError } from "../base/errors.js";
import { ID_LENGTH } from "../base/ids.js";
import type { Reader, Transaction } from "../store/contract.js";
import { Conditions, expandId, type Page, pageSize, readCursor, toPage } from "../store/paging.js";
import type { RunFilter, RunStatus } from "./types.js";

export interface RunRow {
  id: string;
  flow: string;
  status: RunStatus;
  key: string | null;
  fingerprint: string | null;
  parent_id: string | null;
  root_id: string;
  /** The API caller that started it. */
  owner: string | null;
  source_hash: string | null;
  allow_code: number;
  /** The process that is executing it. */
  holder: string | null;
  lease_until: number | null;
  fence: number;
  mail: string;
  wakes_at: number | null;
  created_at: number;
  updated_at: number;
  error: string | null;
  head: string;
  output: string | null;
}

const STATUSES: readonly RunStatus[] = ["running", "waiting", "completed", "failed", "cancelled"];
const NAMES: ReadonlyArray<keyof RunRow> = [
  "id",
  "flow",
  "status",
  "key",
  "fingerprint",
  "parent_id",
  "root_id",
  "owner",
  "source_hash",
  "allow_code",
  "holder",
  "lease_until",
  "fence",
  "mail",
  "wakes_at",
  "created_at",
  "updated_at",
  "error",
  "head",
  "output",
];
const COLUMNS = NAMES.join(", ");
const INSERT = `INSERT INTO runs (${COLUMNS}) VALUES (${NAMES.map(() => "?").join(", ")})`;
const BY_ID = `SELECT ${COLUMNS} FROM runs WHERE id = ?`;
const FAMILY = `${BY_ID} UNION ALL SELECT ${COLUMNS} FROM runs WHERE root_id = ? AND parent_id IS NOT NULL`;

/** False when its key is taken. */
export async function insertRun(tx: Transaction, row: RunRow): Promise<boolean> {
  const params = NAMES.map((name) => row[name]);
  if (row.key !== null) return (await tx.run(`${INSERT} ON CONFLICT DO NOTHING`, params)) > 0;
  tx.write(INSERT, params);
  return true;
}

/** Writes all that can change, for a caller that holds the row's lock. */
export function updateRun(tx: Transaction, row: RunRow): void {
  const { status, holder, lease_until, fence, mail, wakes_at, updated_at, error, head, id } = row;
  tx.write(
    `UPDATE runs SET status = ?, holder = ?, lease_until = ?, fence = ?, mail = ?, wakes_at = ?, updated_at = ?,
       error = ?, head = ? WHERE id = ?`,
    [status, holder, lease_until, fence, mail, wakes_at, updated_at, error, head, id],
  );
}

/** The holder's write. False if the run has changed hands, or has other mail than `expectedMail`. */
export async function commitRun(tx: Transaction, row: RunRow, expectedMail: string): Promise<boolean> {
  const { status, holder, lease_until, mail, wakes_at, updated_at, error, head, output, id, fence } = row;
  const changed = await tx.run(
    `UPDATE runs SET status = ?, holder = ?, lease_until = ?, mail = ?, wakes_at = ?, updated_at = ?, error = ?, head = ?,
       output = ? WHERE id = ? AND fence = ? AND mail = ?`,
    [status, holder, lease_until, mail, wakes_at, updated_at, error, head, output, id, fence, expectedMail],
  );
  return changed > 0;
}

export function findRun(reader: Reader, id: string): Promise<RunRow | undefined> {
  return reader.get(BY_ID, [id]);
}

export function lockRun(tx: Transaction, id: string): Promise<RunRow | undefined> {
  return tx.get(lockSql(tx), [id]);
}

export function lockRunAhead(tx: Transaction, id: string): void {
  tx.readAhead("runs", lockSql(tx), [id]);
}

function lockSql({ dialect }: Transaction): string {
  return `${BY_ID} ${dialect.forUpdate}`;
}

/** Takes a whole id or the start of one. */
export async function loadRun(reader: Reader, idOrPrefix: string): Promise<RunRow> {
  const isWhole = typeof idOrPrefix === "string" && idOrPrefix.length === ID_LENGTH && /^\w+$/.test(idOrPrefix);
  const row = await findRun(reader, isWhole ? idOrPrefix : await expandId(reader, "runs", idOrPrefix));
  if (row) return row;
  throw new HandraiseError("not_found", `There is no run "${idOrPrefix}" in this store. Check the id and the store.`);
}

export function findRunByKey(reader: Reader, key: string | null): Promise<RunRow | undefined> {
  return reader.get(`SELECT ${COLUMNS} FROM runs WHERE key = ?`, [key]);
}

/** An outermost run and all the runs under it. */
export function loadFamily(reader: Reader, rootId: string): Promise<RunRow[]> {
  return reader.all(FAMILY, [rootId, rootId]);
}

/** The run `id` and the runs under it, parents first. */
export function branchOf(family: readonly RunRow[], id: string): RunRow[] {
  const branch = family.filter((row) => row.id === id);
  for (const parent of branch) branch.push(...family.filter((row) => row.parent_id === parent.id));
  return branch;
}

/** Newest first. */
export async function listRuns(reader: Reader, filter: RunFilter, owner?: string): Promise<Page<RunRow>> {
  if (filter.status !== undefined && !STATUSES.includes(filter.status)) {
    throw new HandraiseError("invalid_input", `status must be one of ${STATUSES.join(", ")}.`);
  }
  const size = pageSize(filter.limit);
  const where = new Conditions();
  where.equal("status", filter.status);
  where.equal("flow", filter.flow);
  where.equal("owner", owner);
  if (filter.cursor) where.add("num < ?", ...readCursor(filter.cursor, 1));
  const sql = `SELECT num, ${COLUMNS} FROM runs ${where.sql} ORDER BY num DESC LIMIT ?`;
  const rows = await reader.all<RunRow & { num: number }>(sql, [...where.params, size + 1]);
  return toPage(rows, size, ({ num }) => [num]);
}

/** Ids have one length, so mail is just ids one after another, in the order of their arrival. */
export function idsIn(mail: string): string[] {
  const ids: string[] = [];
  for (let start = 0; start < mail.length; start += ID_LENGTH) ids.push(mail.slice(start, start + ID_LENGTH));
  return ids;
}
