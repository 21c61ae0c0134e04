// Scores suggested rules on made-up histories: npx tsx bench/suggestions.ts [FIRST SEED] [HOW MANY]
import { open } from "../src/index.js";
import { decideRefunds, type Random, type Refund, seeded, tryRules } from "../test/rules/histories.js";

interface History {
  isSafe(refund: Refund): boolean;
  /** Default: people approve what is safe, and toss a coin otherwise. */
  outcomeOf?(refund: Refund, random: Random): string | undefined;
  decisions?: number;
}

const small = ({ amount, reason }: Refund): boolean => amount < 180 && reason === "damaged";
const HISTORIES: Record<string, History> = {
  "A threshold and a category": { isSafe: small },
  "The same, in 300 decisions": { isSafe: small, decisions: 300 },
  "The same, with 2% of slips": {
    isSafe: small,
    outcomeOf: (refund, random) => (small(refund) ? (random() < 0.02 ? "rejected" : "approved") : undefined),
  },
  "The same, with 80% approved outside": {
    isSafe: small,
    outcomeOf: (refund, random) => (small(refund) || random() < 0.8 ? "approved" : "rejected"),
  },
  "Two thresholds and two categories": {
    isSafe: ({ amount, reason, ageInDays }) => amount < 250 && ageInDays < 60 && ["damaged", "late"].includes(reason),
  },
  "Two separate rules": { isSafe: (refund) => small(refund) || (refund.reason === "late" && refund.ageInDays > 30) },
  "A rule dropped in the last fifth": {
    isSafe: () => false,
    outcomeOf: (refund) => (small(refund) && refund.position < 640 ? "approved" : undefined),
  },
  "No rule, and 85% approved": {
    isSafe: () => false,
    outcomeOf: (_, random) => (random() < 0.85 ? "approved" : "rejected"),
  },
};

const [firstSeed = 1001, seeds = 20] = process.argv.slice(2).map(Number);
const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;
console.log(
  "| History | Got a rule | Safe cases covered | Allowed cases outside | Worst outside |\n|---|--:|--:|--:|--:|",
);
for (const [name, { isSafe, outcomeOf, decisions = 800 }] of Object.entries(HISTORIES)) {
  const results: Array<Awaited<ReturnType<typeof tryRules>>> = [];
  for (let seed = firstSeed; seed < firstSeed + seeds; seed++) {
    const [hub, random] = [await open({ store: ":memory:" }), seeded(seed)];
    await decideRefunds(hub, decisions, random, (refund) =>
      outcomeOf ? outcomeOf(refund, random) : isSafe(refund) ? "approved" : undefined,
    );
    await hub.rules.set((await hub.rules.suggest()).map(({ rule }) => rule));
    results.push(await tryRules(hub, 1000, random, isSafe));
    await hub.close();
  }
  const mean = (key: "coverage" | "outside"): string =>
    percent(results.reduce((sum, one) => sum + one[key], 0) / seeds);
  const worst = percent(Math.max(...results.map(({ outside }) => outside)));
  const ruled = results.filter(({ allowed }) => allowed > 0).length;
  console.log(`| ${name} | ${ruled} of ${seeds} | ${mean("coverage")} | ${mean("outside")} | ${worst} |`);
}
