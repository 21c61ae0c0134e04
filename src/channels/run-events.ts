import { type Json, toPlainJson } from "../base/values.js";
import type { Outbox } from "../questions/delivery/outbox.js";
import { scrub, secretsOf } from "../questions/masks.js";
import { loadOfRoot } from "../questions/question-table.js";
import { toRecord } from "../questions/stored-question.js";
import type { RunObserver } from "../runs/engine.js";
import { toRun } from "../runs/run-records.js";
import type { RunRow } from "../runs/run-table.js";
import type { Transaction } from "../store/contract.js";

export function publishEndedRuns(outbox: Outbox): RunObserver {
  return (tx, row) => (outbox.registry.isIdle ? undefined : outbox.runEnded(tx, row.id, () => scrubbedRun(tx, row)));
}

/** What any question of the run's family marked as sensitive may have flowed into its output or its error. */
async function scrubbedRun(tx: Transaction, row: RunRow): Promise<Json> {
  const questions = await loadOfRoot(tx, row.root_id, "all");
  const secrets = questions.flatMap((question) => secretsOf(toRecord(question))).sort((a, b) => b.length - a.length);
  const run = toRun(row);
  return toPlainJson({ ...run, output: scrub(toPlainJson(run.output), secrets), error: scrub(run.error, secrets) });
}
