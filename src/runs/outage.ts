import { setTimeout as delay } from "node:timers/promises";
import { type HandraiseError, isStoreFault } from "../base/errors.js";

/** Long enough for a database restart. If a step's result is not saved, the step has to run again. */
export const RETRY_COMMIT_FOR_MS = 30_000;
/** Longer, so that in a long outage the run is released for a later resume before a read can fail its step. */
export const RETRY_READ_FOR_MS = 2 * RETRY_COMMIT_FOR_MS;
const RETRY_MS = 250;

/** Tries `work` again while the store is away, locked, full or read-only. From the second try on, it is given the last error. */
export async function retryDuringOutage<T>(
  work: (lastError?: HandraiseError) => Promise<T>,
  retryForMs: number,
  isOver: () => boolean,
): Promise<T> {
  let giveUpAt: number | undefined;
  for (let lastError: HandraiseError | undefined; ; ) {
    try {
      return await work(lastError);
    } catch (error) {
      giveUpAt ??= performance.now() + retryForMs;
      if (!isStoreFault(error) || performance.now() > giveUpAt) throw error;
      lastError = error;
      await delay(RETRY_MS);
      if (isOver()) throw error;
    }
  }
}
