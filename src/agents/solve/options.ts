import { parseDuration } from "../../base/duration.js";
import { checkNames, refuseUnknownKeys } from "../../base/options.js";
import { wordsOf } from "../../base/words.js";
import { createModel } from "../../models/model.js";
import { checkOptions } from "../../questions/check-options.js";
import { ASK_KEYS } from "../../questions/options/schema.js";
import { checkAgent } from "../agent-options.js";
import { invalidAgent } from "../tools.js";
import { type BriefOptions, NOT_FOR_BRIEFS, type SolveOptions } from "./types.js";

const CODE = "invalid_flow";
const OWN_OPTIONS = ["agent", "attempt", "output", "check", "minConfidence", "agree", "budget", "risks", "maxRounds"];
export const BRIEF_KEYS = ASK_KEYS.filter(
  (key): key is keyof BriefOptions => !NOT_FOR_BRIEFS.some((excluded) => excluded === key),
);
const KEYS = [...OWN_OPTIONS, "model", "sensitive", "learn", "allowUnsolved", ...BRIEF_KEYS];
const MOST_ATTEMPTS = 100;

/** Checks all that needs no store, so that mistakes show when the flow is defined. */
export function checkSolve(options: SolveOptions): void {
  refuseUnknownKeys(options, KEYS, "solve", CODE);
  const {
    agent,
    attempt,
    minConfidence = 0,
    agree = 1,
    budget = {},
    risks = [],
    maxRounds = 1,
    sensitive = [],
  } = options;
  if (agent && attempt) throw invalidAgent("solve takes an agent or an attempt function, not both.");
  if (agent) checkAgent(agent, "solve's agent");
  const [misplaced] = ["output", "outcomes", "lessons"].filter((key) => agent && key in agent);
  if (misplaced) throw invalidAgent(`solve's agent takes no ${misplaced}. Use solve's own output and learn.`);
  for (const [type, keys] of [
    ["function", ["attempt", "check"]],
    ["boolean", ["learn", "allowUnsolved"]],
  ] as const) {
    const wrong = keys.find((key) => ![type, "undefined"].includes(typeof options[key]));
    if (wrong) throw invalidAgent(`solve's ${wrong} must be a ${type}.`);
  }
  if (!(typeof minConfidence === "number" && minConfidence >= 0 && minConfidence <= 1)) {
    throw invalidAgent("solve's minConfidence must be a number from 0 to 1.");
  }
  refuseUnknownKeys(budget, ["attempts", "time", "tokens"], "solve's budget", CODE);
  checkCount(agree, "agree", 1, MOST_ATTEMPTS);
  checkCount(maxRounds, "maxRounds", 0, MOST_ATTEMPTS);
  checkCount(budget.attempts ?? agree, "budget.attempts", agree, MOST_ATTEMPTS);
  checkCount(budget.tokens ?? 1, "budget.tokens", 1, 1e9);
  if (budget.time !== undefined) parseDuration(budget.time, "solve's budget.time", CODE);
  const isRule = (rule: unknown): boolean =>
    typeof rule === "function" || rule instanceof RegExp || (typeof rule === "string" && wordsOf(rule).length > 0);
  if (!Array.isArray(risks) || !risks.every(isRule)) {
    throw invalidAgent("solve's risks must be a list of words, regular expressions and functions.");
  }
  if (options.model !== undefined) createModel(options.model);
  checkNames(sensitive, "solve's sensitive", CODE);
  checkOptions({ message: "", ...briefOptions(options) });
}

export function briefOptions(options: SolveOptions): BriefOptions {
  return Object.fromEntries(BRIEF_KEYS.flatMap((key) => (options[key] === undefined ? [] : [[key, options[key]]])));
}

function checkCount(value: number, name: string, least: number, most: number): void {
  if (Number.isInteger(value) && value >= least && value <= most) return;
  throw invalidAgent(`solve's ${name} must be a whole number from ${least} to ${most}.`);
}
