import { once } from "node:events";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import { messageOf } from "../../base/errors.js";
import type { Store } from "../contract.js";
import type { Foundation } from "../foundation.js";
import { MEMORY } from "./connection.js";

/** In a thread, because the driver blocks for as long as a statement takes. */
const REWRITE = `
const { parentPort, workerData } = require("node:worker_threads");
const db = new (require(workerData.driver))(workerData.path, { timeout: 8000, fileMustExist: true });
try {
  db.pragma("synchronous = FULL");
  db.exec("VACUUM");
  const giveUpAt = Date.now() + 8000;
  // A checkpoint keeps writers out while it waits for readers, so each try is short.
  db.pragma("busy_timeout = 100");
  const pause = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
  let isBusy;
  while ((isBusy = db.pragma("wal_checkpoint(TRUNCATE)")[0].busy) && Date.now() < giveUpAt) pause();
  parentPort.postMessage(isBusy ? "another process is reading it" : null);
} finally {
  db.close();
}`;

/**
 * Deleted rows stay in a SQLite file's free space, and in its log, until something overwrites them. This rewrites the
 * one and empties the other. It gives what kept it from that, if anything did.
 */
export async function wipeFreeSpace({ dialect, location }: Store): Promise<string | undefined> {
  if (dialect.name !== "sqlite" || location === MEMORY) return undefined;
  const driver = createRequire(import.meta.url).resolve("better-sqlite3");
  const worker = new Worker(REWRITE, { eval: true, execArgv: [], workerData: { driver, path: location } });
  let obstacle: string | undefined;
  worker.on("message", (message: string | null) => {
    obstacle = message ?? undefined;
  });
  return once(worker, "exit").then(() => obstacle, messageOf);
}

/** For a deletion that has no report in which to say what it could not reach. */
export async function wipeOrWarn({ store, log }: Foundation): Promise<void> {
  const obstacle = await wipeFreeSpace(store);
  if (obstacle)
    log.warn(
      {},
      `What was deleted is still in the SQLite file's free space or log (${obstacle}). The next erase wipes them.`,
    );
}
