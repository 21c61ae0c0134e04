import { HandraiseError, isHandraiseError } from "../base/errors.js";

export interface Retrying {
  /** `false` where trying again cannot help. */
  retry?: boolean;
  /** The service's `Retry-After`. The whole channel pauses for this long. */
  retryAfterMs?: number;
  /** The channel has no address for this person. */
  unreachable?: boolean;
}

/** An error for a channel to throw, which tells the outbox whether and when to try again. */
export function deliveryError(message: string, retrying: Retrying = {}): HandraiseError {
  return new HandraiseError("delivery_failed", message, { details: { ...retrying } });
}

export function retryingOf(error: unknown): Retrying {
  return isHandraiseError(error, "delivery_failed") ? error.details : {};
}
