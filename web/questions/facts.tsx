import { AlarmClock, Info, UserRoundCheck } from "lucide-react";
import type { ReactNode } from "react";
import type { Fact } from "../../src/questions/briefing.js";
import { post } from "../base/api.js";
import { useAction } from "../base/queries.js";
import type { Delivery, Question, QuestionDetails } from "../base/records.js";
import { useMe, useNames } from "../base/session.js";
import { capitalised, counted, labelOf, listed, momentOf } from "../base/words.js";
import { Text } from "../content/text.js";
import { Content } from "../content/value.js";
import { Badge, Button, Failure, keyed, Plain, Table, Time, type Tone } from "../ui/bits.js";
import { Timeline } from "../ui/timeline.js";

/** These have a place of their own on a question's page, with names and local times. Any other fact is shown as it is. */
const DRAWN_APART: ReadonlyArray<Fact["about"]> = [
  "deadline",
  "assignment",
  "quorum",
  "priority",
  "signIn",
  "lessons",
  "attachments",
];

/** Why it came to this person, and what happens if they say nothing. */
export function Facts({ question, facts }: { question: Question; facts: Fact[] }): ReactNode {
  const [me, nameOf] = [useMe(), useNames()];
  const { assignments, assignees, deadline, onExpiry, to } = question;
  const mine = assignments.find(({ person }) => person === me.id);
  const others = listed(assignees.filter((person) => person !== me.id).map(nameOf));
  const given = mine?.reasons.map((reason) => reason.replace(/\.$/, "")).join("; ") || "was asked by name";
  // Routing words its reasons without a subject, as in "is in the group finance".
  const reasons = /^[a-z]/.test(given) ? `${me.id} ${given}` : given;
  const whoElse = to === null ? "Any reviewer may answer this." : `It is with ${others || "nobody"}.`;
  return (
    <dl className="facts">
      <div>
        <dt>
          <UserRoundCheck /> {mine ? "Why you" : "Who can answer"}
        </dt>
        <dd>
          <Plain>{mine ? `${reasons}.${others && ` Also with ${others}.`}` : whoElse}</Plain>
        </dd>
      </div>
      <div>
        <dt>
          <AlarmClock />{" "}
          {deadline ? (
            <span>
              Due <Time at={deadline} />
            </span>
          ) : (
            "No deadline"
          )}
        </dt>
        <dd>
          {deadline
            ? `With no answer by ${momentOf(deadline)}, it ${onExpiry ? `is decided as “${labelOf(onExpiry)}”` : "expires"}.`
            : "It waits until someone answers."}
        </dd>
      </div>
      {facts
        .filter(({ about }) => !DRAWN_APART.includes(about))
        .map(({ about, text }) => (
          <div key={about}>
            <dt>
              <Info /> {labelOf(about)}
            </dt>
            <dd>
              <Plain>{text}</Plain>
            </dd>
          </div>
        ))}
    </dl>
  );
}

const DELIVERY: Record<Delivery["status"], [string, Tone]> = {
  pending: ["Sending", "warn"],
  sent: ["Sent", "good"],
  failed: ["Failed", "bad"],
  unreachable: ["No address", "bad"],
  skipped: ["Not needed", "plain"],
};
const HOLDS = {
  hours: "outside their hours",
  leave: "on leave",
  limit: "at their limit",
  digest: "waiting for a digest",
  flood: "held back from a flood",
};

/** No address on one channel is no problem for someone whom another has reached. */
function isUndelivered({ status, person, attempts, error }: Delivery, all: readonly Delivery[]): boolean {
  if (status === "unreachable") return !all.some((other) => other.person === person && other.status === "sent");
  return status === "failed" || (status === "pending" && (attempts > 0 || error !== null));
}

export function OnRecord({ details: { question, history, deliveries } }: { details: QuestionDetails }): ReactNode {
  const { id, topic, tags, requester, step, metadata } = question;
  const failures = question.status === "open" ? deliveries.filter((one) => isUndelivered(one, deliveries)).length : 0;
  const about = { id, topic, tags, requester, step, metadata };
  const known = Object.entries(about).filter(([, value]) => value != null && Object.keys(value).length > 0);
  return (
    <div className="record">
      <details>
        <summary>Delivery {failures > 0 && <Badge tone="bad">{failures} undelivered</Badge>}</summary>
        <Deliveries question={question} deliveries={deliveries} canReplay={failures > 0} />
      </details>
      <details>
        <summary>History</summary>
        <Timeline entries={history} />
      </details>
      <details>
        <summary>Details</summary>
        <Content value={Object.fromEntries(known)} />
      </details>
    </div>
  );
}

interface DeliveriesProps {
  question: Question;
  deliveries: Delivery[];
  canReplay: boolean;
}

function Deliveries({ question, deliveries, canReplay }: DeliveriesProps): ReactNode {
  const [me, nameOf] = [useMe(), useNames()];
  const replay = useAction(() => post("deliveries/replay", { questionId: question.id }));
  const who = (person: string | null): string => (person ? capitalised(nameOf(person)) : "Everyone");
  const unsent = question.assignments.filter(
    ({ person, held }) => held || !deliveries.some((one) => one.person === person),
  );
  if (deliveries.length + unsent.length === 0)
    return <p className="muted">No message was sent. It is in the inbox only.</p>;
  return (
    <div className="stack">
      <Table head={["Person", "Channel", "State"]}>
        {keyed(deliveries).map(([key, { person, channel, status, attempts, error }]) => (
          <tr key={key}>
            <td>{who(person)}</td>
            <td>{labelOf(channel)}</td>
            <td>
              <Badge tone={DELIVERY[status][1]}>{DELIVERY[status][0]}</Badge>{" "}
              {attempts > 1 && counted(attempts, "attempt")} {error && <Text>{error}</Text>}
            </td>
          </tr>
        ))}
        {unsent.map(({ person, held }) => (
          <tr key={person}>
            <td>{who(person)}</td>
            <td>Inbox</td>
            <td>
              {held
                ? `Not told yet: ${HOLDS[held.why]}${held.until ? `, until ${momentOf(held.until)}` : ""}`
                : "Shown here"}
            </td>
          </tr>
        ))}
      </Table>
      <Failure error={replay.error} />
      {me.isAdmin && canReplay && (
        <footer>
          <Button disabled={replay.isPending} onClick={() => replay.mutate()}>
            Send again
          </Button>
        </footer>
      )}
    </div>
  );
}
