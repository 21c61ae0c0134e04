import type { Duration } from "../base/duration.js";
import type { Json } from "../base/values.js";
import type { Channel } from "../delivery/channel.js";
import type { ModelRef } from "../models/types.js";
import type { QuestionRequest } from "../questions/prepare.js";
import type { Question } from "../questions/types.js";
import type { Feedback, StepContext } from "./step-context.js";
import type { View } from "./view.js";

/** A step to start. `tag` is the scheduler's own note, handed back when the step has finished. */
export interface Activation<Tag = Json> {
  step: string;
  input?: unknown;
  tag: Tag;
}

export interface FinishedStep<Tag = Json> {
  step: string;
  tag: Tag;
  /** What the step returned; after a review, the version that was reviewed, with the person's edit. */
  output: unknown;
  /** Set for a step with a review. Its `status` says whether the question was decided. */
  feedback?: Feedback;
}

export interface Plan<Cursor = Json, Tag = Json> {
  cursor: Cursor;
  start: Array<Activation<Tag>>;
  /** The run's output, should it end here: it ends when no step is left unfinished. */
  output?: unknown;
}

/**
 * Pure functions: the same arguments give the same plan, and the cursor passed in is never changed.
 * Cursor and tag must survive JSON. Throwing fails the run, and `retry` makes the same call again.
 */
export interface Scheduler<Cursor = Json, Tag = Json> {
  begin(state: Readonly<Record<string, unknown>>): Plan<Cursor, Tag>;
  advance(cursor: Cursor, finished: FinishedStep<Tag>): Plan<Cursor, Tag>;
  /** Called each time that a step begins to wait, for a scheduler that holds other steps back behind it. */
  paused?(cursor: Cursor, step: string, tag: Tag): Plan<Cursor, Tag>;
}

export interface RetryPolicy {
  /** Tries in all, the first included. */
  attempts: number;
  /** The wait after the first failure, doubled after each further one. Default: one second. */
  backoff?: Duration;
  /** Default: five minutes. */
  maxBackoff?: Duration;
}

/** Makes a step a gate: its output goes to a person, and the step has finished when the question is settled. */
export interface StepReview {
  /** The question to ask about `output`. Its `content` is what the step's listeners get. */
  question(output: unknown, context: StepContext): QuestionRequest | Promise<QuestionRequest>;
  /** The names of its outcomes, which are the same for every question. */
  outcomes?: readonly string[];
  /** Whether `question` may take long, as with a model. The step's own result is then committed first. */
  slow?: boolean;
  /** Whether a decision's edit must itself be reviewed, in a new question, before the scheduler is told of it. */
  reviewsEdit?(question: Question, context: StepContext): Promise<boolean>;
  /** Runs after a decision and before the scheduler is told of it. Its failure fails the step, and keeps the answer. */
  beforeListeners?(question: Question, context: StepContext): Promise<void>;
  /** The gate's model, for reading replies and learning. It may hold a key, so it is never stored. */
  model?: ModelRef;
}

export interface StepDefinition {
  run(context: StepContext): unknown;
  retry?: RetryPolicy;
  timeout?: Duration;
  review?: StepReview;
}

/** Merges a step's value for a state key (`mine`, changed from `base`) with what a parallel step has since written. */
export type Reducer<Value = unknown> = "append" | "sum" | ((current: Value, mine: Value, base: Value) => Value);

export interface FlowGraph {
  nodes: Array<{ id: string; type: "start" | "step" | "router" | "gate"; description?: string }>;
  /** `join` marks an edge whose target waits for others too. */
  edges: Array<{ from: string; to: string; label?: string; join?: boolean }>;
}

/** The file that a flow came from. It is stored with each run, so that any process can continue the run. */
export interface FlowSource {
  /** Absolute. */
  path: string;
  /** What the loader needs to build the same flow again, without secrets. Null for a module, which is read afresh. */
  snapshot: Json;
  allowCode: boolean;
}

export interface StateGaps {
  /** The state keys that lack a default, each with its value as it is with the defaults. */
  filled: Record<string, unknown>;
  /** The paths of required fields that are absent and have no default. */
  missing: string[];
}

/** What `runs/` executes, whichever way it was written. */
export interface Program {
  readonly name: string;
  readonly description?: string;
  /** Whether a run can start with attachments. They reach `initialState` as the input `files`. */
  readonly takesFiles?: true;
  /** Whether a run's input can end up executed on this machine. Undefined where the format cannot tell. */
  readonly runsCode?: boolean;
  readonly scheduler: Scheduler<unknown, unknown>;
  /** Undefined for a step that the flow no longer has. */
  step(name: string): StepDefinition | undefined;
  /** Checks the inputs of a new run, and gives its first state. */
  initialState(inputs: Record<string, unknown>, runId: string): Promise<Record<string, unknown>>;
  /** For a flow whose state may have gained fields since a run began. */
  stateGaps?(view: View): Promise<StateGaps>;
  /** A JSON Schema of the inputs, for a form that starts a run. */
  inputSchema?(): Promise<Record<string, unknown> | undefined>;
  graph(): FlowGraph;
  readonly reducers?: Readonly<Record<string, Reducer>>;
  /** The flows that its steps may run. */
  readonly children?: readonly Program[];
  /** Channels that only this flow's questions name, such as its gates' providers. */
  readonly channels?: readonly Channel[];
  readonly source?: FlowSource;
}

/** Builds a flow again from the source stored with a run. */
export type SourceLoader = (source: FlowSource) => Promise<readonly Program[]>;
