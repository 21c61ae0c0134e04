import { DAY_MS, MINUTE_MS } from "../base/duration.js";
import { sha256 } from "../base/hash.js";
import type { Reader } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { readAcrossTenants } from "../store/tenants.js";
import type { ChannelMemory } from "./channel.js";
import { findMemory } from "./memory-table.js";

// Three times, each kept in a channel's memory, say whether an objection on that channel would have been heard.
/** For a channel that polls: when its next poll is overdue. */
const POLLED_UNTIL = "handraise:listening-until";
/** For a channel that is sent its answers: when its next heartbeat is overdue. Connections live in real time, so this is too. */
const ALIVE_UNTIL = "handraise:alive-until";
/** Answers that were given before this may never arrive. */
const LOST_BEFORE = "handraise:lost-before";

export const HEARTBEAT_MS = 10_000;
/** A poll takes time, one may fail, and a process may be restarted. */
const GRACE_MS = MINUTE_MS;
const REMEMBER_MS = 3650 * DAY_MS;

/** Records when one channel takes in answers. Nothing here rejects: a record that is missing only stops a deadline from approving. */
export class ListeningRecord {
  private polledUntil = 0;
  private isBeating = false;

  constructor(
    private readonly channel: string,
    private readonly memory: ChannelMemory,
    private readonly foundation: Pick<Foundation, "clock" | "log">,
  ) {}

  async polled(startedAt: number, everyMs: number, keptMs: number): Promise<void> {
    const until = startedAt + everyMs + GRACE_MS;
    // A busy channel polls many times a second.
    if (Math.abs(until - this.polledUntil) < 1000) return;
    this.polledUntil = until;
    await this.extend(POLLED_UNTIL, until, until - keptMs).catch(() => {});
  }

  /** While the store is slow or down, beats are skipped and do not pile up. */
  async heartbeat(isListening: () => boolean | undefined): Promise<void> {
    if (this.isBeating) return;
    this.isBeating = true;
    await this.beat(isListening).catch(() => {});
    this.isBeating = false;
  }

  private async beat(isListening: () => boolean | undefined): Promise<void> {
    const [now, listening] = [Date.now(), isListening()];
    if (listening) return this.extend(ALIVE_UNTIL, now + GRACE_MS, now);
    const hasNeverConnected = listening === false && (await this.memory.get(ALIVE_UNTIL)) === undefined;
    if (hasNeverConnected) await this.memory.set(ALIVE_UNTIL, { value: now - 1, keepMs: REMEMBER_MS });
  }

  /** A break is stored before the record that ends it, so that no reader sees the one without the other. */
  private async extend(key: string, until: number, unbrokenFrom: number): Promise<void> {
    const { clock, log } = this.foundation;
    if (((await this.memory.get<number>(key)) ?? until) < unbrokenFrom) {
      // What a starting process sends at once is not held against it.
      await this.memory.set(LOST_BEFORE, { value: clock.now() - GRACE_MS, keepMs: REMEMBER_MS });
      const effect = "No deadline will approve a question that it had sent by then.";
      log.warn({}, `The channel "${this.channel}" was not listening for a while, and may have lost replies. ${effect}`);
    }
    await this.memory.set(key, { value: until, keepMs: REMEMBER_MS });
  }
}

export interface Message {
  channel: string;
  sentAt: number;
  deadlineAt: number;
}

/**
 * Why an answer to this message may not have been heard by its deadline, if so. `traits` is undefined for a channel that
 * no process has any more.
 */
export async function whyUnheard(
  reader: Reader,
  { channel, sentAt, deadlineAt }: Message,
  traits: { polls?: boolean; listens?: boolean } | undefined,
  now: number,
): Promise<string | undefined> {
  if (traits && !traits.polls && !traits.listens) return undefined;
  const timeOf = async (key: string): Promise<number | undefined> => {
    const row = await findMemory(readAcrossTenants(reader), channel, sha256(key), now);
    return row && Number(row.value);
  };
  const polledUntil = (await timeOf(POLLED_UNTIL)) ?? (traits?.polls ? 0 : deadlineAt);
  if (polledUntil < deadlineAt)
    return `Answers on "${channel}" were not being fetched, so an objection may be waiting there.`;
  // A program may serve a channel's requests without ever starting it. It has no heartbeat, and nothing is known against it.
  const isSilent = ((await timeOf(ALIVE_UNTIL)) ?? Date.now()) < Date.now();
  if (isSilent || sentAt < ((await timeOf(LOST_BEFORE)) ?? sentAt))
    return `Nothing was listening on "${channel}" for a while after it was sent, so an objection may have been lost.`;
  return undefined;
}
