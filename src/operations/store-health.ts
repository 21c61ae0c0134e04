import { statfsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { formatDuration } from "../base/duration.js";
import { formatBytes } from "../base/limits.js";
import { storeWideName } from "../base/store-wide-name.js";
import { countFailedDeliveries } from "../delivery/delivery-table.js";
import { crashingRuns } from "../runs/quarantine.js";
import { failedRoots, runsInNeedOfJob } from "../runs/run-table.js";
import { checkSqliteFile, postgresSettings, storedJobs } from "../store/catalog.js";
import type { Job, Reader, Store } from "../store/contract.js";
import { describeLate, findLateJobs, probeStore } from "../store/health.js";
import { STORE_FORMAT } from "../store/migrations/index.js";
import { MEMORY } from "../store/sqlite/connection.js";
import { operatorsView } from "../store/tenants.js";

/** `fail`: something does not work, or a guarantee does not hold. `warn`: worth a look. */
export type CheckResult = [status: "ok" | "warn" | "fail", message: string];

const LOW_SPACE_BYTES = 200 * 1024 * 1024;
/** What statfs calls NFS, SMB, CIFS, SMB2, 9P and Ceph on Linux. */
const NETWORK_FILE_SYSTEMS = new Set([0x6969, 0x517b, 0xff534d42, 0xfe534d42, 0x01021997, 0x00c36400]);
const NOTABLE_SKEW_MS = 5000;

export async function checkWritable(store: Store): Promise<CheckResult[]> {
  await probeStore(store);
  return [["ok", `${store.location} can be read and written, and has format ${STORE_FORMAT}.`]];
}

export function checkDurability(store: Store): Promise<CheckResult[]> {
  return store.dialect.name === "sqlite" ? checkFile(store) : checkServer(store);
}

async function checkFile(store: Store): Promise<CheckResult[]> {
  if (store.location === MEMORY) return [["warn", "The store is in memory, and is lost when the process ends."]];
  const found = await checkSqliteFile(store);
  const { type, bavail, bsize } = statfsSync(dirname(store.location));
  const sizes = `It holds ${formatBytes(statSync(store.location).size)}, and its disk has ${formatBytes(bavail * bsize)} free.`;
  const results: CheckResult[] = [
    found === "ok"
      ? ["ok", `The file is sound. ${sizes}`]
      : ["fail", `The file is damaged (${found}). Restore a backup.`],
  ];
  if (bavail * bsize < LOW_SPACE_BYTES) results.push(["warn", "The disk is nearly full. Free some space."]);
  if (process.platform === "linux" && NETWORK_FILE_SYSTEMS.has(type)) {
    results.push([
      "fail",
      "The file is on a network drive, where SQLite's locks fail. Use a local disk or PostgreSQL.",
    ]);
  }
  return results;
}

async function checkServer(store: Store): Promise<CheckResult[]> {
  const { fsync, version } = (await postgresSettings(store)) ?? {};
  const results: CheckResult[] = [
    fsync === "on"
      ? ["ok", `PostgreSQL ${version} writes each commit to disk.`]
      : ["fail", `PostgreSQL ${version} has fsync off, so a power cut can lose acknowledged answers. Turn it on.`],
  ];
  const skew = Date.now() - store.clock.now();
  if (Math.abs(skew) > NOTABLE_SKEW_MS) {
    const side = skew > 0 ? "ahead of" : "behind";
    results.push([
      "warn",
      `This host's clock is ${formatDuration(skew)} ${side} the store's. Deadlines go by the store's.`,
    ]);
  }
  return results;
}

export async function checkWork(store: Store): Promise<CheckResult[]> {
  const late = (await findLateJobs(store)).map((jobs): CheckResult => ["warn", describeLate(jobs, store.clock.now())]);
  return store.snapshot(async (snapshot) => {
    const jobs = await storedJobs(snapshot);
    const results = [...late, ...checkJobs(jobs), ...(await checkRuns(operatorsView(snapshot), jobs))];
    return results.length > 0 ? results : [["ok", `Nothing is late or has failed. Jobs and timers: ${jobs.length}.`]];
  });
}

function checkJobs(jobs: readonly Job[]): CheckResult[] {
  const failing = jobs.filter(({ failures }) => failures > 0).map(({ key }) => key.replace("\n", " "));
  if (failing.length === 0) return [];
  return [["warn", `Jobs that failed and will be retried: ${firstFew(failing)}. See the workers' logs.`]];
}

async function checkRuns(snapshot: Reader, jobs: readonly Job[]): Promise<CheckResult[]> {
  const keys = new Set(jobs.map(({ key, scope }) => key.slice(storeWideName(scope, "").length)));
  const stranded = (await runsInNeedOfJob(snapshot)).map(({ id }) => id).filter((id) => !keys.has(`run:${id}`));
  const failed = (await failedRoots(snapshot)).map(({ id }) => id);
  const undelivered = await countFailedDeliveries(snapshot);
  const results: CheckResult[] = [];
  if (stranded.length > 0)
    results.push(["fail", `Runs that no job will continue: ${firstFew(stranded)}. Use handraise resume.`]);
  const crashing = await crashingRuns(snapshot);
  if (crashing.length > 0)
    results.push(["warn", `Runs whose process keeps dying, the likeliest cause first: ${firstFew(crashing)}.`]);
  if (failed.length > 0)
    results.push(["warn", `Failed runs: ${firstFew(failed)}. Use handraise retry or handraise cancel.`]);
  if (undelivered > 0) results.push(["warn", `Failed deliveries: ${undelivered}. See handraise deliveries.`]);
  return results;
}

function firstFew(names: readonly string[]): string {
  return names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${names.length - 3} more` : "");
}
