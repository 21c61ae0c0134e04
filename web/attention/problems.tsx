import { CheckCheck } from "lucide-react";
import type { ReactNode } from "react";
import type { DeliveryRecord } from "../../src/delivery/delivery-table.js";
import { post } from "../base/api.js";
import { cache, useAction, useLive, useSnapshot } from "../base/queries.js";
import type { List, Run } from "../base/records.js";
import { Link } from "../base/router.js";
import { useNames } from "../base/session.js";
import { counted, labelOf } from "../base/words.js";
import { Text } from "../content/text.js";
import { Badge, Button, Card, Failure, Notice, Plain, Time } from "../ui/bits.js";
import { Empty, Loaded } from "../ui/states.js";

type About = { id: string; message: string; alert: string | null; createdAt: string };

export interface Attention {
  undelivered: Array<{ delivery: DeliveryRecord; question: About | null }>;
  unassigned: About[];
  failedRuns: number;
  isComplete: boolean;
}

const MOST_RUNS = 10;
/** A further failed attempt sends no event. */
const READ_EVERY_MS = 10_000;

export function Problems(): ReactNode {
  return (
    <Loaded query={useSnapshot<Attention>("attention", { refetchInterval: READ_EVERY_MS })}>
      {({ undelivered, unassigned, failedRuns, isComplete }) =>
        undelivered.length + unassigned.length + failedRuns === 0 ? (
          <Empty icon={CheckCheck} title="Nothing needs an admin">
            Questions that nobody has, messages that do not go out and runs that fail appear here.
          </Empty>
        ) : (
          <>
            {!isComplete && <Notice>There is more. It appears here as these are dealt with.</Notice>}
            {unassigned.length > 0 && (
              <Card title="Questions that too few people have">
                <ul className="entries">
                  {unassigned.map(({ id, message, alert, createdAt }) => (
                    <li key={id}>
                      <div className="grow">
                        <Link to={`questions/${id}`}>{message}</Link>
                        <small>
                          Asked <Time at={createdAt} />. <Plain>{alert ?? ""}</Plain>
                        </small>
                      </div>
                    </li>
                  ))}
                </ul>
              </Card>
            )}
            {undelivered.length > 0 && <Undelivered items={undelivered} />}
            {failedRuns > 0 && <FailedRuns count={failedRuns} />}
          </>
        )
      }
    </Loaded>
  );
}

function Undelivered({ items }: { items: Attention["undelivered"] }): ReactNode {
  const nameOf = useNames();
  const replay = useAction(async (ids: string[]) => {
    for (const id of ids) await post("deliveries/replay", { id });
    await cache.invalidateQueries({ queryKey: ["snapshot", "attention"] });
  });
  const again = (label: string, ids: string[]): ReactNode => (
    <Button look="quiet" disabled={replay.isPending} onClick={() => replay.mutate(ids)}>
      {label}
    </Button>
  );
  return (
    <Card
      title="Undelivered messages"
      tools={
        items.length > 1 &&
        again(
          "Send all again",
          items.map(({ delivery }) => delivery.id),
        )
      }
    >
      <Failure error={replay.error} />
      <ul className="entries">
        {items.map(
          ({ delivery: { id, type, runId, channel, person, status, attempts, error, createdAt }, question }) => (
            <li key={id}>
              <div className="grow">
                {question ? (
                  <Link to={`questions/${question.id}`}>{question.message}</Link>
                ) : runId ? (
                  <Link to={`runs/${runId}`}>The end of a run</Link>
                ) : (
                  labelOf(type)
                )}
                <small>
                  {labelOf(channel)}
                  {person && ` to ${nameOf(person)}`}, first tried <Time at={createdAt} />
                  {attempts > 1 && `, ${counted(attempts, "attempt")}`}. <Plain>{error ?? ""}</Plain>
                </small>
              </div>
              <Badge tone={status === "pending" ? "warn" : "bad"}>
                {status === "pending" ? "Still trying" : status === "failed" ? "Given up" : "No address"}
              </Badge>
              {again("Send again", [id])}
            </li>
          ),
        )}
      </ul>
    </Card>
  );
}

function FailedRuns({ count }: { count: number }): ReactNode {
  const all = count > MOST_RUNS && <Link to="runs?status=failed">All {count.toLocaleString("en")}</Link>;
  return (
    <Card title="Failed runs" tools={all}>
      <Loaded query={useLive<List<Run>>(`runs?status=failed&limit=${MOST_RUNS}`)}>
        {({ items }) => (
          <ul className="entries">
            {items.map(({ id, flow, error, updatedAt }) => (
              <li key={id}>
                <div className="grow">
                  <Link to={`runs/${id}`}>{flow}</Link>
                  <small>
                    Failed <Time at={updatedAt} />
                    {error?.step && ` at “${error.step}”`}. <Text>{error?.message.slice(0, 300) ?? ""}</Text>
                  </small>
                </div>
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </Card>
  );
}
