import type { FormEvent, ReactNode } from "react";
import { parse } from "yaml";
import type { RuleExplanation } from "../../src/rules/types.js";
import { describeAction } from "../../src/rules/wording.js";
import { post } from "../base/api.js";
import { useAction } from "../base/queries.js";
import { useNames } from "../base/session.js";
import { Button, Card, Failure, Field, Notice, Table } from "../ui/bits.js";

const TONES = { allow: "good", refuse: "warn", ask: "accent" } as const;

interface Tried {
  kind: string;
  content: string;
  rules: string | undefined;
}

/** Explains what the draft, or else the rules in force, would do with one question. */
export function Trial({ draft }: { draft: string | undefined }): ReactNode {
  const trial = useAction(async ({ kind, content, rules }: Tried) =>
    post<RuleExplanation>("rules/test", {
      rules,
      question: { kind: kind || undefined, content: parse(content) ?? undefined },
    }),
  );
  function submit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    const fields = new FormData(event.currentTarget);
    trial.mutate({ kind: String(fields.get("kind")).trim(), content: String(fields.get("content")), rules: draft });
  }
  return (
    <Card title={draft === undefined ? "Try a question" : "Try a question on your draft"}>
      <form className="stack" onSubmit={submit} onChange={trial.reset}>
        <div className="columns">
          <Field label="Kind">{(ids) => <input {...ids} name="kind" placeholder="refund" />}</Field>
          <Field label="Content, as YAML or JSON">
            {(ids) => <textarea {...ids} name="content" className="source" rows={2} placeholder="amount: 80" />}
          </Field>
        </div>
        <div className="row">
          <Button type="submit" disabled={trial.isPending}>
            Try it
          </Button>
        </div>
      </form>
      <Failure error={trial.error} />
      {trial.data && trial.variables.rules === draft && <Explanation explanation={trial.data} />}
    </Card>
  );
}

function Explanation({ explanation }: { explanation: RuleExplanation }): ReactNode {
  const { action, reason, steps } = explanation;
  const nameOf = useNames();
  return (
    <>
      <Notice tone={TONES[action]}>
        <b>{describeAction(explanation, nameOf)}</b> {reason}
      </Notice>
      {steps.length > 0 && (
        <Table head={["Rule", "Result"]}>
          {steps.map(({ rule, result }) => (
            <tr key={rule}>
              <th scope="row">{rule}</th>
              <td>{result}</td>
            </tr>
          ))}
        </Table>
      )}
    </>
  );
}
