import type { Reader } from "../../store/contract.js";
import { loadState, loadVersion, NO_RULES } from "../rule-table.js";
import type { AutomaticSource, OversightStatus, RuleRecord } from "../types.js";
import { countByRule, countBySource, countChecks } from "./decision-table.js";
import { isDisputed } from "./recorder.js";

export const SOURCES: readonly AutomaticSource[] = ["rule", "grant", "autopilot", "default"];

export async function readStatus(reader: Reader): Promise<OversightStatus> {
  const [{ version, paused }, counts] = await Promise.all([loadState(reader), countBySource(reader)]);
  const sources = SOURCES.map((source) => {
    const own = counts.filter((row) => row.source === source);
    const marked = (verdict: string): number => sum(own.filter((row) => row.verdict === verdict));
    return { source, decided: sum(own), right: marked("right"), wrong: marked("wrong") };
  });
  // Before a deadline decides, people have already been asked.
  const interruptionsSaved = sum(counts.filter(({ source }) => source !== "default"));
  return { paused, interruptionsSaved, sources, rules: await ruleRecords(reader, version) };
}

async function ruleRecords(reader: Reader, version: number): Promise<RuleRecord[]> {
  const [{ rules, since } = NO_RULES, decisions, checks] = await Promise.all([
    loadVersion(reader, version),
    countByRule(reader),
    countChecks(reader),
  ]);
  const records: RuleRecord[] = [];
  for (const [index, { name, action }] of rules.entries()) {
    if (action === "ask") continue;
    const from = since[index] ?? version;
    const own = checks.filter((row) => row.rule === name && row.version >= from);
    const disagreed = sum(own.filter(({ agreed }) => !agreed));
    records.push({
      rule: name,
      action,
      decided: sum(decisions.filter((row) => row.decider === name && (row.version ?? 0) >= from)),
      checked: sum(own),
      disagreed,
      disputed: disagreed > 0 && (await isDisputed(reader, name, from)),
    });
  }
  return records;
}

function sum(rows: ReadonlyArray<{ n: number }>): number {
  return rows.reduce((total, { n }) => total + n, 0);
}
