import { untilAborted } from "../base/waiting.js";
import { internalsOf } from "../flows/step-services.js";
import { INTERNALS } from "../runs/step-context.js";
import type { ToolContext } from "./tools.js";

const namesTaken = new WeakMap<object, Map<string, number>>();

/**
 * A journal prefix of its own for each agent of a step. Call it before the first `await`: agents start in the same
 * order on every replay, but their later calls interleave differently.
 */
export function claimName(step: ToolContext, base: string): string {
  const taken = namesTaken.get(step) ?? new Map<string, number>();
  const count = (taken.get(base) ?? 0) + 1;
  namesTaken.set(step, taken.set(base, count));
  return count === 1 ? base : `${base}#${count}`;
}

export function withOverrides(step: ToolContext, overrides: Partial<ToolContext>): ToolContext {
  const { runId, flow, input, idempotencyKey, signal } = step;
  const copy: ToolContext = {
    runId,
    flow,
    step: step.step,
    input,
    idempotencyKey,
    signal,
    once: (name, work) => step.once(name, work),
    askAndWait: (question) => step.askAndWait(question),
    onLeave: (cleanUp) => step.onLeave(cleanUp),
    ...overrides,
  };
  return Object.assign(copy, { [INTERNALS]: internalsOf(step) });
}

/** The same step, with what it journals kept apart from the step's other calls. */
export function withPrefix(step: ToolContext, prefix: string): ToolContext {
  return withOverrides(step, {
    once: (name, work) => step.once(`${prefix}/${name}`, work),
    askAndWait: (question) => step.askAndWait({ ...question, name: `${prefix}/${question.name}` }),
  });
}

/** Gives `work` a step that `limit` also aborts, and stops waiting for it then. */
export function withLimit<T>(
  step: ToolContext,
  limit: AbortSignal,
  work: (step: ToolContext) => Promise<T>,
): Promise<T> {
  return untilAborted(work(withOverrides(step, { signal: AbortSignal.any([step.signal, limit]) })), limit);
}
