import { memo, type ReactNode } from "react";
import { briefing, isDrawnCall } from "../../src/questions/briefing.js";
import type { Question } from "../base/records.js";
import { useMe } from "../base/session.js";
import { Attachments } from "../content/attachments.js";
import { Content } from "../content/value.js";
import { Notice, Plain } from "../ui/bits.js";
import { Conversation } from "./background.js";
import { useHasDraft } from "./drafts.js";
import { isSolve } from "./solve-choices.js";

export function needsOwnPage(question: Question): boolean {
  return Boolean(question.form) || isSolve(question);
}

/** The briefing of one question among several. `since` is the version that an earlier round showed. */
export const BulkItem = memo(function BulkItem({ question, since }: { question: Question; since?: number }): ReactNode {
  const me = useMe();
  const hasDraft = useHasDraft(me.id, question.id);
  const { content, remarks, facts } = briefing(question, { person: me.id, since });
  const sentences = facts.filter(({ about }) => about !== "attachments").map(({ text }) => text);
  return (
    <>
      {content && <Content value={isDrawnCall(content) ? content.text : content.value} type={content.type} />}
      <Attachments files={question.attachments} />
      {sentences.length > 0 && (
        <small>
          <Plain>{sentences.join(" ")}</Plain>
        </small>
      )}
      {remarks.length > 0 && <Conversation question={question} remarks={remarks} />}
      {needsOwnPage(question) && (
        <Notice tone="warn">
          This one has fields to fill in, so it can only be turned down here. Open it to answer.
        </Notice>
      )}
      {hasDraft && <Notice tone="warn">Your unsent reply or edits to this one are left out here.</Notice>}
    </>
  );
});
