import { Code, Eye, EyeOff, Pencil, Undo2 } from "lucide-react";
import { type ReactNode, type RefObject, useEffect, useMemo, useRef, useState } from "react";
import { isRecord } from "../../src/base/options.js";
import { useKeys } from "../base/keys.js";
import type { Question } from "../base/records.js";
import { Attachments } from "../content/attachments.js";
import { Changes } from "../content/changes.js";
import { isInlineImage, Source } from "../content/text.js";
import { Content } from "../content/value.js";
import { type Schema, schemaFor } from "../forms/schema.js";
import { SchemaForm } from "../forms/schema-form.js";
import { Button, Card, Failure } from "../ui/bits.js";
import type { DraftHandle } from "./drafts.js";
import { isSolve } from "./solve-choices.js";
import { votesNeeded } from "./wording.js";

export interface Revealing {
  isRevealed: boolean;
  error: Error | null;
  toggle(): void;
}

interface ContentCardProps {
  question: Question;
  mayAnswer: boolean;
  drafting: DraftHandle;
  revealing: Revealing;
  editor: RefObject<HTMLFormElement | null>;
}

export function ContentCard({ question, mayAnswer, drafting, revealing, editor }: ContentCardProps): ReactNode {
  const { content, attachments, sensitive } = question;
  const [showsSource, setShowsSource] = useState(false);
  const wantsFocus = useRef(false);
  const isImage = typeof content === "string" && isInlineImage(content);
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

  const tools = edit ? (
    <Button icon={Undo2} look="quiet" onClick={() => drafting.change({ edit: undefined })}>
      Discard edits
    </Button>
  ) : (
    <>
      {sensitive.length > 0 && (
        <Button
          icon={revealing.isRevealed ? EyeOff : Eye}
          look="quiet"
          title="Each look is on record"
          onClick={revealing.toggle}
        >
          {revealing.isRevealed ? "Hide" : "Reveal"}
        </Button>
      )}
      {content !== null && (
        <Button icon={Code} look="quiet" aria-pressed={showsSource} onClick={() => setShowsSource(!showsSource)}>
          Source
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
    <Card title={isSolve(question) ? "Brief" : "Content"} tools={tools}>
      <Failure error={revealing.error} />
      {edit ? (
        <Editor
          question={question}
          form={editor}
          value={edit.value}
          onChange={(value) => drafting.change({ edit: { value } })}
        />
      ) : (
        content !== null && (showsSource ? <Source value={content} /> : <Content value={readablePart(question)} />)
      )}
      <Attachments files={attachments} />
    </Card>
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
  value: unknown;
  onChange(value: unknown): void;
}

function Editor({ question: { content, edit }, form, value, onChange }: EditorProps): ReactNode {
  const [root, schema] = useMemo(() => {
    const given: Schema = typeof edit === "object" ? edit : {};
    return [given, schemaFor(content, given, given)];
  }, [content, edit]);
  return (
    <form ref={form} className="stack" onSubmit={(event) => event.preventDefault()}>
      <SchemaForm schema={schema} root={root} label="Edited content" keepsBlanks value={value} onChange={onChange} />
      <h3>Your changes</h3>
      <Changes before={content} after={value} />
    </form>
  );
}
