import type { ReactNode } from "react";
import { useSnapshot } from "../base/queries.js";
import type { HistoryEntry, Run } from "../base/records.js";
import { Link } from "../base/router.js";
import { type NameOf, useNames } from "../base/session.js";
import { capitalised, labelOf, listed } from "../base/words.js";
import { keyed, Plain, Time, type Tone } from "./bits.js";

/** Those that say nothing which another entry does not. */
const LEFT_OUT = ["answer.received", "step.reviewed", "model.used"];
const WORDS: Record<string, string> = {
  "question.asked": "Question asked",
  "question.commented": "Comment",
  "question.declined": "Passed on",
  "question.spent": "Approval used",
  "question.lapsed": "Approval lapsed",
  "question.executed": "Call ended",
  "question.hold_ended": "Hold ended",
  "question.revealed": "Hidden fields revealed",
  "question.votes_suspended": "Votes suspended",
  "question.unroutable": "Nobody is eligible",
  "question.verdict": "Decision judged",
  "decision.marked": "Decision judged",
  "delivery.nobody_reached": "Nobody was reached",
  "answer.recorded": "Vote",
  "answer.unclear": "Unclear reply",
};

function describe({ type, step, actor, data }: HistoryEntry, nameOf: NameOf): string {
  if (type === "delivery.failed" || type === "delivery.sent") {
    const to = typeof data.person === "string" ? ` to ${nameOf(data.person)}` : "";
    return `${labelOf(String(data.channel))} message${to} ${type === "delivery.sent" ? "sent" : "not delivered"}`;
  }
  const [subject = "", verb = ""] = type.split(".");
  const about = subject === "step" ? `Step “${step}” ` : subject === "question" ? "" : `${subject} `;
  const what = WORDS[type] ?? capitalised(about + verb.replaceAll("_", " "));
  if (Array.isArray(data.assignments) && subject === "question") {
    return `${what} to ${listed(data.assignments.map(({ person }) => nameOf(person))) || "nobody"}`;
  }
  const outcome = subject !== "step" && typeof data.outcome === "string" ? ` “${labelOf(data.outcome)}”` : "";
  return `${what}${outcome}${actor ? ` by ${nameOf(actor)}` : ""}`;
}

function toneOf(type: string): Tone {
  if (/failed|refused|unroutable|nobody/.test(type)) return "bad";
  if (/retrying|expired|escalated|unclear|warning/.test(type)) return "warn";
  return /completed|decided/.test(type) ? "good" : "plain";
}

/** With `runId`, it links to questions, and marks what happened in a child run. */
export function Timeline({ entries, runId }: { entries: readonly HistoryEntry[]; runId?: string }): ReactNode {
  const nameOf = useNames();
  return (
    <ol className="timeline">
      {keyed(entries.filter(({ type }) => !LEFT_OUT.includes(type))).map(([key, entry]) => {
        const { type, at, questionId, data } = entry;
        const isBare = type === "step.completed" || type === "delivery.sent";
        const why = isBare ? undefined : (data?.error ?? data?.message ?? data?.reason);
        const child = runId && entry.runId !== runId ? entry.runId : null;
        const text = describe({ ...entry, data: data ?? {} }, nameOf);
        return (
          <li key={key} className={`tone-${data?.status === "unreachable" ? "warn" : toneOf(type)}`}>
            <div className="grow">
              {child && <ChildRun id={child} />}
              {runId && type === "question.asked" ? <Link to={`questions/${questionId}`}>{text}</Link> : text}
              {typeof why === "string" && <small>{type.startsWith("step.") ? why : <Plain>{why}</Plain>}</small>}
            </div>
            <Time at={at} />
          </li>
        );
      })}
    </ol>
  );
}

function ChildRun({ id }: { id: string }): ReactNode {
  const flow = useSnapshot<Run>(`runs/${id}`, { staleTime: Number.POSITIVE_INFINITY }).data?.flow;
  return (
    <>
      <Link to={`runs/${id}`}>{flow ?? "Child run"}</Link> ›{" "}
    </>
  );
}
