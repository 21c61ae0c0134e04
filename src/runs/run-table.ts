import type { Generated } from "kysely";
import { HandraiseError } from "../base/errors.js";
import { ID_LENGTH } from "../base/ids.js";
import type { Reader, Transaction } from "../store/contract.js";
import { findByPrefix, type Page, pageSize, positionOf, toPage } from "../store/paging.js";
import { type Arg, ahead, all, type Fields, one, optional, queryBuilder } from "../store/query.js";
import { table } from "../store/table.js";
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

const db = queryBuilder<{ runs: RunRow & { num: Generated<number> } }>();
const runs = table(db, "runs");
const rows = db.selectFrom("runs").selectAll();
const children = rows.where("parent_id", "is not", null);

/** False when its key is taken. */
export async function insertRun(tx: Transaction, row: RunRow): Promise<boolean> {
  if (row.key !== null) return runs.tryInsert(tx, row);
  runs.insert(tx, row);
  return true;
}

/** Writes all that can change, for a caller that holds the row's lock. */
export function updateRun(tx: Transaction, row: RunRow): void {
  const { status, holder, lease_until, fence, mail, wakes_at, updated_at, error, head, id } = row;
  runs.update(tx, { id }, { status, holder, lease_until, fence, mail, wakes_at, updated_at, error, head });
}

/** The holder's write. False if the run has changed hands, or has other mail than `expectedMail`. */
export function commitRun(tx: Transaction, row: RunRow, expectedMail: string): Promise<boolean> {
  const { status, holder, lease_until, mail, wakes_at, updated_at, error, head, output, id, fence } = row;
  const changes = { status, holder, lease_until, mail, wakes_at, updated_at, error, head, output };
  return runs.tryUpdate(tx, { id, fence, mail: expectedMail }, changes);
}

export function saveMail(tx: Transaction, id: string, mail: string): void {
  runs.update(tx, { id }, { mail });
}

export const findRun = one((id: Arg<string>) => rows.where("id", "=", id));
export const findRunByKey = one((key: Arg<string | null>) => rows.where("key", "=", key));

const locked = (id: Arg<string>) => rows.where("id", "=", id).forUpdate();
export const lockRun = one(locked);
export const lockRunAhead = ahead("runs", locked);

const idsBetween = all((from: Arg<string>, to: Arg<string>) =>
  db.selectFrom("runs").select("id").where("id", ">=", from).where("id", "<=", to).orderBy("id").limit(5),
);

/** Takes a whole id or the start of one. */
export async function loadRun(reader: Reader, idOrPrefix: string): Promise<RunRow> {
  const isWhole = typeof idOrPrefix === "string" && idOrPrefix.length === ID_LENGTH && /^\w+$/.test(idOrPrefix);
  const { id } = isWhole
    ? { id: idOrPrefix }
    : await findByPrefix("run", idOrPrefix, (from, to) => idsBetween(reader, from, to));
  const row = await findRun(reader, id);
  if (row) return row;
  throw new HandraiseError("not_found", `There is no run "${idOrPrefix}" in this store. Check the id and the store.`);
}

/** An outermost run and all the runs under it. */
export const loadFamily = all((rootId: Arg<string>) =>
  rows.where("id", "=", rootId).unionAll(children.where("root_id", "=", rootId)),
);

/** The run `id` and the runs under it, parents first. */
export function branchOf(family: readonly RunRow[], id: string): RunRow[] {
  const branch = family.filter((row) => row.id === id);
  for (const parent of branch) branch.push(...family.filter((row) => row.parent_id === parent.id));
  return branch;
}

const newestRuns = all((match: Fields<Partial<RunRow>>, before: Arg<number> | undefined, limit: Arg<number>) =>
  rows
    .where(({ and }) => and(match))
    .where("num", "<", optional(before))
    .orderBy("num", "desc")
    .limit(limit),
);

/** Newest first. */
export async function listRuns(reader: Reader, filter: RunFilter, owner?: string): Promise<Page<RunRow>> {
  if (filter.status !== undefined && !STATUSES.includes(filter.status)) {
    throw new HandraiseError("invalid_input", `status must be one of ${STATUSES.join(", ")}.`);
  }
  const size = pageSize(filter.limit);
  const match = { status: filter.status, flow: filter.flow, owner };
  return toPage(await newestRuns(reader, match, positionOf(filter.cursor), size + 1), size, ({ num }) => [num]);
}

/** Ids have one length, so mail is just ids one after another, in the order of their arrival. */
export function idsIn(mail: string): string[] {
  const ids: string[] = [];
  for (let start = 0; start < mail.length; start += ID_LENGTH) ids.push(mail.slice(start, start + ID_LENGTH));
  return ids;
}
