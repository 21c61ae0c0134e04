import { MessageCircleQuestion, Send } from "lucide-react";
import { type KeyboardEvent, type ReactNode, type RefObject, useEffect, useId, useRef } from "react";
import { hasCode, post, problemsIn } from "../base/api.js";
import { useKeys } from "../base/keys.js";
import { useAction } from "../base/queries.js";
import type { Outcome, Question } from "../base/records.js";
import { counted, labelOf } from "../base/words.js";
import { SchemaForm } from "../forms/schema-form.js";
import { asTyped, initialOf, type Schema } from "../forms/values.js";
import { GrantForm, grantOf } from "../rules/grant-form.js";
import { RecentSignIn } from "../shell/single-sign-on.js";
import { Button, Failure, Field, Notice } from "../ui/bits.js";
import { useArming } from "./arming.js";
import { DecisionBar } from "./decision-bar.js";
import { DoubtDialog } from "./doubt.js";
import type { DraftHandle } from "./drafts.js";
import { FilePicker } from "./file-picker.js";
import { OutcomeButtons } from "./outcome-buttons.js";
import { ReadingLine, useReading } from "./reading.js";
import { isSolve, promptFor, resultSchemaOf, SolveChoices } from "./solve-choices.js";
import type { Answering } from "./use-answer.js";
import { choiceOf, isObjection } from "./wording.js";

const MOST_PINNED = 6;

interface AnswerPanelProps {
  question: Question;
  /** The content with its masks, whether or not it has been revealed. */
  maskedContent: unknown;
  drafting: DraftHandle;
  /** The content as it has been changed, if it has. */
  edited: unknown;
  editor: RefObject<HTMLFormElement | null>;
  answering: Answering;
  /** How many remarks stand above the panel. */
  remarks: number;
}

export function AnswerPanel(props: AnswerPanelProps): ReactNode {
  const { question, maskedContent, drafting, edited, editor, answering, remarks } = props;
  const { id, version, choices, freeText } = question;
  const { draft, change } = drafting;
  const { files = [] } = draft;
  const titleId = useId();
  const title = useRef<HTMLElement>(null);
  const form = useRef<HTMLFormElement>(null);
  const box = useRef<HTMLTextAreaElement>(null);
  const arming = useArming(`${id}:${version}`);
  const text = draft.text?.trim() ?? "";
  const askBack = useAction(
    () => post(`questions/${id}/comments`, { text }),
    () => change((latest) => (latest.text?.trim() === text ? { text: "" } : {})),
  );
  useKeys({ r: () => box.current?.focus() });

  const helps = isSolve(question);
  const way = helps ? choiceOf(question, draft.outcome) : undefined;
  const schema: Schema | undefined = question.form ?? resultSchemaOf(question, way?.name);
  const data = schema && (draft.data === undefined ? initialOf(schema, schema) : draft.data);
  const prompt = schema ? undefined : promptFor(way?.name);
  const isRead = choices.length > 0 && !freeText && !helps;
  const live = useReading(id, isRead ? text : "");
  const isBusy = answering.isBusy || askBack.isPending;

  const problems = problemsIn(answering.error, "data");
  const marked = problems.length + problemsIn(answering.error, "edited").length;
  const { error } = answering;
  useEffect(() => {
    const first = error && document.querySelector<HTMLElement>(".sheet [aria-invalid=true], .sheet .problem");
    first?.scrollIntoView({ block: "center" });
    first?.focus({ preventScroll: true });
  }, [error]);
  const fill = (value: unknown): void => change({ data: value ?? null });

  function send(choice?: Outcome): void {
    const objects = !helps && isObjection(choice);
    if (choice?.means !== "reject" && editor.current?.reportValidity() === false) return;
    if (!objects && !form.current?.reportValidity()) return;
    // Someone who objects need not finish the form. What they did enter goes along as it is.
    const entered = objects && draft.data === undefined ? undefined : asTyped(data);
    const given = { text: text || undefined, data: entered, edited: asTyped(edited), files };
    const lacksEdit = Boolean(draft.hasSecretEdit) && !draft.edit;
    const grant = draft.grant && choice?.means === "approve" ? grantOf(draft.grant) : undefined;
    answering.send({ ...given, grant, choice, version, lacksEdit, checkComment: true });
  }
  const hasAnything = text !== "" || schema !== undefined || edited !== undefined || files.length > 0;
  const canSend = helps ? way !== undefined : isRead ? Boolean(live.reading?.outcome) : hasAnything;
  function sendByKeys(event: KeyboardEvent): void {
    if (event.key === "Escape") box.current?.blur();
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.repeat) return;
    if (arming.isArmed && canSend && !isBusy) send(isRead ? choiceOf(question, live.reading?.outcome) : way);
  }

  return (
    <section className="answer" aria-labelledby={titleId}>
      <div className="card">
        <header ref={title}>
          <h2 id={titleId}>Your answer</h2>
        </header>
        <form ref={form} className="card-body stack" onSubmit={(event) => event.preventDefault()}>
          {helps && <SolveChoices question={question} chosen={way?.name} onChoose={(outcome) => change({ outcome })} />}
          {schema && <SchemaForm schema={schema} label="Answer" value={data} problems={problems} onChange={fill} />}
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
              <FilePicker drafting={drafting} />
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
          <GrantForm
            question={{
              ...question,
              content: draft.hasSecretEdit ? maskedContent : (asTyped(edited) ?? maskedContent),
            }}
            draft={draft.grant}
            onChange={(grant) => change({ grant })}
          />
        </form>
      </div>
      <DecisionBar end={title} version={version} remarks={remarks} isPinned={choices.length <= MOST_PINNED}>
        {question.signedInWithin !== undefined && (
          <RecentSignIn within={question.signedInWithin} wasRefused={hasCode(error, "forbidden")} />
        )}
        {marked > 0 ? (
          <Notice tone="bad">Nothing is decided. {sentencesFor(error)}</Notice>
        ) : (
          <Failure error={error ?? askBack.error} />
        )}
        {!helps && choices.length > 0 && (
          <OutcomeButtons
            choices={choices}
            arming={arming}
            isBusy={isBusy}
            isEdited={edited !== undefined}
            isGranting={draft.grant !== undefined}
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
      </DecisionBar>
      {answering.doubt && <DoubtDialog {...answering.doubt} />}
    </section>
  );
}

/** Each is at its field too, which may be out of sight. */
function sentencesFor(error: Error | null): string {
  const problems = [...problemsIn(error, "data"), ...problemsIn(error, "edited")];
  const [{ path = [], message = "" } = {}] = problems;
  const name = labelOf(path.findLast((step) => !/^\d+$/.test(step)) ?? "it");
  return `${name} ${message}.${problems.length > 1 ? ` ${counted(problems.length - 1, "more field")} must change too.` : ""}`;
}
