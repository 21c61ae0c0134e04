import type { Hub } from "../../src/index.js";
import { QUESTION } from "./support.js";

export type Refund = ReturnType<typeof refundOf>;
export type Random = () => number;

/** The same sequence for the same seed. */
export function seeded(seed: number): Random {
  let state = (seed * 2_654_435_761) % 2_147_483_647;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

export function refundOf(random: Random, index: number) {
  const pick = (values: string[]) => values[Math.floor(random() * values.length)];
  return {
    amount: Math.round(random() * 40_000) / 100,
    reason: pick(["damaged", "late", "unwanted", "other"]),
    region: pick(["north", "south", "west"]),
    ageInDays: Math.floor(random() * 90),
    customer: `c${Math.floor(random() * 12)}`,
    position: index,
  };
}

/** Asks and answers made-up refunds. `outcomeOf` gives undefined where people toss a coin. */
export async function decideRefunds(
  hub: Hub,
  count: number,
  random: Random,
  outcomeOf: (refund: Refund) => string | undefined,
  options: object = {},
) {
  const refunds = Array.from({ length: count }, (_, index) => refundOf(random, index));
  const questions = await Promise.all(
    refunds.map((content) => hub.ask({ ...QUESTION, kind: "refund", content, ...options })),
  );
  const outcomes = refunds.map((refund) => outcomeOf(refund) ?? (random() < 0.5 ? "approved" : "rejected"));
  await Promise.all(
    questions.map(
      ({ id, status }, index) => status === "open" && hub.answer(id, { by: "p1", outcome: outcomes[index] }),
    ),
  );
}

/** What the rules in force make of new refunds, beside what is really safe. */
export async function tryRules(hub: Hub, count: number, random: Random, isSafe: (refund: Refund) => boolean) {
  let [safe, covered, allowed] = [0, 0, 0];
  for (let index = 0; index < count; index++) {
    const content = refundOf(random, index);
    const isAllowed = (await hub.rules.test({ kind: "refund", content })).action === "allow";
    safe += Number(isSafe(content));
    allowed += Number(isAllowed);
    covered += Number(isAllowed && isSafe(content));
  }
  return { coverage: covered / (safe || 1), outside: (allowed - covered) / (allowed || 1), allowed };
}
