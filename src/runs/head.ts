import { isHandraiseError, messageOf } from "../base/errors.js";
import type { TraceParent } from "../base/tracing.js";
import type { RunError } from "./types.js";

/**
 * `body` runs the step's code. A gate goes on to `draft` (its question is being made), `review` (it waits) and perhaps
 * `settle` (work before its listeners). `done` is a finished step on which the scheduler threw.
 */
type Phase = "body" | "draft" | "review" | "settle" | "done";

export interface Waits {
  /** Questions and child runs. The end of any one wakes the step. */
  on: string[];
  until?: number;
  /** Set when `until` is a retry's backoff. */
  backoff?: boolean;
}

/** One activation of a step, from its start until the scheduler has taken its result. Values are encoded. */
export interface Firing {
  readonly id: number;
  readonly step: string;
  readonly tag: unknown;
  phase: Phase;
  attempt: number;
  /** The step sees the state and outputs as they were at this journal entry, however often it is replayed. */
  asOf: number;
  input?: string;
  output?: string;
  feedback?: string;
  question?: string;
  /** The journal entry of its first journalled call. */
  firstCall?: number;
  waits?: Waits;
  failed?: string;
}

/** Where a run stands. It is rewritten at each commit, so it holds nothing that grows with the run's age. */
export interface Head {
  cursor: unknown;
  firings: Firing[];
  nextFiring: number;
  nextSeq: number;
  /** The journal entries from which the current view is built. */
  live: number[];
  /** Each gate's latest question. */
  asked: Array<[step: string, questionId: string]>;
  error?: RunError;
  /** The span under which its steps are traced, in whichever process they run. */
  trace?: TraceParent;
  /** Whose data it holds. Its questions and children inherit them. */
  subjects?: string[];
  /** Once it is erased, this is all that the head says. */
  erasedAt?: string;
  /** Set while it waits only because its flow is paused. */
  isPaused?: true;
  /** How often its process has died since the run last got further, and how often during its trial (`quarantine.ts`). */
  crashes?: { count: number; blamed: number; stage?: "queued" | "trial" };
}

export function toRunError(error: unknown, step: string | null): RunError {
  return { code: isHandraiseError(error) ? error.code : "step_failed", message: messageOf(error).slice(0, 8000), step };
}

/** The earliest moment at which a waiting step is due. */
export function wakeTime({ firings }: Head): number | null {
  const time = firings.reduce((least, { waits }) => Math.min(least, waits?.until ?? least), Number.POSITIVE_INFINITY);
  return Number.isFinite(time) ? time : null;
}
