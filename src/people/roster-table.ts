import { sql } from "kysely";
import type { Reader, Store, Transaction } from "../store/contract.js";
import { type Arg, ahead, all, type Fields, queryBuilder, write } from "../store/query.js";
import { table } from "../store/table.js";
import { contactKey } from "./roster.js";
import type { Person } from "./types.js";

export type Roster = ReadonlyMap<string, Person>;

interface Snapshot {
  version: number;
  people: Roster;
  contacts?: Map<string, Person>;
}

const LOCK = "roster";

const db = queryBuilder<{
  roster: { version: number; turns: number };
  people: { id: string; version: number; active: number; profile: string };
}>();
const rosterRow = table(db, "roster");
table(db, "people");
const currentVersion = db.selectFrom("roster").select("version");
const raise = (column: "version" | "turns") => {
  const add = write(() => db.updateTable("roster").set(column, sql`${sql.ref(column)} + 1`));
  return (tx: Transaction): void => {
    rosterRow.insertIfNew(tx, { version: 0, turns: 0 });
    add(tx);
  };
};
const raiseVersion = raise("version");
const newer = (seen: Arg<number>) => db.selectFrom("people").select(["version", "profile"]).where("version", ">", seen);
const changedSince = all(newer);
const changedSinceAhead = ahead("people", newer);
const putPerson = write((id: Arg<string>, row: Fields<{ active: number; profile: string }>) => {
  const insert = db.insertInto("people").values({ id, version: currentVersion, ...row });
  return insert.onConflict((on) => on.column("id").doUpdateSet({ version: currentVersion, ...row }));
});

/** Profiles, kept in memory. Each read fetches those that any process has changed since the last. */
export class RosterTable {
  private latest: Snapshot = { version: 0, people: new Map() };
  /** A transaction reads the roster once, unless it locks or changes it. */
  private readonly seen = new WeakMap<Reader, Roster>();

  constructor(private readonly store: Store) {}

  async read(reader: Reader | Transaction = this.store): Promise<Roster> {
    if (reader === this.store) return (await this.snapshot(reader)).people;
    const people = this.seen.get(reader) ?? (await this.snapshot(reader)).people;
    this.seen.set(reader, people);
    return people;
  }

  /** The roster as this process last read it, which may be out of date. */
  get lastKnown(): Roster {
    return this.latest.people;
  }

  /** Keeps the roster as it is until the transaction ends, so that whoever changes it next sees what was assigned. */
  freeze(tx: Transaction): void {
    tx.lock(LOCK, "shared");
    this.seen.delete(tx);
  }

  /** Announces a `read` that this transaction will make. */
  readAhead(tx: Transaction): void {
    changedSinceAhead(tx, this.latest.version);
  }

  async byContact(channel: string, address: string): Promise<Person | undefined> {
    const snapshot = await this.snapshot(this.store);
    snapshot.contacts ??= new Map(
      [...snapshot.people.values()].flatMap((person) =>
        Object.entries(person.contacts).map(([type, own]) => [contactKey(type, own), person] as const),
      ),
    );
    return snapshot.contacts.get(contactKey(channel, address));
  }

  /** Stores what `change` makes of the roster. Changes take turns, so versions become visible in order. */
  async change(tx: Transaction, change: (roster: Roster) => Person[]): Promise<Person[]> {
    tx.lock(LOCK, "exclusive");
    this.seen.delete(tx);
    const changed = change((await this.snapshot(tx)).people);
    raiseVersion(tx);
    for (const person of changed)
      putPerson(tx, person.id, { active: Number(person.active), profile: JSON.stringify(person) });
    return changed;
  }

  private async snapshot(reader: Reader | Transaction): Promise<Snapshot> {
    const before = this.latest;
    const rows = await changedSince(reader, before.version);
    if (rows.length === 0) return before;
    const people = new Map(before.people);
    let { version } = before;
    for (const row of rows) {
      const person: Person = JSON.parse(row.profile);
      people.set(person.id, person);
      version = Math.max(version, row.version);
    }
    const after = { version, people: new Map([...people].sort(([a], [b]) => (a < b ? -1 : 1))) };
    const keep = (): void => {
      if (version > this.latest.version) this.latest = after;
    };
    // What a transaction sees may yet be rolled back.
    if ("afterCommit" in reader) reader.afterCommit(keep);
    else keep();
    return after;
  }
}

/** Where a process begins its count of newcomers' turns. */
export async function countTurns(reader: Reader): Promise<number> {
  return (await rosterRow.find(reader, {}))?.turns ?? 0;
}

export const addTurn = raise("turns");
