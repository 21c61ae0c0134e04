import { setImmediate as nextTurn } from "node:timers/promises";

/** Work that has held the event loop for this long lets other work in before it goes on. */
const LONGEST_TURN_MS = 25;

/** Twice, because a single immediate that is set while I/O is handled runs before any timer or further I/O. */
export async function letOthersIn(): Promise<void> {
  await nextTurn();
  await nextTurn();
}

/** Does one stage of the work on a value that may be large, and lets other work in if that took long. */
export async function asStage<T>(work: () => T | Promise<T>): Promise<T> {
  const began = performance.now();
  const result = await work();
  if (performance.now() - began > LONGEST_TURN_MS) await letOthersIn();
  return result;
}
