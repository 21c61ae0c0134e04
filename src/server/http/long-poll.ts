import { isHandraiseError } from "../../base/errors.js";
import type { Call } from "./route.js";

const LONGEST_WAIT_SECONDS = 120;

/** Aborts when the client has gone or the server is closing. Call `release` once it is no longer needed. */
export function whileConnected({ request, closing, held, caller }: Call): { signal: AbortSignal; release(): void } {
  const over = new AbortController();
  held.hold(caller, over.signal);
  const release = (): void => {
    closing.removeEventListener("abort", release);
    over.abort();
  };
  closing.addEventListener("abort", release);
  request.signal.addEventListener("abort", release);
  if (closing.aborted || request.signal.aborted) release();
  return { signal: over.signal, release };
}

/** Waits for `work`, but no longer than the time given, the client or the server last. */
export async function longPoll(
  call: Call,
  seconds: number,
  work: (signal: AbortSignal) => Promise<unknown>,
): Promise<void> {
  if (seconds <= 0) return;
  // A write has been made by now. A refusal would say that it had not, and lose the id of a new run.
  if (call.request.method === "POST" && call.held.isFull(call.caller)) return;
  const { signal, release } = whileConnected(call);
  const timer = setTimeout(release, Math.min(seconds, LONGEST_WAIT_SECONDS) * 1000);
  try {
    await work(signal);
  } catch (error) {
    if (!isHandraiseError(error, "aborted")) throw error;
  } finally {
    clearTimeout(timer);
    release();
  }
}
