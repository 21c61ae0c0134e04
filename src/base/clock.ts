/** The source of time for deadlines, sleeps, retries and records. */
export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  /** Calls back once at `time`, and returns a function that cancels. The timer does not keep the process alive. */
  at(time: number, callback: () => void | Promise<void>): () => void;
}

/** `setTimeout` treats a longer delay as 1 ms. */
export const LONGEST_TIMEOUT = 2 ** 31 - 1;

/** A clock on real timers that reads the time from `now`. */
export function realClock(now: () => number = Date.now): Clock {
  return {
    now,
    at(time: number, callback: () => void | Promise<void>): () => void {
      const arm = (): NodeJS.Timeout =>
        setTimeout(
          () => {
            if (now() < time) timer = arm();
            else void callback();
          },
          Math.min(Math.max(time - now(), 0), LONGEST_TIMEOUT),
        ).unref();
      let timer = arm();
      return () => clearTimeout(timer);
    },
  };
}

const MOST_SECONDS_KEPT = 16;
const formatted = new Map<number, string>();

/** Most times that are formatted fall in the same second as a recent one, and `toISOString` is slow. */
export function isoTime(time: number): string {
  const whole = Math.trunc(time);
  const second = Math.floor(whole / 1000);
  let text = formatted.get(second);
  if (text === undefined) {
    if (formatted.size === MOST_SECONDS_KEPT) formatted.clear();
    text = new Date(time).toISOString().slice(0, -4);
    formatted.set(second, text);
  }
  return `${text}${String(whole - 1000 * second).padStart(3, "0")}Z`;
}

/** Keeps the process alive until `work` ends, since the timers that it may be waiting for do not. */
export async function keepingAlive<T>(work: Promise<T>): Promise<T> {
  const hold = setInterval(() => {}, LONGEST_TIMEOUT);
  try {
    return await work;
  } finally {
    clearInterval(hold);
  }
}

/** Whether `work` ended within `milliseconds` of real time. */
export async function endsWithin(work: Promise<unknown>, milliseconds: number): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<boolean>((resolve) => {
    timer = setTimeout(resolve, Math.min(milliseconds, LONGEST_TIMEOUT), false);
  });
  try {
    return await Promise.race([work.then(() => true), late]);
  } finally {
    clearTimeout(timer);
  }
}
