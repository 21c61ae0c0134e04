import { isoTime } from "../base/clock.js";
import { deferred } from "../base/deferred.js";
import type { Json } from "../base/values.js";
import type { Reader, Store, Transaction } from "./contract.js";
import { type Page, type PageRequest, pageSize, positionOf, toPage } from "./paging.js";
import { type Arg, all, type Fields, optional, queryBuilder } from "./query.js";
import { table } from "./table.js";
import { readAcrossTenants } from "./tenants.js";

export interface AuditEvent {
  /** Goes up with each event of the store. As text, it is a cursor. */
  seq: number;
  at: string;
  /** Such as `question.asked`, `question.decided` or `run.failed`. */
  type: string;
  questionId: string | null;
  runId: string | null;
  /** Who did it, where a person or a caller did. */
  actor: string | null;
  data: Record<string, Json>;
}

export interface NewEvent {
  type: string;
  questionId?: string | null;
  runId?: string | null;
  actor?: string | null;
  data?: Record<string, Json | undefined>;
}

export interface AuditFilter extends PageRequest {
  questionId?: string;
  runId?: string;
  type?: string;
  actor?: string;
}

interface EventRow {
  seq: number;
  at: number;
  type: string;
  question_id: string | null;
  run_id: string | null;
  actor: string | null;
  data: string | null;
}

const db = queryBuilder<{ events: EventRow }>();
// Rows are added by `tx.appendEvent`.
const events = table(db, "events");
const eventsBetween = all(
  (match: Fields<Partial<EventRow>>, after: Arg<number> | undefined, last: Arg<number>, limit: Arg<number>) =>
    db
      .selectFrom("events")
      .selectAll()
      .where(({ and }) => and(match))
      .where("seq", ">", optional(after))
      .where("seq", "<=", last)
      .orderBy("seq")
      .limit(limit),
);
const ofRunAndType = all((runId: Arg<string>, type: Arg<string>) =>
  db.selectFrom("events").selectAll().where("run_id", "=", runId).where("type", "=", type).orderBy("seq"),
);

/** All of one type that have committed, oldest first. A run reads back its own this way, so it never misses the last. */
export async function eventsOfRun(reader: Reader, runId: string, type: string): Promise<AuditEvent[]> {
  return (await ofRunAndType(reader, runId, type)).map(toEvent);
}

const tenants = queryBuilder<{ events: EventRow & { tenant: string } }>()
  .selectFrom("events")
  .select("tenant")
  .distinct();
const tenantsBetween = all((after: Arg<number>, last: Arg<number>) =>
  tenants.where("seq", ">", after).where("seq", "<=", last),
);
const allNamed = all(() => tenants.where("tenant", "<>", "").orderBy("tenant"));

/** A tenant exists by having something on record. */
export async function namedTenants(reader: Reader): Promise<string[]> {
  return (await allNamed(readAcrossTenants(reader))).map(({ tenant }) => tenant);
}

/** The tenants that have an event after one `seq` and up to another. */
export async function tenantsWithEvents(reader: Reader, after: number, last: number): Promise<string[]> {
  return (await tenantsBetween(readAcrossTenants(reader), after, last)).map(({ tenant }) => tenant);
}

export async function hasEvent(reader: Reader, questionId: string, type: string): Promise<boolean> {
  return (await events.find(reader, { question_id: questionId, type })) !== undefined;
}

/** What happened, in order. An event commits with the change that it describes. */
export class AuditLog {
  constructor(private readonly store: Store) {}

  append(tx: Transaction, { type, questionId = null, runId = null, actor = null, data }: NewEvent): void {
    tx.appendEvent({
      at: this.store.clock.now(),
      type,
      questionId,
      runId,
      actor,
      data: data ? JSON.stringify(data) : null,
    });
  }

  /** For an event that goes with no other change. */
  record(event: NewEvent): Promise<void> {
    return this.store.transaction(async (tx) => this.append(tx, event));
  }

  /** Oldest first. */
  async list({ questionId, runId, type, actor, cursor, limit }: AuditFilter = {}): Promise<Page<AuditEvent>> {
    const size = pageSize(limit);
    const match = { question_id: questionId, run_id: runId, type, actor };
    const rows = await eventsBetween(this.store, match, positionOf(cursor), await this.lastSeq(), size + 1);
    return toPage(rows.map(toEvent), size, ({ seq }) => [seq]);
  }

  /** Every event that matches, across pages. */
  async *all(filter: AuditFilter = {}): AsyncGenerator<AuditEvent> {
    let { cursor } = filter;
    do {
      const page: Page<AuditEvent> = await this.list({ limit: 500, ...filter, cursor });
      yield* page.items;
      cursor = page.next;
    } while (cursor);
  }

  lastSeq(): Promise<number> {
    return this.store.lastEventSeq();
  }

  /** The events after `seq` from every process, as they happen, until the signal aborts. */
  async *follow(seq: number, signal: AbortSignal): AsyncGenerator<AuditEvent> {
    let changed = deferred();
    const wake = (): void => changed.resolve();
    const unsubscribe = this.store.onChange(wake);
    signal.addEventListener("abort", wake);
    try {
      for (let cursor = String(seq); !signal.aborted; changed = deferred()) {
        for await (const event of this.all({ cursor })) {
          cursor = String(event.seq);
          yield event;
        }
        await changed.promise;
      }
    } finally {
      unsubscribe();
      signal.removeEventListener("abort", wake);
    }
  }
}

function toEvent({ seq, at, type, question_id, run_id, actor, data }: EventRow): AuditEvent {
  return {
    seq,
    at: isoTime(at),
    type,
    questionId: question_id,
    runId: run_id,
    actor,
    data: data ? JSON.parse(data) : {},
  };
}
