import { ThumbsDown, ThumbsUp } from "lucide-react";
import type { ReactNode } from "react";
import { oneLine } from "../../src/base/printable.js";
import { automaticDecider } from "../../src/questions/decider.js";
import { post } from "../base/api.js";
import { useAction, useSnapshot } from "../base/queries.js";
import type { Question, QuestionDetails } from "../base/records.js";
import { Link } from "../base/router.js";
import { counted, percent } from "../base/words.js";
import { Button, Card, Failure, Time } from "../ui/bits.js";
import { verdictOf } from "./wording.js";

interface MarkProps {
  questionId: string;
  /** Such a mark counts for or against the rule or autopilot. Any other goes on a person's track record. */
  isAutomatic: boolean;
  isRight: boolean | undefined;
}

export function Mark({ questionId, isAutomatic, isRight }: MarkProps): ReactNode {
  const mark = useAction((correct: boolean) =>
    isAutomatic
      ? post(`oversight/decisions/${questionId}/mark`, { verdict: correct ? "right" : "wrong" })
      : post(`questions/${questionId}/verdict`, { correct }),
  );
  // The second click of a double one would land on the next row, once this one has left the queue.
  const choose =
    (correct: boolean) =>
    ({ detail }: { detail: number }): void => {
      if (detail <= 1) mark.mutate(correct);
    };
  return (
    <div className="row">
      <Button icon={ThumbsUp} look="quiet" aria-pressed={isRight === true} onClick={choose(true)}>
        Right
      </Button>
      <Button icon={ThumbsDown} look="quiet" aria-pressed={isRight === false} onClick={choose(false)}>
        Wrong
      </Button>
      <Failure error={mark.error} />
    </div>
  );
}

/** An admin's word on how a decision turned out. */
export function Verdict({ details: { question, history } }: { details: QuestionDetails }): ReactNode {
  const { id, decision } = question;
  if (!decision) return null;
  const isAutomatic = automaticDecider(decision) !== undefined;
  const latest = history.findLast(({ type }) => type === (isAutomatic ? "decision.marked" : "question.verdict"))?.data;
  const isRight = latest && (isAutomatic ? latest.verdict === "right" : latest.correct === true);
  return (
    <div className="row muted">
      <span className="grow">Did this decision turn out right?</span>
      <Mark questionId={id} isAutomatic={isAutomatic} isRight={isRight} />
    </div>
  );
}

interface Evidence {
  estimatedError: number;
  maxError: number;
  learnedFrom: number;
  precedents: string[];
}

export function AutopilotEvidence({ question: { decision } }: { question: Question }): ReactNode {
  if (decision?.source !== "autopilot" || !decision.evidence) return null;
  const { estimatedError, maxError, learnedFrom, precedents } = decision.evidence as unknown as Evidence;
  return (
    <Card title="What autopilot went by">
      <p>
        It had learned from {counted(learnedFrom, "decision")}. It expected to be wrong on {percent(estimatedError)} of
        those that it took, and its ceiling was {percent(maxError)}.
      </p>
      <ul className="items">
        {precedents.map((id) => (
          <Precedent key={id} id={id} />
        ))}
      </ul>
    </Card>
  );
}

function Precedent({ id }: { id: string }): ReactNode {
  const { data, error } = useSnapshot<Question>(`questions/${id}`);
  if (!data)
    return <li className="muted">{error ? "A question that has been removed, or is not yours to see" : "…"}</li>;
  return (
    <li>
      <Link to={`questions/${id}`}>{oneLine(data.message, 120)}</Link> {verdictOf(data)},{" "}
      <Time at={data.settledAt ?? data.createdAt} />
    </li>
  );
}
