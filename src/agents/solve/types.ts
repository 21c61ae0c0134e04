import type { Duration } from "../../base/duration.js";
import type { JsonSchema, StandardSchema } from "../../base/schemas.js";
import type { ModelRef } from "../../models/types.js";
import type { AskOptions } from "../../questions/options/schema.js";
import type { AgentOptions } from "../agent-options.js";
import type { ToolContext } from "../tools.js";

export interface Analysis {
  skills: string[];
  complexity: "low" | "medium" | "high";
  /** What the model saw that could go wrong. Empty without a model. */
  risks: string[];
  by: "model" | "roster";
}

export interface Task {
  task: string;
  context: unknown;
  analysis: Analysis;
}

export interface AttemptInput extends Task {
  /** Lessons from like tasks, then all that people have said on this one. */
  guidance: string[];
  /** Why the attempt before this one failed, if it did. */
  problem: string | null;
  /** The step, with an idempotency key and a journal of this attempt's own. */
  step: ToolContext;
}

export interface Attempt<Result = unknown> {
  result?: Result;
  /** From 0 to 1. Default 1. */
  confidence?: number;
  /** Says why it cannot go on without a person. */
  stuck?: string;
  /** The part of the task that it is stuck on, if not all of it. */
  part?: string;
}

export type ChallengeType =
  "risk" | "stuck" | "low_confidence" | "disagreement" | "failed_check" | "errors" | "budget" | "no_agent";

/** Words or a pattern to find in the task, or a function that says whether, or why, it is risky. */
export type RiskRule = string | RegExp | ((task: Task) => boolean | string | Promise<boolean | string>);

/** One person's help is enough, so there is no quorum, nor a requester to bar from one. */
export const NOT_FOR_BRIEFS = ["quorum", "requester"] as const;
export type BriefOptions = Omit<AskOptions, (typeof NOT_FOR_BRIEFS)[number]>;

export interface SolveOptions<Result = unknown> extends BriefOptions {
  /** Attempts the task. With neither this nor `attempt`, a plain agent does, if there is a model. */
  agent?: Omit<AgentOptions, "output" | "outcomes" | "lessons">;
  attempt?(input: AttemptInput): Attempt<NoInfer<Result>> | Promise<Attempt<NoInfer<Result>>>;
  /** The shape of the result, whoever supplies it. Without it an agent's result is text. */
  output?: JsonSchema | StandardSchema<unknown, Result>;
  /** Only `true` passes a result. Text says what is wrong with it. */
  check?(result: Result, task: Task): boolean | string | Promise<boolean | string>;
  /** Default 0.7. */
  minConfidence?: number;
  /** How many attempts must give the same result. Default 1. */
  agree?: number;
  /** For the work between one question and the next. `attempts` defaults to two more than `agree`. */
  budget?: { attempts?: number; time?: Duration; tokens?: number };
  /** A task that meets one is not attempted until a person approves. */
  risks?: readonly RiskRule[];
  /** How often people may send the agent back to work. Default 3. */
  maxRounds?: number;
  /** Analyses the task and draws lessons. Default: the agent's, else the hub's. */
  model?: ModelRef;
  /** Paths in the context to keep from models, channels and lessons. */
  sensitive?: readonly string[];
  /** Whether guidance is kept, and used for like tasks. Default true. */
  learn?: boolean;
  /** Returns, where the step would fail because a person stopped it or nobody answered. */
  allowUnsolved?: boolean;
}

export interface Help {
  questionId: string;
  challenge: ChallengeType;
  outcome: "guide" | "decide" | "approve" | "take_over" | "take_over_part" | "stop" | null;
  by: string | null;
  text: string | null;
}

export type Solution<Result = unknown> = {
  analysis: Analysis;
  attempts: number;
  /** Each question that was asked, and its answer. Empty for a task solved alone. */
  help: Help[];
  /** The lessons that it started with. */
  lessons: string[];
} & (
  | { status: "solved"; result: Result; by: "agent" | "person" }
  | { status: "stopped" | "expired" | "withdrawn"; result: null; by: null }
);
