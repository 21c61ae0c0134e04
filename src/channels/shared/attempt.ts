import { messageOf } from "../../base/errors.js";
import type { ChannelCheck } from "../../delivery/channel.js";

/** A check that passes with the message that `prove` gives, and fails with the one that it throws. */
export function attempt(prove: () => Promise<string>): Promise<ChannelCheck> {
  return prove().then(
    (message) => ({ ok: true, message }),
    (error: unknown) => ({ ok: false, message: messageOf(error) }),
  );
}
