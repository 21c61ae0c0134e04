import { once } from "node:events";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import { messageOf } from "../../base/errors.js";
import type { Store } from "../contract.js";
import type { Foundation } from "../foundation.js";
import { storeOf } from "../tenants.js";
import { MEMORY } from "./connection.js";

/** VACUUM keeps all writers out, for about a quarter of a second at this size. */
const QUICK_TO_VACUUM_BYTES = 16 * 2 ** 20;

/** In a thread, because the driver blocks for as long as a statement takes. */
const WIPE = `
const { parentPort, workerData } = require("node:worker_threads");
const db = new (require(workerData.driver))(workerData.path, { timeout: 8000, fileMustExist: true });
try {
  db.pragma("synchronous = FULL");
  db.pragma("secure_delete = ON");
  if (workerData.vacuum) db.exec("VACUUM");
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

const STRAY_COPIES =
  "Stray copies that SQLite may have left when it moved rows between pages. Erasing with --vacuum rewrites the file without them, while all writers wait.";

/** The last wipe of each open store. Wipes take turns, so that writers get in between them. */
const latest = new WeakMap<Store, Promise<unknown>>();

/**
 * Takes deleted bytes out of a SQLite file and its log, and says in words where some may still be.
 *
 * Every connection overwrites what it deletes (`secure_delete`), so a checkpoint does nearly all of it. But when SQLite
 * rebalances a tree it can leave an old copy of a row in the unused middle of a page, which only VACUUM reaches. That
 * is run where it is quick, or with `vacuum`.
 */
export async function wipeDeletedBytes(store: Store, vacuum = false): Promise<string[]> {
  if (store.dialect.name !== "sqlite" || store.location === MEMORY) return [];
  const size = await store.get<{ bytes: number }>(
    "SELECT page_count * page_size AS bytes FROM pragma_page_count, pragma_page_size",
  );
  const isRewritten = vacuum || (size?.bytes ?? 0) <= QUICK_TO_VACUUM_BYTES;
  const whole = storeOf(store, undefined);
  const wipe = (latest.get(whole) ?? Promise.resolve()).then(() => wipeInThread(store.location, isRewritten));
  const done = wipe.catch(messageOf);
  latest.set(whole, done);
  const obstacle = await done;
  return [
    ...(obstacle ? [`The SQLite file and its log (${obstacle}). Erase again to wipe them.`] : []),
    ...(isRewritten ? [] : [STRAY_COPIES]),
  ];
}

/** Gives what kept it from finishing, if anything did. */
async function wipeInThread(path: string, vacuum: boolean): Promise<string | undefined> {
  const driver = createRequire(import.meta.url).resolve("better-sqlite3");
  const worker = new Worker(WIPE, { eval: true, execArgv: [], workerData: { driver, path, vacuum } });
  let obstacle: string | undefined;
  worker.on("message", (message: string | null) => {
    obstacle = message ?? undefined;
  });
  await once(worker, "exit");
  return obstacle;
}

/** For a deletion that has no report in which to say what it could not reach. */
export async function wipeOrWarn({ store, log }: Foundation): Promise<void> {
  for (const place of await wipeDeletedBytes(store)) log.warn({}, `What was deleted may still be here: ${place}`);
}
