import { AsyncLocalStorage } from "node:async_hooks";
import { setImmediate as nextTurn } from "node:timers/promises";
import { messageOf } from "../base/errors.js";
import type { Logger } from "../base/logger.js";

/** What to tell of an error that nothing catches, by the step whose code is running. It belongs to the whole process. */
let steps: AsyncLocalStorage<(error: unknown) => void> | undefined;

/**
 * From now on, a promise that a step leaves rejected, or a throw in one of its callbacks, fails that step and does not
 * end the process. This is for a process of our own. In a user's program, such errors are the program's to handle.
 */
export function containStrayErrors(log: Logger): void {
  steps = new AsyncLocalStorage();
  process.on("uncaughtException", (error: unknown, origin) => {
    const failStep = steps?.getStore();
    if (failStep) return failStep(error);
    const stack = error instanceof Error ? error.stack : undefined;
    log.error({ stack }, `An error outside any step was not caught: ${messageOf(error)}`);
    // A throw may have left anything half done, which a rejection that nobody waits for has not.
    if (origin === "uncaughtException") process.exit(1);
  });
}

/** Runs a step's code. `onStray` hears of each stray error, also of one that comes too late to fail the step. */
export function failingOnStrayErrors<T>(work: () => T, onStray: (error: unknown) => void): T | Promise<Awaited<T>> {
  const storage = steps;
  if (!storage) return work();
  return new Promise((resolve, reject) => {
    const fail = (error: unknown): void => {
      reject(error);
      onStray(error);
    };
    // Node reports a rejection only once the promise jobs in hand have run, by when the step may have returned.
    const run = async (): Promise<Awaited<T>> => nextTurn(await work());
    storage.run(fail, run).then(resolve, reject);
  });
}
