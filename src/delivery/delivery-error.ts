import { HandraiseError, isHandraiseError } from "../base/errors.js";

export interface Retrying {
  /** `false` where trying again cannot help. */
  retry?: boolean;
  /** The service asked for this many milliseconds of quiet. */
  retryAfterMs?: number;
  /** The channel has no address for this person. */
  unreachable?: boolean;
}

/** For a channel to throw, when it knows more than that the message did not go out. */
export function deliveryError(message: string, retrying: Retrying = {}): HandraiseError {
  return new HandraiseError("delivery_failed", message, { details: { ...retrying } });
}

export function retryingOf(error: unknown): Retrying {
  return isHandraiseError(error, "delivery_failed") ? error.details : {};
}
