import { useEffect, useState } from "react";
import { signal, useSignal } from "./signal.js";

const TICK_MS = 15_000;
const tick = signal(0);
setInterval(() => tick.set(tick.get() + 1), TICK_MS);

/** The time, with a new render now and then so that "2 min ago" stays true. */
export function useNow(): number {
  useSignal(tick);
  return Date.now();
}

/** The value, once it has stopped changing. */
export function useSettled<Value>(value: Value, ms: number): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), ms);
    return () => clearTimeout(timer);
  }, [value, ms]);
  return settled;
}
