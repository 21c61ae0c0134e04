import { MessageCircleQuestion, Send } from "lucide-react";
import { type KeyboardEvent, type ReactNode, type RefObject, useRef, useState } from "react";
import { post } from "../base/api.js";
import { useKeys } from "../base/keys.js";
import { useAction } from "../base/queries.js";
import type { Outcome, Question } from "../base/records.js";
import { labelOf } from "../base/words.js";

import { initialOf, type Schema } from "../forms/schema.js";
import { SchemaForm } from "../forms/schema-form.js";
import { Button, Card, Failure, Field } from "../ui/bits.js";
import { useArming } from "./arming.js";
import { DoubtDialog } from "./doubt.js";
import type { DraftHandle } from "./drafts.js";
import { FilePicker } from "./file-picker.js";
import { OutcomeButtons } from "./outcome-buttons.js";
import { ReadingLine, useReading } from "./reading.js";
import { isSolve, promptFor, resultSchemaOf, SolveChoices } from "./solve-choices.js";
import { useAnswer } from "./use-answer.js";
import { choiceOf, isObjection } from "./wording.js";

interface AnswerPanelProps {
  question: Question;
  drafting: DraftHandle;
  /** The content as it has been changed, if it has. */
  edited: unknown;
  editor: RefObject<HTMLFormElement | null>;
  onAnswered(): void;
}

export function AnswerPanel({ question, drafting, edited, editor, onAnswered }: AnswerPanelProps): ReactNode {
  const { id, version, choices, freeText } = question;
  const { draft, change } = drafting;
  const [files, setFiles] = useState<File[]>([]);
  const form = useRef<HTMLFormElement>(null);
  const box = useRef<HTMLTextAreaElement>(null);
  const arming = useArming(`${id}:${version}`);
  const answering = useAnswer(question, onAnswered);
  const text = draft.text?.trim() ?? "";
  const askBack = useAction(
    () => post(`questions/${id}/comments`, { text }),
    () => change({ text: "" }),
  );
  useKeys({ r: () => box.current?.focus() });

  const helps = isSolve(question);
  const way = helps ? choiceOf(question, draft.outcome) : undefined;
  const schema: Schema | undefined = question.form ?? resultSchemaOf(question, way?.name);
  const data = schema && (draft.data ?? initialOf(schema, schema));
  const prompt = schema ? undefined : promptFor(way?.name);
  const isRead = choices.length > 0 && !freeText && !helps;
  const live = useReading(id, isRead ? text : "");
  const isBusy = answering.isBusy || askBack.isPending;

  function send(choice?: Outcome): void {
    const objects = !helps && isObjection(choice);
    const skipsForm = objects && (draft.data === undefined || !form.current?.checkValidity());
    if (editor.current?.reportValidity() === false || !(skipsForm || form.current?.reportValidity())) return;
    const given = { text: text || undefined, data: skipsForm ? undefined : data, edited, files };
    const lacksEdit = Boolean(draft.hasSecretEdit) && !draft.edit;
    answering.send({ ...given, choice, version, lacksEdit, checkComment: true });
  }
  const hasAnything = text !== "" || schema !== undefined || edited !== undefined || files.length > 0;
  const canSend = helps ? way !== undefined : isRead ? Boolean(live.reading?.outcome) : hasAnything;
  function sendByKeys(event: KeyboardEvent): void {
    if (event.key === "Escape") box.current?.blur();
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.repeat) return;
    if (arming.isArmed && canSend && !isBusy) send(isRead ? choiceOf(question, live.reading?.outcome) : way);
  }

  return (
    <Card title="Your answer">
      <form ref={form} className="stack" onSubmit={(event) => event.preventDefault()}>
        {helps && <SolveChoices question={question} chosen={way?.name} onChoose={(outcome) => change({ outcome })} />}
        {schema && (
          <SchemaForm schema={schema} label="Answer" value={data} onChange={(value) => change({ data: value })} />
        )}
        <div>
          <Field label={prompt ?? (schema || helps ? "Comment (optional)" : "Reply")}>
            {(ids) => (
              <textarea
                {...ids}
                ref={box}
                dir="auto"
                required={prompt !== undefined}
                placeholder={isRead ? "Add a comment, or answer in your own words" : undefined}
                value={draft.text ?? ""}
                onChange={({ target }) => change({ text: target.value })}
                onKeyDown={sendByKeys}
              />
            )}
          </Field>
          <div className="reply-tools">
            <p className="reading" aria-live="polite">
              {isRead && text && <ReadingLine question={question} {...live} />}
              {!drafting.isKept && " This browser cannot keep your draft, so a refresh would lose it."}
            </p>
            <FilePicker files={files} onChange={setFiles} />
            <Button
              icon={MessageCircleQuestion}
              look="quiet"
              disabled={isBusy}
              onClick={() => (text ? askBack.mutate() : box.current?.focus())}
              title="Send the text as a question, and decide nothing"
            >
              Ask back
            </Button>
          </div>
        </div>
        {!helps && choices.length > 0 && (
          <OutcomeButtons
            choices={choices}
            arming={arming}
            isBusy={isBusy}
            isEdited={edited !== undefined}
            onChoose={send}
          />
        )}
        {!isRead && (
          <footer>
            <Button icon={Send} look="primary" {...arming.guard(() => send(way), isBusy || !canSend)}>
              {way ? `Send: ${labelOf(way.name)}` : "Send answer"}
            </Button>
          </footer>
        )}
        <Failure error={answering.error ?? askBack.error} />
      </form>
      {answering.doubt && <DoubtDialog {...answering.doubt} />}
    </Card>
  );
}
