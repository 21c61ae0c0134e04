import { Pause, Play } from "lucide-react";
import type { ReactNode } from "react";
import type { OversightStatus, RuleSet } from "../../src/rules/types.js";
import { post } from "../base/api.js";
import { useAction, useLive } from "../base/queries.js";
import { Link, navigate, usePlace } from "../base/router.js";
import { useNames } from "../base/session.js";
import { counted } from "../base/words.js";
import { Badge, Button, Card, Failure, Notice, Table, Tabs, Time } from "../ui/bits.js";
import { Page } from "../ui/page.js";
import { Loaded } from "../ui/states.js";
import { Editor } from "./editor.js";
import { Grants } from "./grants.js";
import { useRulesDraft } from "./rules-draft.js";
import { Suggestions } from "./suggestions.js";
import { Trial } from "./trial.js";
import { Versions } from "./versions.js";

const VIEWS = { "": "Rules", suggestions: "Suggestions", grants: "Grants", versions: "Versions" };

export function RulesPage(): ReactNode {
  const { show = "" } = usePlace().params;
  const nameOf = useNames();
  const rules = useLive<RuleSet>("rules");
  const status = useLive<OversightStatus>("oversight").data;
  const paused = status?.paused;
  const toggle = useAction(() => post(paused ? "oversight/resume" : "oversight/pause"));
  const saved = status?.interruptionsSaved
    ? ` ${counted(status.interruptionsSaved, "interruption")} saved so far.`
    : "";
  const tools = status && (
    <Button icon={paused ? Play : Pause} disabled={toggle.isPending} onClick={() => toggle.mutate()}>
      {paused ? "Resume automatic decisions" : "Send everything to people"}
    </Button>
  );
  return (
    <Page title="Rules" lead={`What passes, what is refused, and who is asked.${saved}`} tools={tools}>
      <Failure error={toggle.error} />
      {paused && (
        <Notice tone="warn">
          Paused{paused.by && ` by ${nameOf(paused.by)}`} <Time at={paused.at} />: no rule allows, and no grant or
          autopilot decides. Refusals still hold.
        </Notice>
      )}
      <Tabs
        label="Show"
        value={show}
        options={VIEWS}
        onChange={(view) => navigate(view ? `rules?show=${view}` : "rules")}
      />
      <Loaded query={rules}>{(inForce) => <View show={show} inForce={inForce} status={status} />}</Loaded>
    </Page>
  );
}

function View({ show, inForce, status }: { show: string; inForce: RuleSet; status?: OversightStatus }): ReactNode {
  const drafting = useRulesDraft(inForce);
  if (show === "grants") return <Grants />;
  if (show === "suggestions") return <Suggestions drafting={drafting} />;
  if (show === "versions") return <Versions drafting={drafting} />;
  return (
    <>
      <Editor drafting={drafting} />
      <Trial draft={drafting.draft?.text} />
      {status && status.rules.length > 0 && <Records records={status.rules} />}
    </>
  );
}

function Records({ records }: { records: OversightStatus["rules"] }): ReactNode {
  return (
    <Card
      title="Since each was last changed"
      tools={<Link to="attention?show=decided&source=rule">Check their decisions</Link>}
    >
      <Table head={["Rule", "Decided", "Checked by people", "They disagreed"]}>
        {records.map(({ rule, decided, checked, disagreed, disputed }) => (
          <tr key={rule}>
            <th scope="row">
              {rule} {disputed && <Badge tone="bad">Disputed</Badge>}
            </th>
            <td>{decided}</td>
            <td>{checked}</td>
            <td>{disagreed}</td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}
