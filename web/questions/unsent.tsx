import type { ReactNode } from "react";
import type { Question } from "../base/records.js";
import { useMe } from "../base/session.js";
import { listed } from "../base/words.js";
import { Changes } from "../content/changes.js";
import { isSame } from "../content/compare.js";
import { Text } from "../content/text.js";
import { Content } from "../content/value.js";
import { asTyped } from "../forms/values.js";
import { Button, Card } from "../ui/bits.js";
import { type DraftHandle, isBlank } from "./drafts.js";

/** All of a draft that cannot be sent now. `question` is absent where the person may no longer see it. */
export function Unsent({ question, drafting }: { question?: Question; drafting: DraftHandle }): ReactNode {
  const me = useMe();
  const { text, files = [], hasSecretEdit, edit } = drafting.draft;
  const data = asTyped(drafting.draft.data);
  const edited = edit && !(question && isSame(question.content, edit.value)) ? asTyped(edit.value) : undefined;
  // An answer can be counted though its response was lost.
  const hasArrived = question?.answers.some(
    (answer) =>
      answer.by === me.id &&
      (answer.text ?? "") === (text?.trim() ?? "") &&
      answer.attachments.length === files.length &&
      (data === undefined || isSame(answer.data, data)) &&
      (edited === undefined || isSame(answer.edited, edited)),
  );
  if (hasArrived || isBlank({ text, data, files, hasSecretEdit, edit: edited === undefined ? undefined : edit }))
    return null;
  const discard = (
    <Button look="quiet" onClick={drafting.clear}>
      Discard
    </Button>
  );
  return (
    <Card title="Your unsent reply" tools={discard}>
      {text && <Text>{text}</Text>}
      {data !== undefined && <Content value={data} />}
      {edited !== undefined && (
        <>
          <h3>Your changes</h3>
          {question ? (
            <Changes before={question.content} after={edited} type={question.contentType} />
          ) : (
            <Content value={edited} />
          )}
        </>
      )}
      {hasSecretEdit && !edit && (
        <p className="muted">
          {drafting.canRestoreEdit
            ? "Your edit holds secrets. Reveal the content to see it."
            : "Your edit was not kept, because it held revealed secrets."}
        </p>
      )}
      {files.length > 0 && <p className="muted">Attached: {listed(files.map(({ name }) => name))}.</p>}
    </Card>
  );
}
