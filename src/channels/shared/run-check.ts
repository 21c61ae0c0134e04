import { messageOf } from "../../base/errors.js";
import type { ChannelCheck } from "../../delivery/channel.js";

/** Passes with the message that `test` returns, or fails with the message of its error. */
export function runCheck(test: () => Promise<string>): Promise<ChannelCheck> {
  return test().then(
    (message) => ({ ok: true, message }),
    (error: unknown) => ({ ok: false, message: messageOf(error) }),
  );
}
