import type { Channel } from "../delivery/channel.js";
import type { Program, StepDefinition } from "../runs/program.js";
import { type FlowDefinition, outcomesOf } from "./definition.js";
import { compileGate } from "./gates.js";
import { graphOf } from "./graph.js";
import { findProblems, refuseProblems } from "./problems.js";
import { signalScheduler } from "./signal-scheduler.js";

const DEFAULT_MAX_STEP_RUNS = 100;

/** Gives a plain object, so that a loader can copy it with its `source` added. */
export function compileFlow(definition: FlowDefinition, unlistedLabels: readonly string[] = []): Program {
  const problems = findProblems(definition).filter(
    ({ signal }) => signal === undefined || !unlistedLabels.includes(signal),
  );
  refuseProblems(definition.name, problems);
  const { name, description, stateGaps, inputSchema, reducers, children } = definition;
  const steps = new Map<string, StepDefinition>();
  const channels: Channel[] = [];
  for (const spec of definition.steps) {
    const { name: step, run, retry, timeout, humanFeedback } = spec;
    const gate = humanFeedback && compileGate(`${name}/${step}`, humanFeedback);
    steps.set(step, { run, retry, timeout, review: gate && { ...gate.review, outcomes: outcomesOf(spec) } });
    if (gate?.channel) channels.push(gate.channel);
  }
  return {
    name,
    description,
    scheduler: signalScheduler(definition.steps, definition.maxStepRuns ?? DEFAULT_MAX_STEP_RUNS),
    step: (step) => steps.get(step),
    initialState: definition.initialState ?? (async (inputs) => inputs),
    stateGaps,
    inputSchema,
    graph: () => graphOf(definition.steps),
    reducers,
    children,
    channels,
  };
}
