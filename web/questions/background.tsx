import type { ReactNode } from "react";
import type { Remark } from "../../src/questions/briefing.js";
import type { Answer, Question } from "../base/records.js";
import { Link } from "../base/router.js";
import { useNames } from "../base/session.js";
import { capitalised, labelOf } from "../base/words.js";
import { Attachments } from "../content/attachments.js";
import { Changes } from "../content/changes.js";
import { Text } from "../content/text.js";
import { Content } from "../content/value.js";
import { Avatar, Badge, Card, keyed, Notice, Time } from "../ui/bits.js";
import { choiceOf, placeOf, settlementOf, toneOf, votesNeeded } from "./wording.js";

export function LastDraft({ question, previous }: { question: Question; previous: Question }): ReactNode {
  const nameOf = useNames();
  const feedback = previous.decision?.text;
  return (
    <Card title="Changes since the last draft" tools={<Link to={`questions/${previous.id}`}>Last draft</Link>}>
      <blockquote>
        <small>{settlementOf(previous, nameOf)}</small>
        {feedback && <Text>{feedback}</Text>}
      </blockquote>
      <Changes before={previous.content} after={question.content} type={question.contentType} />
    </Card>
  );
}

const LESSON_TITLES = {
  revised: "Lessons applied",
  unchanged: "Lessons it already met",
  notes: "Notes from earlier reviews",
};

export function LessonsApplied({ question: { preReview, content } }: { question: Question }): ReactNode {
  if (preReview?.status === "failed") {
    return (
      <Notice tone="warn">
        This draft was not checked against lessons, because the check failed. {preReview.error}
      </Notice>
    );
  }
  if (!preReview?.lessons.length) return null;
  return (
    <Card title={LESSON_TITLES[preReview.status]}>
      <ul className="items">
        {preReview.lessons.map(({ id, text }) => (
          <li key={id}>
            <Text>{text}</Text>
          </li>
        ))}
      </ul>
      {preReview.status === "revised" && (
        <details>
          <summary>What they changed</summary>
          <Changes before={preReview.original} after={content} />
        </details>
      )}
    </Card>
  );
}

/** Comments and answers, in the order in which they came. */
export function Conversation({ question, remarks }: { question: Question; remarks: Remark[] }): ReactNode {
  const nameOf = useNames();
  const needed = votesNeeded(question);
  if (remarks.length === 0 && needed === 1) return null;
  const votes = question.answers.filter(({ counted }) => counted);
  const tally = (outcome: string): number => votes.filter((vote) => vote.outcome === outcome).length;
  const most = Math.max(0, ...question.outcomes.map(tally));
  return (
    <Card
      title={needed > 1 ? "Votes" : "Conversation"}
      tools={needed > 1 && <Badge tone="accent">{`${most} of ${needed} needed`}</Badge>}
    >
      {remarks.length === 0 && <p className="muted">Nobody has voted yet.</p>}
      {keyed(remarks).map(([key, { record: entry, text, data, edited, attachments, isNew }]) => (
        <article key={key} className="remark">
          <Avatar name={nameOf(entry.by)} />
          <div className="grow stack tight">
            <div className="row">
              <b>{capitalised(nameOf(entry.by))}</b>
              {"role" in entry ? (
                entry.role === "asker" && <Badge>Asker</Badge>
              ) : (
                <Vote question={question} answer={entry} />
              )}
              {isNew && <Badge tone="warn">New</Badge>}
              <small>
                <Time at={entry.at} /> {"channel" in entry && placeOf(entry.channel)}
              </small>
            </div>
            {text && <Text>{text}</Text>}
            {data && <Content value={data.value} />}
            {edited && <Changes before={question.content} after={edited.value} type={question.contentType} />}
            <Attachments files={attachments} />
          </div>
        </article>
      ))}
    </Card>
  );
}

function Vote({ question, answer: { outcome, counted } }: { question: Question; answer: Answer }): ReactNode {
  if (!counted)
    return <Badge>{outcome === null ? "Unclear, so not counted" : `${labelOf(outcome)}, since replaced`}</Badge>;
  return <Badge tone={toneOf(choiceOf(question, outcome))}>{labelOf(outcome ?? "answered")}</Badge>;
}
