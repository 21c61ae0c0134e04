import { Lightbulb } from "lucide-react";
import type { ReactNode } from "react";
import type { NamedRule } from "../../src/rules/schema.js";
import type { RuleSuggestion } from "../../src/rules/types.js";
import { describeEvidence, WHEN_SUGGESTED } from "../../src/rules/wording.js";
import { useAction, useSnapshot } from "../base/queries.js";
import type { List } from "../base/records.js";
import { navigate } from "../base/router.js";
import { Code } from "../content/code.js";
import { Button, Failure } from "../ui/bits.js";
import { Empty, Loaded } from "../ui/states.js";
import { type RulesDrafting, toYaml, withRule } from "./rules-draft.js";

export function Suggestions({ drafting: { text, write } }: { drafting: RulesDrafting }): ReactNode {
  const query = useSnapshot<List<RuleSuggestion>>("rules/suggestions");
  const add = useAction(async (rule: NamedRule) => {
    write(withRule(text, rule));
    navigate("rules");
  });
  return (
    <Loaded query={query}>
      {({ items }) =>
        items.length === 0 ? (
          <Empty icon={Lightbulb} title="No rule fits enough decisions">
            {WHEN_SUGGESTED}
          </Empty>
        ) : (
          <>
            <Failure error={add.error} />
            <ul className="card rows">
              {items.map(({ rule, ...evidence }) => (
                <li key={rule.name} className="lesson">
                  <div className="grow stack tight">
                    <Code text={toYaml(rule).trimEnd()} language="yaml" />
                    <small>{describeEvidence(evidence)}</small>
                  </div>
                  <div className="row">
                    <Button onClick={() => add.mutate(rule)}>Add to my draft</Button>
                  </div>
                </li>
              ))}
            </ul>
          </>
        )
      }
    </Loaded>
  );
}
