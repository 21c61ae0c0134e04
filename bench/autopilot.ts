// Replays labelled texts through a cold autopilot: npx tsx bench/autopilot.ts FILE.jsonl [EMBEDDER]
// Each line is {"text", "label"}. A scripted person answers what stays open, and no other label is revealed.
import { readFileSync } from "node:fs";
import { open } from "../src/index.js";

const [file, embedder] = process.argv.slice(2);
if (file === undefined) throw new Error("Usage: npx tsx bench/autopilot.ts FILE.jsonl [EMBEDDER]");
const lines = readFileSync(file, "utf8").trim().split("\n");
const rows: Array<{ text: string; label: string }> = lines.map((line) => JSON.parse(line));
const outcomes = [...new Set(rows.map(({ label }) => label))];

const hub = await open({ store: ":memory:", embedder });
const results: Array<"asked" | "right" | "wrong"> = [];
for (const { text, label } of rows) {
  const question = { message: "What is this about?", content: text, kind: "topic", outcomes };
  const { id, decision } = await hub.ask({ ...question, autopilot: { maxError: 0.05 } });
  if (!decision) await hub.answer(id, { by: "script", outcome: label });
  results.push(!decision ? "asked" : decision.outcome === label ? "right" : "wrong");
  if (results.length % 1000 === 0 || results.length === rows.length) report();
}
await hub.close();

function report(): void {
  const count = (among: typeof results, wanted: string): number => among.filter((result) => result === wanted).length;
  const percent = (part: number, whole: number): string => `${((100 * part) / (whole || 1)).toFixed(1)}%`;
  const error = (among: typeof results): string => percent(count(among, "wrong"), among.length - count(among, "asked"));
  const recent = results.slice(-3000);
  console.log(
    `${results.length} questions: running error ${error(results)}.`,
    `In the last ${recent.length}: asked ${percent(count(recent, "asked"), recent.length)}, error ${error(recent)}`,
  );
}
