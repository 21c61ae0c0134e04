import { fork } from "node:child_process";
import { availableParallelism, cpus } from "node:os";
import pg from "pg";
import { BARE, FULL, type Rates, ratioOf, takeTurns } from "../cycle/compare.js";
import { type Lane, nextMessage, type Plan, warmUpFor, withLanes } from "../cycle/lanes.js";
import { median, rounded, type Spread, spreadOf, timed } from "../figures.js";
import { withPostgres } from "../postgres.js";

export const PROCESSES = 8;
const ROUND_TRIP_MS = 3;
/** With the disk's own time, a commit takes about 3.5 ms. */
const SLOW_COMMITS = { commit_delay: 3000, commit_siblings: 0 };

export interface Networked {
  /** Over DBOS's bare cycle, each in one process with 50 in flight. */
  bareRatio: number;
  fullRatio: number;
  /** Eight processes over one, each with one cycle in flight. */
  bareScaleOut: number;
  fullScaleOut: number;
  roundTripMs: number;
  commitMs: number;
  cyclesPerSecond: Rates<"concurrent">;
  byProcesses: Record<string, ScaleOut>;
}

interface ScaleOut {
  one: Spread;
  many: Spread;
  /** The share of the machine's processor time that was in use while the many worked. */
  busy: number;
}

export function networked(plan: Plan): Promise<Networked> {
  return withPostgres(SLOW_COMMITS, async (newDatabase, port) => {
    const proxy = fork(new URL("proxy.ts", import.meta.url), [port, String(ROUND_TRIP_MS)]);
    try {
      const proxyPort = await nextMessage(proxy);
      const newStore = async (): Promise<string> =>
        Object.assign(new URL(await newDatabase()), { port: proxyPort }).href;
      const line = await measureLine(await newStore());
      const rates = await takeTurns([FULL, BARE, "dbos"], ["concurrent"], plan, newStore);
      const [full, bare] = [await scaleOut(FULL, plan, await newStore()), await scaleOut(BARE, plan, await newStore())];
      return {
        bareRatio: ratioOf(rates, "concurrent", BARE, ["dbos"]),
        fullRatio: ratioOf(rates, "concurrent", FULL, ["dbos"]),
        bareScaleOut: rounded(bare.many.median / bare.one.median),
        fullScaleOut: rounded(full.many.median / full.one.median),
        ...line,
        cyclesPerSecond: rates,
        byProcesses: { [FULL]: full, [BARE]: bare },
      };
    } finally {
      proxy.kill();
    }
  });
}

/** What the proxy and `commit_delay` really come to. */
async function measureLine(store: string): Promise<Pick<Networked, "roundTripMs" | "commitMs">> {
  const client = new pg.Client(store);
  await client.connect();
  const medianMs = async (sql: string): Promise<number> => {
    const times: number[] = [];
    for (let repeat = 0; repeat < 51; repeat++) times.push(await timed(() => client.query(sql)));
    return median(times);
  };
  await client.query("CREATE TABLE probe (n INTEGER)");
  const [read, write] = [await medianMs("SELECT 1"), await medianMs("INSERT INTO probe VALUES (1)")];
  await client.end();
  return { roundTripMs: rounded(read), commitMs: rounded(write - read) };
}

/** The processes share a store. Each in turn is the one that works alone, while the others have it closed. */
function scaleOut(name: string, plan: Plan, store: string): Promise<ScaleOut> {
  return withLanes(Array(PROCESSES).fill(name), async (lanes) => {
    const total = async (some: Lane[], inFlight: number, milliseconds: number): Promise<number> =>
      (await Promise.all(some.map((lane) => lane.rate(inFlight, milliseconds)))).reduce((sum, rate) => sum + rate);
    const [one, many, busy]: [number[], number[], number[]] = [[], [], []];
    const sharingACore = Math.max(1, PROCESSES / availableParallelism());
    for (let round = 0; round < plan.rounds; round++) {
      await Promise.all(lanes.map((lane) => lane.open(store)));
      // Each gets as much of a core to warm up on as a process that works alone, or the compilers would still be cold.
      await total(lanes, 4, sharingACore * warmUpFor(plan, round));
      const before = processorTimes();
      many.push(await total(lanes, 1, plan.windowMs));
      const after = processorTimes();
      busy.push((after.busy - before.busy) / (after.all - before.all));
      const alone = lanes[round % PROCESSES] as Lane;
      await Promise.all(lanes.filter((lane) => lane !== alone).map((lane) => lane.close()));
      one.push(await alone.rate(1, plan.windowMs));
      await alone.close();
    }
    return { one: spreadOf(one), many: spreadOf(many), busy: rounded(median(busy)) };
  });
}

function processorTimes(): { busy: number; all: number } {
  const times = cpus().map((cpu) => cpu.times);
  const busy = times.reduce((sum, { user, nice, sys, irq }) => sum + user + nice + sys + irq, 0);
  return { busy, all: times.reduce((sum, { idle }) => sum + idle, busy) };
}
