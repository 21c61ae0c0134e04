// All that Handraise knows of graphile-worker beyond its public interface. That is why package.json names an exact
// version, and test/store/graphile.test.ts tests each assumption.
//
// Its public `add_jobs` and `remove_job` cannot be used, because they call `pg_notify`, and PostgreSQL lets only one
// notifying transaction commit at a time. Nor does it offer leases, a clock of one's own, or the time of the next job.
import type { QueryConfig } from "pg";
import { isoTime } from "../../base/clock.js";
import type { Job, Reader } from "../contract.js";
import { LOOK_AHEAD } from "../shares.js";
import type { Connections } from "./connections.js";

/**
 * `change_jobs` removes, adds and replaces jobs by their keys. A job that a worker holds loses its key instead, and is
 * never taken again. A worker may take one at any moment, hence the loop.
 *
 * `recover_jobs` gives the jobs of a silent worker new rows rather than unlocking them: graphile-worker completes a
 * job by its id alone, so a frozen worker that woke up would delete whatever had been enqueued into the old row.
 *
 * Each start of a worker may use up a 32-bit task id, hence CYCLE.
 */
export function jobRoutinesSql(jobSchema: string): string {
  const { jobs, tasks } = tablesIn(jobSchema);
  return `
CREATE INDEX IF NOT EXISTS jobs_in_hand ON ${jobs} (locked_at) WHERE locked_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS jobs_of_share ON ${jobs} (task_id, run_at) WHERE is_available;
ALTER TABLE ${tasks} ALTER COLUMN id SET CYCLE;

CREATE OR REPLACE FUNCTION change_jobs(removed TEXT[], keys TEXT[], names TEXT[], payloads JSON[], times FLOAT8[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  changed BIGINT;
BEGIN
  IF cardinality(removed) > 0 THEN
    DELETE FROM ${jobs} WHERE key = ANY (removed) AND locked_at IS NULL;
    GET DIAGNOSTICS changed = ROW_COUNT;
    IF changed < cardinality(removed) THEN
      UPDATE ${jobs} SET key = NULL, attempts = max_attempts WHERE key = ANY (removed);
    END IF;
  END IF;
  WHILE cardinality(keys) > 0 LOOP
    INSERT INTO ${jobs} AS old (key, task_id, payload, run_at)
      SELECT key, id, payload, to_timestamp(time / 1000)
      FROM unnest(keys, names, payloads, times) AS job (key, name, payload, time) JOIN ${tasks} ON identifier = name
      ORDER BY key
    ON CONFLICT (key) DO UPDATE SET task_id = excluded.task_id, payload = excluded.payload, run_at = excluded.run_at, attempts = 0
      WHERE old.locked_at IS NULL;
    GET DIAGNOSTICS changed = ROW_COUNT;
    EXIT WHEN changed = cardinality(keys);
    INSERT INTO ${tasks} (identifier) SELECT DISTINCT name FROM unnest(names) AS name
      WHERE NOT EXISTS (SELECT FROM ${tasks} WHERE identifier = name) ORDER BY name ON CONFLICT DO NOTHING;
    UPDATE ${jobs} SET key = NULL, attempts = max_attempts WHERE key = ANY (keys) AND locked_at IS NOT NULL;
  END LOOP;
END $$;

CREATE OR REPLACE FUNCTION recover_jobs(silent_since FLOAT8, living TEXT[]) RETURNS void LANGUAGE sql AS $$
  WITH lost AS (
    DELETE FROM ${jobs} WHERE id IN (
      SELECT id FROM ${jobs} WHERE locked_at <= to_timestamp(silent_since / 1000) AND locked_by <> ALL (living)
      FOR UPDATE SKIP LOCKED)
    RETURNING key, task_id, payload, run_at
  )
  INSERT INTO ${jobs} (key, task_id, payload, run_at) SELECT * FROM lost WHERE key IS NOT NULL
$$;`;
}

function tablesIn(jobSchema: string): { jobs: string; tasks: string } {
  return { jobs: `"${jobSchema}"._private_jobs`, tasks: `"${jobSchema}"._private_tasks` };
}

/** The names of graphile-worker's tasks that a process can take now. */
export interface WantedTasks {
  names: readonly string[];
  /** What comes before the slash in further names. */
  prefixes: readonly string[];
  except: readonly string[];
}

/** What the job runner asks of the table. No query waits for a database that is down. */
export class JobTable {
  private readonly tables: { jobs: string; tasks: string };

  constructor(private readonly connections: Connections) {
    this.tables = tablesIn(connections.address.jobSchema);
  }

  /** The wanted jobs that no worker holds, soonest first. */
  async next({ names, prefixes, except }: WantedTasks, limit: number): Promise<Job[]> {
    const { jobs, tasks } = this.tables;
    // Each job's task is looked up in turn, because there is a task for every tenant, and listing the wanted ones is slow.
    const isWanted = `task_id <> ALL (ARRAY(SELECT id FROM ${tasks} WHERE identifier = ANY ($1)))
      AND (SELECT identifier = ANY ($2) OR split_part(identifier, '/', 1) = ANY ($3) FROM ${tasks} WHERE id = task_id)`;
    // Only `jobs_of_share` has this order. After a plain `task_id = x`, the planner might walk all jobs by time instead.
    const inOrderOfShares = (condition: string): string =>
      `SELECT task_id, run_at, payload FROM ${jobs} WHERE is_available AND ${condition} ORDER BY task_id, run_at`;
    const window = LOOK_AHEAD + limit;
    // `found` has the wanted ones among the `soonest` jobs. If it is short, others may be hidden behind a backlog, and the
    // answer comes from `firsts`, the first job of each share. PostgreSQL computes `firsts` only if it is read.
    const sql = `WITH RECURSIVE
      soonest AS (SELECT task_id, run_at, payload FROM ${jobs} WHERE is_available ORDER BY priority, run_at LIMIT ${window}),
      found AS (SELECT run_at, payload FROM soonest WHERE ${isWanted} LIMIT $4),
      others AS (SELECT (SELECT count(*) FROM found) < $4 AND (SELECT count(*) FROM soonest) = ${window} AS are_hidden),
      firsts AS ((${inOrderOfShares("true")} LIMIT 1)
        UNION ALL SELECT next.* FROM firsts, LATERAL (${inOrderOfShares("task_id > firsts.task_id")} LIMIT 1) AS next)
      SELECT run_at, payload FROM found WHERE NOT (SELECT are_hidden FROM others)
      UNION ALL SELECT run_at, payload FROM (SELECT task_id FROM firsts WHERE ${isWanted} ORDER BY run_at LIMIT $4) AS share,
        LATERAL (${inOrderOfShares("task_id = ANY (ARRAY[share.task_id])")} LIMIT $4) AS job
        WHERE (SELECT are_hidden FROM others)
      ORDER BY run_at LIMIT $4`;
    return parsed(await this.connections.query(sql, [except, names, prefixes, limit], 0));
  }

  async renew(workers: readonly string[], now: number): Promise<void> {
    const { jobs } = this.tables;
    const sql = `UPDATE ${jobs} SET locked_at = to_timestamp(?::float8 / 1000) WHERE id IN (
      SELECT id FROM ${jobs} WHERE locked_at IS NOT NULL AND locked_by = ANY (?) FOR UPDATE SKIP LOCKED)`;
    await this.connections.query(sql, [now, workers], 0);
  }

  /** When the most silent of the other workers was last heard from. */
  async oldestRenewal(living: readonly string[]): Promise<number | undefined> {
    const sql = `SELECT ceil(extract(epoch FROM locked_at) * 1000) AS at FROM ${this.tables.jobs}
      WHERE locked_at IS NOT NULL AND locked_by <> ALL (?) ORDER BY locked_at LIMIT 1`;
    return (await this.connections.query<{ at: number }>(sql, [living], 0))[0]?.at;
  }

  async recover(silentSince: number, living: readonly string[]): Promise<void> {
    await this.connections.query("SELECT recover_jobs(?, ?)", [silentSince, living], 0);
  }
}

/** Every job that is waiting or running. */
export async function allJobs(reader: Reader): Promise<Job[]> {
  return parsed(await reader.all(`SELECT payload FROM ${await jobsOf(reader)} WHERE key IS NOT NULL`));
}

/** For each share, its jobs that were due before a time and that no worker holds. The latest comes first. */
export async function lateShares(
  reader: Reader,
  before: number,
): Promise<Array<{ task: string; count: number; since: number }>> {
  const sql = `SELECT min(payload::text) AS job, count(*) AS count, round(extract(epoch FROM min(run_at)) * 1000) AS since
    FROM ${await jobsOf(reader)} WHERE is_available AND priority = 0 AND run_at < to_timestamp(?::float8 / 1000)
    GROUP BY task_id ORDER BY since`;
  const rows = await reader.all<{ job: string; count: number; since: number }>(sql, [before]);
  return rows.map(({ job, count, since }) => ({ task: (JSON.parse(job) as Job).task, count, since }));
}

async function jobsOf(reader: Reader): Promise<string> {
  const schema = await reader.get<{ name: string }>("SELECT current_schema() || '_jobs' AS name");
  return tablesIn(schema?.name ?? "").jobs;
}

function parsed(rows: ReadonlyArray<{ payload: string }>): Job[] {
  return rows.map(({ payload }) => JSON.parse(payload));
}

/** Whether this is the query with which a worker takes its next job. */
export function takesJob({ name }: QueryConfig): boolean {
  return name?.startsWith("get_job") ?? false;
}

/**
 * A worker's query as we send it. The time, which with `useNodeTime` is the last parameter, becomes the store's. A worker has
 * one task and every priority is 0, so the new order finds the same job, but in `jobs_of_share`, where no backlog is in the way.
 */
export function adapted(query: QueryConfig, now: number): QueryConfig {
  if (!takesJob(query) && !query.name?.startsWith("clear_stale_locks")) return query;
  const text = query.text.replace("order by priority asc, run_at asc", "order by task_id, run_at");
  return { ...query, text, values: query.values?.with(-1, isoTime(now)) };
}
