import { DAY_MS } from "../../base/duration.js";
import type { ChannelMemory } from "../../delivery/channel.js";

/** Mail servers give up on a message after about five days. */
const REMEMBER_MS = 7 * DAY_MS;

export const WRITTEN_SINCE = "that message arrived after one that you wrote later";

/**
 * Whether a reply has arrived after one that was written later, as happens when a service retries. Read in that order, a
 * "yes" would undo the "wait, no" that followed it. `writer` names one person's replies to one question.
 */
export async function isLate(memory: ChannelMemory, writer: string, writtenAt: number): Promise<boolean> {
  const key = `last-written:${writer}`;
  // A time in the future would make every reply after it late.
  const second = Math.floor(Math.min(writtenAt, Date.now()) / 1000);
  if (second < ((await memory.get<number>(key)) ?? second)) return true;
  if (second > 0) await memory.set(key, { value: second, keepMs: REMEMBER_MS });
  return false;
}
