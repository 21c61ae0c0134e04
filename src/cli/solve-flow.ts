import { runSolve } from "../agents/solve/solve.js";
import type { SolveOptions } from "../agents/solve/types.js";
import { defineFlow } from "../flows/builder.js";
import type { Flow } from "../flows/flow.js";

export type SolveInputs = { task: string; context?: unknown; options: SolveOptions };

/** What `handraise solve` runs. It is loaded as a flow file, so that whichever process takes the answer can go on. */
const flow: Flow<SolveInputs> = defineFlow<SolveInputs, SolveInputs>("solve").start("task", (step) =>
  runSolve(step, { ...step.state.options, allowUnsolved: true }, step.state.task, step.state.context),
);
export default flow;
