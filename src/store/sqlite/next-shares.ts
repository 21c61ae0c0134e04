import type { Reader } from "../contract.js";
import { LOOK_AHEAD, type Places } from "../shares.js";

export interface NextShare {
  task: string;
  scope: string;
  /** When its first job is due. */
  at: number;
}

const OF_EACH_TASK = `SELECT wanted.value AS task,
  (SELECT min(run_at) FROM jobs WHERE task = wanted.value AND scope = '') AS at,
  EXISTS (SELECT 1 FROM jobs WHERE task = wanted.value AND scope > '') AS hasScopes
  FROM json_each(?) AS wanted`;
const SOONEST_SCOPES = `SELECT task, scope, min(run_at) AS at, count(*) AS count FROM (
    SELECT task, scope, run_at FROM jobs INDEXED BY scoped_jobs_due
    WHERE task = ? AND scope <> '' ORDER BY run_at LIMIT ${LOOK_AHEAD})
  GROUP BY scope`;
/** It goes from one scope to the next in the index, however many jobs each has. */
const EVERY_SCOPE = `WITH RECURSIVE shares (task, scope) AS (
    SELECT ?, ''
    UNION ALL SELECT task, (SELECT min(scope) FROM jobs WHERE task = shares.task AND scope > shares.scope)
    FROM shares WHERE scope IS NOT NULL)
  SELECT task, scope, (SELECT min(run_at) FROM jobs WHERE task = shares.task AND scope = shares.scope) AS at
  FROM shares WHERE scope <> ''`;

/** Shares of these tasks that have jobs and room, soonest first. Some may be left out, but never the soonest. */
export async function nextShares(reader: Reader, tasks: readonly string[], places: Places): Promise<NextShare[]> {
  const rows = await reader.all<{ task: string; at: number | null; hasScopes: number }>(OF_EACH_TASK, [
    JSON.stringify(tasks),
  ]);
  const found: NextShare[][] = [];
  for (const { task, at, hasScopes } of rows) {
    if (at !== null && places.hasRoom({ task })) found.push([{ task, scope: "", at }]);
    if (hasScopes) found.push(await nextScopes(reader, task, places));
  }
  return found.flat().sort((a, b) => a.at - b.at);
}

async function nextScopes(reader: Reader, task: string, places: Places): Promise<NextShare[]> {
  const hasRoom = (share: NextShare): boolean => places.hasRoom(share);
  const soonest = await reader.all<NextShare & { count: number }>(SOONEST_SCOPES, [task]);
  const isHidingOthers = !soonest.some(hasRoom) && soonest.reduce((sum, { count }) => sum + count, 0) === LOOK_AHEAD;
  return (isHidingOthers ? await reader.all<NextShare>(EVERY_SCOPE, [task]) : soonest).filter(hasRoom);
}
