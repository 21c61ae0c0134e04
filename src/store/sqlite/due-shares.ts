import type { Reader } from "../contract.js";
import { LOOK_AHEAD, type Places, type Share } from "../shares.js";

export interface DueShares {
  /** The shares that have room and a job that is due. */
  due: Share[];
  /** When to look again if there are none. Infinity if no job is to come. */
  nextAt: number;
}

interface TaskRow {
  task: string;
  /** When its first job without a scope is due. */
  at: number | null;
  hasDueScopes: number;
  /** When its next job with a scope falls due. */
  scopedAt: number | null;
}

/** For each task, so that the commit that claims their jobs stays short. Those that have waited longest go first. */
const MOST_SCOPES = 100;

const SCOPED = "jobs INDEXED BY scoped_jobs_due WHERE scope <> ''";
const OF_EACH_TASK = `SELECT wanted.value AS task,
  (SELECT min(run_at) FROM jobs WHERE task = wanted.value AND scope = '') AS at,
  EXISTS (SELECT 1 FROM ${SCOPED} AND task = wanted.value AND run_at <= ?) AS hasDueScopes,
  (SELECT min(run_at) FROM ${SCOPED} AND task = wanted.value AND run_at > ?) AS scopedAt
  FROM json_each(?) AS wanted`;
const SCOPES_OF_OLDEST_JOBS = `SELECT task, scope, count(*) AS count
  FROM (SELECT task, scope, run_at FROM ${SCOPED} AND task = ? AND run_at <= ? ORDER BY run_at LIMIT ${LOOK_AHEAD})
  GROUP BY scope ORDER BY min(run_at)`;
/** Every scope with a due job. It seeks from one scope to the next in the index, however many jobs each has. */
const ALL_DUE_SCOPES = `WITH RECURSIVE shares (task, scope) AS (
    SELECT ?, ''
    UNION ALL SELECT task, (SELECT min(scope) FROM jobs WHERE task = shares.task AND scope > shares.scope)
    FROM shares WHERE scope IS NOT NULL)
  SELECT task, scope, (SELECT min(run_at) FROM jobs WHERE task = shares.task AND scope = shares.scope) AS at
  FROM shares WHERE scope <> '' AND at <= ? ORDER BY at`;

export async function dueShares(
  reader: Reader,
  tasks: readonly string[],
  places: Places,
  now: number,
): Promise<DueShares> {
  const hasRoom = (share: Share): boolean => places.hasRoom(share);
  const found: DueShares = { due: [], nextAt: Number.POSITIVE_INFINITY };
  const rows = await reader.all<TaskRow>(OF_EACH_TASK, [now, now, JSON.stringify(tasks)]);
  for (const { task, at, hasDueScopes, scopedAt } of rows) {
    if (at !== null && hasRoom({ task })) {
      if (at <= now) found.due.push({ task });
      else found.nextAt = Math.min(found.nextAt, at);
    }
    if (scopedAt !== null) found.nextAt = Math.min(found.nextAt, scopedAt);
    if (!hasDueScopes) continue;
    const oldest = await reader.all<Share & { count: number }>(SCOPES_OF_OLDEST_JOBS, [task, now]);
    const jobsSeen = oldest.reduce((sum, { count }) => sum + count, 0);
    const mayHideOthers = jobsSeen === LOOK_AHEAD && oldest.filter(hasRoom).length < MOST_SCOPES;
    const shares = mayHideOthers ? await reader.all<Share>(ALL_DUE_SCOPES, [task, now]) : oldest;
    found.due.push(...shares.filter(hasRoom).slice(0, MOST_SCOPES));
  }
  return found;
}
