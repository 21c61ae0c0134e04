import { type ErrorCode, isHandraiseError } from "../base/errors.js";
import type { Run } from "../runs/types.js";

export const EXIT = { done: 0, failed: 1, usage: 2, waiting: 3, failedAfterAnswer: 4 } as const;

const USAGE_CODES: readonly ErrorCode[] = [
  "ambiguous_id",
  "code_not_allowed",
  "invalid_config",
  "invalid_flow",
  "invalid_input",
  "invalid_question",
  "unsupported",
];

export function exitCodeOfError(error: unknown): number {
  return isHandraiseError(error) && USAGE_CODES.includes(error.code) ? EXIT.usage : EXIT.failed;
}

export function exitCodeOfRun({ status }: Run): number {
  if (status === "completed") return EXIT.done;
  return status === "waiting" || status === "running" ? EXIT.waiting : EXIT.failed;
}
