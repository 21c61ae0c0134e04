// Recall among 10,000 lessons of one kind: npx tsx bench/recall.ts [--lessons N] [--store URL] [--local] [--cpu]
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { type EmbedderRef, open } from "../src/index.js";
import { percentile } from "./figures.js";
import { random } from "./random.js";

const TARGET_MS = 50;
const RECALLS = 100;
const VOCABULARY = 5000;
const DRAFT_WORDS = 300;
const DIMENSIONS = 384;

const { values } = parseArgs({
  options: {
    lessons: { type: "string", default: "10000" },
    store: { type: "string" },
    local: { type: "boolean" },
    cpu: { type: "boolean" },
  },
});

/** With --cpu, the processor time of all the process's threads, which other work on the machine disturbs less. */
function now(): number {
  const { user, system } = process.cpuUsage();
  return values.cpu ? (user + system) / 1000 : performance.now();
}

/** Words fall off in frequency as in real text, so that the common ones match most lessons. */
function text(words: number): string {
  return Array.from({ length: words }, () => `w${Math.floor(VOCABULARY ** random()).toString(36)}x`).join(" ");
}

/** Answers at once, so that what is timed is Handraise and not a model. */
const instantEmbedder: EmbedderRef = {
  specificationVersion: "v3",
  provider: "bench",
  modelId: "random",
  maxEmbeddingsPerCall: undefined,
  supportsParallelCalls: true,
  doEmbed: async ({ values: texts }) => ({
    embeddings: texts.map(() => Array.from({ length: DIMENSIONS }, () => random() - 0.5)),
    warnings: [],
  }),
};

const folder = mkdtempSync(join(tmpdir(), "recall-"));
const store = values.store ?? join(folder, "bench.db");
const kind = `bench-${Date.now()}`;

async function timeRecalls(embedder: EmbedderRef | undefined, count: number): Promise<number[]> {
  const hub = await open({ store, embedder });
  const times: number[] = [];
  for (let index = 0; index < count; index++) {
    const query = text(DRAFT_WORDS);
    const start = now();
    const lessons = await hub.lessons.recall({ kind, query });
    times.push(now() - start);
    if (lessons.length !== 10) throw new Error(`Recalled ${lessons.length} lessons, not 10.`);
  }
  await hub.close();
  return times;
}

async function measure(name: string, embedder?: EmbedderRef): Promise<void> {
  // Vectors are computed once and stored, which is not part of a recall.
  if (embedder) await timeRecalls(embedder, 1);
  const [first = 0, ...rest] = await timeRecalls(embedder, RECALLS + 1);
  const at = (share: number): number => percentile(rest, share);
  const figures = `median ${at(0.5).toFixed(1)} ms, 95th percentile ${at(0.95).toFixed(1)} ms`;
  console.log(`${name}: ${figures}, first in a new hub ${first.toFixed(0)} ms`);
  if (embedder !== "local" && at(0.95) > TARGET_MS) {
    console.log(`  over the target of ${TARGET_MS} ms`);
    process.exitCode = 1;
  }
}

try {
  const hub = await open({ store });
  for (let left = Number(values.lessons); left > 0; left -= 100) {
    await Promise.all(Array.from({ length: Math.min(left, 100) }, () => hub.lessons.add({ kind, text: text(14) })));
  }
  await hub.close();
  console.log(`${values.lessons} lessons, drafts of ${DRAFT_WORDS} words, ${cpus().length} x ${cpus()[0]?.model}`);
  await measure("full text");
  await measure("embeddings, without the embedder's own time", instantEmbedder);
  if (values.local) await measure("embeddings, with all-MiniLM-L6-v2", "local");
} finally {
  rmSync(folder, { recursive: true });
}
