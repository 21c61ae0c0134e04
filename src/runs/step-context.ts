import type { Duration } from "../base/duration.js";
import type { QuestionRequest } from "../questions/prepare.js";
import type { Attachment, Decision, Question, QuestionInput } from "../questions/types.js";

/** The result of a gate. */
export interface Feedback<Output = unknown, Name extends string = string> {
  /** The version that was reviewed, with the person's edit if there was one. */
  output: Output;
  /** What the person wrote; empty when they only chose. */
  feedback: string;
  outcome: Name | null;
  status: "decided" | "expired" | "withdrawn";
  timestamp: string;
  step: string;
  metadata: Record<string, unknown>;
  by: string | null;
  source: Decision["source"] | null;
  data: unknown;
  edited: boolean;
  attachments: Attachment[];
  questionId: string;
}

export interface AskAndWaitInput<Name extends string = string> extends Omit<QuestionInput<Name>, "key"> {
  /** Tells this call from others in the step on replay. Needed only where their order can vary. */
  name?: string;
}

/**
 * What a step is given. To wait, the step is dropped and later run again from its top: `once`, `sleep`, `askAndWait`
 * and `runFlow` then return what they returned before, and other code runs again.
 */
export interface StepContext<State = Record<string, unknown>, Outputs = Record<string, unknown>, Input = unknown> {
  readonly runId: string;
  /** Whose run it is. Undefined for the default tenant. */
  readonly tenant?: string;
  readonly flow: string;
  readonly step: string;
  /** What the trigger passed: a step's output, a router's label or a gate's result. */
  readonly input: Input;
  /** A snapshot to read and change. The keys that changed commit with the step's result. */
  readonly state: State;
  /** The latest output of each finished step. */
  readonly outputs: Outputs;
  readonly lastFeedback: Feedback | undefined;
  /** The same on every retry of this firing, and new in each round of a loop. */
  readonly idempotencyKey: string;
  /** Counts from 1. */
  readonly attempt: number;
  /** Aborts on a timeout, on cancellation, and when the hub closes. */
  readonly signal: AbortSignal;
  /** The results of all the run's gates so far, oldest first. */
  feedbackHistory(): Promise<Feedback[]>;
  /** Runs `work` until it has once succeeded, and from then on returns the stored result. */
  once<T>(name: string, work: (call: { idempotencyKey: string }) => T | Promise<T>): Promise<T>;
  sleep(duration: Duration): Promise<void>;
  /** Resolves with the settled question. Its `decision` is null if it expired or was withdrawn. */
  askAndWait<const Name extends string = string>(question: AskAndWaitInput<Name>): Promise<Question<Name>>;
  /** Runs one of the flow's `children`, and resolves with its output. */
  runFlow<Output = unknown>(
    flow: string | { readonly name: string },
    inputs?: Record<string, unknown>,
  ): Promise<Output>;
  /** Runs `cleanUp` when the step ends, fails or is dropped to wait. A `finally` block does not run in the last case. */
  onLeave(cleanUp: () => unknown): void;
}

/** The key of a context's `StepInternals`. `Symbol.for`, as a flow file may have imported another copy of this package. */
export const INTERNALS: unique symbol = Symbol.for("handraise.step-internals");

/** What built-in steps can do and users' steps cannot. The engine passes `services` on without looking at them. */
export interface StepInternals<Services = object> {
  readonly services: Services;
  /** `askAndWait`, with the fields that only Handraise sets. */
  ask(question: QuestionRequest, name?: string): Promise<Question>;
}
