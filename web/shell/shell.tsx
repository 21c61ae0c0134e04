import {
  BadgeCheck,
  ChartColumn,
  Compass,
  GraduationCap,
  Inbox,
  Keyboard,
  type LucideIcon,
  Scale,
  TriangleAlert,
  Users,
  WifiOff,
  Workflow,
} from "lucide-react";
import { lazy, type ReactNode, Suspense, useEffect, useRef, useState } from "react";
import { AttentionPage } from "../attention/attention-page.js";
import type { Attention } from "../attention/problems.js";
import { useKeys } from "../base/keys.js";
import { useLiveEvents } from "../base/live.js";
import { cache, useLive, useSnapshot } from "../base/queries.js";
import type { List, Me } from "../base/records.js";
import { Link, navigate, usePlace } from "../base/router.js";
import { Roster, useMe, useRosterQuery } from "../base/session.js";
import { tallyOf } from "../base/words.js";
import { LessonsPage } from "../lessons/lessons-page.js";
import { PeoplePage } from "../people/people-page.js";
import { forgetOldDrafts } from "../questions/drafts.js";
import { InboxPage } from "../questions/inbox-page.js";
import { GrantsPage } from "../rules/grants.js";
import { RunsPage } from "../runs/runs-page.js";
import { StatsPage } from "../stats/stats-page.js";
import { Avatar, Button } from "../ui/bits.js";
import { Boundary, Empty, Loading } from "../ui/states.js";
import { Toasts, toast } from "../ui/toasts.js";
import { AccountPage } from "./account-page.js";
import { Shortcuts } from "./shortcuts.js";

const RunPage = lazy(async () => ({ default: (await import("../runs/run-page.js")).RunPage }));
const RulesPage = lazy(async () => ({ default: (await import("../rules/rules-page.js")).RulesPage }));

/** A tab in the background hears no events, and this keeps the count in its title true. */
const COUNT_EVERY_MS = 60_000;
const MOST_FAILURES_COUNTED = 10;

const SECTIONS: Array<{ path: string; name: string; icon: LucideIcon; keys: string; only?: Me["role"] }> = [
  { path: "", name: "Inbox", icon: Inbox, keys: "g i" },
  { path: "runs", name: "Runs", icon: Workflow, keys: "g r" },
  { path: "attention", name: "Attention", icon: TriangleAlert, keys: "g a", only: "admin" },
  { path: "rules", name: "Rules", icon: Scale, keys: "g u", only: "admin" },
  { path: "grants", name: "Grants", icon: BadgeCheck, keys: "g g", only: "reviewer" },
  { path: "lessons", name: "Lessons", icon: GraduationCap, keys: "g l" },
  { path: "people", name: "People", icon: Users, keys: "g p", only: "admin" },
  { path: "statistics", name: "Statistics", icon: ChartColumn, keys: "g s", only: "admin" },
];

function pageAt(section: string, id: string | undefined): ReactNode {
  if (section === "") return <InboxPage id={id} />;
  if (section === "runs") return id ? <RunPage key={id} id={id} /> : <RunsPage />;
  if (section === "attention") return <AttentionPage />;
  if (section === "rules") return <RulesPage />;
  if (section === "grants") return <GrantsPage />;
  if (section === "lessons") return <LessonsPage />;
  if (section === "people") return <PeoplePage />;
  if (section === "statistics") return <StatsPage />;
  if (section === "account") return <AccountPage />;
  return <Empty icon={Compass} title="There is no such page" action={<Link to="">Go to the inbox</Link>} />;
}

/** `signedIn` is given where another window has signed the browser in as someone else. */
export function Shell({ signedIn }: { signedIn?: Me }): ReactNode {
  const me = useMe();
  const [first = "", id] = usePlace().parts;
  const section = first === "questions" ? "" : first;
  const main = useRef<HTMLElement>(null);
  const [showsKeys, setShowsKeys] = useState(false);
  const sections = SECTIONS.filter(({ only = me.role }) => only === me.role);
  const isConnected = useLiveEvents(({ type, runId }) => {
    if (type === "run.failed") toast({ text: "A run has failed.", to: `runs/${runId}`, isBad: true });
    if (/^(delivery\.|person\.|run\.(failed|retried|cancelled)|question\.(unroutable|handed_over))/.test(type))
      void cache.invalidateQueries({ queryKey: ["snapshot", "attention"] }, { cancelRefetch: false });
  });
  const polling = { refetchInterval: COUNT_EVERY_MS, refetchIntervalInBackground: true };
  const waiting = useLive<{ mine: number }>("counts", polling).data?.mine ?? 0;
  const failed = useLive<List<unknown>>(`runs?status=failed&limit=${MOST_FAILURES_COUNTED}`).data?.items.length ?? 0;
  const attention = useSnapshot<Attention>("attention", { enabled: me.isAdmin, refetchInterval: COUNT_EVERY_MS }).data;
  const stuck = attention ? attention.undelivered.length + attention.unassigned.length + attention.failedRuns : 0;
  const name = section === "account" ? "Account" : SECTIONS.find(({ path }) => path === section)?.name;
  useEffect(() => {
    document.title = `${waiting > 0 ? `(${tallyOf(waiting)}) ` : ""}${name ? `${name} · ` : ""}Handraise`;
  }, [waiting, name]);
  useEffect(forgetOldDrafts, []);
  useKeys({
    "?": () => setShowsKeys(true),
    ...Object.fromEntries(sections.map(({ keys, path }) => [keys, () => navigate(path)])),
  });
  return (
    <Roster value={useRosterQuery() ?? []}>
      <div className="shell">
        <nav aria-label="Main">
          <button type="button" className="skip button" onClick={() => main.current?.focus()}>
            Skip to the page
          </button>
          <span className="brand">
            <img src="icon.svg" alt="" width={24} height={24} /> Handraise
          </span>
          {sections.map(({ path, name, icon: Icon }) => (
            <Link key={path} to={path} aria-current={path === section ? "page" : undefined}>
              <Icon /> <span className="grow">{name}</span>
              {path === "" && waiting > 0 && <span className="count">{tallyOf(waiting)}</span>}
              {path === "attention" && stuck > 0 && (
                <span className="count bad">{`${stuck}${attention?.isComplete ? "" : "+"}`}</span>
              )}
              {path === "runs" && failed > 0 && (
                <span className="count bad" title="Failed runs">
                  {failed === MOST_FAILURES_COUNTED ? `${failed - 1}+` : failed}
                </span>
              )}
            </Link>
          ))}
          <button type="button" className="nav-foot for-keyboard" onClick={() => setShowsKeys(true)}>
            <Keyboard /> <span className="grow">Shortcuts</span> <kbd aria-hidden>?</kbd>
          </button>
          <Link to="account" title={`Signed in as ${me.id}`} aria-current={section === "account" ? "page" : undefined}>
            <Avatar name={me.name ?? me.id} /> <span className="grow">Account</span>
          </Link>
        </nav>
        <main ref={main} tabIndex={-1}>
          <Toasts />
          {signedIn && (
            <p className="offline tone-warn" role="alert">
              {signedIn.id} is now signed in to this browser, so this window can no longer act as {me.id}.{" "}
              <Button onClick={() => location.reload()}>Continue as {signedIn.id}</Button>
            </p>
          )}
          {!isConnected && (
            <p className="offline tone-warn" role="status">
              <WifiOff /> Offline, and trying to reconnect. What you see may be out of date; your replies are kept.
            </p>
          )}
          <div key={section} className="view">
            <Boundary>
              <Suspense fallback={<Loading />}>{pageAt(section, id)}</Suspense>
            </Boundary>
          </div>
        </main>
      </div>
      {showsKeys && (
        <Shortcuts
          places={Object.fromEntries(sections.map(({ name, keys }) => [name, keys]))}
          onClose={() => setShowsKeys(false)}
        />
      )}
    </Roster>
  );
}
