import type { Field, Value, Values } from "./fields.js";

/** One decision by people, and whether it is the one that the rule being fitted would make. */
export interface Example {
  readonly values: Values;
  readonly agrees: boolean;
}

export type Comparison =
  | { readonly path: string; readonly operator: "<=" | ">="; readonly bound: number }
  | { readonly path: string; readonly operator: "in"; readonly values: readonly Value[] };

/** A comparison whose bound or values are still to be chosen. */
type Slot = Pick<Comparison, "path" | "operator">;

/** The examples that share one value of a field. */
interface Group {
  readonly value: Value;
  agreeing: number;
  size: number;
}

/** What an example adds to a condition that matches it: the log-likelihood ratio of "people follow this" to "they do not". */
interface Weights {
  readonly agreeing: number;
  readonly other: number;
}

const MOST_COMPARISONS = 3;
const BEAM_WIDTH = 3;
/** How often people who follow a rule are taken to agree with it. */
const FOLLOWED = 0.985;
/** In the units of `Weights`. Among the many comparisons that are tried, one would gain about this much by chance. */
const COST_OF_COMPARISON = 4;
/** In the same units: the evidence that each category needs, and how far a bound stays inside its best fit. */
const MARGIN = 3;

export function matches(condition: readonly Comparison[], values: Values): boolean {
  return condition.every((comparison) => {
    const value = values.get(comparison.path);
    if (comparison.operator === "in") return value !== undefined && comparison.values.includes(value);
    if (typeof value !== "number") return false;
    return comparison.operator === "<=" ? value <= comparison.bound : value >= comparison.bound;
  });
}

/**
 * The few comparisons under which people most clearly agree. A beam search by information gain proposes which to make,
 * since one of them alone seldom isolates anything. Each proposal's bounds are then set together.
 */
export function fitCondition(examples: readonly Example[], fields: readonly Field[]): Comparison[] | undefined {
  const usual = Math.min(0.9, Math.max(0.5, examples.filter(({ agrees }) => agrees).length / examples.length));
  const weights = { agreeing: Math.log(FOLLOWED / usual), other: Math.log((1 - FOLLOWED) / (1 - usual)) };
  const slots = fields.flatMap(({ path, type }) =>
    (type === "number" ? (["<=", ">="] as const) : (["in"] as const)).map((operator) => ({ path, operator })),
  );
  const proposals: Comparison[][] = [[]];
  for (let beam = [{ condition: [] as Comparison[], gain: 0 }], size = 0; size < MOST_COMPARISONS; size++) {
    beam = beam
      .flatMap(({ condition, gain }) => {
        const inside = examples.filter(({ values }) => matches(condition, values));
        return slots
          .filter((slot) => !condition.some(({ path, operator }) => path === slot.path && operator === slot.operator))
          .flatMap((slot) => mostInformative(slot, inside) ?? [])
          .map((split) => ({ condition: [...condition, split.comparison], gain: gain + split.gain }));
      })
      .sort((a, b) => b.gain - a.gain)
      .slice(0, BEAM_WIDTH);
    proposals.push(...beam.map(({ condition }) => condition));
  }
  const [best] = proposals
    .map((condition) => refit(refit(condition, examples, weights, 0), examples, weights, 0))
    .map((condition) => ({ condition, score: scoreOf(condition, examples, weights) }))
    .sort((a, b) => b.score - a.score);
  return best && best.score > 0 ? refit(best.condition, examples, weights, MARGIN) : undefined;
}

function scoreOf(condition: readonly Comparison[], examples: readonly Example[], weights: Weights): number {
  const inside = examples.filter(({ values }) => matches(condition, values));
  const agreeing = inside.filter(({ agrees }) => agrees).length;
  return weigh({ agreeing, size: inside.length }, weights) - COST_OF_COMPARISON * condition.length;
}

function weigh({ agreeing, size }: Omit<Group, "value">, weights: Weights): number {
  return agreeing * weights.agreeing + (size - agreeing) * weights.other;
}

/** In the order in which a comparison would take them in: by value, or the most agreeing category first. */
function groupsOf({ path, operator }: Slot, examples: readonly Example[]): Group[] {
  const groups = new Map<Value, Group>();
  for (const { values, agrees } of examples) {
    const value = values.get(path);
    if (value === undefined || (typeof value === "number") === (operator === "in")) continue;
    const group = groups.get(value) ?? { value, agreeing: 0, size: 0 };
    group.agreeing += Number(agrees);
    group.size++;
    groups.set(value, group);
  }
  const rank = ({ value, agreeing, size }: Group): number =>
    operator === "in" ? -(agreeing + 1) / (size + 2) : operator === "<=" ? Number(value) : -Number(value);
  return [...groups.values()].sort((a, b) => rank(a) - rank(b));
}

function comparisonOver({ path, operator }: Slot, groups: readonly Group[]): Comparison {
  if (operator === "in") return { path, operator, values: groups.map(({ value }) => value).sort() };
  return { path, operator, bound: Number(groups.at(-1)?.value) };
}

function mostInformative(
  slot: Slot,
  examples: readonly Example[],
): { comparison: Comparison; gain: number } | undefined {
  const groups = groupsOf(slot, examples);
  const [total, totalAgreeing] = [examples.length, examples.filter(({ agrees }) => agrees).length];
  let [size, agreeing, bestGain, bestCount] = [0, 0, 0, 0];
  for (const [index, group] of groups.entries()) {
    size += group.size;
    agreeing += group.agreeing;
    const gain =
      entropy(totalAgreeing, total) - entropy(agreeing, size) - entropy(totalAgreeing - agreeing, total - size);
    if (gain > bestGain && agreeing / size > totalAgreeing / total) [bestGain, bestCount] = [gain, index + 1];
  }
  return bestCount === 0 ? undefined : { comparison: comparisonOver(slot, groups.slice(0, bestCount)), gain: bestGain };
}

/** Of `size` decisions together. */
function entropy(agreeing: number, size: number): number {
  const part = (count: number): number => (count === 0 ? 0 : -count * Math.log(count / size));
  return part(agreeing) + part(size - agreeing);
}

/** Sets each comparison anew, on the examples that the others let through. */
function refit(
  given: readonly Comparison[],
  examples: readonly Example[],
  weights: Weights,
  margin: number,
): Comparison[] {
  const condition = [...given];
  for (const [index, comparison] of given.entries()) {
    const others = condition.toSpliced(index, 1);
    const inside = examples.filter(({ values }) => matches(others, values));
    const groups = groupsOf(comparison, inside);
    if (comparison.operator === "in") {
      const proven = groups.filter((group) => weigh(group, weights) > MARGIN);
      condition[index] = comparisonOver(comparison, proven);
      continue;
    }
    // A run of lucky approvals carries the best fit past the real threshold, so the bound stops short of it.
    let sum = 0;
    const scores = groups.map((group) => {
      sum += weigh(group, weights);
      return sum;
    });
    const top = Math.max(...scores);
    const valueWithin = (slack: number): number =>
      Number(groups.find((_, at) => Number(scores[at]) >= top - slack)?.value);
    condition[index] = {
      ...comparison,
      bound: roundestBetween(valueWithin(margin), valueWithin(0.6 * margin)),
    };
  }
  return condition;
}

/** The number with the fewest digits in a range. */
function roundestBetween(one: number, other: number): number {
  for (let digits = 1; digits < 15; digits++) {
    const rounded = Number(((one + other) / 2).toPrecision(digits));
    if (rounded >= Math.min(one, other) && rounded <= Math.max(one, other)) return rounded;
  }
  return one;
}
