// tsx bench/backlog.ts [--jobs 50000]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { deferred } from "../src/base/deferred.js";
import type { Job } from "../src/store/contract.js";
import { openStore } from "../src/store/open-store.js";
import type { Share } from "../src/store/shares.js";
import { median, rounded, timed } from "./figures.js";
import { withPostgres } from "./postgres.js";

const { values: flags } = parseArgs({ options: { jobs: { type: "string", default: "50000" } } });
const [SAMPLES, BATCH, DAY] = [300, 1000, 86_400_000];
type Backlog = Share & { idleTenants?: number };
/** The share that owns the backlog in each case. None of its jobs ever ends. Each idle tenant has one job, due tomorrow. */
const BACKLOGS: Record<string, Backlog> = {
  hangingChannel: { task: "hang" },
  missingFlow: { task: "nobody's" },
  busyTenant: { task: "work", scope: "busy" },
  busyTenantAmongMany: { task: "work", scope: "busy", idleTenants: 10_000 },
};

/** The median milliseconds from adding a job until it begins. */
async function jobMs(location: string, backlog?: Backlog): Promise<number> {
  const store = await openStore(location);
  const jobOf = ({ task, scope }: Share, key: string, runAt = store.clock.now()): Job => {
    return { task, scope, key, payload: null, runAt, failures: 0 };
  };
  const add = async (count: number, job: (n: number) => Job): Promise<void> => {
    for (let added = 0; added < count; added += BATCH) {
      await store.transaction(async (tx) => {
        for (let n = added; n < Math.min(count, added + BATCH); n++) tx.enqueue(job(n));
      });
    }
  };
  if (backlog) await add(Number(flags.jobs), (n) => jobOf(backlog, `overdue ${n}`));
  await add(backlog?.idleTenants ?? 0, (n) =>
    jobOf({ task: "work", scope: `idle ${n}` }, `idle ${n}`, Date.now() + DAY),
  );
  const end = deferred<void>();
  let begun = deferred<void>();
  const runner = store.startJobs({
    tasks: () => ["work", "hang"],
    concurrency: 50,
    onError: console.error,
    run: async ({ key }) => (key.startsWith("overdue") ? end.promise : begun.resolve()),
  });
  const times: number[] = [];
  for (let n = 0; n < SAMPLES; n++) {
    begun = deferred();
    const job = jobOf({ task: "work" }, `sample ${n}`);
    times.push(await timed(() => Promise.all([store.transaction(async (tx) => tx.enqueue(job)), begun.promise])));
  }
  const stopping = runner.stop();
  end.resolve();
  await stopping;
  await store.close();
  return median(times);
}

async function measure(newStore: () => Promise<string>): Promise<object> {
  // The first round only warms up.
  await jobMs(await newStore());
  const aloneMs = await jobMs(await newStore());
  const timesAsLong: Record<string, number> = {};
  for (const [name, share] of Object.entries(BACKLOGS))
    timesAsLong[name] = rounded((await jobMs(await newStore(), share)) / aloneMs);
  return { aloneMs: rounded(aloneMs), timesAsLong };
}

// A store's own timers do not keep the process alive.
const keepAlive = setInterval(() => {}, 1000);
const folder = mkdtempSync(join(tmpdir(), "handraise-bench-"));
let files = 0;
const sqlite = await measure(async () => join(folder, `${++files}.db`)).finally(() =>
  rmSync(folder, { recursive: true }),
);
console.log(JSON.stringify({ sqlite, postgres: await withPostgres({}, measure) }, null, 2));
clearInterval(keepAlive);
