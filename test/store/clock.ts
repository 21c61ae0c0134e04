export function fakeClock() {
  let now = Date.UTC(2030, 0, 1);
  const timers = new Set<{ time: number; callback(): unknown }>();
  return {
    now: () => now,
    at(time: number, callback: () => unknown) {
      const timer = { time, callback };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
    async advance(milliseconds: number) {
      now += milliseconds;
      for (const timer of timers) if (timer.time <= now && timers.delete(timer)) await timer.callback();
    },
  };
}
