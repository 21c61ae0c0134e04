// Ranking 1,000 people over 100,000 records: npx tsx bench/ranking.ts [--people N] [--records N] [--store URL]
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { type Hub, open } from "../dist/index.js";
import { percentile, timed } from "./figures.js";
import { random } from "./random.js";

const TARGET_MS = 20;
const RANKINGS = 200;
const YEAR_MS = 365 * 86_400_000;

const { values } = parseArgs({
  options: {
    people: { type: "string", default: "1000" },
    records: { type: "string", default: "100000" },
    store: { type: "string" },
    fill: { type: "boolean" },
  },
});
const [people, records] = [Number(values.people), Number(values.records)];

/** Names fall off in frequency as words do in real text, so that the common ones match most records. */
function pick(prefix: string, among: number): string {
  return `${prefix}${Math.floor(among ** random()).toString(36)}x`;
}

function subject(): { message: string; topic: string; tags: string[] } {
  const message = Array.from({ length: 20 }, () => pick("w", 20_000)).join(" ");
  return { message, topic: pick("topic", 50), tags: [pick("tag", 500), pick("tag", 500), pick("tag", 500)] };
}

function work(): { person: string; correct: boolean; at: Date } & ReturnType<typeof subject> {
  const at = new Date(Date.now() - random() * YEAR_MS);
  return { ...subject(), person: `p${Math.floor(random() * people)}`, correct: random() < 0.8, at };
}

async function fill(hub: Hub): Promise<void> {
  const roster = Array.from({ length: people }, (_, index) => ({
    id: `p${index}`,
    skills: [pick("topic", 50), pick("topic", 50)],
  }));
  await hub.people.import(JSON.stringify(roster));
  for (let left = records; left > 0; left -= 5000)
    await hub.people.record(Array.from({ length: Math.min(left, 5000) }, work));
}

async function measure(hub: Hub): Promise<void> {
  console.log(`${people} people, ${records} records, ${cpus().length} x ${cpus()[0]?.model}`);
  console.log(
    `first ranking, which reads the record: ${(await timed(() => hub.people.rank(subject()))).toFixed(0)} ms`,
  );

  // Older texts are indexed in the background, and the later rankings are to search them all.
  await setTimeout(records / 15);
  const times: number[] = [];
  const before = process.cpuUsage();
  for (let turn = 0; turn < RANKINGS; turn++) {
    // Each ranking has a new record to take in first, as it would in use.
    await hub.people.record(work());
    const asked = subject();
    times.push(await timed(() => hub.people.rank(asked)));
  }
  const [median = 0, p95 = 0] = [0.5, 0.95].map((share) => percentile(times, share));
  console.log(
    `each later one: median ${median.toFixed(1)} ms, p95 ${p95.toFixed(1)} ms (target: under ${TARGET_MS} ms)`,
  );
  const { user, system } = process.cpuUsage(before);
  console.log(`processor time, with the new record: mean ${((user + system) / 1000 / RANKINGS).toFixed(1)} ms`);
  if (median >= TARGET_MS) process.exitCode = 1;
}

const folder = mkdtempSync(join(tmpdir(), "handraise-bench-"));
const store = values.store ?? join(folder, "ranking.db");
const sizes = ["--people", values.people, "--records", values.records];
// Another process fills the store, so that the first ranking is a new process's.
const filling = [...process.execArgv, fileURLToPath(import.meta.url), "--fill", "--store", store, ...sizes];
if (!values.fill) execFileSync(process.execPath, filling, { stdio: "inherit" });
const hub = await open({ store });
try {
  await (values.fill ? fill(hub) : measure(hub));
} finally {
  await hub.close();
  rmSync(folder, { recursive: true });
}
