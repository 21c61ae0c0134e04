import type { Attributes } from "@opentelemetry/api";
import { isTracing, type OpenSpan, startSpan, type TraceParent } from "../base/tracing.js";
import type { Transaction } from "../store/contract.js";
import type { Firing, Head } from "./head.js";
import type { RunRow } from "./run-table.js";
import type { RunError } from "./types.js";

/** Short, because a run outlives its process. The run's head keeps it as the parent of all that follows. */
export function startRunSpan(id: string, flow: string, tenant: string | undefined): OpenSpan | undefined {
  return startSpan(() => ({ name: `handraise.start ${flow}`, attributes: attributesOf({ id, flow }, tenant) }));
}

/** One attempt at a step, until it ends or has to wait. */
export function startStepSpan(row: RunRow, head: Head, firing: Firing, tenant?: string): OpenSpan | undefined {
  if (isTracing()) head.trace ??= beginLate(row, tenant);
  return startSpan(() => ({
    name: `handraise.step ${firing.step}`,
    parent: head.trace ?? null,
    attributes: {
      ...attributesOf(row, tenant),
      "handraise.step.name": firing.step,
      "handraise.step.phase": firing.phase,
      "handraise.step.attempt": firing.attempt,
    },
  }));
}

/** For a run that began in a process without an SDK, so that the rest of it is one trace all the same. */
function beginLate(row: RunRow, tenant: string | undefined): TraceParent | undefined {
  const { flow, created_at: startTime } = row;
  const attributes = attributesOf(row, tenant);
  const span = startSpan(() => ({ name: `handraise.start ${flow}`, parent: null, startTime, attributes }));
  span?.end(startTime);
  return span?.asParent;
}

/** The whole of a run that ends in this transaction, with the time at which it began. */
export function reportRun(tx: Transaction, row: RunRow): void {
  if (!isTracing()) return;
  tx.afterCommit(() => {
    const span = startSpan(() => ({
      name: `invoke_workflow ${row.flow}`,
      parent: (JSON.parse(row.head) as Head).trace ?? null,
      startTime: row.created_at,
      attributes: {
        ...attributesOf(row, tx.tenant),
        "gen_ai.operation.name": "invoke_workflow",
        "handraise.run.status": row.status,
      },
    }));
    if (row.status === "failed") span?.failAs((JSON.parse(row.error ?? "null") as RunError | null)?.code ?? "_OTHER");
    span?.end(row.updated_at);
  });
}

function attributesOf({ id, flow }: Pick<RunRow, "id" | "flow">, tenant: string | undefined): Attributes {
  return { "handraise.run.id": id, "gen_ai.workflow.name": flow, "handraise.tenant": tenant };
}
