import type { Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { addDelivery, recentAlerts } from "./delivery-table.js";
import type { ChannelInfo } from "./registry.js";

export interface Alert {
  code: "nobody_eligible" | "nobody_reached" | "flood" | "rule_disputed";
  message: string;
  questionId: string | null;
}

const MOST_ALERTS = 5;
const ALERT_WINDOW_MS = 600_000;

/** Programs get every alert. People get a few at a time, since one outage raises an alert for every question. */
export async function queueAlert(
  tx: Transaction,
  foundation: Foundation,
  channels: ChannelInfo[],
  alert: Alert,
): Promise<void> {
  const { code, message, questionId } = alert;
  for (const { name, events, notifies, onlyWhenNamed, isOnlyForPeople } of channels) {
    const wanted = events
      ? events.includes("alert")
      : notifies &&
        !onlyWhenNamed &&
        !isOnlyForPeople &&
        (code === "flood" || code === "rule_disputed" || (await isUnderLimit(tx, name, foundation.clock.now())));
    if (!wanted) continue;
    const payload = { code, message, questionId };
    await addDelivery(tx, foundation, { type: "alert", channel: name, questionId, runId: null, payload });
  }
}

async function isUnderLimit(tx: Transaction, channel: string, now: number): Promise<boolean> {
  return (await recentAlerts(tx, channel, now - ALERT_WINDOW_MS, MOST_ALERTS)).length < MOST_ALERTS;
}
