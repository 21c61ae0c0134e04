import type { Dialect } from "../../contract.js";

/**
 * A delivery is one message on one channel. `person` is empty where it goes to the channel as a whole, and `retired`
 * is set once its person no longer has the question, or has been sent another copy. `channels` lists those of the last
 * server or worker to start.
 */
export function deliveryTables({ serial }: Dialect): string {
  return `
CREATE TABLE deliveries (
  num ${serial},
  id TEXT NOT NULL UNIQUE,
  type TEXT NOT NULL,
  question_id TEXT,
  run_id TEXT,
  channel TEXT NOT NULL,
  person TEXT NOT NULL,
  status TEXT NOT NULL,
  attempts INTEGER NOT NULL,
  retired INTEGER NOT NULL,
  closable INTEGER NOT NULL,
  in_digest INTEGER NOT NULL,
  fallbacks TEXT,
  payload TEXT,
  receipt TEXT,
  error TEXT,
  created_at BIGINT NOT NULL,
  updated_at BIGINT NOT NULL,
  next_at BIGINT NOT NULL,
  give_up_at BIGINT NOT NULL
);
CREATE UNIQUE INDEX deliveries_once ON deliveries (question_id, channel, person) WHERE type = 'question' AND retired = 0;
CREATE INDEX deliveries_of_question ON deliveries (question_id) WHERE question_id IS NOT NULL;
CREATE INDEX deliveries_of_run ON deliveries (run_id) WHERE run_id IS NOT NULL;
CREATE INDEX deliveries_pending ON deliveries (channel, person) WHERE status = 'pending';
CREATE INDEX deliveries_failed ON deliveries (num) WHERE status = 'failed';
CREATE INDEX deliveries_alerts ON deliveries (channel, created_at) WHERE type = 'alert';

CREATE TABLE channels (
  name TEXT PRIMARY KEY,
  position INTEGER NOT NULL,
  traits TEXT NOT NULL,
  seen_at BIGINT NOT NULL
);

CREATE TABLE channel_memory (
  channel TEXT NOT NULL,
  key TEXT NOT NULL,
  question_id TEXT,
  person TEXT,
  value TEXT NOT NULL,
  revoked INTEGER NOT NULL DEFAULT 0,
  expires_at BIGINT NOT NULL,
  PRIMARY KEY (channel, key)
);
CREATE INDEX channel_memory_of_question ON channel_memory (question_id) WHERE question_id IS NOT NULL;
CREATE INDEX channel_memory_expiry ON channel_memory (expires_at);`;
}
