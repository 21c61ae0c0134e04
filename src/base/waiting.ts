import { type Clock, keepingAlive } from "./clock.js";
import { type Duration, parseDuration } from "./duration.js";
import { HandraiseError } from "./errors.js";

export interface WaitOptions {
  /** Past it the call fails with the code `timeout`. What was waited for goes on. */
  timeout?: Duration;
  signal?: AbortSignal;
}

/** Waits for `work`, which is told by its signal when to give up. `what` finishes the sentence "Waited for ...". */
export async function waitWithin<T>(
  { timeout, signal }: WaitOptions,
  { clock, closed }: { clock: Clock; closed: AbortSignal },
  what: string,
  work: (ended: AbortSignal) => Promise<T>,
): Promise<T> {
  const milliseconds = timeout === undefined ? undefined : parseDuration(timeout, "timeout");
  const ended = new AbortController();
  const cleanUps: Array<() => void> = [];
  const stopped = new Promise<never>((_, reject) => {
    const stopOn = (source: AbortSignal | undefined, code: "aborted" | "closed", message: string): void => {
      const stop = (): void => reject(new HandraiseError(code, message, { cause: source?.reason }));
      if (source?.aborted) stop();
      source?.addEventListener("abort", stop);
      cleanUps.push(() => source?.removeEventListener("abort", stop));
    };
    stopOn(signal, "aborted", `The wait for ${what} was aborted.`);
    stopOn(
      closed,
      "closed",
      `The hub was closed during the wait for ${what}. Nothing is lost: open another and wait again.`,
    );
    if (milliseconds === undefined) return;
    const late = (): void =>
      reject(
        new HandraiseError(
          "timeout",
          `Stopped waiting for ${what} after ${milliseconds} ms. It can be waited for again.`,
        ),
      );
    cleanUps.push(clock.at(clock.now() + milliseconds, late));
  });
  try {
    return await keepingAlive(Promise.race([work(ended.signal), stopped]));
  } finally {
    ended.abort(null);
    for (const cleanUp of cleanUps) cleanUp();
  }
}

/** Rejects as soon as `signal` aborts, since code of the user's may ignore its signal. */
export function untilAborted<T>(work: PromiseLike<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason), { once: true });
    work.then(resolve, reject);
  });
}
