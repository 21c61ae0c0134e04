// npm run soak -- [--suite faults|approvals] [--only sqlite|postgres] [--seed 1]
//                 [--runs 10000] [--kills 1000] [--sequences 100000]
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { build } from "esbuild";
import { soakApprovals } from "../approvals/model/soak.js";
import { startPair } from "../support/postgres-pair.js";
import { outagesOf, runCampaign } from "./campaign.js";
import { begunOnWaking, type Evidence, findViolations, takeoverTimes } from "./checker.js";
import { WORKER } from "./fleet.js";

const DATABASES = ["sqlite", "postgres"];
const SUITES = ["faults", "approvals"];
const { values } = parseArgs({
  options: {
    suite: { type: "string" },
    sequences: { type: "string", default: "100000" },
    only: { type: "string" },
    runs: { type: "string", default: "10000" },
    kills: { type: "string", default: "1000" },
    seed: { type: "string", default: "1" },
  },
});
const [runs, kills, sequences, seed] = [values.runs, values.kills, values.sequences, values.seed].map(Number);
if (
  ![runs, kills, sequences, seed].every((value) => Number.isInteger(value) && value > 0) ||
  !DATABASES.includes(values.only ?? "sqlite") ||
  !SUITES.includes(values.suite ?? "faults")
) {
  console.error(
    "--runs, --kills, --sequences and --seed take whole numbers, --only takes sqlite or postgres, and --suite faults or approvals.",
  );
  process.exit(2);
}

function spreadOf(times: readonly number[]) {
  const sorted = times.toSorted((a, b) => a - b);
  const at = (share: number) => sorted[Math.floor(sorted.length * share)];
  return { count: sorted.length, median: at(0.5), p99: at(0.99), longest: sorted.at(-1) };
}

function figures(evidence: Evidence) {
  const { runs, told, ledger, questions, audit } = evidence;
  const count = <Item>(items: readonly Item[], test: (item: Item) => unknown) => items.filter(test).length;
  const effects = ledger.filter(({ type }) => type === "effect");
  const takeovers = takeoverTimes(evidence);
  return {
    runs: runs.length,
    kills: count(ledger, ({ signal, point }) => signal === "SIGKILL" && point !== "poison"),
    killsByPoison: count(ledger, ({ point }) => point === "poison"),
    messagesThatHung: count(ledger, ({ type }) => type === "hang"),
    killsAtNamedPoints: count(
      ledger,
      ({ signal, point }) => signal === "SIGKILL" && point !== "random" && point !== "poison",
    ),
    freezes: count(ledger, ({ signal }) => signal === "SIGSTOP"),
    answersAcknowledged: count(told, ({ what }) => what === "decided"),
    answersRefusedAsLate: count(told, ({ what }) => what === "refused"),
    decidedByDeadline: count(questions, ({ decision }) => decision?.source === "default"),
    cancelled: count(runs, ({ status }) => status === "cancelled"),
    takeovers: count(audit, ({ type }) => type === "run.recovered"),
    stepExecutions: effects.length,
    repeatedExecutions: effects.length - new Set(effects.map(({ run, step }) => `${run} ${step}`)).size,
    begunOnWaking: begunOnWaking(ledger).size,
    takeoverMs: spreadOf(takeovers.all),
    takeoverAfterOneFailureMs: spreadOf(takeovers.afterOneFailure),
  };
}

/** Most of a soak goes into starting workers, and a bundle starts in a third of the time. */
async function bundleWorker(folder: string) {
  await build({
    entryPoints: [WORKER],
    outdir: folder,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    splitting: true,
    minifyWhitespace: true,
    platform: "node",
    format: "esm",
    external: ["pg-native", "@huggingface/transformers", "tsx", "typescript"],
    banner: {
      js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
    },
    logLevel: "error",
  });
  symlinkSync(fileURLToPath(new URL("../../node_modules", import.meta.url)), join(folder, "node_modules"));
  return join(folder, "worker.mjs");
}

const databasesFor = (suite: string) =>
  suite === (values.suite ?? suite) ? DATABASES.filter((name) => name === (values.only ?? name)) : [];

for (const database of databasesFor("approvals")) {
  // A sequence costs several times as much on PostgreSQL, which gets a tenth of them, and others than SQLite's.
  const tenth = Math.floor(sequences / 10);
  const count = values.only ? sequences : database === "postgres" ? tenth : sequences - tenth;
  if (count > 0 && !(await soakApprovals(database, count, seed + DATABASES.indexOf(database)))) process.exitCode = 1;
}

for (const database of databasesFor("faults")) {
  const folder = mkdtempSync(join(tmpdir(), "handraise-soak-"));
  const server = database === "postgres" ? await startPair({ fsync: true }) : undefined;
  const [crashes, failovers] = server ? [Math.ceil(kills / 100), Math.ceil(kills / 200)] : [0, 0];
  const began = performance.now();
  const evidence = await runCampaign({
    store: server?.url ?? join(folder, "store.db"),
    folder,
    program: await bundleWorker(join(folder, "worker")),
    seed,
    runs,
    kills,
    freezes: Math.ceil(kills / 33),
    poison: true,
    outages: server ? outagesOf(server, crashes, failovers) : [],
    onProgress: (done, started) => done % 50 === 0 && console.error(`${database}: ${done} kills, ${started} runs`),
  }).finally(() => server?.remove());
  const violations = findViolations(evidence);
  const seconds = Math.round((performance.now() - began) / 1000);
  const summary = { database, seed, seconds, ...figures(evidence), crashes, failovers };
  console.log(JSON.stringify({ ...summary, violations: violations.length }, null, 2));
  for (const { kind, detail } of violations.slice(0, 50)) console.log(`${kind}: ${detail}`);
  if (violations.length === 0) rmSync(folder, { recursive: true });
  else {
    console.log(`The ledger is kept in ${folder}.`);
    process.exitCode = 1;
  }
}
