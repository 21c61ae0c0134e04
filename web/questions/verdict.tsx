import { ThumbsDown, ThumbsUp } from "lucide-react";
import type { ReactNode } from "react";
import { post } from "../base/api.js";
import { useAction } from "../base/queries.js";
import type { QuestionDetails } from "../base/records.js";
import { Button, Failure } from "../ui/bits.js";

/** An admin's word on how a decision turned out, which goes on the track record that routing uses. */
export function Verdict({ details: { question, history } }: { details: QuestionDetails }): ReactNode {
  const judge = useAction((correct: boolean) => post(`questions/${question.id}/verdict`, { correct }));
  const latest = history.findLast(({ type }) => type === "question.verdict")?.data.correct;
  return (
    <>
      <div className="row muted">
        <span className="grow">Did this decision turn out right?</span>
        <Button icon={ThumbsUp} look="quiet" aria-pressed={latest === true} onClick={() => judge.mutate(true)}>
          Right
        </Button>
        <Button icon={ThumbsDown} look="quiet" aria-pressed={latest === false} onClick={() => judge.mutate(false)}>
          Wrong
        </Button>
      </div>
      <Failure error={judge.error} />
    </>
  );
}
