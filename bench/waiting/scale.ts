import { execFile } from "node:child_process";
import { statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { open } from "../../dist/index.js";
import { newDraft } from "../cycle/contender.js";
import { inputsFor, review } from "../cycle/handraise.js";
import { median, rounded } from "../figures.js";

const PROBES = 5;
const RESUMED_PER_PROBE = 60;

type Figures = Record<string, number>;

/** Gives the ids of questions spread evenly over the store. */
async function park(store: string, count: number): Promise<string[]> {
  const hub = await open({ store, flows: [review] });
  const every = Math.floor(count / (PROBES * RESUMED_PER_PROBE));
  const sample: string[] = [];
  let started = 0;
  const loop = async (): Promise<void> => {
    while (started < count) {
      const isSampled = ++started % every === 0;
      const { questions } = await hub.start(review, inputsFor(newDraft()));
      if (isSampled) sample.push(questions[0]?.id ?? "");
    }
  };
  await Promise.all(Array.from({ length: 200 }, loop));
  await hub.close();
  return sample;
}

async function probe(store: string, ids: string[]): Promise<Figures> {
  const script = fileURLToPath(new URL("probe.ts", import.meta.url));
  return JSON.parse((await promisify(execFile)(process.execPath, [...process.execArgv, script, store, ...ids])).stdout);
}

/** Figures for each number of waiting runs, and the last number's over the first's. */
export async function waitingRuns(counts: number[], newStore: () => Promise<string>): Promise<Record<string, Figures>> {
  const stores = [];
  for (const count of counts) {
    const store = await newStore();
    const ids = await park(store, count);
    stores.push({ count, store, ids, bytesPerRun: statSync(store).size / count, probes: [] as Figures[] });
  }
  for (let turn = 0; turn < PROBES; turn++) {
    for (const { store, ids, probes } of stores)
      probes.push(
        await probe(
          store,
          ids.filter((_, index) => index % PROBES === turn),
        ),
      );
  }
  const each = (like: Figures, value: (name: string) => number): Figures =>
    Object.fromEntries(Object.keys(like).map((name) => [name, rounded(value(name))]));
  const results = stores.map(
    ({ bytesPerRun, probes }): Figures => ({
      ...each(probes[0] ?? {}, (name) => median(probes.map((figures) => figures[name] ?? 0))),
      bytesPerRun: Math.round(bytesPerRun),
    }),
  );
  const [first = {}, last = {}] = [results[0], results.at(-1)];
  const ratio = each(first, (name) => (last[name] ?? 0) / (first[name] ?? 1));
  return { ...Object.fromEntries(counts.map((count, index) => [count, results[index]])), ratio };
}
