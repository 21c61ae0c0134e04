import { Ban, Forward, Hand, SkipForward } from "lucide-react";
import { type ReactNode, useState } from "react";
import { post } from "../base/api.js";
import { useKeys } from "../base/keys.js";
import { useAction } from "../base/queries.js";
import type { Question, QuestionDetails } from "../base/records.js";
import { type NameOf, useMe, useNames, useRoster } from "../base/session.js";
import { listed } from "../base/words.js";
import { Button, Field } from "../ui/bits.js";
import { FormDialog } from "../ui/dialog.js";
import { toast } from "../ui/toasts.js";

const WAYS = {
  "hand-over": { title: "Hand over", done: "Handed over", lead: "It leaves your inbox, and they see your note." },
  decline: { title: "Pass on", done: "Passed on", lead: "It goes to whoever is next. This is not a rejection." },
  withdraw: { title: "Withdraw", done: "Withdrawn", lead: "Nobody can answer it afterwards, and its asker is told." },
};

/** What can be done with an open question short of answering it. */
export function Handling({ details, onLeft }: { details: QuestionDetails; onLeft(): void }): ReactNode {
  const { question, mayAnswer } = details;
  const { id, claimedBy, assignees } = question;
  const me = useMe();
  const [way, setWay] = useState<keyof typeof WAYS>();
  const claim = useAction(() =>
    post(`questions/${id}/${claimedBy ? "release" : "claim"}`).catch(({ message }: Error) =>
      toast({ text: message, isBad: true }),
    ),
  );
  const mayClaim = claimedBy ? claimedBy === me.id || me.isAdmin : mayAnswer;
  const mayHandOver = mayAnswer || me.isAdmin;
  useKeys({
    c: mayClaim && (claimedBy ?? me.id) === me.id ? () => claim.mutate() : undefined,
    h: mayHandOver ? () => setWay("hand-over") : undefined,
  });
  return (
    <>
      {mayClaim && (
        <Button icon={Hand} look="quiet" onClick={() => claim.isPending || claim.mutate()}>
          {claimedBy ? "Release" : "Claim"}
        </Button>
      )}
      {mayHandOver && (
        <Button icon={Forward} look="quiet" onClick={() => setWay("hand-over")}>
          Hand over
        </Button>
      )}
      {assignees.includes(me.id) && (
        <Button icon={SkipForward} look="quiet" onClick={() => setWay("decline")}>
          Pass on
        </Button>
      )}
      {me.isAdmin && (
        <Button icon={Ban} look="quiet" onClick={() => setWay("withdraw")}>
          Withdraw
        </Button>
      )}
      {way && (
        <HandlingDialog
          id={id}
          places={me.isAdmin ? openPlaces(question) : []}
          way={way}
          onClose={() => setWay(undefined)}
          onLeft={onLeft}
        />
      )}
    </>
  );
}

function whoHas({ status, to, assignees }: Question, nameOf: NameOf): string {
  if (status !== "open") return "";
  if (to === null) return "Anyone may answer it.";
  return assignees.length === 0 ? "Nobody has it now." : `It is with ${listed(assignees.map(nameOf))}.`;
}

/** Under a quorum, those whose place an admin can give away. */
function openPlaces({ quorum, assignees, answers }: QuestionDetails["question"]): string[] {
  if ((quorum?.approvals ?? 1) === 1) return [];
  return assignees.filter((person) => !answers.some(({ by, counted }) => counted && by === person));
}

interface HandlingDialogProps {
  id: string;
  places: string[];
  way: keyof typeof WAYS;
  onClose(): void;
  onLeft(): void;
}

function HandlingDialog({ id, places, way, onClose, onLeft }: HandlingDialogProps): ReactNode {
  const { title, done, lead } = WAYS[way];
  const me = useMe();
  const nameOf = useNames();
  const people = useRoster().filter((person) => me.isAdmin || person.id !== me.id);
  const action = useAction(
    ({ to, from, note }: Record<string, string>) =>
      post<Question>(`questions/${id}/${way}`, {
        to,
        from: from || undefined,
        [way === "withdraw" ? "reason" : "note"]: note?.trim() || undefined,
      }),
    (question) => {
      toast({ text: `${done}. ${whoHas(question, nameOf)}`.trim(), to: `questions/${id}` });
      onClose();
      onLeft();
    },
  );
  return (
    <FormDialog title={title} submit={title} isDanger={way === "withdraw"} action={action} onClose={onClose}>
      <p className="muted">{lead}</p>
      {way === "hand-over" && (
        <Field label="To">
          {(ids) =>
            people.length === 0 ? (
              <input {...ids} name="to" required placeholder="Their id" />
            ) : (
              <select {...ids} name="to" required>
                <option value="">Choose…</option>
                {people.map((person) => (
                  <option key={person.id} value={person.id}>
                    {person.name ? `${person.name} (${person.id})` : person.id}
                  </option>
                ))}
              </select>
            )
          }
        </Field>
      )}
      {way === "hand-over" && places.length > 1 && (
        <Field label="In place of (optional)">
          {(ids) => (
            <select {...ids} name="from">
              <option value="">Choose…</option>
              {places.map((person) => (
                <option key={person} value={person}>
                  {nameOf(person)}
                </option>
              ))}
            </select>
          )}
        </Field>
      )}
      <Field label="Note (optional)">{(ids) => <textarea {...ids} name="note" />}</Field>
    </FormDialog>
  );
}
