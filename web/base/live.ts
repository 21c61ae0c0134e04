import { useEffect, useEffectEvent, useState } from "react";
import { withParams } from "./api.js";
import { cache, ME, refresh } from "./queries.js";

const BETWEEN_READS_MS = 300;
const LONGEST_PAUSE_MS = 5000;
const RECONNECT_MS = [500, 1000, 2000, 5000];

export interface LiveEvent {
  type: string;
  runId: string | null;
}

/** However many events arrive, one read is under way at a time, and one more follows the last event. */
function pacedRefresh(): () => Promise<void> {
  let [isReading, isStale] = [false, false];
  return async () => {
    isStale = true;
    if (isReading) return;
    isReading = true;
    while (isStale) {
      isStale = false;
      const began = performance.now();
      await refresh();
      // A server that is slow to answer is asked less often.
      const pause = Math.min(BETWEEN_READS_MS + performance.now() - began, LONGEST_PAUSE_MS);
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
    isReading = false;
  };
}

/** Keeps what is on screen up to date. Gives false while the server cannot be reached. */
export function useLiveEvents(onEvent: (event: LiveEvent) => void): boolean {
  const [isConnected, setConnected] = useState(true);
  const hear = useEffectEvent(onEvent);
  useEffect(() => {
    const catchUp = pacedRefresh();
    let source: EventSource | undefined;
    let timer: number | undefined;
    let after = "";
    let failures = 0;
    const disconnect = (): void => {
      source?.close();
      clearTimeout(timer);
    };
    // EventSource gives up for good on an error page, such as a proxy sends during a restart.
    const retry = (): void => {
      disconnect();
      if (failures > 0) {
        setConnected(false);
        void cache.invalidateQueries({ queryKey: ME });
      }
      timer = window.setTimeout(connect, RECONNECT_MS[failures++] ?? RECONNECT_MS.at(-1));
    };
    function connect(): void {
      disconnect();
      // A browser allows six connections to a host, which a few background tabs would use up.
      if (document.hidden) return;
      source = new EventSource(withParams("v1/events", { after }));
      source.onerror = retry;
      source.onopen = () => {
        if (failures > 0) void cache.invalidateQueries({ predicate: ({ state }) => state.status === "error" });
        failures = 0;
        setConnected(true);
        void catchUp();
      };
      source.onmessage = ({ data, lastEventId }) => {
        after = lastEventId;
        hear(JSON.parse(data));
        void catchUp();
      };
    }
    const stop = new AbortController();
    document.addEventListener("visibilitychange", connect, stop);
    for (const type of ["online", "offline"]) addEventListener(type, connect, stop);
    connect();
    return () => {
      stop.abort();
      disconnect();
    };
  }, []);
  return isConnected;
}
