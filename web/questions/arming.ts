import { type ComponentProps, useEffect, useState } from "react";

const ARMING_MS = 700;

export interface Arming {
  isArmed: boolean;
  /** Props for a button that decides something. */
  guard(act: () => void, isBusy?: boolean): ComponentProps<"button">;
}

/**
 * What decides a question is dead for a moment whenever `shown` changes, and for as long as presses keep coming. So a
 * press that was meant for what was there before, a double click or a held key, lands on nothing.
 */
export function useArming(shown: string): Arming {
  const [earlyPresses, setEarlyPresses] = useState(0);
  const [armedFor, setArmedFor] = useState<string>();
  const moment = `${earlyPresses}:${shown}`;
  useEffect(() => {
    const timer = setTimeout(() => setArmedFor(moment), ARMING_MS);
    return () => clearTimeout(timer);
  }, [moment]);
  const isArmed = armedFor === moment;
  return {
    isArmed,
    guard: (act, isBusy = false) => ({
      "aria-disabled": !isArmed || isBusy,
      onKeyDown: (event) => event.repeat && event.key !== "Tab" && event.preventDefault(),
      onClick({ detail: clicks }) {
        if (!isArmed) setEarlyPresses(earlyPresses + 1);
        else if (clicks <= 1 && !isBusy) act();
      },
    }),
  };
}
