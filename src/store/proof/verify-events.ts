import { setImmediate } from "node:timers/promises";
import type { Reader } from "../contract.js";
import { digestIn, fitsProof, isErased, parsed } from "./event-proof.js";
import * as log from "./event-table.js";
import { entriesOf, FIRST_SEAL, nextSeal, type Seal, sealsAfter } from "./seals.js";

/** The first thing that does not fit. */
export interface AuditProblem {
  code: "changed" | "removed" | "inserted" | "seal" | "checkpoint" | "question";
  message: string;
  /** The event, where it is about one. */
  seq: number | null;
  questionId: string | null;
}

export interface EventCounts {
  events: number;
  /** Of those, how many are too new for a seal. Each was checked against its own digest. */
  unsealed: number;
  /** Of those, how many have lost their details to an erasure. */
  erased: number;
  /** Sealed events that are gone, as a later event says. */
  pruned: number;
}

const PAGE = 1000;

/** Walks one tenant's log and chain together, in order. `reader` is a snapshot. */
export class EventVerifier {
  readonly counts: EventCounts = { events: 0, unsealed: 0, erased: 0, pruned: 0 };
  /** The questions, runs and people that an erasure names. */
  private readonly erased = new Set<unknown>();
  /** Ranges of `seq`, the lowest last. */
  private pruned: Array<[number, number]> = [];
  private copy: { original: number; copy: number } | undefined;

  constructor(private readonly reader: Reader) {}

  async firstProblem(checkpoints: readonly Seal[]): Promise<AuditProblem | undefined> {
    await this.readRemovals();
    this.copy = await log.firstCopy(this.reader);
    const waiting = [...checkpoints].sort((a, b) => b.num - a.num);
    let last = FIRST_SEAL;
    let problem = differingCheckpoint(waiting, last);
    for (let page = await sealsAfter(this.reader, 0); page.length > 0; page = await sealsAfter(this.reader, last.num)) {
      for (const seal of page) {
        const expected = nextSeal(last, seal.last_seq, seal.entries);
        if (seal.num !== expected.num || seal.hash !== expected.hash) return problem ?? brokenSeal(last, seal);
        problem ??= await this.checkBetween(last.num === 0 ? undefined : last.last_seq, seal.last_seq, entriesOf(seal));
        problem ??= differingCheckpoint(waiting, seal);
        if (problem) return problem;
        last = seal;
      }
    }
    problem ??= await this.checkBetween(last.num === 0 ? undefined : last.last_seq, Number.MAX_SAFE_INTEGER);
    const [furthest] = waiting;
    if (problem || !furthest) return problem;
    const message = `The chain ends at seal ${last.num} (event ${last.last_seq}), and a checkpoint has seal ${furthest.num} (event ${furthest.last_seq}). The log was shortened or rewritten, or this is an older copy or another store.`;
    return { code: "checkpoint", message, seq: null, questionId: null };
  }

  /** The events that say so are themselves checked when the walk reaches them. */
  private async readRemovals(): Promise<void> {
    for (const event of await log.eventsOfTypes(this.reader, [...log.ERASURES, log.EVENTS_PRUNED])) {
      const { person, events } = parsed(event);
      if (event.type === log.QUESTION_ERASED) this.erased.add(event.question_id);
      else if (event.type === log.RUN_ERASED) this.erased.add(event.run_id);
      else if (event.type === log.PERSON_DELETED) this.erased.add(`person ${person}`);
      else if (Array.isArray(events)) this.pruned.push(...(events.filter(Array.isArray) as Array<[number, number]>));
    }
    this.pruned = this.pruned.sort((a, b) => b[0] - a[0]);
  }

  /** `sealed` is what the seal lists. The newest events have none. */
  private async checkBetween(
    after: number | undefined,
    last: number,
    sealed?: Map<number, string | undefined>,
  ): Promise<AuditProblem | undefined> {
    const listed = [...(sealed?.keys() ?? [])].reverse();
    for (let from = after; ; ) {
      const { items, next } = await log.pageOfEvents(this.reader, {}, from, last, PAGE);
      for (const event of items) {
        const problem = this.missingBefore(listed, event.seq) ?? this.check(event, sealed);
        if (problem) return problem;
        if (listed.at(-1) === event.seq) listed.pop();
      }
      // SQLite answers without yielding, and a long log would starve all else.
      await setImmediate();
      if (next === null) return this.missingBefore(listed, Number.POSITIVE_INFINITY);
      from = items.at(-1)?.seq;
    }
  }

  private missingBefore(listed: number[], next: number): AuditProblem | undefined {
    for (let seq = listed.at(-1); seq !== undefined && seq < next; listed.pop(), seq = listed.at(-1)) {
      while ((this.pruned.at(-1)?.[1] ?? seq) < seq) this.pruned.pop();
      const [from = Number.POSITIVE_INFINITY] = this.pruned.at(-1) ?? [];
      if (from > seq) return { code: "removed", message: `Event ${seq} was removed.`, seq, questionId: null };
      this.counts.pruned++;
    }
    return undefined;
  }

  private check(event: log.EventRow, sealed: Map<number, string | undefined> | undefined): AuditProblem | undefined {
    const { seq, proof } = event;
    const problem = (code: "changed" | "inserted", why: string): AuditProblem => {
      const about = event.question_id ?? event.run_id;
      const message = `Event ${seq} (${event.type}${about ? ` of ${about}` : ""}) was ${code}: ${why}.`;
      return { code, message, seq, questionId: event.question_id };
    };
    if (sealed && !sealed.has(seq)) return problem("inserted", "no seal lists it");
    if (proof === null) return problem(sealed ? "changed" : "inserted", "it has no digest");
    if (!fitsProof(event)) return problem("changed", "it does not match its digest");
    if (sealed && sealed.get(seq) !== digestIn(proof)) return problem("changed", "its digest is not the sealed one");
    if (this.copy?.copy === seq) return problem("inserted", `it is a copy of event ${this.copy.original}`);
    if (isErased(event)) {
      const about = [event.question_id, event.run_id, `person ${parsed(event).person}`];
      if (!about.some((name) => name !== null && this.erased.has(name)))
        return problem("changed", "its details are gone, and no erasure is on record");
      this.counts.erased++;
    }
    this.counts.events++;
    if (!sealed) this.counts.unsealed++;
    return undefined;
  }
}

/** Takes from `waiting`, which has the oldest last, the checkpoints of this seal. */
function differingCheckpoint(waiting: Seal[], seal: Seal): AuditProblem | undefined {
  for (let next = waiting.at(-1); next?.num === seal.num; waiting.pop(), next = waiting.at(-1)) {
    if (next.hash === seal.hash && next.last_seq === seal.last_seq) continue;
    const message = `Seal ${seal.num} differs from its checkpoint. The log was rewritten or shortened at or before event ${next.last_seq}, or this is another store.`;
    return { code: "checkpoint", message, seq: null, questionId: null };
  }
  return undefined;
}

function brokenSeal(before: Seal, seal: Seal): AuditProblem {
  const what = seal.num === before.num + 1 ? "changed" : "removed";
  const message = `Seal ${before.num + 1}, of the events after ${before.last_seq}, was ${what}.`;
  return { code: "seal", message, seq: null, questionId: null };
}
