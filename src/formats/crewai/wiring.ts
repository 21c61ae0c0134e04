import { didYouMean } from "../../base/suggest.js";
import type { Path } from "../../documents/document.js";
import { conditionOf, type FlowDefinition, labelsOf, type StepSpec, signalsFor } from "../../flows/definition.js";
import { type FlowProblem, findProblems } from "../../flows/problems.js";
import type { Loading } from "./loading.js";

/** Gives a step that was only partly read the benefit of the doubt, so that one mistake is reported once. */
export function standInFor(step: StepSpec, written: unknown): StepSpec {
  const lostLabels =
    !step.emit && !step.humanFeedback?.outcomes && /"(?:emit|outcomes|router)":/.test(JSON.stringify(written));
  return { ...(!step.listen && { start: true }), ...step, ...(lostLabels && { router: true }) };
}

/** CrewAI keeps a method that nothing starts, and never runs it. */
export function withoutIdleSteps(steps: readonly StepSpec[], heard: ReadonlySet<string>, loading: Loading): StepSpec[] {
  const isIdle = (step: StepSpec): boolean =>
    loading.isCrewAi && !step.start && !step.listen && ![step.name, ...labelsOf(step)].some((name) => heard.has(name));
  for (const { name } of steps.filter(isIdle)) {
    loading.warn(["methods", name], 'This step never runs. Give it "start: true" or a "listen".');
  }
  return steps.filter((step) => !isIdle(step));
}

/** Reports what the library finds wrong with the graph, each at its place in the file. */
export function checkWiring(definition: FlowDefinition, loading: Loading): void {
  const { steps } = definition;
  const problems = findProblems(definition);
  for (const problem of problems) {
    const advice = problem.field === "steps" ? ' Write "start: true" on it.' : "";
    loading.report(pathOf(problem, steps), problem.message + advice);
  }
  // With a router that lists no labels nothing is certain, but a near miss is worth a word.
  const known = new Set(
    steps.flatMap((step) => [step.name, ...labelsOf(step).flatMap((label) => signalsFor(step.name, label))]),
  );
  for (const step of steps.filter(({ name }) => !problems.some((problem) => problem.step === name))) {
    for (const [signal, path] of signalsOfStep(step)) {
      const suggestion = known.has(signal)
        ? ""
        : didYouMean(
            signal,
            [...known].filter((name) => name !== step.name),
          );
      if (suggestion) loading.warn(path, `Only a router without "emit" could signal "${signal}".${suggestion}`);
    }
  }
}

export function signalsOf(condition: unknown, path: Path = []): [signal: string, path: Path][] {
  if (typeof condition === "string") return [[condition, path]];
  if (typeof condition !== "object" || condition === null) return [];
  return Object.entries(condition).flatMap(([operator, branches]: [string, unknown[]]) =>
    branches.flatMap((branch, index) => signalsOf(branch, [...path, operator, index])),
  );
}

function signalsOfStep(step: StepSpec): [signal: string, path: Path][] {
  return signalsOf(conditionOf(step), ["methods", step.name, step.start ? "start" : "listen"]);
}

function pathOf({ step, field, signal }: FlowProblem, steps: readonly StepSpec[]): Path {
  const spec = steps.find(({ name }) => name === step);
  if (!spec) return [field === "steps" ? "methods" : field];
  return signalsOfStep(spec).find(([each]) => each === signal)?.[1] ?? ["methods", spec.name];
}
