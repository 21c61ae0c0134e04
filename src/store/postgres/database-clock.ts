import { type Clock, realClock } from "../../base/clock.js";
import type { Connections } from "./connections.js";

const COMPARE_EVERY_MS = 10_000;

/** The database's time, carried forward between readings by this host's monotonic clock and never by its date. */
export async function followDatabaseClock(connections: Connections, closed: AbortSignal): Promise<Clock> {
  let offset = Number.NEGATIVE_INFINITY;
  const compare = async (): Promise<void> => {
    const sent = performance.now();
    const sql = "SELECT extract(epoch FROM clock_timestamp()) * 1000 AS now";
    const [{ now }] = (await connections.query(sql, [], 0)) as [{ now: number }];
    // The reading was taken somewhere between sending and now. The offset moves only
    // as far as it must to fit that interval, so this clock is never ahead of the database's.
    offset = Math.min(Math.max(offset, now - performance.now()), now - sent);
  };
  await compare();
  await compare();
  const timer = setInterval(() => compare().catch(() => {}), COMPARE_EVERY_MS).unref();
  closed.addEventListener("abort", () => clearInterval(timer));
  return realClock(() => Math.floor(performance.now() + offset));
}
