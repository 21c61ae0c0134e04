import { formatDuration } from "../base/duration.js";
import { oneLine } from "../base/printable.js";
import { quoted, renderValue } from "../channels/terminal/render.js";
import { whoDecided } from "../questions/decider.js";
import type { Question } from "../questions/types.js";
import type { HistoryEntry, Run } from "../runs/types.js";
import { table } from "./output.js";

export function shortId(id: string): string {
  return id.slice(0, 10);
}

export function age(time: string): string {
  return `${formatDuration(Math.max(1000, Date.now() - Date.parse(time)))} ago`;
}

export function describeRun({ id, flow, status, output, error, questions, steps, wakesAt, paused }: Run): string {
  const lines = [`Run ${id} of ${flow}: ${status}`];
  if (error) lines.push(`${error.step ?? "It"} failed (${error.code}): ${error.message}`);
  if (output !== null) lines.push(renderValue(output));
  for (const question of questions)
    lines.push(`Waiting for ${question.id} (${question.step}): ${oneLine(question.message, 80)}`);
  if (paused) lines.push("Its flow is paused.");
  if (wakesAt) lines.push(`It goes on at ${wakesAt}.`);
  if (status === "running") lines.push(`At: ${steps.map(({ step }) => step).join(", ")}`);
  return lines.join("\n");
}

export function describeResult({ id, status, decision, withdrawal }: Question): string {
  if (withdrawal) return `Question ${id} was withdrawn${withdrawal.reason ? `: ${withdrawal.reason}` : "."}`;
  if (!decision) return `Question ${id} ${status === "open" ? "is open" : "has expired"}.`;
  const who = whoDecided(decision);
  const lines = [
    `Question ${id} was ${decision.outcome === null ? "answered" : `decided as "${decision.outcome}"`} by ${who}.`,
  ];
  if (decision.text) lines.push(quoted(decision.text));
  if (decision.data !== null) lines.push("With the form:", quoted(decision.data));
  if (decision.edited !== null) lines.push("With the content changed to:", quoted(decision.edited));
  return lines.join("\n");
}

export function describeHistory(history: readonly HistoryEntry[]): string {
  const rows = history.map(({ at, type, step, questionId, actor, data }) => {
    const facts = Object.entries(data).filter(([key, value]) => value !== null && key !== "step");
    const detail = facts.map(([key, value]) => `${key}=${typeof value === "string" ? value : JSON.stringify(value)}`);
    return [at, type, step ?? (questionId ? shortId(questionId) : ""), actor ?? "", detail.join(" ")];
  });
  return table(["WHEN", "WHAT", "OF", "WHO", ""], rows, 100);
}
