// npm run bench -- [--quick] [--json] [--million] [--only sqlite,postgres,networked,waiting,reviseLoop,rules,startUp,hook]
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { compare } from "./cycle/compare.js";
import type { Plan } from "./cycle/lanes.js";
import { hookCost } from "./hook.js";
import { networked } from "./networked/networked.js";
import { withPostgres } from "./postgres.js";
import { reviseLoop } from "./revise-loop.js";
import { ruleCost } from "./rules.js";
import { startUp } from "./start-up.js";
import { type Results, tablesOf } from "./tables.js";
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
  : { rounds: 5, warmUpMs: 4000, windowMs: 1500 };
const folder = mkdtempSync(join(tmpdir(), "handraise-bench-"));
let stores = 0;

async function newFile(): Promise<string> {
  return join(folder, `${++stores}.db`);
}

const parts: Record<string, () => Promise<unknown>> = {
  sqlite: () => compare(["langgraph"], plan, newFile),
  postgres: () => withPostgres({}, (newDatabase) => compare(["dbos", "langgraph"], plan, newDatabase)),
  // A cycle takes long here, so the rounds are fewer and longer.
  networked: () => networked({ ...plan, rounds: 3, windowMs: (4 / 3) * plan.windowMs }),
  waiting: () => waitingRuns([10_000, flags.million ? 1_000_000 : 100_000], newFile),
  reviseLoop: () => reviseLoop(newFile),
  rules: () => ruleCost(newFile, flags.quick ? 7 : 21),
  hook: async () => hookCost(await newFile(), 21),
  startUp: async () => startUp(await newFile(), 9),
};

const results: Results = {
  machine: `${availableParallelism()} x ${cpus()[0]?.model}, Node ${process.version}`,
};
try {
  for (const name of flags.only?.split(",") ?? (flags.quick ? ["sqlite"] : Object.keys(parts))) {
    const measure = parts[name];
    if (!measure) throw new Error(`--only takes some of: ${Object.keys(parts).join(", ")}`);
    console.error(`Measuring ${name}...`);
    Object.assign(results, { [name]: await measure() });
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}
console.log(flags.json ? JSON.stringify(results) : tablesOf(results));
