import { Link2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { request } from "../base/api.js";
import { useAction, useLive, useSnapshot } from "../base/queries.js";
import type { PersonAtWork } from "../base/records.js";
import { Button, Card, Failure } from "../ui/bits.js";

interface Linkable {
  name: string;
  type: string;
}

interface Invitation {
  url?: string;
  instructions: string;
}

const TITLES: Record<string, string> = { telegram: "Telegram", teams: "Microsoft Teams" };

export function LinkCard({ person }: { person: PersonAtWork }): ReactNode {
  const channels = useSnapshot<{ items: Linkable[] }>("channels/linkable").data?.items ?? [];
  if (channels.length === 0) return null;
  return (
    <Card title="Chat accounts">
      {channels.map((channel) => (
        // A new address ends the invitation that it came from.
        <Account key={`${channel.name}:${person.contacts[channel.type]}`} person={person} {...channel} />
      ))}
    </Card>
  );
}

function Account({ person, name, type }: Linkable & { person: PersonAtWork }): ReactNode {
  const [invitation, setInvitation] = useState<Invitation>();
  const path = `people/${encodeURIComponent(person.id)}`;
  // A reviewer gets no event when their profile changes.
  useLive(path, { enabled: invitation !== undefined, refetchInterval: 2000 });
  const invite = useAction(async () =>
    setInvitation(await request<Invitation>("POST", `${path}/invite`, { channel: name })),
  );
  const title = name === type ? (TITLES[type] ?? name) : name;
  const address = person.contacts[type];
  return (
    <>
      <div className="row">
        <p className="grow">{address ? `${title} is linked to the account ${address}.` : `${title} is not linked.`}</p>
        <Button icon={Link2} disabled={invite.isPending} onClick={() => invite.mutate()}>
          {address ? `Link another ${title} account` : `Link ${title}`}
        </Button>
      </div>
      {invitation && (
        <p role="status">
          {invitation.url && (
            <a href={invitation.url} target="_blank" rel="noreferrer">
              Open {title}
            </a>
          )}{" "}
          {invitation.instructions}
          <small>
            The code works once, for 15 minutes. Whoever uses it can answer as you, so share it with nobody.
          </small>
        </p>
      )}
      <Failure error={invite.error} />
    </>
  );
}
