import type { Clock } from "../base/clock.js";
import { type Duration, parseDuration } from "../base/duration.js";

export interface FakeClock extends Clock {
  /** Moves time on, and resolves when the work that fell due has been done. */
  advance(duration: Duration): Promise<void>;
}

interface Timer {
  time: number;
  callback(): void | Promise<void>;
}

/** A clock that stands still until it is advanced. Pass it to `open` as `clock`. */
export function fakeClock(start: Date | string = "2030-01-07T09:00:00Z"): FakeClock {
  const timers = new Set<Timer>();
  let now = new Date(start).getTime();
  const fire = async (timer: Timer): Promise<void> => {
    if (timers.delete(timer)) await timer.callback();
  };
  const earliest = (): Timer | undefined =>
    [...timers].reduce<Timer | undefined>(
      (first, timer) => (first && first.time <= timer.time ? first : timer),
      undefined,
    );
  return {
    now: () => now,
    at(time: number, callback: Timer["callback"]): () => void {
      const timer = { time, callback };
      timers.add(timer);
      if (time <= now) setImmediate(fire, timer);
      return () => timers.delete(timer);
    },
    async advance(duration: Duration): Promise<void> {
      const target = now + parseDuration(duration, "The time to advance");
      for (let next = earliest(); next && next.time <= target; next = earliest()) {
        now = Math.max(now, next.time);
        await fire(next);
      }
      now = Math.max(now, target);
    },
  };
}
