import { sql } from "kysely";
import type { Reader, Transaction } from "../contract.js";
import { batchesThatFit, type Page, toPageThatFits } from "../paging.js";
import { type Arg, all, type Fields, fixed, type List, one, optional, queryBuilder, write } from "../query.js";
import { table } from "../table.js";
import { isErased, type ProvenEvent, parsed, withoutDetails } from "./event-proof.js";

export interface EventRow extends ProvenEvent {
  seq: number;
}

/** These say that other events were erased, or are gone, and are never erased themselves. */
export const QUESTION_ERASED = "question.erased";
export const RUN_ERASED = "run.erased";
export const PERSON_DELETED = "person.deleted";
export const ERASURES = [QUESTION_ERASED, RUN_ERASED, PERSON_DELETED];
export const EVENTS_PRUNED = "audit.pruned";

const db = queryBuilder<{ events: EventRow }>();
// Rows are added by `tx.appendEvent`.
export const events = table(db, "events");
const inOrder = db.selectFrom("events").orderBy("seq");
const rows = inOrder.selectAll();
const BYTES = sql<number>`coalesce(octet_length(data), 0)`.as("bytes");

const between = (
  match: Fields<Partial<EventRow>>,
  after: Arg<number> | undefined,
  last: Arg<number>,
  limit: Arg<number>,
) =>
  inOrder
    .where(({ and }) => and(match))
    .where("seq", ">", optional(after))
    .where("seq", "<=", last)
    .limit(limit);

const eventsBetween = all((...range: Parameters<typeof between>) => between(...range).selectAll());
const sizesBetween = all((...range: Parameters<typeof between>) => between(...range).select(["seq", BYTES]));

/** The first events after one `seq` and up to another. A page of large events ends early. */
export async function pageOfEvents(
  reader: Reader,
  match: Partial<EventRow>,
  after: number | undefined,
  last: number,
  size: number,
  mostBytes?: number,
): Promise<Page<EventRow>> {
  const sizes = await sizesBetween(reader, match, after, last, size + 1);
  const { items, next } = toPageThatFits(sizes, size, ({ seq }) => [seq], mostBytes);
  const end = items.at(-1)?.seq;
  return { items: end === undefined ? [] : await eventsBetween(reader, match, after, end, size), next };
}

export const proofsBetween = all((after: Arg<number>, last: Arg<number>, limit: Arg<number>) =>
  inOrder.select(["seq", "proof"]).where("seq", ">", after).where("seq", "<=", last).limit(limit),
);

export const ofRunAndType = all((runId: Arg<string>, type: Arg<string>) =>
  rows.where("run_id", "=", runId).where("type", "=", type),
);

export const eventsOfTypes = all((types: List<string>) => rows.where("type", "in", types));

const sizesAbout = all((column: "question_id" | "run_id", ids: List<string>) =>
  db.selectFrom("events").select(["seq", BYTES]).where(column, "in", ids),
);

/** Oldest first, in batches. Sorted here, since an ORDER BY would tempt the planner to walk the whole log. */
export async function* eventsAbout(
  reader: Reader,
  column: "question_id" | "run_id",
  ids: readonly string[],
): AsyncGenerator<EventRow[]> {
  const bySeq = (a: { seq: number }, b: { seq: number }): number => a.seq - b.seq;
  for (const batch of batchesThatFit((await sizesAbout(reader, fixed(column), ids)).sort(bySeq)))
    yield (await events.filter(reader, { seq: batch.map(({ seq }) => seq) })).sort(bySeq);
}

const holding = all((pattern: Arg<string>) => rows.where(sql<boolean>`data like ${pattern} escape '!'`));

/** The events whose `data.person` is this one. It reads the whole log. */
export async function eventsAboutPerson(reader: Reader, person: string): Promise<EventRow[]> {
  const pattern = `%"person":${JSON.stringify(person).replace(/[!%_]/g, "!$&")}%`;
  return (await holding(reader, pattern)).filter((event) => parsed(event).person === person);
}

/** Each proof has a salt of its own, so two events share one only if a row was copied. */
export const firstCopy = one(() =>
  db
    .selectFrom("events")
    .select([sql<number>`min(seq)`.as("original"), sql<number>`max(seq)`.as("copy")])
    .where("proof", "is not", null)
    .groupBy("proof")
    .having(sql<boolean>`count(*) > 1`)
    .orderBy("copy")
    .limit(1),
);

const addProof = write((seq: Arg<number>, proof: Arg<string>) =>
  db.updateTable("events").set({ proof }).where("seq", "=", seq).where("proof", "is", null),
);

/** By `seq`. A proof that another process has added meanwhile stands, since it may be sealed. */
export function addProofs(tx: Transaction, proofs: ReadonlyMap<number, string>): void {
  for (const [seq, proof] of proofs) addProof(tx, seq, proof);
}

/** The caller appends, in the same transaction, one of `ERASURES` that names what these events are about. */
export function eraseDetails(tx: Transaction, found: readonly EventRow[]): void {
  for (const event of found) {
    if (!ERASURES.includes(event.type) && !isErased(event))
      events.update(tx, { seq: event.seq }, withoutDetails(event));
  }
}

const deleteAbout = all((column: "question_id" | "run_id", ids: List<string>) =>
  db.deleteFrom("events").where(column, "in", ids).returning("seq"),
);

/** Gives the `seq` of each, as ranges that include both ends. */
export async function deleteEvents(
  tx: Transaction,
  questions: readonly string[],
  runs: readonly string[],
): Promise<Array<[number, number]>> {
  const deleted = [
    ...(await deleteAbout(tx, fixed("question_id"), questions)),
    ...(await deleteAbout(tx, fixed("run_id"), runs)),
  ];
  const ranges: Array<[number, number]> = [];
  for (const { seq } of deleted.sort((a, b) => a.seq - b.seq)) {
    const last = ranges.at(-1);
    if (last?.[1] === seq - 1) last[1] = seq;
    else ranges.push([seq, seq]);
  }
  return ranges;
}
