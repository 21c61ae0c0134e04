import { randomBytes } from "node:crypto";
import { isoTime } from "../base/clock.js";
import { MINUTE_MS } from "../base/duration.js";
import type { ChannelMemory } from "../delivery/channel.js";
import type { Foundation } from "../store/foundation.js";
import { Memory } from "./memory.js";

type Owner = { person: string; tenant?: string };

const VALID_FOR_MS = 15 * MINUTE_MS;

/** A one-time code with which its holder becomes `person` on a channel. Only its hash is stored. */
export async function issueLinkCode(
  foundation: Foundation,
  channel: string,
  person: string,
): Promise<{ code: string; expiresAt: string }> {
  const code = randomBytes(16).toString("hex");
  const owner: Owner = { person, tenant: foundation.store.tenant };
  await new Memory(channel, foundation).set(keyOf(code), { ...owner, value: owner, keepMs: VALID_FOR_MS });
  return { code, expiresAt: isoTime(foundation.clock.now() + VALID_FOR_MS) };
}

/** Whose code it was, for the one call that spends it. */
export async function spendLinkCode(memory: ChannelMemory, code: string): Promise<Owner | undefined> {
  const owner = await memory.get<Owner>(keyOf(code));
  return owner && (await memory.delete(keyOf(code))) ? owner : undefined;
}

function keyOf(code: string): string {
  return `link-code:${code}`;
}
