import type { Dialect } from "../../contract.js";

/** `person` is empty for a message that goes to the channel as a whole. */
export function deliveryTables(_dialect: Dialect): string {
  return `
CREATE TABLE deliveries (
  question_id TEXT NOT NULL,
  channel TEXT NOT NULL,
  person TEXT NOT NULL,
  status TEXT NOT NULL,
  attempts INTEGER NOT NULL,
  receipt TEXT,
  error TEXT,
  updated_at BIGINT NOT NULL,
  PRIMARY KEY (question_id, channel, person)
);`;
}
