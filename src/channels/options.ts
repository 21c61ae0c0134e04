import { HandraiseError } from "../base/errors.js";
import { isRecord } from "../base/options.js";
import { parseWebAddress } from "../base/web-address.js";
import type { AnyChannel } from "../delivery/channel.js";
import type { ChannelSettings } from "./settings.js";

export interface ChannelOptions {
  /** Channels of your own, and settings for the built-in ones. */
  channels?: ReadonlyArray<AnyChannel | ChannelSettings>;
  /** The server's address as people reach it. Messages have no links without it. */
  publicUrl?: string;
}

/** One of `channels` as a channel, with a name that is not `taken`. */
export async function toChannel(
  given: AnyChannel | ChannelSettings,
  taken: ReadonlyMap<string, unknown>,
): Promise<AnyChannel> {
  const channel = isSettings(given) ? await fromSettings(given, taken) : given;
  if (taken.has(channel?.name))
    throw invalid(`Two channels are named "${channel.name}". Give one of them another name.`);
  return channel;
}

function isSettings(given: AnyChannel | ChannelSettings): given is ChannelSettings {
  return isRecord(given) && "type" in given && !("deliver" in given) && !("publish" in given);
}

async function fromSettings(settings: ChannelSettings, taken: ReadonlyMap<string, unknown>): Promise<AnyChannel> {
  const { channelFrom } = await import("./built-in.js");
  if (settings.name !== undefined || !taken.has(settings.type)) return channelFrom(settings);
  let count = 2;
  while (taken.has(`${settings.type}-${count}`)) count++;
  return channelFrom({ ...settings, name: `${settings.type}-${count}` });
}

export function checkPublicUrl(given: string): string {
  const url = parseWebAddress(given);
  if (!url || url.username || url.search || url.hash)
    throw invalid("publicUrl must be the server's address as people reach it, such as https://reviews.example.com.");
  return (url.origin + url.pathname).replace(/\/+$/, "");
}

function invalid(message: string): HandraiseError {
  return new HandraiseError("invalid_config", message);
}
