import type { ReactNode } from "react";
import type { HistoryEntry } from "../base/records.js";
import { Link } from "../base/router.js";
import { type NameOf, useNames } from "../base/session.js";
import { capitalised, labelOf, listed } from "../base/words.js";
import { keyed, Time, type Tone } from "./bits.js";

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
  "answer.recorded": "Vote",
  "answer.unclear": "Unclear reply",
};

function describe({ type, step, actor, data }: HistoryEntry, nameOf: NameOf): string {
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

export function Timeline({ entries, hasLinks }: { entries: readonly HistoryEntry[]; hasLinks?: boolean }): ReactNode {
  const nameOf = useNames();
  return (
    <ol className="timeline">
      {keyed(entries.filter(({ type }) => !LEFT_OUT.includes(type))).map(([key, entry]) => {
        const { type, at, questionId, data } = entry;
        const why = type === "step.completed" ? undefined : (data?.message ?? data?.error ?? data?.reason);
        const text = describe({ ...entry, data: data ?? {} }, nameOf);
        return (
          <li key={key} className={`tone-${toneOf(type)}`}>
            <div className="grow">
              {hasLinks && type === "question.asked" ? <Link to={`questions/${questionId}`}>{text}</Link> : text}
              {typeof why === "string" && <small>{why}</small>}
            </div>
            <Time at={at} />
          </li>
        );
      })}
    </ol>
  );
}
