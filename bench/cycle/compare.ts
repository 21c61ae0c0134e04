import { rounded, type Spread, spreadOf } from "../figures.js";
import { IN_FLIGHT, type Plan, warmUpFor, withLanes } from "./lanes.js";

export const BARE = "handraise";
export const FULL = "handraise-full";

const MODES = { sequential: 1, concurrent: IN_FLIGHT };
export type Mode = keyof typeof MODES;
export type Rates<Modes extends Mode = Mode> = Record<string, Record<Modes, Spread>>;

export interface Comparison {
  /** The bare cycle's median over that of the faster peer. */
  sequentialRatio: number;
  concurrentRatio: number;
  /** How many bare cycles take the time of a full one, with 50 in flight. */
  fullCycleCost: number;
  cyclesPerSecond: Rates;
}

/** Each system has a process of its own, and they take turns, so that a slow moment of the machine falls on all. */
export function takeTurns<Modes extends Mode>(
  names: readonly string[],
  modes: readonly Modes[],
  plan: Plan,
  newStore: () => Promise<string>,
): Promise<Rates<Modes>> {
  return withLanes(names, async (lanes) => {
    const samples: Array<{ name: string; mode: Mode; rate: number }> = [];
    for (let round = 0; round < plan.rounds; round++) {
      for (const lane of lanes) {
        const share = lane.name === "floor" ? 0.25 : 1;
        await lane.open(await newStore());
        await lane.rate(IN_FLIGHT, share * warmUpFor(plan, round));
        for (const mode of modes) {
          samples.push({ name: lane.name, mode, rate: await lane.rate(MODES[mode], share * plan.windowMs) });
        }
        await lane.close();
      }
    }
    const spread = (name: string, mode: Mode): Spread =>
      spreadOf(samples.filter((sample) => sample.name === name && sample.mode === mode).map(({ rate }) => rate));
    const rates = names.map((name) => [name, Object.fromEntries(modes.map((mode) => [mode, spread(name, mode)]))]);
    return Object.fromEntries(rates);
  });
}

/** One system's median over that of the fastest of the others. */
export function ratioOf<Modes extends Mode>(rates: Rates<Modes>, mode: Modes, name: string, others: string[]): number {
  const medianOf = (system: string): number => rates[system]?.[mode].median ?? Number.NaN;
  return rounded(medianOf(name) / Math.max(...others.map(medianOf)));
}

export async function compare(peers: string[], plan: Plan, newStore: () => Promise<string>): Promise<Comparison> {
  const rates = await takeTurns([FULL, BARE, ...peers, "floor"], ["sequential", "concurrent"], plan, newStore);
  return {
    sequentialRatio: ratioOf(rates, "sequential", BARE, peers),
    concurrentRatio: ratioOf(rates, "concurrent", BARE, peers),
    fullCycleCost: ratioOf(rates, "concurrent", BARE, [FULL]),
    cyclesPerSecond: rates,
  };
}
