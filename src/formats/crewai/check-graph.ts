import { didYouMean } from "../../base/suggest.js";
import type { Path } from "../../documents/document.js";
import { conditionOf, type FlowDefinition, labelsOf, type StepSpec, signalsFor } from "../../flows/definition.js";
import { type DefinitionProblem, findProblems } from "../../flows/problems.js";
import type { FlowLoader } from "./flow-loader.js";

/** Assumes that an invalid step starts and may emit any label, so that the graph check does not repeat its error. */
export function withLenientDefaults(step: StepSpec, written: unknown): StepSpec {
  const lostLabels =
    !step.emit && !step.humanFeedback?.outcomes && /"(?:emit|outcomes|router)":/.test(JSON.stringify(written));
  return { ...(!step.listen && { start: true }), ...step, ...(lostLabels && { router: true }) };
}

/** CrewAI keeps a method that nothing starts, and never runs it. */
export function withoutIdleSteps(
  steps: readonly StepSpec[],
  listenedTo: ReadonlySet<string>,
  loader: FlowLoader,
): StepSpec[] {
  const isIdle = (step: StepSpec): boolean =>
    loader.isCrewAi &&
    !step.start &&
    !step.listen &&
    ![step.name, ...labelsOf(step)].some((name) => listenedTo.has(name));
  for (const { name } of steps.filter(isIdle)) {
    loader.warn(["methods", name], 'This step never runs. Give it "start: true" or a "listen".');
  }
  return steps.filter((step) => !isIdle(step));
}

/** Reports each problem that `findProblems` sees in the graph, at its place in the file. Gives the signals that were let pass. */
export function checkGraph(definition: FlowDefinition, loader: FlowLoader): string[] {
  const { steps } = definition;
  const problems = findProblems(definition);
  const known = new Set(
    steps.flatMap((step) => [step.name, ...labelsOf(step).flatMap((label) => signalsFor(step.name, label))]),
  );
  const unlisted: string[] = [];
  for (const problem of problems) {
    const { signal, field, message } = problem;
    // CrewAI does not hold a router to its `emit`. A label that is nearly a listed one is still taken for a typo.
    if (loader.isCrewAi && signal !== undefined && !known.has(signal) && !didYouMean(signal, known)) {
      unlisted.push(signal);
      loader.warn(pathOf(problem, steps), `${message} It is heard only if a router gives it without listing it.`);
    } else loader.report(pathOf(problem, steps), message + (field === "steps" ? ' Write "start: true" on it.' : ""));
  }
  // A router without `emit` could give any signal, so an unknown one is no error. Warn if it looks like a typo.
  for (const step of steps.filter(({ name }) => !problems.some((problem) => problem.step === name))) {
    for (const [signal, path] of signalsOfStep(step)) {
      const suggestion = known.has(signal)
        ? ""
        : didYouMean(
            signal,
            [...known].filter((name) => name !== step.name),
          );
      if (suggestion) loader.warn(path, `Only a router without "emit" could signal "${signal}".${suggestion}`);
    }
  }
  return unlisted;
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

function pathOf({ step, field, signal }: DefinitionProblem, steps: readonly StepSpec[]): Path {
  const spec = steps.find(({ name }) => name === step);
  if (!spec) return [field === "steps" ? "methods" : field];
  return signalsOfStep(spec).find(([each]) => each === signal)?.[1] ?? ["methods", spec.name];
}
