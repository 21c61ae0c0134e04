import { History } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { RuleSet } from "../../src/rules/types.js";
import { describeChanges } from "../../src/rules/wording.js";
import { usePages } from "../base/queries.js";
import { navigate } from "../base/router.js";
import { useNames } from "../base/session.js";
import { capitalised, momentOf } from "../base/words.js";
import { Code } from "../content/code.js";
import { Button } from "../ui/bits.js";
import { More } from "../ui/page.js";
import { Empty, Loaded } from "../ui/states.js";
import { type RulesDrafting, textOf } from "./rules-draft.js";

export function Versions({ drafting }: { drafting: RulesDrafting }): ReactNode {
  const pages = usePages<RuleSet>("rules/history", {}, ({ version }) => String(version));
  return (
    <>
      <Loaded query={pages}>
        {(sets) =>
          sets.length === 0 ? (
            <Empty icon={History} title="No rules have been adopted" />
          ) : (
            <ul className="card rows">
              {sets.map((set) => (
                <Version key={set.version} set={set} drafting={drafting} />
              ))}
            </ul>
          )
        }
      </Loaded>
      <More more={pages.more} />
    </>
  );
}

function Version({ set, drafting }: { set: RuleSet; drafting: RulesDrafting }): ReactNode {
  const { version, by, at } = set;
  const nameOf = useNames();
  const [isOpen, setOpen] = useState(false);
  function restore(): void {
    drafting.write(textOf(set));
    navigate("rules");
  }
  return (
    <li className="lesson">
      <div className="grow stack tight">
        <span>{capitalised(describeChanges(set))}</span>
        <small>
          Version {version}
          {by && `, by ${nameOf(by)}`}
          {at && `, on ${momentOf(at)}`}
        </small>
        {isOpen && <Code text={textOf(set).trimEnd()} language="yaml" />}
      </div>
      <div className="row">
        <Button look="quiet" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? "Hide" : "Show"}
        </Button>
        {version !== drafting.inForce.version && !drafting.draft && <Button onClick={restore}>Use as a draft</Button>}
      </div>
    </li>
  );
}
