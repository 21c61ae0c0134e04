import { type ReactNode, useEffect, useRef } from "react";
import { oneLine } from "../../src/base/printable.js";
import { useNow } from "../base/hooks.js";
import type { BriefQuestion, Question } from "../base/records.js";
import { Link } from "../base/router.js";
import { useMe, useNames } from "../base/session.js";
import { labelOf, relativeTime } from "../base/words.js";
import { Badge, Time } from "../ui/bits.js";
import { useHasDraft } from "./drafts.js";
import { choiceOf, gistOf, toneOf, verdictOf, votesNeeded } from "./wording.js";

const SOON_MS = 4 * 3_600_000;
const PRIORITY_TONES = { urgent: "bad", high: "warn", low: "plain" } as const;

export function Marks({ question }: { question: Question }): ReactNode {
  const [me, nameOf] = [useMe(), useNames()];
  const { status, priority, kind, claimedBy, decision, answers, previousId } = question;
  const hasVoted = answers.some(({ by, counted }) => counted && by === me.id);
  return (
    <>
      {status === "open" ? (
        <>
          {priority !== "normal" && <Badge tone={PRIORITY_TONES[priority]}>{labelOf(priority)}</Badge>}
          {claimedBy && <Badge tone="accent">Claimed by {nameOf(claimedBy)}</Badge>}
          {previousId && <Badge tone="accent">New draft</Badge>}
          {votesNeeded(question) > 1 && <Badge>{hasVoted ? "You voted" : `Needs ${votesNeeded(question)}`}</Badge>}
        </>
      ) : (
        <Badge tone={toneOf(choiceOf(question, decision?.outcome))}>{verdictOf(question)}</Badge>
      )}
      {kind && <Badge>{kind}</Badge>}
    </>
  );
}

interface QuestionRowProps {
  question: BriefQuestion;
  to: string;
  isCurrent: boolean;
  isSelected: boolean;
  onToggle(): void;
}

export function QuestionRow({ question, to, isCurrent, isSelected, onToggle }: QuestionRowProps): ReactNode {
  const { id, status, excerpt, deadline, createdAt, settledAt } = question;
  const [me, now] = [useMe(), useNow()];
  const hasDraft = useHasDraft(me.id, id);
  const ref = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (isCurrent) ref.current?.scrollIntoView({ block: "nearest" });
  }, [isCurrent]);
  const message = oneLine(question.message, 200);
  const isOpen = status === "open";
  return (
    <li ref={ref} className="question-row">
      {isOpen && (
        <label>
          <input type="checkbox" aria-label={`Select: ${message}`} checked={isSelected} onChange={onToggle} />
        </label>
      )}
      <Link to={to} aria-current={isCurrent ? "page" : undefined}>
        <span className="row-head">
          <b dir="auto">{message}</b>
          <Time at={settledAt ?? createdAt} />
        </span>
        {excerpt && <span className="gist">{gistOf(excerpt, question.contentType === "markdown")}</span>}
        <span className="row">
          <Marks question={question} />
          {isOpen && deadline && (
            <Badge tone={Date.parse(deadline) - now < SOON_MS ? "warn" : "plain"}>
              Due {relativeTime(deadline, now)}
            </Badge>
          )}
          {hasDraft && <Badge>Unsent reply</Badge>}
        </span>
      </Link>
    </li>
  );
}
