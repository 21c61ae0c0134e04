import { GraduationCap, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { describeEffect } from "../../src/learning/lessons/effect.js";
import { post, request } from "../base/api.js";
import { useAction, useLive, usePages } from "../base/queries.js";
import type { Lesson, List } from "../base/records.js";
import { Link, setParams, usePlace } from "../base/router.js";
import { useMe, useNames } from "../base/session.js";
import { counted, labelOf } from "../base/words.js";
import { Text } from "../content/text.js";
import { Badge, Button, Failure, Field, Notice, Tabs, Time } from "../ui/bits.js";
import { FormDialog } from "../ui/dialog.js";
import { More, Page, SearchBox, useSearch } from "../ui/page.js";
import { Empty, Loaded } from "../ui/states.js";

const STATUSES = { "": "Current", proposed: "Proposed", retired: "Retired", superseded: "Superseded" };
const TONES = { proposed: "warn", active: "good", superseded: "plain", retired: "plain" } as const;

export function LessonsPage(): ReactNode {
  const { isAdmin } = useMe();
  const { status = "" } = usePlace().params;
  const search = useSearch();
  const pages = usePages<Lesson>("lessons", { status, search });
  const hasAny = useLive<List<Lesson>>("lessons?status=all&limit=1").data?.items.length !== 0;
  const [isAdding, setAdding] = useState(false);
  const add = (
    <Button icon={Plus} look="primary" onClick={() => setAdding(true)}>
      Add a lesson
    </Button>
  );
  return (
    <Page
      title="Lessons"
      lead={`What agents have learned from ${isAdmin ? "reviewers’" : "your"} feedback.`}
      tools={isAdmin && add}
    >
      <div className="row spread">
        <Tabs label="Status" value={status} options={STATUSES} onChange={(value) => setParams({ status: value })} />
        <SearchBox label="Search lessons" />
      </div>
      <Loaded query={pages}>
        {(lessons) =>
          lessons.length === 0 ? (
            <Empty
              icon={GraduationCap}
              title={status || search ? "No lesson matches" : hasAny ? "No lesson is in use" : "No lessons yet"}
            >
              Where a question is set to learn, a correction becomes a lesson, and later drafts follow it.
            </Empty>
          ) : (
            <ul className="card rows">
              {lessons.map((lesson) => (
                <LessonRow key={lesson.id} lesson={lesson} />
              ))}
            </ul>
          )
        }
      </Loaded>
      <More more={pages.more} />
      {isAdding && <LessonDialog onClose={() => setAdding(false)} />}
    </Page>
  );
}

function LessonRow({ lesson }: { lesson: Lesson & { mayChange?: boolean } }): ReactNode {
  const { id, text, status, form, kind, origins, effect, createdAt, mayChange = true } = lesson;
  const nameOf = useNames();
  const { isAdmin } = useMe();
  const [dialog, setDialog] = useState<"edit" | "delete">();
  const close = (): void => setDialog(undefined);
  const [asking, setAsking] = useState<Conflicts & { verb: string }>();
  const change = useAction(async (verb: string) => {
    const conflicts = verb === "retire" ? undefined : await request<Conflicts>("GET", `lessons/${id}/conflicts`);
    if (conflicts && conflicts.items.length + conflicts.unseen > 0) setAsking({ ...conflicts, verb });
    else await post(`lessons/${id}/${verb}`);
  });
  const button = (verb: string, label: string, look?: "quiet"): ReactNode => (
    <Button look={look} disabled={change.isPending} onClick={() => change.mutate(verb)}>
      {label}
    </Button>
  );
  // A reviewer is sent only their own origins, which may be repeats of a lesson that someone else gave.
  const [origin] = origins;
  const isCurrent = status === "active" || status === "proposed";
  return (
    <li className="lesson">
      <div className="grow stack tight">
        <Text>{text}</Text>
        <div className="row">
          <Badge tone={TONES[status]}>{labelOf(status)}</Badge>
          <Badge>{kind ?? "Every kind"}</Badge>
          {form === "note" && <Badge>Own words</Badge>}
          <small>
            {origin?.by && `${mayChange ? "From" : "With feedback from"} ${nameOf(origin.by)}, `}
            <Time at={createdAt} />
            {origins.length > 1 && `, given ${origins.length} times`}{" "}
            {origin?.questionId && <Link to={`questions/${origin.questionId}`}>See the question</Link>}
          </small>
        </div>
        {form === "rule" && status !== "proposed" && <small>{describeEffect(effect)}</small>}
        <Failure error={change.error} />
      </div>
      {mayChange && (
        <div className="row">
          {status === "proposed" && button("accept", "Accept")}
          {isCurrent && (
            <Button look="quiet" onClick={() => setDialog("edit")}>
              Edit
            </Button>
          )}
          {isCurrent
            ? button("retire", status === "proposed" ? "Discard" : "Retire", "quiet")
            : button("restore", "Restore")}
          {!isCurrent && isAdmin && (
            <Button look="quiet" onClick={() => setDialog("delete")}>
              Delete
            </Button>
          )}
        </div>
      )}
      {asking && <ConflictDialog lesson={lesson} {...asking} onClose={() => setAsking(undefined)} />}
      {dialog === "edit" && <LessonDialog lesson={lesson} onClose={close} />}
      {dialog === "delete" && <DeleteDialog lesson={lesson} onClose={close} />}
    </li>
  );
}

function DeleteDialog({ lesson, onClose }: { lesson: Lesson; onClose(): void }): ReactNode {
  const action = useAction((_: unknown) => request("DELETE", `lessons/${lesson.id}`), onClose);
  return (
    <FormDialog title="Delete this lesson?" submit="Delete" isDanger action={action} onClose={onClose}>
      <blockquote>
        <Text>{lesson.text}</Text>
      </blockquote>
      <p className="muted">
        Its text is also removed from the questions that quote it. This cannot be undone. Unlike a retired lesson, a
        deleted one can be learned again.
      </p>
    </FormDialog>
  );
}

type Conflicts = List<Lesson> & { unseen: number };

/** Accepting a lesson supersedes those that it replaces. Restoring one changes no other. */
function ConflictDialog({
  lesson,
  verb,
  items,
  unseen,
  onClose,
}: Conflicts & { lesson: Lesson; verb: string; onClose(): void }): ReactNode {
  const action = useAction((_: unknown) => post(`lessons/${lesson.id}/${verb}`), onClose);
  return (
    <FormDialog title={`${labelOf(verb)} this lesson?`} submit={labelOf(verb)} action={action} onClose={onClose}>
      <blockquote>
        <Text>{lesson.text}</Text>
      </blockquote>
      {items.map(({ id, text }) => (
        <Notice key={id} tone="warn">
          <b>
            {verb === "accept" && lesson.replaces.includes(id)
              ? "It supersedes this lesson:"
              : "It contradicts this lesson, which stays in use:"}
          </b>{" "}
          <Text>{text}</Text>
        </Notice>
      ))}
      {unseen > 0 && <Notice tone="warn">It contradicts {counted(unseen, "lesson")} that someone else gave.</Notice>}
    </FormDialog>
  );
}

function LessonDialog({ lesson, onClose }: { lesson?: Lesson; onClose(): void }): ReactNode {
  const { isAdmin } = useMe();
  const [before] = useState(lesson);
  const action = useAction(async ({ text, kind: given }: Record<string, string>) => {
    const kind = given?.trim() || undefined;
    if (!lesson) return post("lessons", { text, kind });
    const isNewText = text?.replaceAll("\r\n", "\n").trim() !== before?.text.trim();
    const change = {
      ...(isNewText && { text }),
      ...(isAdmin && (kind ?? null) !== before?.kind && { kind: kind ?? null }),
    };
    return Object.keys(change).length > 0 ? request("PATCH", `lessons/${lesson.id}`, change) : undefined;
  }, onClose);
  return (
    <FormDialog title={lesson ? "Edit the lesson" : "Add a lesson"} submit="Save" action={action} onClose={onClose}>
      <Field
        label="Lesson"
        hint={
          lesson?.form === "note"
            ? "These are a reviewer’s own words. Changing them makes this a rule, which drafts follow."
            : "One rule, such as: Give every price with its currency."
        }
      >
        {(ids) => <textarea {...ids} name="text" required defaultValue={lesson?.text} />}
      </Field>
      {isAdmin && (
        <Field label="Kind of question (optional)" hint="Blank means every kind.">
          {(ids) => <input {...ids} name="kind" defaultValue={lesson?.kind ?? ""} />}
        </Field>
      )}
    </FormDialog>
  );
}
