import { type Json, toPlainJson } from "../base/values.js";
import type { Outbox } from "../delivery/outbox.js";
import { scrub } from "../questions/masks.js";
import { secretsOfRun } from "../questions/run-secrets.js";
import { toRun } from "../runs/run-records.js";
import type { RunRow } from "../runs/run-table.js";
import type { Transaction } from "../store/contract.js";

export function publishRunEnded(tx: Transaction, outbox: Outbox, row: RunRow): Promise<void> {
  return outbox.runEnded(tx, row.id, () => scrubbedRun(tx, row));
}

async function scrubbedRun(tx: Transaction, row: RunRow): Promise<Json> {
  const secrets = await secretsOfRun(tx, row.root_id);
  const run = toRun(row);
  return toPlainJson({ ...run, output: scrub(toPlainJson(run.output), secrets), error: scrub(run.error, secrets) });
}
