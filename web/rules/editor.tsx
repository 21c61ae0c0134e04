import type { ReactNode } from "react";
import { oneLine, printable } from "../../src/base/printable.js";
import type { Replay, RuleSet } from "../../src/rules/types.js";
import { describeReplay } from "../../src/rules/wording.js";
import { post, request } from "../base/api.js";
import { useAction } from "../base/queries.js";
import { Link } from "../base/router.js";
import { useNames } from "../base/session.js";
import { counted, labelOf } from "../base/words.js";
import { Button, Card, Field, Notice, Table } from "../ui/bits.js";
import { toast } from "../ui/toasts.js";
import type { RulesDrafting } from "./rules-draft.js";

const MOST_DIFFERENCES_SHOWN = 100;
const HINT =
  'A list of rules, such as { kind: refund, when: "content.amount < 50", action: allow }. An action is allow, refuse or ask. Any matching refusal wins, and otherwise the first match.';

export function Editor({ drafting }: { drafting: RulesDrafting }): ReactNode {
  const { inForce, draft, text, write, rebase, discard } = drafting;
  const nameOf = useNames();
  const replay = useAction((rules: string) => post<Replay>("rules/replay", { rules }));
  const adopt = useAction(
    (rules: string) => request<RuleSet>("PUT", "rules", { rules, ifVersion: draft?.from }),
    ({ version, rules }) => {
      discard();
      replay.reset();
      toast({ text: `Version ${version} is in force, with ${counted(rules.length, "rule")}.` });
    },
  );
  // What was found about another text says nothing of this one.
  const error = [adopt, replay].find((action) => action.variables === text && action.error)?.error;
  const isOvertaken = draft !== undefined && draft.from !== inForce.version && !adopt.isPending;
  const title = draft ? "Your draft" : inForce.version === 0 ? "No rules yet" : `Version ${inForce.version}, in force`;
  return (
    <Card title={title}>
      {isOvertaken && (
        <Notice tone="warn" action={<Button onClick={rebase}>Keep my draft</Button>}>
          Version {inForce.version} was adopted{inForce.by && ` by ${nameOf(inForce.by)}`} after you began. Your draft
          would replace it, so <Link to="rules?show=versions">see what changed</Link> first.
        </Notice>
      )}
      <Field label="The rules, as YAML" hint={HINT}>
        {(ids) => (
          <textarea
            {...ids}
            className="source tall"
            dir="ltr"
            spellCheck={false}
            value={text}
            onChange={({ target }) => write(target.value)}
          />
        )}
      </Field>
      {error && (
        <Notice tone="bad">
          <pre className="problems">{printable(error.message)}</pre>
        </Notice>
      )}
      <div className="row">
        <Button look="primary" disabled={!draft || isOvertaken || adopt.isPending} onClick={() => adopt.mutate(text)}>
          Adopt
        </Button>
        <Button disabled={replay.isPending} onClick={() => replay.mutate(text)}>
          Replay on the history
        </Button>
        {draft && (
          <Button look="quiet" onClick={discard}>
            Discard the draft
          </Button>
        )}
      </div>
      {replay.data && replay.variables === text && <Replayed replay={replay.data} />}
    </Card>
  );
}

function Replayed({ replay }: { replay: Replay }): ReactNode {
  const { doubtful, differences } = replay;
  const nameOf = useNames();
  return (
    <>
      <Notice tone={differences.length + doubtful > 0 ? "warn" : "good"}>
        {describeReplay(replay).join(" ")}
        {differences.length > MOST_DIFFERENCES_SHOWN && ` The first ${MOST_DIFFERENCES_SHOWN} are below.`}
      </Notice>
      {differences.length > 0 && (
        <Table head={["Question", "Rule", "It would", "People"]}>
          {differences
            .slice(0, MOST_DIFFERENCES_SHOWN)
            .map(({ questionId, message, rule, action, outcome, edited, by }) => (
              <tr key={questionId}>
                <td>
                  <Link to={`questions/${questionId}`}>{oneLine(message, 80)}</Link>
                </td>
                <td>{rule}</td>
                <td>{labelOf(action)}</td>
                <td>
                  {labelOf(outcome ?? "answered")}
                  {edited && " with edits"}
                  {by && `, by ${nameOf(by)}`}
                </td>
              </tr>
            ))}
        </Table>
      )}
    </>
  );
}
