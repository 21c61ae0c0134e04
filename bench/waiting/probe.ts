// A new process on a store of waiting runs. It gets the store and some question ids, and prints what it measured.
import { setTimeout as delay } from "node:timers/promises";
import { open } from "../../dist/index.js";
import { review } from "../cycle/handraise.js";
import { median, timed } from "../figures.js";

const IDLE_MS = 3000;
const [store, ...ids] = process.argv.slice(2);

const start = performance.now();
const hub = await open({ store, flows: [review] });
await hub.idle();
const startUpMs = performance.now() - start;

const pages: number[] = [];
for (let repeat = 0; repeat < 50; repeat++) pages.push(await timed(() => hub.questions.list({ limit: 50 })));

const resumes: number[] = [];
for (const id of ids) {
  const resume = async (): Promise<void> => {
    const { question } = await hub.answer(id, { by: "p1", outcome: "approved" });
    if ((await hub.runs.wait(question.runId ?? "")).status !== "completed") throw new Error("A run did not complete.");
  };
  resumes.push(await timed(resume));
}

await delay(1000);
const before = process.cpuUsage();
await delay(IDLE_MS);
const { user, system } = process.cpuUsage(before);
const memoryMb = process.memoryUsage.rss() / 1e6;
await hub.close();
const idleCpuPercent = (user + system) / (10 * IDLE_MS);
console.log(
  JSON.stringify({ startUpMs, firstPageMs: median(pages), resumeMs: median(resumes), memoryMb, idleCpuPercent }),
);
