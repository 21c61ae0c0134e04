import type { FlowGraph } from "../runs/program.js";
import { type Condition, operandsOf } from "./conditions.js";
import { conditionOf, labelsOf, outcomesOf, type StepSpec, signalsFor } from "./definition.js";

export function graphOf(steps: readonly StepSpec[]): FlowGraph {
  const nodes = steps.map((step) => ({ id: step.name, type: typeOf(step), description: step.description }));
  const edges = steps.flatMap((target) => {
    const condition = conditionOf(target);
    return (condition === undefined ? [] : leavesOf(condition, false)).flatMap(({ signal, join }) =>
      sourcesOf(signal, steps).map((source) => ({ ...source, to: target.name, ...(join && { join }) })),
    );
  });
  return { nodes, edges };
}

function typeOf({ humanFeedback, router, start }: StepSpec): FlowGraph["nodes"][number]["type"] {
  if (humanFeedback) return "gate";
  if (router) return "router";
  return start === undefined ? "step" : "start";
}

function leavesOf(condition: Condition, join: boolean): Array<{ signal: string; join: boolean }> {
  if (typeof condition === "string") return [{ signal: condition, join }];
  const isJoin = join || ("and" in condition && condition.and.length > 1);
  return operandsOf(condition).flatMap((part) => leavesOf(part, isJoin));
}

/** A label that no step declares can only come from a router that lists none. */
function sourcesOf(signal: string, steps: readonly StepSpec[]): Array<{ from: string; label?: string }> {
  const declared = steps.flatMap((step) => [
    ...(step.name === signal ? [{ from: step.name }] : []),
    ...[...new Set(labelsOf(step))]
      .filter((label) => signalsFor(step.name, label).includes(signal))
      .map((label) => ({ from: step.name, label })),
  ]);
  if (declared.length > 0) return declared;
  const open = steps.filter((step) => step.router && !step.emit && outcomesOf(step).length === 0);
  return open.map(({ name }) => ({ from: name, label: signal }));
}
