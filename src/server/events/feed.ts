import { messageOf } from "../../base/errors.js";
import type { Foundation } from "../../store/foundation.js";
import { type Notice, toNotices } from "./audience.js";
import type { EventWatch } from "./event-watch.js";

export type Listener = (notices: readonly Notice[]) => void;

const PAGE = 500;
/** Each client that has stopped reading keeps a page in memory. */
const PAGE_BYTES = 256 * 1024;
const READ_AFTER_FAULT_MS = 1000;

/** One reader of a tenant's events, shared by every listener. It reads only while someone listens. */
export class Feed {
  private readonly listeners = new Set<Listener>();
  private position = 0;
  private unsubscribe: (() => void) | undefined;
  private isReading = false;
  private isStale = false;

  constructor(
    private readonly foundation: Foundation,
    private readonly watch: EventWatch,
  ) {}

  /** The next page of events after `seq`, for a listener that is behind. */
  private async after(seq: number): Promise<{ notices: Notice[]; hasMore: boolean }> {
    const { audit, store } = this.foundation;
    const { items, next } = await audit.list({ cursor: String(seq), limit: PAGE }, PAGE_BYTES);
    return { notices: await toNotices(store, items), hasMore: next !== null };
  }

  /**
   * Passes on every event after `seq`, and perhaps some before it. Returns the function that stops, or nothing if the
   * feed has already gone past `seq`: read on with `after`, and try again.
   */
  join(seq: number, listener: Listener): (() => void) | undefined {
    if (this.listeners.size === 0 && !this.isReading) this.position = seq;
    if (seq < this.position) return undefined;
    this.listeners.add(listener);
    if (!this.unsubscribe) {
      this.unsubscribe = this.watch.onChange(this.foundation.store.tenant, () => void this.read());
      void this.read();
    }
    return () => {
      this.listeners.delete(listener);
      if (this.listeners.size > 0) return;
      this.unsubscribe?.();
      this.unsubscribe = undefined;
    };
  }

  /** Passes on each event after `seq` once and in order, until the signal aborts. `ready` holds back a replay. */
  async follow(seq: number, listener: Listener, signal: AbortSignal, ready?: () => Promise<void>): Promise<void> {
    let last = seq;
    const pass: Listener = (notices) => {
      const fresh = notices.filter(({ event }) => event.seq > last);
      last = fresh.at(-1)?.event.seq ?? last;
      if (fresh.length > 0 && !signal.aborted) listener(fresh);
    };
    while (!signal.aborted) {
      const before = this.position;
      const { notices, hasMore } = await this.after(last);
      pass(notices);
      // Events that the feed has passed may since have been pruned.
      if (notices.length === 0) last = Math.max(last, before);
      const leave = !hasMore && !signal.aborted ? this.join(last, pass) : undefined;
      if (leave) return signal.addEventListener("abort", leave);
      await ready?.();
    }
  }

  private async read(): Promise<void> {
    this.isStale = true;
    if (this.isReading) return;
    this.isReading = true;
    try {
      while (this.isStale && this.listeners.size > 0) {
        this.isStale = false;
        const { notices, hasMore } = await this.after(this.position);
        this.isStale ||= hasMore;
        this.position = notices.at(-1)?.event.seq ?? this.position;
        if (notices.length > 0) for (const listener of [...this.listeners]) listener(notices);
      }
    } catch (error) {
      if (this.foundation.closed.aborted) return;
      this.foundation.log.warn({}, `Events could not be read, and will be tried again: ${messageOf(error)}`);
      setTimeout(() => void this.read(), READ_AFTER_FAULT_MS).unref();
    } finally {
      this.isReading = false;
    }
  }
}
