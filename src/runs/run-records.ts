import { isoTime } from "../base/clock.js";
import { MOST } from "../base/fixed-limits.js";
import { decodeValue } from "../base/values.js";
import { type StoredQuestion, toMaskedRecord } from "../questions/stored-question.js";
import type { AuditEvent } from "../store/audit-log.js";
import type { Foundation } from "../store/foundation.js";
import type { Head } from "./head.js";
import { type JournalEntry, loadStepEntries } from "./journal.js";
import { branchOf, type RunRow } from "./run-table.js";
import type { HistoryEntry, Run } from "./types.js";

/** `family` and `open` may include other runs of the same root and their questions, which are left out. */
export function toRun(row: RunRow, family: readonly RunRow[] = [row], open: readonly StoredQuestion[] = []): Run {
  const branch = branchOf(family, row.id);
  const { firings, isPaused, subjects, erasedAt } = JSON.parse(row.head) as Head;
  const times = branch.flatMap(({ wakes_at }) => wakes_at ?? []);
  const hasBusyChild = row.status === "waiting" && branch.some(({ status }) => status === "running");
  return {
    id: row.id,
    flow: row.flow,
    status: hasBusyChild ? "running" : row.status,
    output: row.status === "completed" ? decodeValue(row.output ?? "null") : null,
    error: JSON.parse(row.error ?? "null"),
    questions: open.filter(({ runId }) => branch.some(({ id }) => id === runId)).map(toMaskedRecord),
    steps: (row.status === "cancelled" ? [] : firings).map(({ step, failed, waits }) => ({
      step,
      status: failed ? "failed" : waits || row.status !== "running" ? "waiting" : "running",
    })),
    ...(isPaused && row.status === "waiting" && { paused: true }),
    ...(subjects && { subjects }),
    ...(erasedAt && { erasedAt }),
    parentId: row.parent_id,
    wakesAt: times.length > 0 ? isoTime(Math.min(...times)) : null,
    createdAt: isoTime(row.created_at),
    updatedAt: isoTime(row.updated_at),
  };
}

const SHORTENED_TEXT = 200;
const STEP_EVENTS: Partial<Record<JournalEntry["type"], string>> = {
  completed: "step.completed",
  drafted: "step.drafted",
  reviewed: "step.reviewed",
  retrying: "step.retrying",
  failed: "step.failed",
};

/** One timeline of what ran and what was asked and answered, for these runs. */
export async function historyOf({ store, audit }: Foundation, runs: readonly RunRow[]): Promise<HistoryEntry[]> {
  const history = await historyFrom(runs.map(({ id }) => audit.all({ runId: id })));
  for (const { id: runId } of runs) {
    for (const { at, type, step, data } of await loadStepEntries(store, runId)) {
      const entry = { at: isoTime(at), type: STEP_EVENTS[type] ?? type, runId, step, questionId: null, actor: null };
      history.push({ ...entry, data: JSON.parse(data ?? "{}") });
    }
  }
  return history.sort((a, b) => a.at.localeCompare(b.at) || orderWithinMillisecond(a) - orderWithinMillisecond(b));
}

/** Anyone who may answer can add replies and notes without end, so past a page's worth of text only the start of each is given. */
export async function historyFrom(logs: ReadonlyArray<AsyncIterable<AuditEvent>>): Promise<HistoryEntry[]> {
  const history: HistoryEntry[] = [];
  let characters = 0;
  for (const events of logs) {
    for await (const event of events) {
      for (const [field, text] of Object.entries(event.data)) {
        if (typeof text !== "string" || text.length <= SHORTENED_TEXT) continue;
        characters += text.length;
        // Spreading copies it, where a slice would keep the whole text in memory.
        if (characters > MOST.pageBytes) event.data[field] = [...text.slice(0, SHORTENED_TEXT), "…"].join("");
      }
      history.push(fromEvent(event));
    }
  }
  return history;
}

function fromEvent({ at, type, runId, questionId, actor, data }: AuditEvent): HistoryEntry {
  return { at, type, runId, step: typeof data.step === "string" ? data.step : null, questionId, actor, data };
}

/** Journal and audit log have no shared order, so entries of one millisecond are put in the most likely one. */
function orderWithinMillisecond({ type }: HistoryEntry): number {
  if (type === "run.started" || type === "run.retried") return 0;
  if (/^question\.(decided|expired|withdrawn)$|^answer\./.test(type)) return 1;
  if (type.startsWith("step.")) return 2;
  return type.startsWith("run.") ? 4 : 3;
}
