import { AMOUNTS, wordsOf } from "../grants/offers.js";
import type { RuleSuggestion } from "../types.js";
import { type Field, fieldsOf, type Values } from "./fields.js";
import { type Comparison, type Example, fitCondition, matches } from "./fit.js";

export type Proposal = Omit<RuleSuggestion, "rule"> & { condition: Comparison[] };

const MOST_ATTEMPTS = 3;
/** The older part of the history, to which rules are fitted. The newer part judges them. */
const FITTED_SHARE = 0.6;
const FEWEST_COVERED = 30;
const FEWEST_UNSEEN = 10;
const LEAST_AGREEMENT = 0.95;
const RECENT = 20;

/** Conditions under which people nearly always decide one way. `history` is oldest first. */
export function* propose(history: readonly Example[]): Generator<Proposal> {
  const fields = fieldsOf(history.map(({ values }) => values));
  const cut = Math.round(FITTED_SHARE * history.length);
  let [fitted, unseen] = [history.slice(0, cut), history.slice(cut)];
  for (let attempt = 0; attempt < MOST_ATTEMPTS && unseen.length >= FEWEST_UNSEEN; attempt++) {
    const found = fitCondition(fitted, fields);
    if (!found) return;
    const condition = [...found, ...capsOf(found, fitted, fields)];
    const covers = ({ values }: Example): boolean => matches(condition, values);
    const all = history.filter(covers);
    const checks = unseen.filter(covers);
    const isProven =
      all.length >= FEWEST_COVERED &&
      checks.length >= FEWEST_UNSEEN &&
      [all, checks, checks.slice(-RECENT)].every((some) => agreeing(some) >= LEAST_AGREEMENT * some.length);
    if (isProven) {
      const evidence = { decisions: history.length, agreed: agreeing(all) };
      yield { condition, covers: all.length, ...evidence, unseen: { covers: checks.length, agreed: agreeing(checks) } };
    }
    const isLeft = ({ values }: Example): boolean => !matches(found, values);
    [fitted, unseen] = [fitted.filter(isLeft), unseen.filter(isLeft)];
  }
}

function agreeing(examples: readonly Example[]): number {
  return examples.filter(({ agrees }) => agrees).length;
}

/** That people passed every refund of some category says nothing of one larger than any they saw. */
function capsOf(
  condition: readonly Comparison[],
  examples: readonly Example[],
  fields: readonly Field[],
): Comparison[] {
  const inside = examples.filter(({ values, agrees }) => agrees && matches(condition, values));
  return fields
    .filter(({ path, type }) => type === "number" && AMOUNTS.test(wordsOf(path)))
    .filter((field) => !condition.some(({ path, operator }) => path === field.path && operator !== "in"))
    .filter(({ path }) => inside.length > 0 && inside.every(({ values }) => typeof values.get(path) === "number"))
    .map(({ path }) => ({
      path,
      operator: "<=",
      bound: Math.max(...inside.map(({ values }) => Number(values.get(path)))),
    }));
}

/** As CEL. A field that some questions lack is guarded, because a condition that fails keeps later rules from allowing. */
export function toWhen(condition: readonly Comparison[], history: readonly Values[]): string {
  const parts = condition.flatMap((comparison) => {
    const { path } = comparison;
    const keys = path.split(".");
    const isOptional = history.some((values) => !values.has(path));
    const guards = isOptional ? keys.slice(1).map((_, index) => `has(${keys.slice(0, index + 2).join(".")})`) : [];
    if (comparison.operator !== "in") return [...guards, `${path} ${comparison.operator} ${comparison.bound}`];
    const literals = comparison.values.map((value) => JSON.stringify(value));
    return [...guards, literals.length === 1 ? `${path} == ${literals}` : `${path} in [${literals.join(", ")}]`];
  });
  return [...new Set(parts)].join(" && ");
}
