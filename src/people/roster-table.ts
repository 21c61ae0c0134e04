import type { Reader, Store, Transaction } from "../store/contract.js";
import { contactKey } from "./roster.js";
import type { Person } from "./types.js";

export type Roster = ReadonlyMap<string, Person>;

interface Snapshot {
  version: number;
  people: Roster;
  contacts?: Map<string, Person>;
}

const CHANGED_SINCE = "SELECT version, profile FROM people WHERE version > ?";

/** Profiles, kept in memory. Each read fetches those that any process has changed since the last. */
export class RosterTable {
  private latest: Snapshot = { version: 0, people: new Map() };

  constructor(private readonly store: Store) {}

  async read(reader: Reader | Transaction = this.store): Promise<Roster> {
    return (await this.snapshot(reader)).people;
  }

  /** Announces a `read` that this transaction will make. */
  readAhead(tx: Transaction): void {
    tx.readAhead("people", CHANGED_SINCE, [this.latest.version]);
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
    await lockRoster(tx);
    const changed = change(await this.read(tx));
    tx.write("UPDATE roster SET version = version + 1");
    for (const person of changed) {
      tx.write(
        `INSERT INTO people (id, version, active, profile) VALUES (?, (SELECT version FROM roster), ?, ?)
         ON CONFLICT (id) DO UPDATE SET version = excluded.version, active = excluded.active, profile = excluded.profile`,
        [person.id, Number(person.active), JSON.stringify(person)],
      );
    }
    return changed;
  }

  private async snapshot(reader: Reader | Transaction): Promise<Snapshot> {
    const before = this.latest;
    const rows = await reader.all<{ version: number; profile: string }>(CHANGED_SINCE, [before.version]);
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

/** Makes processes take turns, so that two cannot both give someone their last free place. */
export async function lockRoster(tx: Transaction): Promise<void> {
  if (tx.dialect.forUpdate) await tx.get(`SELECT version FROM roster ${tx.dialect.forUpdate}`);
}
