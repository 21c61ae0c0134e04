import { setTimeout as delay } from "node:timers/promises";
import { type HandraiseError, isHandraiseError } from "../base/errors.js";

/** A step's result is worth holding through a database restart: without it the step would have to run again. */
export const COMMIT_PATIENCE_MS = 30_000;
/** Longer, so that in a long outage the run is let go, to be resumed later, before a read can fail its step. */
export const READ_PATIENCE_MS = 2 * COMMIT_PATIENCE_MS;
const RETRY_MS = 250;

/** Tries `work` again while the store is away or locked. From the second try on, it is given the last error. */
export async function outlastOutage<T>(
  work: (setback?: HandraiseError) => Promise<T>,
  patienceMs: number,
  isOver: () => boolean,
): Promise<T> {
  let giveUpAt: number | undefined;
  for (let setback: HandraiseError | undefined; ; ) {
    try {
      return await work(setback);
    } catch (error) {
      giveUpAt ??= performance.now() + patienceMs;
      const isOutage = isHandraiseError(error, "store_unavailable") || isHandraiseError(error, "store_locked");
      if (!isOutage || performance.now() > giveUpAt) throw error;
      setback = error;
      await delay(RETRY_MS);
      if (isOver()) throw error;
    }
  }
}
