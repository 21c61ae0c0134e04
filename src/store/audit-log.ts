import { isoTime } from "../base/clock.js";
import { deferred } from "../base/deferred.js";
import type { Json } from "../base/values.js";
import type { Reader, Store, Transaction } from "./contract.js";
import { type Page, type PageRequest, pageSize, positionOf } from "./paging.js";
import { isErased, prove } from "./proof/event-proof.js";
import { type EventRow, events, ofRunAndType, pageOfEvents } from "./proof/event-table.js";
import type { Sealer } from "./proof/sealer.js";
import { type Arg, all, queryBuilder } from "./query.js";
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
  /** A digest of the stored rows that it vouches for. It is shown to nobody, as it would confirm a guess at a secret. */
  record?: string;
}

export interface AuditFilter extends PageRequest {
  questionId?: string;
  runId?: string;
  type?: string;
  actor?: string;
}

/** All of one type that have committed and are not erased, oldest first. A run reads back its own this way, so it never misses the last. */
export async function eventsOfRun(reader: Reader, runId: string, type: string): Promise<AuditEvent[]> {
  return (await ofRunAndType(reader, runId, type)).filter((event) => !isErased(event)).map(toEvent);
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
  /** Without a `sealer`, its events wait for whoever seals next. */
  constructor(
    private readonly store: Store,
    private readonly sealer?: Sealer,
  ) {}

  append(tx: Transaction, { type, questionId = null, runId = null, data, record, ...event }: NewEvent): void {
    const at = this.store.clock.now();
    // The digest is of what will be read back, and the databases would change or refuse these.
    const actor = event.actor?.replace(/[\p{Cs}\0]/gu, "\ufffd") ?? null;
    const text = data ? JSON.stringify(data) : null;
    const proof = prove({ at, type, question_id: questionId, run_id: runId, actor, data: text }, record, data ?? {});
    tx.appendEvent({ at, type, questionId, runId, actor, data: text, proof });
    tx.afterCommit(() => this.sealer?.sealSoon(tx.tenant));
  }

  /** For an event that goes with no other change. */
  record(event: NewEvent): Promise<void> {
    return this.store.transaction(async (tx) => this.append(tx, event));
  }

  /** Oldest first. A page of large events ends early. */
  async list(
    { questionId, runId, type, actor, cursor, limit }: AuditFilter = {},
    mostBytes?: number,
  ): Promise<Page<AuditEvent>> {
    const size = pageSize(limit);
    const match = { question_id: questionId, run_id: runId, type, actor };
    const after = positionOf(cursor);
    const { items, next } = await pageOfEvents(this.store, match, after, await this.lastSeq(), size, mostBytes);
    return { items: items.map(toEvent), next };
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
