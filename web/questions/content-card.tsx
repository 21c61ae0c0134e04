import { Code, Eye, EyeOff, Pencil, Type, Undo2 } from "lucide-react";
import { type ReactNode, type RefObject, useEffect, useMemo, useRef, useState } from "react";
import type { FieldProblem } from "../../src/base/forms/problems.js";
import { isRecord } from "../../src/base/options.js";
import { isCode, isDrawnCall, type ShownValue } from "../../src/questions/briefing.js";
import { useKeys } from "../base/keys.js";
import type { Question } from "../base/records.js";
import { Attachments } from "../content/attachments.js";
import { Changes } from "../content/changes.js";
import { isSame } from "../content/compare.js";
import { isInlineImage, Source } from "../content/text.js";
import { Content } from "../content/value.js";
import { SchemaForm } from "../forms/schema-form.js";
import { asTyped, MASK, type Schema, schemaFor } from "../forms/values.js";
import { Button, Card, Failure, Notice } from "../ui/bits.js";
import type { DraftHandle } from "./drafts.js";
import { isSolve } from "./solve-choices.js";
import { votesNeeded } from "./wording.js";

export interface Revealing {
  isRevealed: boolean;
  isAllowed: boolean;
  error: Error | null;
  toggle(): void;
}

interface ContentCardProps {
  question: Question;
  shown: ShownValue | null;
  mayAnswer: boolean;
  drafting: DraftHandle;
  revealing: Revealing;
  editor: RefObject<HTMLFormElement | null>;
  /** What the server found wrong with the edit. */
  problems: FieldProblem[];
}

export function ContentCard({
  question,
  shown,
  mayAnswer,
  drafting,
  revealing,
  editor,
  problems,
}: ContentCardProps): ReactNode {
  const { content, attachments, sensitive, decision } = question;
  const decided = decision?.edited ?? null;
  const [showsOther, setShowsOther] = useState(false);
  const wantsFocus = useRef(false);
  const isImage = typeof content === "string" && isInlineImage(content);
  // Text that is not said to be anything may well be Markdown, which the reader can ask to have formatted.
  const offersFormat = shown?.type === "text" && !question.contentType && !isImage;
  const offersSource = shown?.type === "markdown" || shown?.type === "data" || isDrawnCall(shown) || isImage;
  const mayEdit = mayAnswer && question.edit !== false && votesNeeded(question) === 1 && content !== null && !isImage;
  const edit = mayEdit ? drafting.draft.edit : undefined;
  const startEditing = (): void => {
    wantsFocus.current = true;
    drafting.change({ edit: { value: content } });
  };
  useKeys({ e: mayEdit && !edit ? startEditing : undefined });
  useEffect(() => {
    if (wantsFocus.current) editor.current?.querySelector<HTMLElement>("input:enabled, textarea, select")?.focus();
    wantsFocus.current = false;
  });
  if (content === null && attachments.length === 0) return null;

  const hasMasks = revealing.isRevealed || (sensitive.length > 0 && JSON.stringify([content, decided]).includes(MASK));
  const reveal = hasMasks && revealing.isAllowed && (
    <Button
      icon={revealing.isRevealed ? EyeOff : Eye}
      look="quiet"
      title="Each look is on record"
      onClick={revealing.toggle}
    >
      {revealing.isRevealed ? "Hide" : "Reveal"}
    </Button>
  );
  const tools = edit ? (
    <>
      {reveal}
      <Button icon={Undo2} look="quiet" onClick={() => drafting.change({ edit: undefined })}>
        Discard edits
      </Button>
    </>
  ) : (
    <>
      {reveal}
      {(offersFormat || offersSource) && (
        <Button
          icon={offersFormat ? Type : Code}
          look="quiet"
          aria-pressed={showsOther}
          onClick={() => setShowsOther(!showsOther)}
        >
          {offersFormat ? "As Markdown" : "Source"}
        </Button>
      )}
      {mayEdit && (
        <Button icon={Pencil} look="quiet" onClick={startEditing}>
          Edit
        </Button>
      )}
    </>
  );
  return (
    <Card title={isSolve(question) ? "Brief" : decided === null ? "Content" : "Content, as edited"} tools={tools}>
      <Failure error={revealing.error} />
      {mayEdit && drafting.draft.hasSecretEdit && !edit && <SecretEdit drafting={drafting} revealing={revealing} />}
      {edit ? (
        <Editor
          question={question}
          form={editor}
          problems={problems}
          value={edit.value}
          onClose={() => drafting.change({ edit: undefined })}
          onChange={(value) => drafting.change({ edit: { value } })}
        />
      ) : (
        shown &&
        (showsOther && offersSource ? (
          <Source value={decided ?? content} />
        ) : (
          <Content
            value={decided ?? (isDrawnCall(shown) ? shown.text : readablePart(question))}
            type={showsOther ? "markdown" : shown.type}
          />
        ))
      )}
      {decided !== null && (
        <details>
          <summary>As it was asked</summary>
          <Content value={content} type={shown?.type} />
        </details>
      )}
      <Attachments files={attachments} />
    </Card>
  );
}

/** An edit made while revealed is out of sight, or after a reload gone. Until that is settled, nothing is approved. */
function SecretEdit({ drafting, revealing }: Pick<ContentCardProps, "drafting" | "revealing">): ReactNode {
  const actions = (
    <>
      {drafting.canRestoreEdit && <Button onClick={revealing.toggle}>Reveal my edit</Button>}
      <Button onClick={() => drafting.change({ edit: undefined })}>Go on without it</Button>
    </>
  );
  return (
    <Notice tone="warn" action={actions}>
      {drafting.canRestoreEdit
        ? "You edited this while it was revealed. Your edit is hidden along with the secrets in it."
        : "Your edit was not kept, because it held revealed secrets. This is the original content. Edit it again, or go on without."}
    </Notice>
  );
}

/** A brief's `resultSchema` is shown as the form that it describes. */
function readablePart(question: Question): unknown {
  if (!isSolve(question) || !isRecord(question.content)) return question.content;
  const { resultSchema: _, ...brief } = question.content;
  return brief;
}

interface EditorProps {
  question: Question;
  form: RefObject<HTMLFormElement | null>;
  problems: FieldProblem[];
  value: unknown;
  onChange(value: unknown): void;
  onClose(): void;
}

function Editor({
  question: { content, edit, contentType },
  form,
  problems,
  value,
  onChange,
  onClose,
}: EditorProps): ReactNode {
  const [root, schema] = useMemo(() => {
    const given: Schema = typeof edit === "object" ? edit : {};
    return [given, schemaFor(content, given, given)];
  }, [content, edit]);
  // An editor that holds changes stays open, and only gives up the focus, so that shortcuts work again.
  const onLeave = (field: HTMLElement): void => (isSame(content, value) ? onClose() : field.blur());
  return (
    <form
      ref={form}
      className={`stack ${isCode(contentType) ? "monospaced" : ""}`}
      onSubmit={(event) => event.preventDefault()}
      onKeyDown={({ key, target }) => key === "Escape" && onLeave(target as HTMLElement)}
    >
      <SchemaForm
        schema={schema}
        root={root}
        label="Edited content"
        keepsBlanks
        problems={problems}
        value={value}
        onChange={onChange}
      />
      <h3>Your changes</h3>
      <Changes before={content} after={asTyped(value)} type={contentType} />
    </form>
  );
}
