// npm run bench -- [--quick] [--json] [--million] [--only sqlite,postgres,waiting,reviseLoop,startUp]
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { inspect, parseArgs } from "node:util";
import pg from "pg";
import { startPostgres } from "../test/support/postgres-server.js";
import { type Comparison, compare, type Plan } from "./cycle/compare.js";
import { reviseLoop } from "./revise-loop.js";
import { startUp } from "./start-up.js";
import { waitingRuns } from "./waiting/scale.js";

const { values: flags } = parseArgs({
  options: {
    quick: { type: "boolean" },
    json: { type: "boolean" },
    million: { type: "boolean" },
    only: { type: "string" },
  },
});
const plan: Plan = flags.quick
  ? { rounds: 3, warmUpMs: 2000, windowMs: 1000 }
  : { rounds: 5, warmUpMs: 4000, windowMs: 2000 };
const folder = mkdtempSync(join(tmpdir(), "handraise-bench-"));
let stores = 0;

async function newFile(): Promise<string> {
  return join(folder, `${++stores}.db`);
}

async function onPostgres(): Promise<Comparison> {
  const server = await startPostgres({ fsync: true });
  const admin = new pg.Client(server.url);
  await admin.connect();
  try {
    return await compare(["langgraph", "dbos"], plan, async () => {
      await admin.query(`CREATE DATABASE bench_${++stores}`);
      return server.url.replace(/\w+$/, `bench_${stores}`);
    });
  } finally {
    await admin.end();
    await server.remove();
  }
}

const parts: Record<string, () => Promise<unknown>> = {
  sqlite: () => compare(["langgraph"], plan, newFile),
  postgres: onPostgres,
  waiting: () => waitingRuns([10_000, flags.million ? 1_000_000 : 100_000], newFile),
  reviseLoop: () => reviseLoop(newFile),
  startUp: async () => startUp(await newFile(), 9),
};

const results: Record<string, unknown> = {
  machine: `${availableParallelism()} x ${cpus()[0]?.model}, Node ${process.version}`,
};
try {
  for (const name of flags.only?.split(",") ?? (flags.quick ? ["sqlite"] : Object.keys(parts))) {
    const measure = parts[name];
    if (!measure) throw new Error(`--only takes some of: ${Object.keys(parts).join(", ")}`);
    console.error(`Measuring ${name}...`);
    results[name] = await measure();
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}
console.log(flags.json ? JSON.stringify(results) : inspect(results, { depth: null, breakLength: 120, compact: 2 }));
