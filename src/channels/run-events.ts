import { type Json, toPlainJson } from "../base/values.js";
import type { Outbox } from "../delivery/outbox.js";
import { scrub } from "../questions/masks.js";
import { eachOfRoot } from "../questions/question-table.js";
import { secretsOfRun } from "../questions/run-secrets.js";
import type { StoredQuestion } from "../questions/stored-question.js";
import { toRun } from "../runs/run-records.js";
import type { RunRow } from "../runs/run-table.js";
import type { Transaction } from "../store/contract.js";

export async function publishRunEnded(tx: Transaction, outbox: Outbox, row: RunRow): Promise<void> {
  await outbox.runEnded(tx, row.id, () => scrubbedRun(tx, row));
  // A parent may recover from the failure of a child.
  if (row.status !== "failed" || row.parent_id !== null) return;
  const error = scrub(toRun(row).error, await secretsOfRun(tx, row.id));
  const where = error?.step ? ` at the step "${error.step}"` : "";
  const reason = `Run ${row.id} of "${row.flow}" failed${where}. ${error?.message ?? ""}`;
  await outbox.failedAfter(tx, withoutFailedCalls(eachOfRoot(tx, row.id, "newest")), reason);
}

/** Whoever approved a call that failed has been told of that. */
async function* withoutFailedCalls(questions: AsyncIterable<StoredQuestion>): AsyncGenerator<StoredQuestion> {
  for await (const question of questions) if (question.progress.execution?.status !== "failed") yield question;
}

async function scrubbedRun(tx: Transaction, row: RunRow): Promise<Json> {
  const secrets = await secretsOfRun(tx, row.root_id);
  const run = toRun(row);
  return toPlainJson({ ...run, output: scrub(toPlainJson(run.output), secrets), error: scrub(run.error, secrets) });
}
