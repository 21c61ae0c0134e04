import type { Attributes } from "@opentelemetry/api";
import { activeParent, isTracing, type OpenSpan, startSpan, underParent } from "../base/tracing.js";
import type { Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import type { QuestionChange } from "./change.js";
import type { Notes } from "./notes.js";
import { type StoredQuestion, toMaskedRecord } from "./stored-question.js";

export const WAIT_SPAN_TASK = "wait-span";
/** A job that is not due yet is stored for a server or a worker, and not done by the command that caused it. */
const LEAVE_TO_WORKER_MS = 1000;

/** Notes the asker's span. By the time of the transaction, the active one may be someone else's. */
export function withAskersSpan(notes: Notes | undefined): Notes | undefined {
  const trace = activeParent();
  return trace ? { ...notes, trace } : notes;
}

/** Gives the question as it is to be stored: with a span of its own, under which all that follows is traced. */
export function beginTrace(question: StoredQuestion, tenant: string | undefined): [StoredQuestion, OpenSpan?] {
  const { asked } = question;
  const span = startSpan(() => ({
    name: "handraise.ask",
    parent: asked.notes?.trace ?? null,
    attributes: attributesOf(question, tenant),
  }));
  if (!span) return [question];
  return [{ ...question, asked: { ...asked, notes: { ...asked.notes, trace: span.asParent } } }, span];
}

/** Runs `work` under the question's own span, whoever or whatever set it off. */
export function inTraceOf<T>({ asked }: StoredQuestion, work: () => T): T {
  return underParent(asked.notes?.trace, work);
}

/** An open span would die with its process, so the wait is reported when it is over, with the time at which it began. */
export function observeWait(tx: Transaction, { jobs, clock }: Foundation, { type, question }: QuestionChange): void {
  if (type !== "settled") return;
  const { id, asked } = question;
  if (isTracing()) tx.afterCommit(() => reportWait(question, tx.tenant));
  else if (asked.notes?.trace) {
    const runAt = clock.now() + LEAVE_TO_WORKER_MS;
    jobs.enqueue(tx, { task: WAIT_SPAN_TASK, key: `${WAIT_SPAN_TASK}:${id}`, payload: id, runAt });
  }
}

/** A refusal or an expiry is a result like any other, and not an error. */
export function reportWait(question: StoredQuestion | undefined, tenant: string | undefined): undefined {
  if (!question) return;
  const { asked, progress, status, createdAt, settledAt } = question;
  const span = startSpan(() => ({
    name: "handraise.wait",
    parent: asked.notes?.trace ?? null,
    startTime: createdAt,
    attributes: {
      ...attributesOf(question, tenant),
      "handraise.question.status": status,
      "handraise.decision.source": progress.decision?.source,
      "handraise.decision.outcome": progress.decision?.outcome ?? undefined,
      "handraise.channel": progress.decision?.channel ?? undefined,
    },
  }));
  if (!span) return;
  const { message, content, decision } = toMaskedRecord(question);
  span.setContent({
    "handraise.question.message": message,
    "handraise.question.content": content,
    "handraise.decision.text": decision?.text,
    "handraise.decision.by": decision?.by,
  });
  span.end(settledAt ?? undefined);
}

function attributesOf({ id, runId, asked }: StoredQuestion, tenant: string | undefined): Attributes {
  return {
    "handraise.question.id": id,
    "handraise.question.kind": asked.kind,
    "handraise.rule": asked.ruling?.rule,
    "handraise.run.id": runId ?? undefined,
    "handraise.tenant": tenant,
  };
}
