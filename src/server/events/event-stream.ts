import { deferred } from "../../base/deferred.js";
import type { Identity } from "../access/caller.js";
import { REVOKED } from "../access/credentials.js";
import type { Notice } from "./audience.js";
import type { Feed } from "./feed.js";

export const HEARTBEAT_MS = 15_000;
const HEARTBEAT = Buffer.from(":\n\n");
const REPLAY_AHEAD = 256 * 1024;
/** A client this far behind is dropped. It loses nothing, because it resumes from its last event. */
const MOST_UNSENT = 4 * 1024 * 1024;

export interface StreamOptions {
  feed: Feed;
  listener: Identity;
  /** The last event that the client has. */
  after: number;
  /** Aborts when the client has gone, the server is closing, or it is released. */
  connection: { signal: AbortSignal; release(): void };
  stillAdmitted(): Promise<boolean>;
}

/** Whether these events call for a new look at someone's credential. */
export function mayShutOut(notices: readonly Notice[], { id }: Identity): boolean {
  return notices.some(
    ({ event }) => (event.type === REVOKED && event.data.for === id) || event.type === "person.deactivated",
  );
}

/** Server-sent events. It ends on any fault, since a client then reconnects with `Last-Event-ID`. */
export function eventStream({ feed, listener, after, connection, stillAdmitted }: StreamOptions): ReadableStream {
  const { signal, release: end } = connection;
  let wanted = deferred();
  let isCancelled = false;

  function start(controller: ReadableStreamDefaultController<Uint8Array>): void {
    if (signal.aborted) {
      controller.close();
      return;
    }
    const room = (): number => controller.desiredSize ?? 0;
    const send = (bytes: Uint8Array): void => {
      if (room() < -MOST_UNSENT) end();
      if (!signal.aborted) controller.enqueue(bytes);
    };
    let checking: Promise<void> | undefined;
    const check = (): void => {
      const current: Promise<void> = Promise.resolve(checking)
        .then(stillAdmitted)
        .then((isAdmitted) => (isAdmitted ? undefined : end()), end)
        .then(() => {
          if (checking === current) checking = undefined;
        });
      checking = current;
    };
    const hear = (notices: readonly Notice[]): void => {
      if (mayShutOut(notices, listener)) check();
      const frames = notices.filter((notice) => notice.reaches(listener)).map(({ frame }) => frame);
      if (frames.length === 0) return;
      if (checking) void checking.then(() => send(Buffer.concat(frames)));
      else send(Buffer.concat(frames));
    };
    const ready = async (): Promise<void> => {
      if (room() > 0 || signal.aborted) return;
      wanted = deferred();
      await wanted.promise;
    };
    const heartbeat = setInterval(() => {
      send(HEARTBEAT);
      check();
    }, HEARTBEAT_MS).unref();
    signal.addEventListener("abort", () => {
      clearInterval(heartbeat);
      wanted.resolve();
      if (!isCancelled) controller.close();
    });
    // An id with no data gives a client that hears nothing a place to resume from.
    send(Buffer.from(`retry: 1000\nid: ${after}\n\n`));
    feed.follow(after, hear, signal, ready).catch(end);
  }

  const cancel = (): void => {
    isCancelled = true;
    end();
  };
  const strategy = new ByteLengthQueuingStrategy({ highWaterMark: REPLAY_AHEAD });
  return new ReadableStream<Uint8Array>({ start, pull: () => wanted.resolve(), cancel }, strategy);
}
