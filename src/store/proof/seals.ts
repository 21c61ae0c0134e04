import { sha256 } from "../../base/hash.js";
import type { Reader, Store } from "../contract.js";
import { type Arg, all, one, queryBuilder } from "../query.js";
import { table } from "../table.js";
import { digestIn } from "./event-proof.js";
import { proofsBetween } from "./event-table.js";

/** One link of a tenant's chain. It closes the events since the seal before, up to `last_seq`. */
export interface Seal {
  num: number;
  last_seq: number;
  /** Covers the seal before, and so every earlier event. */
  hash: string;
}

interface SealRow extends Seal {
  /** "SEQ:DIGEST" for each event, with spaces between. They stay when an event is pruned. */
  entries: string;
}

export const FIRST_SEAL: Seal = { num: 0, last_seq: 0, hash: sha256("") };
const EVENTS_PER_SEAL = 1000;

const db = queryBuilder<{ seals: SealRow; earlier_events: { last_seq: number } }>();
const seals = table(db, "seals");
export const earlierEvents = table(db, "earlier_events");
const newest = one(() => db.selectFrom("seals").select(["num", "last_seq", "hash"]).orderBy("num", "desc").limit(1));

export const sealsAfter = all((num: Arg<number>) =>
  db.selectFrom("seals").selectAll().where("num", ">", num).orderBy("num").limit(50),
);

export function nextSeal(before: Seal, lastSeq: number, entries: string): SealRow {
  const hash = sha256(`${before.hash}\n${lastSeq}\n${entries}`);
  return { num: before.num + 1, last_seq: lastSeq, hash, entries };
}

/** The digest of each event, by its `seq`. */
export function entriesOf({ entries }: SealRow): Map<number, string | undefined> {
  const pairs = entries === "" ? [] : entries.split(" ").map((entry) => entry.split(":"));
  return new Map(pairs.map(([seq, digest]) => [Number(seq), digest]));
}

async function lastSeal(reader: Reader): Promise<Seal> {
  return (await newest(reader)) ?? FIRST_SEAL;
}

/**
 * Seals all of a tenant's events that have committed, and gives the last seal. It takes no lock: of processes that race
 * for one seal, the first to insert it wins, and the others go on from there.
 */
export async function sealEvents(store: Store, lastSeq: Promise<number> = store.lastEventSeq()): Promise<Seal> {
  const upTo = await lastSeq;
  for (;;) {
    const before = await lastSeal(store);
    const found = await proofsBetween(store, before.last_seq, upTo, EVENTS_PER_SEAL);
    const last = found.at(-1);
    if (!last) return before;
    // An event without a proof was not written by Handraise. It is left out, for `verify` to find.
    const entries = found.flatMap(({ seq, proof }) => (proof === null ? [] : `${seq}:${digestIn(proof)}`));
    const seal = nextSeal(before, last.seq, entries.join(" "));
    const isOurs = await store.transaction((tx) => seals.tryInsert(tx, seal));
    if (isOurs && found.length < EVENTS_PER_SEAL) return seal;
  }
}
