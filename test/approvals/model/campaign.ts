import fc from "fast-check";
import { openStage } from "./driver.js";
import { type History, violationsIn } from "./guarantee.js";
import * as policyDriver from "./policy/driver.js";
import * as policyGuarantee from "./policy/guarantee.js";
import * as policySequences from "./policy/sequences.js";
import { sequences } from "./sequences.js";

/** After this many sequences a new store is taken, so that a long campaign does not slow down or fill the memory. */
const PER_STORE = 2000;

/** What led up to an approval. A campaign that reached none of a kind has shown nothing about it. */
function traitsOf({ approvedBy, askings, facts, ran }: History): string[] {
  if (approvedBy === null) return [];
  const votes = facts.filter((fact) => fact.type === "answered");
  const traits = {
    approved: true,
    [`by ${approvedBy}`]: true,
    "under an alias": votes.some(({ alias }) => alias !== "id"),
    "after a doubt": facts.some((fact) => "means" in fact && fact.means === "doubt"),
    "after a comment": facts.some(({ type }) => type === "commented"),
    "after a hand-over": facts.some(({ type }) => type === "handed over"),
    "after leave": facts.some(({ type }) => type === "left"),
    "after a deactivation": facts.some(({ type }) => type === "deactivated"),
    "with a barred requester": askings[0].requester !== undefined,
    "with an edit": ran[0] !== askings[0].amount,
    "with a reused key": askings.length > 1,
  };
  return Object.keys(traits).filter((name) => traits[name]);
}

/** One question and all that people do with it; and many questions under rules and grants. */
export const MODELS = {
  question: { sequences, openStage, violationsIn, traitsOf },
  policy: { ...policySequences, ...policyDriver, ...policyGuarantee },
};
export type Model = (typeof MODELS)[keyof typeof MODELS];

/** Plays random sequences until one breaks the guarantee. `failure` then describes the shortest like it that does. */
export async function checkSequences(model: Model, options: { count: number; seed: number; newStore(): string }) {
  const { sequences, openStage, violationsIn, traitsOf } = model;
  const reached: Record<string, number> = {};
  let stage = await openStage(options.newStore());
  let played = 0;
  const holds = fc.asyncProperty(sequences, async (sequence) => {
    if (++played % PER_STORE === 0) {
      await stage.close();
      stage = await openStage(options.newStore());
    }
    const history = await stage.play(sequence);
    fc.pre(history !== undefined);
    for (const trait of traitsOf(history)) reached[trait] = (reached[trait] ?? 0) + 1;
    const violations = violationsIn(history);
    if (violations.length > 0) throw new Error(`${violations.join("; ")}\n${JSON.stringify(history)}`);
  });
  const result = await fc.check(holds, { numRuns: options.count, seed: options.seed }).finally(() => stage.close());
  const failure = result.failed ? `${fc.defaultReportMessage(result)}\n${result.errorInstance}` : undefined;
  return { sequences: result.numRuns, skipped: result.numSkips, reached, failure };
}
