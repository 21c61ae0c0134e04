import type { Address } from "./address.js";
import { jobRoutinesSql } from "./job-table.js";

/**
 * What only PostgreSQL needs, installed with each migration.
 *
 * `commits` holds the number of each connection's last commit, so that its outcome can be looked up if the reply is lost.
 *
 * `expect_rows` fails as a conflict between transactions does, so that its caller is run again.
 *
 * `finish_commit` travels with COMMIT. Commits do not wait for each other, so an event may become visible before one
 * with a lower `seq`. A commit therefore takes a lock of its own before it draws any `seq`, and `last_event_seq` waits
 * for those that hold one: after that, no event below the highest that it saw can still appear.
 */
export function routinesSql({ schema, jobSchema }: Address): string {
  const appending = `(hashtext('handraise events ${schema}') & 2147483647)`;
  return `
CREATE TABLE IF NOT EXISTS commits (
  session TEXT PRIMARY KEY,
  number BIGINT NOT NULL,
  abandoned BOOLEAN NOT NULL DEFAULT false,
  at TIMESTAMPTZ NOT NULL DEFAULT now()
);
${jobRoutinesSql(jobSchema)}

CREATE OR REPLACE FUNCTION expect_rows(changed BIGINT, expected BIGINT) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF changed <> expected THEN
    RAISE serialization_failure USING MESSAGE = 'a row has changed meanwhile, so Handraise will try again';
  END IF;
END $$;

DROP FUNCTION IF EXISTS finish_commit;
CREATE FUNCTION finish_commit(
  session_id TEXT, commit_number BIGINT, removed TEXT[],
  job_keys TEXT[], job_tasks TEXT[], job_payloads JSON[], job_times FLOAT8[],
  event_times BIGINT[], event_types TEXT[], question_ids TEXT[], run_ids TEXT[], actors TEXT[], event_data TEXT[],
  proofs TEXT[], tenants TEXT[]
) RETURNS void LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  INSERT INTO commits AS mine (session, number) VALUES (session_id, commit_number)
    ON CONFLICT (session) DO UPDATE SET number = commit_number, at = now() WHERE NOT mine.abandoned;
  IF NOT FOUND THEN RAISE 'this commit was given up'; END IF;
  IF commit_number = 1 THEN
    DELETE FROM commits WHERE session IN (
      SELECT session FROM commits WHERE at < now() - interval '7 days' FOR UPDATE SKIP LOCKED);
  END IF;
  PERFORM change_jobs(removed, job_keys, job_tasks, job_payloads, job_times);
  IF cardinality(event_types) > 0 THEN
    PERFORM pg_advisory_xact_lock(${appending}, pg_backend_pid());
    INSERT INTO events (at, type, question_id, run_id, actor, data, proof, tenant)
      SELECT * FROM unnest(event_times, event_types, question_ids, run_ids, actors, event_data, proofs, tenants);
  END IF;
END $$;

CREATE OR REPLACE FUNCTION last_event_seq() RETURNS BIGINT LANGUAGE plpgsql AS $$
DECLARE
  highest BIGINT := (SELECT coalesce(max(seq), 0) FROM events);
  writer INTEGER;
BEGIN
  FOR writer IN
    SELECT pid FROM pg_locks
    WHERE locktype = 'advisory' AND classid = ${appending}::oid AND mode = 'ExclusiveLock' AND granted
  LOOP
    PERFORM pg_advisory_lock_shared(${appending}, writer), pg_advisory_unlock_shared(${appending}, writer);
  END LOOP;
  RETURN highest;
END $$;`;
}
