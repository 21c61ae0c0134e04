import type { Generated } from "kysely";
import { sql } from "kysely";
import { HandraiseError } from "../base/errors.js";
import { ID_LENGTH } from "../base/ids.js";
import { expandRunId, isRunSeenBy, OPEN_BYTES_OF_RUN } from "../questions/question-queries.js";
import type { Viewer } from "../questions/question-table.js";
import type { Reader, Transaction } from "../store/contract.js";
import { containing, isWholeId, type Page, pageSize, positionOf, toPageThatFits } from "../store/paging.js";
import {
  type Arg,
  ahead,
  all,
  COUNT,
  type Fields,
  fixed,
  type List,
  one,
  optional,
  queryBuilder,
  scalar,
  write,
} from "../store/query.js";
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
const fromRuns = db.selectFrom("runs");
const rows = fromRuns.selectAll();
const newestIds = fromRuns.select("id").orderBy("num", "desc");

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
export function commitRun(tx: Transaction, row: RunRow, expectedMail: string, isLikely: boolean): Promise<boolean> {
  const { status, holder, lease_until, mail, wakes_at, updated_at, error, head, output, id, fence } = row;
  const changes = { status, holder, lease_until, mail, wakes_at, updated_at, error, head, output };
  return runs.tryUpdate(tx, { id, fence, mail: expectedMail }, changes, isLikely);
}

export const rewriteRun = runs.update;

export function saveMail(tx: Transaction, id: string, mail: string): void {
  runs.update(tx, { id }, { mail });
}

export const findRun = one((id: Arg<string>) => rows.where("id", "=", id));
export const findRunByKey = one((key: Arg<string | null>) => rows.where("key", "=", key));

const locked = (id: Arg<string>) => rows.where("id", "=", id).forUpdate();
export const lockRun = one(locked);
export const lockRunAhead = ahead("runs", locked);

/** Takes a whole id or the start of one. */
export async function loadRun(reader: Reader, idOrPrefix: string): Promise<RunRow> {
  const row = await findRun(reader, isWholeId(idOrPrefix) ? idOrPrefix : await expandRunId(reader, idOrPrefix));
  if (row) return row;
  throw new HandraiseError("not_found", `There is no run "${idOrPrefix}" in this store. Check the id and the store.`);
}

/** An outermost run and all the runs under it. Each may have megabytes of output, so only the run `shown` comes with it. */
export const loadFamily = all((rootId: Arg<string>, shown?: Arg<string>) => {
  const members = fromRuns
    .select([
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
    ])
    .select(["holder", "lease_until", "fence", "mail", "wakes_at", "created_at", "updated_at", "error", "head"])
    .select((shown ? sql<string | null>`case when id = ${shown} then output end` : sql<null>`null`).as("output"));
  return members
    .where("id", "=", rootId)
    .unionAll(members.where("parent_id", "is not", null).where("root_id", "=", rootId));
});

/** The run `id` and the runs under it, parents first. */
export function branchOf(family: readonly RunRow[], id: string): RunRow[] {
  const branch = family.filter((row) => row.id === id);
  for (const parent of branch) branch.push(...family.filter((row) => row.parent_id === parent.id));
  return branch;
}

type Listed = Fields<{ status?: RunStatus; flow?: string; before?: number; limit: number }>;
type Searched = { id: Arg<string>; text: Arg<string>; runIds: List<string> };
const newestRuns = all((viewer: Fields<Viewer>, { status, flow, before, limit }: Listed, searched?: Searched) => {
  const bytes = sql<number>`octet_length(head) + coalesce(octet_length(output), 0) + ${OPEN_BYTES_OF_RUN}`;
  const sizes = fromRuns.select(["num", "id", bytes.as("bytes")]);
  let matching = sizes.where(isRunSeenBy(viewer)).where(({ and }) => and({ status, flow }));
  if (searched) {
    const isNamed = sql<boolean>`(id like ${searched.id} escape '!' or lower(flow) like ${searched.text} escape '!')`;
    matching = matching.where((eb) => eb.or([isNamed, eb("id", "in", searched.runIds)]));
  }
  return matching.where("num", "<", optional(before)).orderBy("num", "desc").limit(limit);
});

const runsAmong = all((ids: List<string>) => rows.where("id", "in", ids));

export const flowsOfRuns = all((viewer: Fields<Viewer>) =>
  fromRuns.select("flow").distinct().where(isRunSeenBy(viewer)).orderBy("flow"),
);

/** Newest first. A page of large runs ends early. A search finds the start of an id, part of a flow's name, and `runIds`. */
export async function listRuns(
  reader: Reader,
  filter: RunFilter,
  viewer: Viewer,
  search?: { text: string; runIds: string[] },
): Promise<Page<RunRow>> {
  if (filter.status !== undefined && !STATUSES.includes(filter.status)) {
    throw new HandraiseError("invalid_input", `status must be one of ${STATUSES.join(", ")}.`);
  }
  const size = pageSize(filter.limit);
  const match = { status: filter.status, flow: filter.flow, before: positionOf(filter.cursor), limit: size + 1 };
  const text = containing(search?.text.toLowerCase() ?? "");
  const entries = await newestRuns(reader, viewer, match, search && { id: text.slice(1), text, runIds: search.runIds });
  const { items, next } = toPageThatFits(entries, size, ({ num }) => [num]);
  const ids = items.map(({ id }) => id);
  return { items: (await runsAmong(reader, ids)).sort((a, b) => b.num - a.num), next };
}

export function countRuns(reader: Reader, status: RunStatus): Promise<number> {
  return runs.count(reader, { status: fixed(status) });
}

/** The runs that could continue, and that no process has taken since a time. */
export const countUntaken = scalar((since: Arg<number>) =>
  fromRuns.select(COUNT).where("status", "=", "running").where("holder", "is", null).where("updated_at", "<", since),
);

/** The runs that are running or asleep, newest first. Each needs a job, or nothing would continue it. */
export const runsInNeedOfJob = all(() =>
  newestIds.where(sql<boolean>`(status = 'running' or (status = 'waiting' and wakes_at is not null))`),
);

export const runningHeads = all((after: Arg<number>) =>
  fromRuns
    .select(["num", "id", "head"])
    .where("status", "=", "running")
    .where("num", ">", after)
    .orderBy("num")
    .limit(200),
);

export const failedRoots = all(() => newestIds.where("status", "=", "failed").where("parent_id", "is", null));

export const runsOfFlow = all((flow: Arg<string>, status: Arg<RunStatus>, after: Arg<number>) => {
  const heads = fromRuns.select(["num", "id", "status", "head", "source_hash"]).where("status", "=", status);
  return heads.where("flow", "=", flow).where("num", ">", after).orderBy("num").limit(200);
});

export const endedRoots = all((before: Arg<number>, after: Arg<number>, limit: Arg<number>) => {
  const ended = fromRuns.select(["num", "id"]).where("status", "in", ["completed", "cancelled", "failed"]);
  return ended
    .where("parent_id", "is", null)
    .where("updated_at", "<", before)
    .where("num", ">", after)
    .orderBy("num")
    .limit(limit);
});

const lockedStatus = fromRuns.select(["id", "root_id", "status", "updated_at"]).forUpdate();
export const lockRuns = all((ids: List<string>) => lockedStatus.where("id", "in", ids));
export const lockDescendants = all((rootIds: List<string>) =>
  lockedStatus.where("root_id", "in", rootIds).where("parent_id", "is not", null),
);

export const releaseAllRuns = write(() =>
  db.updateTable("runs").set({ holder: null, lease_until: null }).where("holder", "is not", null),
);

/** Ids have one length, so mail is just ids one after another, in the order of their arrival. */
export function idsIn(mail: string): string[] {
  const ids: string[] = [];
  for (let start = 0; start < mail.length; start += ID_LENGTH) ids.push(mail.slice(start, start + ID_LENGTH));
  return ids;
}
