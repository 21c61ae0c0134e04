import { createContext, useContext } from "react";
import { useSnapshot } from "./queries.js";
import type { List, Me } from "./records.js";

export const Session = createContext<Me | null>(null);

export function useMe(): Me & { isAdmin: boolean } {
  const me = useContext(Session) as Me;
  return { ...me, isAdmin: me.role === "admin" };
}

type Named = { id: string; name: string | null; active: boolean };

/** Read once by the shell, since nearly every row shows a name. */
export const Roster = createContext<readonly Named[]>([]);

export function useRosterQuery(): readonly Named[] | undefined {
  return useSnapshot<List<Named>>("names?all=true").data?.items;
}

/** Those who can be asked. */
export function useRoster(): readonly Named[] {
  return useContext(Roster).filter(({ active }) => active);
}

export type NameOf = (id: string) => string;

/** Gives "you" for the person who is signed in. */
export function useNames(): NameOf {
  const [me, roster] = [useMe(), useContext(Roster)];
  return (id) => (id === me.id ? "you" : (roster.find((person) => person.id === id)?.name ?? id));
}

/** An id is unique only within a tenant. */
export function uniqueNameOf({ id, tenant }: Me): string {
  return tenant === undefined ? id : `${tenant}\n${id}`;
}
