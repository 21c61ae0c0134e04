import type { Address } from "./address.js";
import { PATIENCE_MS } from "./connections.js";

/**
 * What only PostgreSQL needs, installed with each migration.
 *
 * `commits` holds the number of each connection's last commit, so that its outcome can be looked up if the reply is lost.
 *
 * `finish_commit` travels with COMMIT. Its lock makes events visible in the order of their `seq`, and keeps changes to
 * jobs from deadlocking. graphile-worker's `add_jobs` silently skips a job that a worker takes at that very moment,
 * hence the loop. Each call of it also uses up a 32-bit task id, hence CYCLE.
 *
 * `recover_jobs` gives the jobs of a silent worker new rows rather than unlocking them: graphile-worker completes a
 * job by its id alone, so a frozen worker that woke up would delete whatever had been enqueued into the old row.
 */
export function routinesSql({ schema, jobSchema }: Address): string {
  const jobs = `"${jobSchema}"`;
  const takeTurn = `pg_advisory_xact_lock(hashtext('handraise commit'), hashtext('${schema}'))`;
  return `
CREATE TABLE IF NOT EXISTS commits (
  session TEXT PRIMARY KEY,
  number BIGINT NOT NULL,
  abandoned BOOLEAN NOT NULL DEFAULT false,
  at TIMESTAMPTZ NOT NULL DEFAULT now()
);
CREATE INDEX IF NOT EXISTS jobs_in_hand ON ${jobs}._private_jobs (locked_at) WHERE locked_at IS NOT NULL;
ALTER TABLE ${jobs}._private_tasks ALTER COLUMN id SET CYCLE;

CREATE OR REPLACE FUNCTION finish_commit(
  session_id TEXT, commit_number BIGINT, notice TEXT, removed TEXT[],
  job_keys TEXT[], job_tasks TEXT[], job_payloads JSON[], job_times FLOAT8[],
  event_times BIGINT[], event_types TEXT[], question_ids TEXT[], run_ids TEXT[], actors TEXT[], event_data TEXT[]
) RETURNS void LANGUAGE plpgsql SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  removed_key TEXT;
BEGIN
  INSERT INTO commits AS mine (session, number) VALUES (session_id, commit_number)
    ON CONFLICT (session) DO UPDATE SET number = commit_number, at = now() WHERE NOT mine.abandoned;
  IF NOT FOUND THEN RAISE 'this commit was given up'; END IF;
  PERFORM set_config('lock_timeout', '${PATIENCE_MS}', true), ${takeTurn};
  IF commit_number = 1 THEN DELETE FROM commits WHERE at < now() - interval '7 days'; END IF;
  FOREACH removed_key IN ARRAY removed LOOP
    PERFORM ${jobs}.remove_job(removed_key);
  END LOOP;
  WHILE cardinality(job_keys) > 0 LOOP
    PERFORM FROM ${jobs}.add_jobs(ARRAY(
      SELECT (task, payload, NULL, to_timestamp(time / 1000), NULL, key, NULL, NULL)::${jobs}.job_spec
      FROM unnest(job_keys, job_tasks, job_payloads, job_times) AS job (key, task, payload, time)
    )) HAVING count(*) = cardinality(job_keys);
    EXIT WHEN FOUND;
  END LOOP;
  IF cardinality(event_types) > 0 THEN
    INSERT INTO events (at, type, question_id, run_id, actor, data)
      SELECT * FROM unnest(event_times, event_types, question_ids, run_ids, actors, event_data);
  END IF;
  IF notice IS NOT NULL THEN PERFORM pg_notify('${schema}', notice); END IF;
END $$;

CREATE OR REPLACE FUNCTION recover_jobs(silent_since FLOAT8, living TEXT[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  specs ${jobs}.job_spec[];
BEGIN
  PERFORM ${takeTurn};
  WITH lost AS (
    DELETE FROM ${jobs}._private_jobs
    WHERE locked_at <= to_timestamp(silent_since / 1000) AND locked_by <> ALL (living) RETURNING *
  )
  SELECT array_agg((identifier, payload, NULL, run_at, NULL, key, NULL, NULL)::${jobs}.job_spec) INTO specs
    FROM lost JOIN ${jobs}._private_tasks AS tasks ON tasks.id = task_id WHERE key IS NOT NULL;
  WHILE specs IS NOT NULL LOOP
    PERFORM FROM ${jobs}.add_jobs(specs) HAVING count(*) = cardinality(specs);
    EXIT WHEN FOUND;
  END LOOP;
END $$;`;
}

export function arrayLiteral(values: ReadonlyArray<string | number | null>): string {
  const items = values.map((value) =>
    typeof value === "string" ? `"${value.replace(/["\\]/g, "\\$&")}"` : `${value}`,
  );
  return `{${items.join(",")}}`;
}
