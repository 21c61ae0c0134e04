import { ArrowLeft } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { briefing } from "../../src/questions/briefing.js";
import { hasStatus, post, problemsIn } from "../base/api.js";
import { useAction, useLive } from "../base/queries.js";
import type { Question, QuestionDetails } from "../base/records.js";
import { Link } from "../base/router.js";
import { useMe } from "../base/session.js";
import { isSame, withRevealed } from "../content/compare.js";
import { Time } from "../ui/bits.js";
import { Heading } from "../ui/page.js";
import { Loaded } from "../ui/states.js";
import { AnswerPanel } from "./answer-panel.js";
import { Conversation, LastDraft, LessonsApplied } from "./background.js";
import { ContentCard } from "./content-card.js";
import { useDraft } from "./drafts.js";
import { Facts, OnRecord } from "./facts.js";
import { Handling } from "./handling.js";
import { Marks } from "./question-row.js";
import { Standing } from "./standing.js";
import { Unsent } from "./unsent.js";
import { useAnswer } from "./use-answer.js";
import { AutopilotEvidence, Verdict } from "./verdict.js";
import { votesNeeded } from "./wording.js";

/** A longer message is not a headline, and is set as text. */
const LONGEST_HEADLINE = 160;

interface QuestionViewProps {
  id: string;
  /** The address of the list. */
  back: string;
  onDone(): void;
}

/** Give it a `key`, so that nothing typed or revealed passes from one question to the next. */
export function QuestionView({ id, back, onDone }: QuestionViewProps): ReactNode {
  const query = useLive<QuestionDetails>(`questions/${id}/details`);
  const isShown = useRef(true);
  useEffect(() => {
    isShown.current = true;
    return () => {
      isShown.current = false;
    };
  }, []);
  // A slow answer must not pull the person away from wherever they have gone since.
  const leave = (): void => (isShown.current ? onDone() : undefined);
  return (
    <div className="question">
      <div className="question-bar">
        <Link to={back} className="button quiet back">
          <ArrowLeft /> Inbox
        </Link>
        {!hasStatus(query.error, 403, 404) && query.data?.question.status === "open" && (
          <Handling details={query.data} onLeft={leave} />
        )}
      </div>
      <Loaded query={query}>{(details) => <Sheet details={details} onDone={leave} />}</Loaded>
      {hasStatus(query.error, 403, 404) && <LeftBehind id={id} />}
    </div>
  );
}

function LeftBehind({ id }: { id: string }): ReactNode {
  return <Unsent drafting={useDraft(useMe().id, id, false)} />;
}

function Sheet({ details, onDone }: { details: QuestionDetails; onDone(): void }): ReactNode {
  const { question: masked, previous, run } = details;
  const me = useMe();
  const editor = useRef<HTMLFormElement>(null);
  const reveal = useAction(() => post<Question>(`questions/${masked.id}/reveal`));
  const isRevealed = reveal.data !== undefined;
  const question = useMemo(
    () =>
      reveal.data
        ? {
            ...masked,
            content: reveal.data.content,
            decision: masked.decision && (reveal.data.decision ?? masked.decision),
          }
        : masked,
    [masked, reveal.data],
  );
  const [since] = useState(masked.version);
  const brief = useMemo(() => briefing(question, { person: me.id, since }), [question, me.id, since]);
  const drafting = useDraft(me.id, question.id, isRevealed);
  const { edit } = drafting.draft;
  const isLocked = (question.claimedBy ?? me.id) !== me.id && votesNeeded(question) === 1;
  const mayAnswer = details.mayAnswer && !isLocked;
  const carryOver = ({ content }: Question): void =>
    drafting.keepSecret((edited) => withRevealed(edited, masked.content, content));
  const toggle = (): void => (isRevealed ? reveal.reset() : reveal.mutate(undefined, { onSuccess: carryOver }));
  const isAllowed = me.isAdmin || masked.to === null || masked.assignees.includes(me.id) || details.mayAnswer;
  const revealing = { isRevealed, isAllowed, error: reveal.error, toggle };
  const answering = useAnswer(question, () => {
    drafting.clear();
    onDone();
  });
  return (
    <div className="sheet">
      <header className={question.message.length > LONGEST_HEADLINE ? "wordy" : undefined}>
        <Heading>{brief.message}</Heading>
        <div className="row muted">
          <Marks question={question} />
          <span>
            Asked <Time at={question.createdAt} />
            {run && (
              <>
                {" "}
                by <Link to={`runs/${run.id}`}>{run.flow}</Link>
              </>
            )}
          </span>
        </div>
      </header>
      <Standing details={details} />
      {question.status === "open" && <Facts question={question} facts={brief.facts} />}
      <ContentCard
        question={question}
        shown={brief.content}
        mayAnswer={mayAnswer}
        drafting={drafting}
        revealing={revealing}
        editor={editor}
        problems={problemsIn(answering.error, "edited")}
      />
      <AutopilotEvidence question={masked} />
      {previous && <LastDraft question={masked} previous={previous} />}
      <LessonsApplied question={masked} />
      <Conversation question={masked} remarks={brief.remarks} />
      {mayAnswer && (
        <AnswerPanel
          maskedContent={masked.content}
          question={question}
          drafting={drafting}
          edited={edit && !isSame(question.content, edit.value) ? edit.value : undefined}
          editor={editor}
          answering={answering}
          remarks={brief.remarks.length}
        />
      )}
      {!mayAnswer && <Unsent question={question} drafting={drafting} />}
      {me.isAdmin && <Verdict details={details} />}
      <OnRecord details={details} />
    </div>
  );
}
