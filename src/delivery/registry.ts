import { setTimeout as sleep } from "node:timers/promises";
import { sql } from "kysely";
import { DAY_MS } from "../base/duration.js";
import { HandraiseError } from "../base/errors.js";
import { checkName, checkNames } from "../base/options.js";
import type { Reader } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { type Arg, all, queryBuilder } from "../store/query.js";
import { table } from "../store/table.js";
import { readAcrossTenants } from "../store/tenants.js";
import { type AnyChannel, type EventType, isEventChannel, isSharedWith } from "./channel.js";
import { type Listening, listeningOf } from "./listening.js";

/** What the outbox needs to know to queue messages for a channel, which may be in another process. */
export interface ChannelInfo {
  name: string;
  type?: string;
  /** Set for a channel that tells programs. */
  events?: readonly EventType[];
  onlyWhenNamed?: boolean;
  blocking?: boolean;
  notifies?: boolean;
  listening?: Listening;
  tenants?: AnyChannel["tenants"];
  /** Set by `known`: this tenant may reach people on it, and not the channel as a whole. */
  isOnlyForPeople?: boolean;
}

/** How long the store's list of channels is cached, in real time, so that it is not read for each question. */
const CACHE_FOR_MS = 200;
const FORGET_AFTER_MS = 7 * DAY_MS;

const db = queryBuilder<{
  channels: { name: string; position: number; traits: string; seen_at: number };
  deliveries: { num: number };
}>();
const channels = table(db, "channels");

/** One more row, without traits, says that the store has deliveries. That saves a round trip. */
const seenSince = all((time: Arg<number>) => {
  const extra = db.selectNoFrom([sql<string | null>`null`.as("traits"), sql<number>`0`.as("position")]);
  const ifAny = extra.where(sql<boolean>`exists ${db.selectFrom("deliveries").select("num")}`);
  const seen = db.selectFrom("channels").select(["traits", "position"]).where("seen_at", ">", time);
  return ifAny.unionAll(seen).orderBy("position");
});

/** This hub's channels, and those that a server or worker on the same store has announced. */
export class Registry {
  readonly local = new Map<string, AnyChannel>();
  private announced: ChannelInfo[] = [];
  private storeHasDeliveries = false;
  private readAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly foundation: Foundation) {}

  /** Whether it is known, without a query, that there is nobody to tell and no message to close. */
  get isIdle(): boolean {
    return this.local.size === 0 && this.announced.length === 0 && !this.storeHasDeliveries && this.isFresh;
  }

  add(channel: AnyChannel): void {
    const name = checkName(channel?.name, "A channel's name", "invalid_config");
    if (typeof (isEventChannel(channel) ? channel.publish : channel.deliver) !== "function") {
      throw new HandraiseError("invalid_config", `The channel "${name}" needs a deliver function.`);
    }
    if (channel.tenants !== undefined && channel.tenants !== "all")
      checkNames(channel.tenants, `The \`tenants\` of the channel "${name}", unless it is "all",`, "invalid_config");
    this.local.set(name, channel);
  }

  /** The channels as the reader's tenant has them. */
  async known(reader: Reader): Promise<ChannelInfo[]> {
    if (!this.isFresh) await this.read(reader);
    return this.lastKnown.map((channel) =>
      isSharedWith(channel, reader.tenant)
        ? channel
        : { ...channel, isOnlyForPeople: true, events: channel.events && [] },
    );
  }

  get lastKnown(): ChannelInfo[] {
    return [...[...this.local.values()].map(infoOf), ...this.announced.filter(({ name }) => !this.local.has(name))];
  }

  /** Replaces the store's list, and resolves once every process will see it. */
  async announce(): Promise<void> {
    const { store, clock } = this.foundation;
    const lasting = [...this.local.values()].map(infoOf).filter(({ blocking }) => !blocking);
    if (lasting.length === 0) return;
    await this.read(store);
    const hasChanged = JSON.stringify(lasting) !== JSON.stringify(this.announced);
    await store.transaction(async (tx) => {
      channels.delete(tx, {});
      for (const [position, traits] of lasting.entries()) {
        channels.insertIfNew(tx, { name: traits.name, position, traits: JSON.stringify(traits), seen_at: clock.now() });
      }
    });
    // No other process can have a store that is in memory.
    if (hasChanged && store.location !== ":memory:") await sleep(CACHE_FOR_MS);
  }

  /** Keeps this hub's channels on the list, where a later start has not replaced them. */
  async renew(): Promise<void> {
    const { store, clock } = this.foundation;
    await store.transaction(async (tx) =>
      channels.update(tx, { name: [...this.local.keys()] }, { seen_at: clock.now() }),
    );
  }

  private get isFresh(): boolean {
    return performance.now() - this.readAt < CACHE_FOR_MS;
  }

  private async read(reader: Reader): Promise<void> {
    const startedAt = performance.now();
    const rows = await seenSince(readAcrossTenants(reader), this.foundation.clock.now() - FORGET_AFTER_MS);
    this.announced = rows.flatMap(({ traits }) => (traits === null ? [] : [JSON.parse(traits)]));
    this.storeHasDeliveries = rows.length > this.announced.length;
    this.readAt = startedAt;
  }
}

function infoOf(channel: AnyChannel): ChannelInfo {
  const { name, type, tenants } = channel;
  if (isEventChannel(channel)) return { name, type, tenants, events: channel.events };
  const { onlyWhenNamed, blocking } = channel;
  const notifies = channel.notify !== undefined;
  return { name, type, tenants, onlyWhenNamed, blocking, notifies, listening: listeningOf(channel) };
}
