import type { ReactNode } from "react";
import { describeExecution, shownValue } from "../../src/questions/briefing.js";
import type { QuestionDetails } from "../base/records.js";
import { Link } from "../base/router.js";
import { useMe, useNames } from "../base/session.js";
import { capitalised } from "../base/words.js";
import { Text } from "../content/text.js";
import { Notice, Plain, Time } from "../ui/bits.js";
import { choiceOf, settlementOf, toneOf } from "./wording.js";

const EXECUTION_TONES = {
  running: "accent",
  succeeded: "plain",
  failed: "bad",
  unknown: "warn",
  lapsed: "warn",
} as const;

/** What has become of a question, where that is more than that it waits. */
export function Standing({ details: { question, nextId, run, mayAnswer } }: { details: QuestionDetails }): ReactNode {
  const [me, nameOf] = [useMe(), useNames()];
  const { status, settledAt, withdrawal, decision, claimedBy, alert, execution } = question;
  const isOpen = status === "open";
  const button = (to: string, text: string): ReactNode => (
    <Link className="button" to={to}>
      {text}
    </Link>
  );
  return (
    <>
      {settledAt && (
        <Notice tone={toneOf(choiceOf(question, decision?.outcome)) === "good" ? "good" : "plain"}>
          <b>{settlementOf(question, nameOf)}</b>, <Time at={settledAt} />.{" "}
          {withdrawal?.reason && <Text>{withdrawal.reason}</Text>}
        </Notice>
      )}
      {execution && (
        <Notice tone={EXECUTION_TONES[execution.status]}>
          <b>{describeExecution({ ...execution, result: null })}</b>
          {execution.result !== null && (
            <details>
              <summary>Result</summary>
              <pre>{shownValue(execution.result)?.text}</pre>
            </details>
          )}
        </Notice>
      )}
      {nextId && (
        <Notice tone="accent" action={button(`questions/${nextId}`, "Open the newer draft")}>
          A newer draft has replaced this one.
        </Notice>
      )}
      {run?.status === "failed" && (
        <Notice tone="bad" action={button(`runs/${run.id}`, "Open the run")}>
          <b>Its run has failed{run.error?.step && ` at “${run.error.step}”`}.</b>{" "}
          <Text>{run.error?.message ?? ""}</Text>
        </Notice>
      )}
      {isOpen && !mayAnswer && !me.isAdmin && (
        <Notice>You can follow this question here, but it is not yours to answer now.</Notice>
      )}
      {isOpen && alert && (
        <Notice tone="warn">
          <Plain>{alert}</Plain>
        </Notice>
      )}
      {isOpen && claimedBy && claimedBy !== me.id && (
        <Notice tone="accent">{capitalised(nameOf(claimedBy))} has claimed this, and is working on it.</Notice>
      )}
    </>
  );
}
