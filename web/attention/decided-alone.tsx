import { CheckCheck } from "lucide-react";
import type { ReactNode } from "react";
import { oneLine } from "../../src/base/printable.js";
import type { AutomaticDecision } from "../../src/rules/types.js";
import { usePages, useSnapshot } from "../base/queries.js";
import type { List, Question } from "../base/records.js";
import { Link, setParams, usePlace } from "../base/router.js";
import { useNames } from "../base/session.js";
import { labelOf } from "../base/words.js";
import { Mark } from "../questions/verdict.js";
import { choiceOf, gistOf, toneOf } from "../questions/wording.js";
import { Badge, optionsOf, Select, Time } from "../ui/bits.js";
import { More } from "../ui/page.js";
import { Empty, Loaded } from "../ui/states.js";

const SOURCES = { "": "Any source", autopilot: "Autopilot", rule: "Rules", grant: "Grants", default: "Deadlines" };
const VERDICTS = { none: "Not yet marked", right: "Marked right", wrong: "Marked wrong", all: "Marked or not" };

export function DecidedAlone(): ReactNode {
  const { source = "", kind = "", verdict = "none" } = usePlace().params;
  const params = { source, kind, verdict: verdict === "all" ? undefined : verdict };
  const pages = usePages<AutomaticDecision>("oversight/decisions", params, ({ questionId }) => questionId);
  const kinds = useSnapshot<List<string>>("kinds?status=decided").data?.items ?? [];
  const isNarrowed = source !== "" || kind !== "" || verdict === "right" || verdict === "wrong";
  return (
    <>
      <div className="filters compact">
        <Select
          label="Verdict"
          value={verdict}
          options={VERDICTS}
          onChange={(value) => setParams({ verdict: value })}
        />
        <Select
          label="Decided by"
          value={source}
          options={SOURCES}
          onChange={(value) => setParams({ source: value })}
        />
        <Select
          label="Kind"
          value={kind}
          options={optionsOf("Any kind", [...kinds, kind])}
          onChange={(value) => setParams({ kind: value })}
        />
      </div>
      <Loaded query={pages}>
        {(decisions) =>
          decisions.length === 0 ? (
            <Empty icon={CheckCheck} title={isNarrowed ? "No decision matches" : "Nothing is waiting to be checked"}>
              What autopilot, a rule, a grant or a deadline decides appears here. Marking it wrong does not undo it.
            </Empty>
          ) : (
            <ul className="card card-body entries">
              {decisions.map((decision) => (
                <DecisionRow key={decision.questionId} decision={decision} />
              ))}
            </ul>
          )
        }
      </Loaded>
      <More more={pages.more} />
    </>
  );
}

export function DecisionRow({ decision }: { decision: AutomaticDecision }): ReactNode {
  const { questionId, message, kind, outcome, source, rule, by, at, review } = decision;
  const nameOf = useNames();
  // A settled question's content never changes, so it is read once.
  const question = useSnapshot<Question>(`questions/${questionId}`, { staleTime: Number.POSITIVE_INFINITY }).data;
  const content = question?.content ?? "";
  const excerpt = (typeof content === "string" ? content : JSON.stringify(content)).slice(0, 400);
  const deciders = {
    rule: `the rule “${rule}”`,
    grant: `a grant from ${nameOf(by ?? "")}`,
    autopilot: "autopilot",
    default: "its deadline",
  };
  return (
    <li>
      <div className="grow stack tight">
        <Link to={`questions/${questionId}`}>{oneLine(message, 200)}</Link>
        {excerpt && <span className="gist">{gistOf(excerpt, question?.contentType === "markdown")}</span>}
        <div className="row">
          <Badge tone={question && toneOf(choiceOf(question, outcome))}>{labelOf(outcome ?? "answered")}</Badge>
          {kind && <Badge>{kind}</Badge>}
          <small>
            by {deciders[source]}, <Time at={at} />
          </small>
        </div>
      </div>
      <Mark questionId={questionId} isAutomatic isRight={review ? review.verdict === "right" : undefined} />
    </li>
  );
}
