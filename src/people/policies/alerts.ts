import type { Outbox } from "../../delivery/outbox.js";
import type { Transaction } from "../../store/contract.js";
import type { Foundation } from "../../store/foundation.js";

const QUIET_MS = 600_000;

export interface Alert {
  code: "nobody_eligible" | "flood";
  /** Alerts with one cause are sent once in ten minutes, lest they become a flood themselves. */
  cause: string;
  message: string;
  questionId: string;
}

export async function raiseAlert(
  tx: Transaction,
  { clock, log }: Foundation,
  outbox: Outbox,
  { code, cause, message, questionId }: Alert,
): Promise<void> {
  const now = clock.now();
  tx.write("DELETE FROM routing_alerts WHERE at <= ?", [now - QUIET_MS]);
  const sql = "INSERT INTO routing_alerts (cause, at) VALUES (?, ?) ON CONFLICT DO NOTHING";
  if ((await tx.run(sql, [`${code} ${cause}`.slice(0, 500), now])) === 0) return;
  await outbox.notify(tx, { type: "alert", code, message, questionId });
  tx.afterCommit(() => log.warn({ questionId }, message));
}
