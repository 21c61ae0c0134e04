import { deferred } from "../base/deferred.js";
import type { Logger } from "../base/logger.js";

/** What the commands that run until they are stopped have in common. */

/** JSON lines on standard error. */
export async function jsonLogger(level = "info"): Promise<Logger> {
  const { pino } = await import("pino");
  const formatters = { level: (name: string): object => ({ level: name }) };
  const logger: Logger = pino({ level, formatters, timestamp: pino.stdTimeFunctions.isoTime }, process.stderr);
  return logger;
}

/** A second signal finds no listener and ends the process at once, which loses nothing either. */
export function firstStopSignal(): Promise<NodeJS.Signals> {
  const { promise, resolve } = deferred<NodeJS.Signals>();
  const stop = (signal: NodeJS.Signals): void => {
    process.off("SIGTERM", stop).off("SIGINT", stop);
    resolve(signal);
  };
  process.on("SIGTERM", stop).on("SIGINT", stop);
  return promise;
}
