import type { AttachmentInput, Question } from "../questions/types.js";
import type { PageRequest } from "../store/paging.js";

export type RunStatus = "running" | "waiting" | "completed" | "failed" | "cancelled";

export interface RunError {
  code: string;
  message: string;
  step: string | null;
}

export interface Run<Output = unknown> {
  id: string;
  flow: string;
  status: RunStatus;
  /** Null until the run has completed. */
  output: Output | null;
  error: RunError | null;
  /** The open ones, those of child runs included. */
  questions: Question[];
  /** The steps that have begun and not finished. */
  steps: Array<{ step: string; status: "running" | "waiting" | "failed" }>;
  /** Present while it waits because its flow is paused. */
  paused?: true;
  /** Whose data it holds, where that was said. */
  subjects?: string[];
  /** Present once it has been erased. */
  erasedAt?: string;
  parentId: string | null;
  /** When a sleep or a retry's backoff ends. */
  wakesAt: string | null;
  createdAt: string;
  updatedAt: string;
}

export interface StartOptions {
  /** Starting again with the same key gives the same run. */
  key?: string;
  /** Begins with a copy of this run's state, which the inputs then override. */
  from?: string;
  /** Files that go with the task of a ChatDev workflow. */
  attachments?: readonly AttachmentInput[];
  /** Whose data it holds, such as `customer:42`, so that `erase` can find it. Its questions and children inherit them. */
  subjects?: readonly string[];
  /** `false` returns as soon as the run is stored. */
  wait?: boolean;
}

export interface RunFilter extends PageRequest {
  status?: RunStatus;
  flow?: string;
}

/** One line of a timeline. */
export interface HistoryEntry {
  at: string;
  type: string;
  runId: string | null;
  step: string | null;
  questionId: string | null;
  actor: string | null;
  data: Record<string, unknown>;
}

interface AboutStep {
  runId: string;
  flow: string;
  step: string;
}

/** What `hub.on` reports of this process's own work. */
export interface HubEvents {
  "run.started": { runId: string; flow: string };
  "run.waiting": { runId: string; flow: string };
  "run.completed": { runId: string; flow: string; output: unknown };
  "run.failed": { runId: string; flow: string; error: RunError };
  "run.cancelled": { runId: string; flow: string };
  "step.started": AboutStep & { attempt: number };
  "step.waiting": AboutStep;
  "step.retrying": AboutStep & { error: RunError; attempt: number; at: string };
  "step.completed": AboutStep & { output: unknown };
  "step.failed": AboutStep & { error: RunError };
  "question.asked": { question: Question };
  "question.settled": { question: Question };
}
