import { DAY_MS, MINUTE_MS } from "../base/duration.js";
import { sha256 } from "../base/hash.js";
import type { Reader } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { readAcrossTenants } from "../store/tenants.js";
import type { Channel, ChannelMemory } from "./channel.js";
import { findMemory } from "./memory-table.js";

// These timestamps, in a channel's memory, say whether an objection on that channel would have been heard.
/** For a channel that polls: when its next poll is overdue. */
const POLLED_UNTIL = "handraise:listening-until";
/** For a channel that is sent its answers: when its next heartbeat is overdue, by `realNow`. */
const ALIVE_UNTIL = "handraise:alive-until";
/** Answers that were given before this may never arrive. */
const LOST_BEFORE = "handraise:lost-before";

const HEARTBEAT_MS = 10_000;
/** A poll takes time, one may fail, and a process may be restarted. */
const GRACE_MS = MINUTE_MS;
const REMEMBER_MS = 3650 * DAY_MS;

/**
 * How answers reach a channel that can miss them. Polls and connections need a started hub, so with no record of one
 * nobody has listened. Requests can be served by a program that keeps no record.
 */
export type Listening = "polls" | "connection" | "requests";

export function listeningOf({ polls, receivesRequests, isConnected }: Channel): Listening | undefined {
  if (polls) return "polls";
  if (receivesRequests) return "requests";
  return isConnected && "connection";
}

/** Records when one channel takes in answers. A write that fails is left to the next, and looks like a break until then. */
export class ListeningRecord {
  private polledUntil = 0;

  constructor(
    private readonly channel: string,
    private readonly memory: ChannelMemory,
    private readonly foundation: Pick<Foundation, "clock" | "realNow" | "log">,
  ) {}

  async polled(startedAt: number, everyMs: number, keptMs: number): Promise<void> {
    const until = startedAt + everyMs + GRACE_MS;
    // A busy channel polls many times a second.
    if (Math.abs(until - this.polledUntil) < 1000) return;
    this.polledUntil = until;
    try {
      const previous = Number.isFinite(keptMs) ? await this.memory.get<number>(POLLED_UNTIL) : undefined;
      if (previous !== undefined && until - previous > keptMs) await this.noteBreak(keptMs);
      await this.save(POLLED_UNTIL, until);
    } catch {}
  }

  /** Beats now and from now on, if the channel is sent its answers. Gives the timer, for the caller to clear. */
  async startHeartbeat(channel: Channel, servesRequests: () => boolean): Promise<NodeJS.Timeout | undefined> {
    if (!channel.receivesRequests && !channel.isConnected) return undefined;
    // While the store is slow or down, beats are skipped and do not pile up.
    let isBeating = false;
    const beatIfListening = async (): Promise<void> => {
      if (isBeating) return;
      isBeating = true;
      try {
        const isListening = channel.isConnected ? channel.isConnected() === true : servesRequests();
        if (isListening) await this.beat(listeningOf(channel));
      } catch {}
      isBeating = false;
    };
    const timer = setInterval(beatIfListening, HEARTBEAT_MS).unref();
    await beatIfListening();
    return timer;
  }

  /** A break is stored before the beat that ends it, so that no reader sees the beat alone. */
  private async beat(listening: Listening | undefined): Promise<void> {
    const now = this.foundation.realNow();
    const previous = await this.memory.get<number>(ALIVE_UNTIL);
    if (previous !== undefined && previous < now) await this.noteBreak(GRACE_MS);
    if (previous === undefined && listening === "connection") await this.markLost(GRACE_MS);
    await this.save(ALIVE_UNTIL, now + GRACE_MS);
  }

  private async noteBreak(sparedMs: number): Promise<void> {
    await this.markLost(sparedMs);
    const message = `The channel "${this.channel}" was not listening for a while, and may have lost replies.`;
    this.foundation.log.warn({}, `${message} No deadline will approve a question that they could have answered.`);
  }

  /** Spares what was sent in the last `sparedMs`, such as the backlog that a starting process sends at once. */
  private markLost(sparedMs: number): Promise<void> {
    return this.save(LOST_BEFORE, this.foundation.clock.now() - sparedMs);
  }

  private save(key: string, time: number): Promise<void> {
    return this.memory.set(key, { value: time, keepMs: REMEMBER_MS });
  }
}

interface SentMessage {
  channel: string;
  /** `unknown` for a channel that no process has any more. What it recorded still counts. */
  listening: Listening | "unknown";
  sentAt: number;
  deadlineAt: number;
}

/** Why an answer to this message may not have been heard by its deadline, if so. */
export async function whyUnheard(
  reader: Reader,
  { clock, realNow }: Pick<Foundation, "clock" | "realNow">,
  { channel, listening, sentAt, deadlineAt }: SentMessage,
): Promise<string | undefined> {
  const timeOf = async (key: string): Promise<number | undefined> => {
    const row = await findMemory(readAcrossTenants(reader), channel, sha256(key), clock.now());
    return row && Number(row.value);
  };
  const isOverdue = async (key: string, at: number, isRequired: boolean): Promise<boolean> => {
    const until = await timeOf(key);
    return until === undefined ? isRequired : until < at;
  };
  const mayPoll = listening === "polls" || listening === "unknown";
  if (mayPoll && (await isOverdue(POLLED_UNTIL, deadlineAt, listening === "polls")))
    return `Answers on "${channel}" were not being fetched, so an objection may be waiting there.`;
  const isSilent = listening !== "polls" && (await isOverdue(ALIVE_UNTIL, realNow(), listening === "connection"));
  const lostBefore = await timeOf(LOST_BEFORE);
  if (!isSilent && (lostBefore === undefined || lostBefore <= sentAt)) return undefined;
  const advice = listening === "requests" ? " Your own server must call channels.start({ servesRequests: true })." : "";
  return `For a while nothing was known to be listening on "${channel}", so an objection may have been lost.${advice}`;
}
