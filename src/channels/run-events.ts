import { type Json, toPlainJson } from "../base/values.js";
import type { Outbox } from "../delivery/outbox.js";
import { scrub } from "../questions/masks.js";
import { loadOfRoot } from "../questions/question-table.js";
import { secretsOfRun } from "../questions/run-secrets.js";
import { toRun } from "../runs/run-records.js";
import type { RunRow } from "../runs/run-table.js";
import type { Transaction } from "../store/contract.js";

export async function publishRunEnded(tx: Transaction, outbox: Outbox, row: RunRow): Promise<void> {
  await outbox.runEnded(tx, row.id, () => scrubbedRun(tx, row));
  // A parent may recover from the failure of a child.
  if (row.status !== "failed" || row.parent_id !== null) return;
  const error = scrub(toRun(row).error, await secretsOfRun(tx, row.id));
  // Whoever approved a call that failed has been told of that.
  const questions = (await loadOfRoot(tx, row.id, "all")).filter(
    ({ progress }) => progress.execution?.status !== "failed",
  );
  const where = error?.step ? ` at the step "${error.step}"` : "";
  await outbox.failedAfter(tx, questions, `Run ${row.id} of "${row.flow}" failed${where}. ${error?.message ?? ""}`);
}

async function scrubbedRun(tx: Transaction, row: RunRow): Promise<Json> {
  const secrets = await secretsOfRun(tx, row.root_id);
  const run = toRun(row);
  return toPlainJson({ ...run, output: scrub(toPlainJson(run.output), secrets), error: scrub(run.error, secrets) });
}
