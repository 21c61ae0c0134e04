import type { ReactNode } from "react";
import { post } from "../base/api.js";
import { useAction } from "../base/queries.js";
import type { Route } from "../base/records.js";
import { useNames } from "../base/session.js";
import { capitalised } from "../base/words.js";
import { Badge, Field, Notice, Plain } from "../ui/bits.js";
import { FormDialog } from "../ui/dialog.js";

export function RouteDialog({ onClose }: { onClose(): void }): ReactNode {
  const nameOf = useNames();
  const action = useAction(({ message, topic }: Record<string, string>) =>
    post<Route>("people/route", { message, topic: topic || undefined }),
  );
  const { assignments = [], passedOver = [], alert } = action.data ?? {};
  return (
    <FormDialog title="Who would be asked?" submit="Find out" action={action} onClose={onClose}>
      <Field label="Question" hint="This is a dry run. Nobody is asked.">
        {(ids) => <input {...ids} name="message" required />}
      </Field>
      <Field label="Topic (optional)">{(ids) => <input {...ids} name="topic" />}</Field>
      {alert && (
        <Notice tone="warn">
          <Plain>{alert}</Plain>
        </Notice>
      )}
      <ul className="stack" aria-live="polite">
        {[...assignments, ...passedOver].map(({ person, reasons }, index) => (
          <li key={person}>
            <b>{capitalised(nameOf(person))}</b>{" "}
            {index < assignments.length ? <Badge tone="good">Asked</Badge> : <Badge>Passed over</Badge>}
            <small>
              <Plain>{capitalised(reasons.join("; "))}</Plain>
            </small>
          </li>
        ))}
      </ul>
    </FormDialog>
  );
}
