import { setTimeout as sleep } from "node:timers/promises";
import { endsWithin } from "../../base/clock.js";
import { deferred } from "../../base/deferred.js";
import { messageOf } from "../../base/errors.js";
import type { Logger } from "../../base/logger.js";

export interface Connection {
  /** Resolves once the first attempt has connected, failed or dragged on. */
  ready: Promise<unknown>;
  stop(): Promise<void>;
}

/** Holds one connection until it drops or `stopping` aborts. */
export type Session = (connected: () => void, stopping: AbortSignal) => Promise<void>;

const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 60_000;
const STEADY_AFTER_MS = 10_000;
const PATIENCE_MS = 5000;

/** Runs one session after another, in real time, since sockets do not follow a fake clock. */
export function stayConnected(what: string, log: Logger, session: Session): Connection {
  const stopping = new AbortController();
  const { signal } = stopping;
  const first = deferred();
  const run = async (): Promise<void> => {
    for (let wait = 0; !signal.aborted; wait = Math.min(Math.max(wait * 2, FIRST_WAIT_MS), LONGEST_WAIT_MS)) {
      const startedAt = performance.now();
      await session(() => first.resolve(), signal).catch((error: unknown) => {
        if (!signal.aborted) log.warn({}, `${what} is not connected, and will try again: ${messageOf(error)}`);
      });
      first.resolve();
      if (performance.now() - startedAt > STEADY_AFTER_MS) wait = 0;
      await sleep(wait, undefined, { signal }).catch(() => {});
    }
  };
  const running = run();
  return {
    ready: endsWithin(first.promise, PATIENCE_MS),
    async stop(): Promise<void> {
      stopping.abort();
      await endsWithin(running, PATIENCE_MS);
    },
  };
}
