import { HandraiseError } from "../base/errors.js";
import { decodeValue, encodeRecord } from "../base/values.js";
import type { Activation, FinishedStep, Plan, Scheduler } from "../runs/program.js";
import { hasAlternatives, isMet, signalsIn } from "./conditions.js";
import { conditionOf, outcomesOf, type StepSpec, signalsFor } from "./definition.js";
import { continuesChain, extend, isLaterRound, loopsThrough, type Trail } from "./trail.js";

/** Stored with a firing, and handed back when it has finished. */
interface FiringTag {
  /** Kept only in a flow that has an `or`. */
  trail?: Trail;
  /** The entry of `held` that waits for this router. */
  holds?: number;
}

interface StepRecord {
  runs?: number;
  /** The signals collected towards its condition. */
  heard?: string[];
  /** What last fired it, for a step with an `or`. */
  fired?: { trail: Trail; byLabel: boolean };
}

interface Cursor {
  steps: Record<string, StepRecord>;
  counter: number;
  /** Steps that were triggered together with a router, and start after it. Inputs are encoded. */
  held?: Record<string, Array<[step: string, input: string, tag: FiringTag]>>;
}

interface Signal {
  name: string;
  input: unknown;
  isLabel: boolean;
}

/** Starts, listeners, routers, `and` and `or`. docs/reference/flows.md states the rules. */
export function signalScheduler(steps: readonly StepSpec[], maxStepRuns: number): Scheduler<Cursor, FiringTag> {
  const index: StepIndex = {
    byName: new Map(steps.map((step) => [step.name, step])),
    listeners: new Map(),
    maxStepRuns,
    keepsTrails: steps.some(firesOncePerRound),
  };
  for (const step of steps) {
    const condition = conditionOf(step);
    for (const signal of condition === undefined ? [] : signalsIn(condition)) {
      index.listeners.set(signal, (index.listeners.get(signal) ?? new Set<StepSpec>()).add(step));
    }
  }
  return {
    begin(): Plan<Cursor, FiringTag> {
      const transition = new Transition(index, { steps: {}, counter: 0 });
      const plain = steps.filter(({ start }) => start === true);
      const first = plain.length > 0 ? plain : steps.filter(({ start }) => start !== undefined);
      const start = first.map((step) => transition.fire(step, undefined, []));
      return { cursor: transition.cursor, start };
    },
    advance(cursor: Cursor, finished: FinishedStep<FiringTag>): Plan<Cursor, FiringTag> {
      const transition = new Transition(index, cursor);
      const start = [...transition.release(finished.tag), ...transition.signal(finished)];
      const { output, feedback } = finished;
      return { cursor: transition.cursor, start, output: feedback?.outcome === null ? feedback : output };
    },
    paused(cursor: Cursor, _step: string, tag: FiringTag): Plan<Cursor, FiringTag> {
      const transition = new Transition(index, cursor);
      return { start: transition.release(tag), cursor: transition.cursor };
    },
  };
}

interface StepIndex {
  byName: Map<string, StepSpec>;
  listeners: Map<string, Set<StepSpec>>;
  maxStepRuns: number;
  keepsTrails: boolean;
}

/** One call of the scheduler. It works on a copy of the cursor. */
class Transition {
  readonly cursor: Cursor;

  constructor(
    private readonly index: StepIndex,
    private readonly before: Cursor,
  ) {
    this.cursor = { ...before };
  }

  signal(finished: FinishedStep<FiringTag>): Array<Activation<FiringTag>> {
    const signals = this.signalsOf(finished);
    const { trail = [] } = finished.tag;
    const listeners = new Set(signals.flatMap(({ name }) => [...(this.index.listeners.get(name) ?? [])]));
    const inOrder =
      listeners.size > 1 ? [...this.index.byName.values()].filter((step) => listeners.has(step)) : [...listeners];
    return this.routersFirst(inOrder.flatMap((step) => this.trigger(step, signals, trail) ?? []));
  }

  release({ holds }: FiringTag): Array<Activation<FiringTag>> {
    const { [String(holds)]: waiting, ...others } = this.cursor.held ?? {};
    if (!waiting) return [];
    this.cursor.held = others;
    return this.routersFirst(waiting.map(([step, input, tag]) => ({ step, input: decodeValue(input), tag })));
  }

  fire(step: StepSpec, input: unknown, trail: Trail): Activation<FiringTag> {
    const { runs = 0 } = this.recordOf(step.name);
    const { maxStepRuns, keepsTrails } = this.index;
    if (runs >= maxStepRuns) {
      throw new HandraiseError(
        "loop_limit",
        `The step "${step.name}" has run ${runs} times, which is the flow's limit (maxStepRuns; max_method_calls in a file). End the loop sooner, or raise the limit.`,
      );
    }
    this.update(step.name, { runs: runs + 1 });
    return { step: step.name, input, tag: keepsTrails ? { trail: extend(trail, step.name, runs + 1) } : {} };
  }

  /** Labels come first, so that a step listening to both a gate and its outcome gets the gate's result. */
  private signalsOf({ step, output, feedback }: FinishedStep<FiringTag>): Signal[] {
    const labelled = (label: string, input: unknown): Signal[] =>
      signalsFor(step, label).map((name) => ({ name, input, isLabel: true }));
    if (feedback && feedback.status !== "decided") {
      const signals = labelled(feedback.status, feedback);
      if (signals.some(({ name }) => this.index.listeners.has(name))) return signals;
      const what = feedback.status === "expired" ? "expired" : "was withdrawn";
      const message = `Question ${feedback.questionId} of "${step}" ${what}, and no step listens to "${feedback.status}". Retry the run to ask again.`;
      throw new HandraiseError(`question_${feedback.status}`, message);
    }
    if (feedback?.outcome != null) {
      return [...labelled(feedback.outcome, feedback), { name: step, input: feedback.outcome, isLabel: false }];
    }
    if (!this.index.byName.get(step)?.router || output == null)
      return [{ name: step, input: feedback ?? output, isLabel: false }];
    const label = typeof output === "object" ? encodeRecord(output) : String(output);
    return [...labelled(label, label), { name: step, input: output, isLabel: false }];
  }

  private trigger(step: StepSpec, signals: readonly Signal[], trail: Trail): Activation<FiringTag> | undefined {
    const condition = conditionOf(step) ?? "";
    const relevant = signals.filter(({ name }) => this.index.listeners.get(name)?.has(step));
    const record = this.recordOf(step.name);
    const heard = new Set([...(record.heard ?? []), ...relevant.map(({ name }) => name)]);
    const [first] = relevant;
    const isComplete = isMet(condition, heard);
    this.update(step.name, { heard: isComplete ? undefined : [...heard] });
    if (!first || !isComplete) return undefined;
    if (firesOncePerRound(step)) {
      if (!this.mayFireAgain(step.name, first, trail)) return undefined;
      this.update(step.name, { fired: { trail, byLabel: first.isLabel } });
    }
    return this.fire(step, first.input, trail);
  }

  /** Whether a step with an `or` fires: in a new round, or on a label, but once for a chain of routers. */
  private mayFireAgain(step: string, trigger: Signal, trail: Trail): boolean {
    const { fired } = this.recordOf(step);
    const routes = (name: string): boolean => isRouter(this.index.byName.get(name));
    if (!fired || isLaterRound(trail, fired.trail) || loopsThrough(trail, step, routes)) return true;
    return trigger.isLabel && !(fired.byLabel && continuesChain(trail, fired.trail, routes));
  }

  /** Routers decide one at a time, before the steps triggered with them. A gate waits for a person, so it holds none up. */
  private routersFirst(activations: Array<Activation<FiringTag>>): Array<Activation<FiringTag>> {
    const router = activations.find(({ step }) => {
      const spec = this.index.byName.get(step);
      return spec?.router && !spec.humanFeedback;
    });
    if (!router || activations.length === 1) return activations;
    const holds = ++this.cursor.counter;
    const others = activations.filter((other) => other !== router);
    this.cursor.held = {
      ...this.cursor.held,
      [holds]: others.map(({ step, input, tag }) => [step, encodeRecord(input), tag]),
    };
    return [{ ...router, tag: { ...router.tag, holds } }];
  }

  private recordOf(step: string): StepRecord {
    return (Object.hasOwn(this.cursor.steps, step) && this.cursor.steps[step]) || {};
  }

  private update(step: string, change: StepRecord): void {
    // Copied only here, since a wide flow has many transitions that change no step's record.
    if (this.cursor.steps === this.before.steps) this.cursor.steps = { ...this.before.steps };
    this.cursor.steps[step] = { ...this.recordOf(step), ...change };
  }
}

function isRouter(step: StepSpec | undefined): boolean {
  return step !== undefined && (step.router === true || outcomesOf(step).length > 0);
}

function firesOncePerRound(step: StepSpec): boolean {
  return !isRouter(step) && hasAlternatives(conditionOf(step) ?? "");
}
