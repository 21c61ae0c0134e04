import { setTimeout as sleep } from "node:timers/promises";
import { DAY_MS } from "../base/duration.js";
import type { Reader } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { type AnyChannel, type EventType, isEventChannel } from "./channel.js";

/** All that planning needs to know of a channel, which may be in another process. */
export interface Traits {
  name: string;
  type?: string;
  /** Set for a channel that tells programs. */
  events?: readonly EventType[];
  onlyWhenNamed?: boolean;
  blocking?: boolean;
  notifies?: boolean;
}

/** In real time. A busy hub reads the store's list this often, and not once for each question. */
const TRUST_FOR_MS = 200;
const FORGET_AFTER_MS = 7 * DAY_MS;

/** This hub's channels, and those that a server or worker on the same store has announced. */
export class Registry {
  readonly own = new Map<string, AnyChannel>();
  private announced: Traits[] = [];
  private storeHasDeliveries = false;
  private readAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly foundation: Foundation) {}

  /** Whether it is known, without a query, that there is nobody to tell and no message to close. */
  get isIdle(): boolean {
    return this.own.size === 0 && this.announced.length === 0 && !this.storeHasDeliveries && this.isFresh;
  }

  async known(reader: Reader): Promise<Traits[]> {
    if (!this.isFresh) await this.read(reader);
    return this.lastKnown;
  }

  get lastKnown(): Traits[] {
    return [...[...this.own.values()].map(traitsOf), ...this.announced.filter(({ name }) => !this.own.has(name))];
  }

  /** Replaces the store's list, and resolves once every process will see it. */
  async announce(): Promise<void> {
    const { store, clock } = this.foundation;
    const lasting = [...this.own.values()].map(traitsOf).filter(({ blocking }) => !blocking);
    if (lasting.length === 0) return;
    await this.read(store);
    const isNews = JSON.stringify(lasting) !== JSON.stringify(this.announced);
    await store.transaction(async (tx) => {
      tx.write("DELETE FROM channels");
      for (const [position, traits] of lasting.entries()) {
        tx.write("INSERT INTO channels (name, position, traits, seen_at) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", [
          traits.name,
          position,
          JSON.stringify(traits),
          clock.now(),
        ]);
      }
    });
    if (isNews) await sleep(TRUST_FOR_MS);
  }

  /** Keeps this hub's channels on the list, where a later start has not replaced them. */
  async renew(): Promise<void> {
    const { store, clock } = this.foundation;
    const sql = `UPDATE channels SET seen_at = ? WHERE ${store.dialect.inList("name", "text")}`;
    await store.transaction(async (tx) => tx.write(sql, [clock.now(), JSON.stringify([...this.own.keys()])]));
  }

  private get isFresh(): boolean {
    return performance.now() - this.readAt < TRUST_FOR_MS;
  }

  private async read(reader: Reader): Promise<void> {
    const startedAt = performance.now();
    const rows = await reader.all<{ traits: string | null }>(
      `SELECT traits, position FROM channels WHERE seen_at > ?
       UNION ALL SELECT NULL, 0 WHERE EXISTS (SELECT 1 FROM deliveries) ORDER BY position`,
      [this.foundation.clock.now() - FORGET_AFTER_MS],
    );
    this.announced = rows.flatMap(({ traits }) => (traits === null ? [] : [JSON.parse(traits)]));
    this.storeHasDeliveries = rows.length > this.announced.length;
    this.readAt = startedAt;
  }
}

function traitsOf(channel: AnyChannel): Traits {
  const { name, type } = channel;
  if (isEventChannel(channel)) return { name, type, events: channel.events };
  const { onlyWhenNamed, blocking } = channel;
  return { name, type, onlyWhenNamed, blocking, notifies: channel.notify !== undefined };
}
