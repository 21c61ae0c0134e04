import { isTracing, traced } from "../base/tracing.js";
import { loadQuestion } from "../questions/question-table.js";
import type { Reader } from "../store/contract.js";
import type { DeliveryRow } from "./delivery-table.js";

/** Makes one attempt at a delivery, in the trace of its question if it has one. */
export function inDeliverySpan<T>(store: Reader, row: DeliveryRow, attempt: () => Promise<T>): Promise<T> {
  return isTracing() ? traceAttempt(store, row, attempt) : attempt();
}

async function traceAttempt<T>(store: Reader, row: DeliveryRow, attempt: () => Promise<T>): Promise<T> {
  const { id, channel, type, attempts, question_id } = row;
  // If the question cannot be read, the attempt itself says so.
  const question = question_id === null ? undefined : await loadQuestion(store, question_id).catch(() => undefined);
  const attributes = {
    "handraise.channel": channel,
    "handraise.delivery.id": id,
    "handraise.delivery.type": type,
    "handraise.delivery.attempt": attempts + 1,
    "handraise.question.id": question_id ?? undefined,
    "handraise.tenant": store.tenant,
  };
  const parent = question?.asked.notes?.trace ?? null;
  return traced(() => ({ name: `handraise.deliver ${channel}`, parent, isClient: true, attributes }), attempt);
}
