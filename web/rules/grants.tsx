import { BadgeCheck } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { AutomaticDecision, Grant } from "../../src/rules/types.js";
import { DecisionRow } from "../attention/decided-alone.js";
import { post } from "../base/api.js";
import { useAction, usePages } from "../base/queries.js";
import { Link, setParams, usePlace } from "../base/router.js";
import { useNames } from "../base/session.js";
import { counted, momentOf } from "../base/words.js";
import { Text } from "../content/text.js";
import { Badge, Button, Failure, Select } from "../ui/bits.js";
import { More, Page } from "../ui/page.js";
import { Empty, Loaded } from "../ui/states.js";

const FILTERS = { "": "In force", all: "In force or ended" };
const STATUSES = { active: "In force", expired: "Expired", used: "Used up", revoked: "Revoked" };

export function GrantsPage(): ReactNode {
  return (
    <Page title="Grants" lead="Where you approved “and more like this”, and what came of it.">
      <Grants />
    </Page>
  );
}

/** The server gives a reviewer their own, and an admin everyone's. */
export function Grants(): ReactNode {
  const { status = "" } = usePlace().params;
  const pages = usePages<Grant>("grants", { status });
  return (
    <>
      <div className="filters compact">
        <Select label="Status" value={status} options={FILTERS} onChange={(value) => setParams({ status: value })} />
      </div>
      <Loaded query={pages}>
        {(grants) =>
          grants.length === 0 ? (
            <Empty icon={BadgeCheck} title={status ? "No grant has been given" : "No grant is in force"}>
              Where a question offers it, tick “And more like this” before you approve.
            </Empty>
          ) : (
            <ul className="card rows">
              {grants.map((grant) => (
                <GrantRow key={grant.id} grant={grant} />
              ))}
            </ul>
          )
        }
      </Loaded>
      <More more={pages.more} />
    </>
  );
}

function GrantRow({ grant }: { grant: Grant }): ReactNode {
  const { id, status, description, by, questionId, used, uses, createdAt, expiresAt, revokedBy } = grant;
  const nameOf = useNames();
  const [isOpen, setOpen] = useState(false);
  const revoke = useAction(() => post(`grants/${id}/revoke`));
  return (
    <li className="lesson">
      <div className="grow stack tight">
        <Text>{description}</Text>
        <div className="row">
          <Badge tone={status === "active" ? "good" : "plain"}>
            {STATUSES[status]}
            {revokedBy && ` by ${nameOf(revokedBy)}`}
          </Badge>
          <Badge>Used {uses === null ? counted(used, "time") : `${used} of ${uses}`}</Badge>
          <small>
            Given by {nameOf(by)} on {momentOf(createdAt)}
            {status === "active" && `, until ${momentOf(expiresAt)}`}.{" "}
            <Link to={`questions/${questionId}`}>See the question</Link>
          </small>
        </div>
        <Failure error={revoke.error} />
        {isOpen && <Decisions grantId={id} />}
      </div>
      <div className="row">
        {used > 0 && (
          <Button look="quiet" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
            What it decided
          </Button>
        )}
        {status === "active" && (
          <Button disabled={revoke.isPending} onClick={() => revoke.mutate()}>
            Revoke
          </Button>
        )}
      </div>
    </li>
  );
}

function Decisions({ grantId }: { grantId: string }): ReactNode {
  const pages = usePages<AutomaticDecision>(`grants/${grantId}/decisions`, {}, ({ questionId }) => questionId);
  return (
    <Loaded query={pages}>
      {(decisions) => (
        <>
          <ul className="group entries">
            {decisions.map((decision) => (
              <DecisionRow key={decision.questionId} decision={decision} />
            ))}
          </ul>
          <More more={pages.more} />
        </>
      )}
    </Loaded>
  );
}
