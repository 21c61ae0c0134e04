import { setTimeout as sleep } from "node:timers/promises";
import { endsWithin } from "../../base/clock.js";
import { deferred } from "../../base/deferred.js";
import { messageOf } from "../../base/errors.js";
import type { Logger } from "../../base/logger.js";

export interface KeptConnection {
  /** Resolves once the first attempt has connected or failed, or after five seconds. */
  ready: Promise<unknown>;
  isConnected(): boolean;
  stop(): Promise<void>;
}

/** Opens one connection, and resolves when it drops or `stopping` aborts. */
export type Connector = (connected: () => void, stopping: AbortSignal) => Promise<void>;

const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 60_000;
const STEADY_AFTER_MS = 10_000;
const WAIT_AT_MOST_MS = 5000;

/** Connects again whenever the connection drops, with backoff. It waits in real time: sockets ignore a fake clock. */
export function stayConnected(what: string, log: Logger, connect: Connector): KeptConnection {
  const stopping = new AbortController();
  const { signal } = stopping;
  const first = deferred();
  let isConnected = false;
  const connected = (): void => {
    isConnected = true;
    first.resolve();
  };
  const run = async (): Promise<void> => {
    for (let wait = 0; !signal.aborted; wait = Math.min(Math.max(wait * 2, FIRST_WAIT_MS), LONGEST_WAIT_MS)) {
      const startedAt = performance.now();
      await connect(connected, signal).catch((error: unknown) => {
        if (!signal.aborted) log.warn({}, `${what} is not connected, and will try again: ${messageOf(error)}`);
      });
      isConnected = false;
      first.resolve();
      if (performance.now() - startedAt > STEADY_AFTER_MS) wait = 0;
      await sleep(wait, undefined, { signal }).catch(() => {});
    }
  };
  const running = run();
  return {
    ready: endsWithin(first.promise, WAIT_AT_MOST_MS),
    isConnected: () => isConnected,
    async stop(): Promise<void> {
      stopping.abort();
      await endsWithin(running, WAIT_AT_MOST_MS);
    },
  };
}
