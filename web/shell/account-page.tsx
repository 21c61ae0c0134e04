import { LogOut } from "lucide-react";
import { type ReactNode, useState } from "react";
import { hasStatus, request } from "../base/api.js";
import { turnPushOff } from "../base/push.js";
import { useAction, useLive } from "../base/queries.js";
import type { PersonAtWork } from "../base/records.js";
import { useMe } from "../base/session.js";
import { recall, remember } from "../base/storage.js";
import { PersonDialog } from "../people/person-dialog.js";
import { Profile } from "../people/profile.js";
import { forgetDrafts } from "../questions/drafts.js";
import { Button, Card, Failure, Tabs } from "../ui/bits.js";
import { Page } from "../ui/page.js";
import { Loaded } from "../ui/states.js";
import { LinkCard } from "./link-card.js";
import { PushCard } from "./push-card.js";
import { AFTER_SIGN_OUT } from "./single-sign-on.js";

const THEMES = { system: "System", light: "Light", dark: "Dark" };
const { dataset } = document.documentElement;
dataset.theme = recall<string>("theme") ?? "system";

export function AccountPage(): ReactNode {
  const me = useMe();
  const [theme, setTheme] = useState(dataset.theme ?? "system");
  const [isEditing, setEditing] = useState(false);
  const query = useLive<PersonAtWork>(`people/${encodeURIComponent(me.id)}`);
  const signOut = useAction(
    async () => {
      // The browser ends its subscription first, so this device is silent even if the server does not hear of it.
      await turnPushOff().catch(() => {});
      await request("DELETE", "sessions/current");
      await forgetDrafts(me.id);
    },
    () => location.assign(AFTER_SIGN_OUT),
  );
  const choose = (chosen: string): void => {
    dataset.theme = chosen;
    remember("theme", chosen);
    setTheme(chosen);
  };
  const leave = (
    <Button icon={LogOut} onClick={() => signOut.mutate()}>
      Sign out
    </Button>
  );
  return (
    <Page
      title={me.name ?? me.id}
      lead={`Signed in as ${me.id}, with the role ${me.role}.`}
      tools={me.via === "session" && leave}
    >
      <Failure error={signOut.error} />
      <Card title="Profile" tools={query.data && <Button onClick={() => setEditing(true)}>Set hours and leave</Button>}>
        {hasStatus(query.error, 404) ? (
          <p className="muted">
            You are not on the roster, so you have no hours, leave or deputy. An admin can add you.
          </p>
        ) : (
          <Loaded query={query}>{(person) => <Profile person={person} />}</Loaded>
        )}
      </Card>
      {query.data && <LinkCard person={query.data} />}
      <PushCard />
      <Card title="Appearance">
        <Tabs label="Theme" value={theme} options={THEMES} onChange={choose} />
      </Card>
      {isEditing && <PersonDialog person={query.data} onClose={() => setEditing(false)} />}
    </Page>
  );
}
