import { Plus, Route, Users } from "lucide-react";
import { type ReactNode, useState } from "react";
import { post, request } from "../base/api.js";
import { cache, useAction, useSnapshot } from "../base/queries.js";
import type { List, PersonAtWork } from "../base/records.js";
import { counted, momentOf } from "../base/words.js";
import { Avatar, Badge, Button, Failure, Field } from "../ui/bits.js";
import { Dialog, FormDialog } from "../ui/dialog.js";
import { More, Page, SearchBox, useSearch } from "../ui/page.js";
import { Empty, Loaded } from "../ui/states.js";
import { toast } from "../ui/toasts.js";
import { PersonDialog } from "./person-dialog.js";
import { Profile } from "./profile.js";
import { RouteDialog } from "./route-dialog.js";

const READ_EVERY_MS = 30_000;
const PAGE_SIZE = 60;

export function PeoplePage(): ReactNode {
  const query = useSnapshot<List<PersonAtWork>>("people?all=true", { refetchInterval: READ_EVERY_MS });
  const [dialog, setDialog] = useState<"add" | "route">();
  const [most, setMost] = useState(PAGE_SIZE);
  const search = useSearch().toLowerCase();
  const found = (query.data?.items ?? []).filter(({ id, name, groups, skills }) =>
    [id, name, ...groups, ...Object.keys(skills)].some((word) => word?.toLowerCase().includes(search)),
  );
  const tools = query.data && (
    <>
      <Button icon={Route} onClick={() => setDialog("route")}>
        Try the routing
      </Button>
      <Button icon={Plus} look="primary" onClick={() => setDialog("add")}>
        Add a person
      </Button>
    </>
  );
  return (
    <Page title="People" lead="Who can be asked, what they know, and how much they have on." tools={tools}>
      <SearchBox label="Search people and skills" />
      <Loaded query={query}>
        {() =>
          found.length === 0 ? (
            <Empty icon={Users} title={search ? "Nobody matches" : "Nobody is on the roster yet"}>
              Add people one by one, or a whole team with <code>handraise people import team.csv</code>.
            </Empty>
          ) : (
            <ul className="tiles">
              {found.slice(0, most).map((person) => (
                <PersonCard key={person.id} person={person} />
              ))}
            </ul>
          )
        }
      </Loaded>
      <More more={found.length > most ? () => setMost(most + PAGE_SIZE) : undefined} />
      {dialog === "add" && <PersonDialog onClose={() => setDialog(undefined)} />}
      {dialog === "route" && <RouteDialog onClose={() => setDialog(undefined)} />}
    </Page>
  );
}

function PersonCard({ person }: { person: PersonAtWork }): ReactNode {
  const { id, active, groups } = person;
  const name = person.name ?? id;
  const path = `people/${encodeURIComponent(id)}`;
  const [dialog, setDialog] = useState<"edit" | "deactivate" | "delete">();
  const close = (): void => setDialog(undefined);
  const link = useAction(() => post<{ url: string; expiresAt: string }>("sign-in-links", { for: id }));
  const activate = useAction(
    () => request("PUT", path, { active: true }),
    () => cache.invalidateQueries(),
  );
  const deactivate = useAction(
    (_: unknown) => post<{ moved: Array<{ to: string[] }> }>(`${path}/deactivate`),
    ({ moved }) => {
      const stranded = moved.filter(({ to }) => to.length === 0).length;
      const news = [
        `${name} is deactivated.`,
        moved.length > stranded && `${counted(moved.length - stranded, "question")} moved to others.`,
        stranded > 0 &&
          `${counted(stranded, "question")} could not move. Nobody has ${stranded === 1 ? "it" : "them"} now.`,
      ];
      toast({ text: news.filter(Boolean).join(" "), ...(stranded > 0 && { to: "attention", isBad: true }) });
      void cache.invalidateQueries();
      close();
    },
  );
  const remove = useAction(
    (_: unknown) => request("DELETE", path),
    () => {
      toast({ text: `${name} is deleted.` });
      void cache.invalidateQueries();
      close();
    },
  );
  return (
    <li className="card card-body">
      <div className="row">
        <Avatar name={name} />
        <div className="grow">
          <h2>{name}</h2>
          <small>{[id, ...groups].join(" · ")}</small>
        </div>
        {!active && <Badge>Deactivated</Badge>}
      </div>
      <Profile person={person} />
      <Failure error={link.error ?? activate.error} />
      <div className="row tile-tools">
        <Button look="quiet" onClick={() => setDialog("edit")}>
          Edit
        </Button>
        {active && (
          <Button look="quiet" onClick={() => link.mutate()}>
            Sign-in link
          </Button>
        )}
        <Button look="quiet" onClick={() => (active ? setDialog("deactivate") : activate.mutate())}>
          {active ? "Deactivate" : "Activate"}
        </Button>
        {!active && (
          <Button look="quiet" onClick={() => setDialog("delete")}>
            Delete
          </Button>
        )}
      </div>
      {dialog === "edit" && <PersonDialog person={person} onClose={close} />}
      {dialog === "deactivate" && (
        <FormDialog title={`Deactivate ${name}?`} submit="Deactivate" isDanger action={deactivate} onClose={close}>
          <p className="muted">
            They are signed out, their links stop working, and their open questions move to others, where anyone is
            eligible.
          </p>
        </FormDialog>
      )}
      {dialog === "delete" && (
        <FormDialog title={`Delete ${name}?`} submit="Delete" isDanger action={remove} onClose={close}>
          <p className="muted">
            Their profile, track record and devices are removed. Their answers stay, under the id {id}. This cannot be
            undone.
          </p>
        </FormDialog>
      )}
      {link.data && (
        <Dialog title={`Sign-in link for ${name}`} onClose={link.reset}>
          <Field label="Link" hint={`It signs one browser in as a reviewer, until ${momentOf(link.data.expiresAt)}.`}>
            {(ids) => <input {...ids} readOnly value={link.data.url} onFocus={({ target }) => target.select()} />}
          </Field>
        </Dialog>
      )}
    </li>
  );
}
