import { HandraiseError } from "../base/errors.js";
import { decodeValue, encodeRecord } from "../base/values.js";
import type { Activation, FinishedStep, Plan, Scheduler } from "../runs/program.js";
import { hasAlternatives, isMet, signalsIn } from "./conditions.js";
import { conditionOf, outcomesOf, type StepSpec, signalsFor } from "./definition.js";

/** Where a firing came from. An `or` goes by this, not by timing, to tell a new round from a second arrival. */
interface Cause {
  /** Goes up each time that a step on the way here ran again. */
  round: number;
  /** Shared by a step and the routers that follow it. */
  chain: number;
  /** The `or` steps on the way here, and whether a label has been signalled since. */
  passed?: Record<string, boolean>;
  /** The entry of `held` that waits for this router. */
  holds?: number;
}

interface Memory {
  runs?: number;
  /** The round of its last firing. */
  round?: number;
  /** The signals collected towards its condition. */
  heard?: string[];
  /** The cause that last fired it, for a step with an `or`. */
  fired?: [round: number, chain: number];
}

interface Cursor {
  steps: Record<string, Memory>;
  counter: number;
  /** Steps that were triggered together with a router, and start after it. Inputs are encoded. */
  held?: Record<string, Array<[step: string, input: string, cause: Cause]>>;
}

interface Signal {
  name: string;
  input: unknown;
  isLabel: boolean;
}

/** Starts, listeners, routers, `and` and `or`. docs/flows.md states the rules. */
export function signalScheduler(steps: readonly StepSpec[], maxStepRuns: number): Scheduler<Cursor, Cause> {
  const graph: Graph = { byName: new Map(steps.map((step) => [step.name, step])), listeners: new Map(), maxStepRuns };
  for (const step of steps) {
    const condition = conditionOf(step);
    for (const signal of new Set(condition === undefined ? [] : signalsIn(condition))) {
      graph.listeners.set(signal, [...(graph.listeners.get(signal) ?? []), step]);
    }
  }
  return {
    begin(): Plan<Cursor, Cause> {
      const turn = new Turn(graph, { steps: {}, counter: 0 });
      const plain = steps.filter(({ start }) => start === true);
      const first = plain.length > 0 ? plain : steps.filter(({ start }) => start !== undefined);
      const start = first.map((step) => turn.fire(step, undefined, { round: 0, chain: 0 }));
      return { cursor: turn.cursor, start };
    },
    advance(cursor: Cursor, finished: FinishedStep<Cause>): Plan<Cursor, Cause> {
      const turn = new Turn(graph, cursor);
      const start = [...turn.release(finished.tag), ...turn.signal(finished)];
      const { output, feedback } = finished;
      return { cursor: turn.cursor, start, output: feedback?.outcome === null ? feedback : output };
    },
    paused(cursor: Cursor, _step: string, cause: Cause): Plan<Cursor, Cause> {
      const turn = new Turn(graph, cursor);
      return { start: turn.release(cause), cursor: turn.cursor };
    },
  };
}

interface Graph {
  byName: Map<string, StepSpec>;
  listeners: Map<string, StepSpec[]>;
  maxStepRuns: number;
}

/** One move, made on a copy of the cursor. */
class Turn {
  readonly cursor: Cursor;

  constructor(
    private readonly graph: Graph,
    before: Cursor,
  ) {
    this.cursor = { ...before, steps: { ...before.steps } };
  }

  signal(finished: FinishedStep<Cause>): Array<Activation<Cause>> {
    const signals = this.signalsOf(finished);
    const { round, chain, passed } = finished.tag;
    const hasLabel = signals.some(({ isLabel }) => isLabel);
    const looped = passed && hasLabel ? Object.fromEntries(Object.keys(passed).map((name) => [name, true])) : passed;
    const cause: Cause = { round, chain, passed: looped };
    const listeners = new Set(signals.flatMap(({ name }) => this.graph.listeners.get(name) ?? []));
    const inOrder =
      listeners.size > 1 ? [...this.graph.byName.values()].filter((step) => listeners.has(step)) : [...listeners];
    return this.routersFirst(inOrder.flatMap((step) => this.hear(step, signals, cause) ?? []));
  }

  release({ holds }: Cause): Array<Activation<Cause>> {
    const { [String(holds)]: waiting, ...others } = this.cursor.held ?? {};
    if (!waiting) return [];
    this.cursor.held = others;
    return this.routersFirst(waiting.map(([step, input, tag]) => ({ step, input: decodeValue(input), tag })));
  }

  fire(step: StepSpec, input: unknown, cause: Cause): Activation<Cause> {
    const { runs = 0, round: lastRound = -1 } = this.memoryOf(step.name);
    const { maxStepRuns } = this.graph;
    if (runs >= maxStepRuns) {
      throw new HandraiseError(
        "loop_limit",
        `The step "${step.name}" has run ${runs} times, which is the flow's limit (maxStepRuns; max_method_calls in a file). End the loop sooner, or raise the limit.`,
      );
    }
    const round = Math.max(cause.round, lastRound + 1);
    this.remember(step.name, { runs: runs + 1, round });
    const chain = isRouter(step) ? cause.chain : ++this.cursor.counter;
    const passed = firesOncePerRound(step) ? { ...cause.passed, [step.name]: false } : cause.passed;
    return { step: step.name, input, tag: { round, chain, passed } };
  }

  /** Labels come first, so that a step listening to both a gate and its outcome gets the gate's result. */
  private signalsOf({ step, output, feedback }: FinishedStep<Cause>): Signal[] {
    const labelled = (label: string, input: unknown): Signal[] =>
      signalsFor(step, label).map((name) => ({ name, input, isLabel: true }));
    if (feedback && feedback.status !== "decided") {
      const signals = labelled(feedback.status, feedback);
      if (signals.some(({ name }) => this.graph.listeners.has(name))) return signals;
      const what = feedback.status === "expired" ? "expired" : "was withdrawn";
      const message = `Question ${feedback.questionId} of "${step}" ${what}, and no step listens to "${feedback.status}". Retry the run to ask again.`;
      throw new HandraiseError(`question_${feedback.status}`, message);
    }
    if (feedback?.outcome != null) {
      return [...labelled(feedback.outcome, feedback), { name: step, input: feedback.outcome, isLabel: false }];
    }
    if (!this.graph.byName.get(step)?.router || output == null)
      return [{ name: step, input: feedback ?? output, isLabel: false }];
    const label = typeof output === "object" ? encodeRecord(output) : String(output);
    return [...labelled(label, label), { name: step, input: output, isLabel: false }];
  }

  private hear(step: StepSpec, signals: readonly Signal[], cause: Cause): Activation<Cause> | undefined {
    const condition = conditionOf(step) ?? "";
    const named = signalsIn(condition);
    const relevant = signals.filter(({ name }) => named.includes(name));
    const memory = this.memoryOf(step.name);
    const heard = [...new Set([...(memory.heard ?? []), ...relevant.map(({ name }) => name)])];
    const [trigger] = relevant;
    const isComplete = isMet(condition, heard);
    this.remember(step.name, { heard: isComplete ? undefined : heard });
    if (!trigger || !isComplete) return undefined;
    if (firesOncePerRound(step)) {
      const [round = -1, chain] = memory.fired ?? [];
      const isFresh =
        cause.round > round || cause.passed?.[step.name] === true || (trigger.isLabel && cause.chain !== chain);
      if (!isFresh) return undefined;
      this.remember(step.name, { fired: [Math.max(cause.round, round), cause.chain] });
    }
    return this.fire(step, trigger.input, cause);
  }

  /** Routers decide one at a time, before the steps triggered with them. A gate waits for a person, so it holds none up. */
  private routersFirst(activations: Array<Activation<Cause>>): Array<Activation<Cause>> {
    const router = activations.find(({ step }) => {
      const spec = this.graph.byName.get(step);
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

  private memoryOf(step: string): Memory {
    return (Object.hasOwn(this.cursor.steps, step) && this.cursor.steps[step]) || {};
  }

  private remember(step: string, change: Memory): void {
    this.cursor.steps[step] = { ...this.memoryOf(step), ...change };
  }
}

function isRouter(step: StepSpec): boolean {
  return step.router === true || outcomesOf(step).length > 0;
}

function firesOncePerRound(step: StepSpec): boolean {
  return !isRouter(step) && hasAlternatives(conditionOf(step) ?? "");
}
