import type { Outbox } from "../../delivery/outbox.js";
import type { Transaction } from "../../store/contract.js";
import type { Foundation } from "../../store/foundation.js";
import { type Arg, queryBuilder, write } from "../../store/query.js";
import { table } from "../../store/table.js";

const QUIET_MS = 600_000;

const db = queryBuilder<{ routing_alerts: { cause: string; at: number } }>();
const alerts = table(db, "routing_alerts");
const forgetUpTo = write((time: Arg<number>) => db.deleteFrom("routing_alerts").where("at", "<=", time));

export interface Alert {
  code: "nobody_eligible" | "flood" | "rule_disputed";
  /** Alerts with one cause are sent once in ten minutes, lest they become a flood themselves. */
  cause: string;
  message: string;
  questionId: string;
}

/** For erasure: a cause may name a question's topic. At worst, an alert then comes again early. */
export function forgetAlerts(tx: Transaction): void {
  alerts.delete(tx, {});
}

export async function raiseAlert(
  tx: Transaction,
  { clock, log }: Foundation,
  outbox: Outbox,
  { code, cause, message, questionId }: Alert,
): Promise<void> {
  const now = clock.now();
  forgetUpTo(tx, now - QUIET_MS);
  if (!(await alerts.tryInsert(tx, { cause: `${code} ${cause}`.slice(0, 500), at: now }))) return;
  await outbox.notify(tx, { type: "alert", code, message, questionId });
  tx.afterCommit(() => log.warn({ questionId }, message));
}
