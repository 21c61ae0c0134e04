export type ErrorCode =
  | "aborted"
  | "already_settled"
  | "ambiguous_id"
  | "claimed"
  | "closed"
  | "code_not_allowed"
  | "delivery_failed"
  | "expression_failed"
  | "flow_unavailable"
  | "forbidden"
  | "internal"
  | "invalid_answer"
  | "invalid_config"
  | "invalid_flow"
  | "invalid_input"
  | "invalid_question"
  | "key_conflict"
  | "loop_limit"
  | "missing_dependency"
  | "model_failed"
  | "not_found"
  | "out_of_date"
  | "question_expired"
  | "question_withdrawn"
  | "rate_limited"
  | "run_crashed"
  | "state_conflict"
  | "step_failed"
  | "step_missing"
  | "store_full"
  | "store_locked"
  | "store_read_only"
  | "store_too_new"
  | "store_unavailable"
  | "timeout"
  | "too_large"
  | "tool_failed"
  | "unauthenticated"
  | "unstorable_value"
  | "unsupported"
  | "wrong_status";

/** Every error that Handraise raises. Branch on `code`; the message is for people and may change. */
export class HandraiseError extends Error {
  override readonly name = "HandraiseError";
  readonly code: ErrorCode;
  /** Facts for a program to act on, such as the `question` that was already settled. */
  readonly details: Readonly<Record<string, unknown>>;

  constructor(code: ErrorCode, message: string, options: { cause?: unknown; details?: Record<string, unknown> } = {}) {
    super(message, options.cause === undefined ? undefined : { cause: options.cause });
    this.code = code;
    this.details = options.details ?? {};
  }
}

/** Checks `name` instead of using `instanceof`, because a flow file may have imported another copy of this package. */
export function isHandraiseError(error: unknown, code?: ErrorCode): error is HandraiseError {
  if (!(error instanceof Error) || error.name !== "HandraiseError") return false;
  return code === undefined || (error as HandraiseError).code === code;
}

/** Whether the store cannot be used just now, which says nothing against the work that was tried. */
export function isStoreFault(error: unknown): error is HandraiseError {
  return isHandraiseError(error) && /^store_(unavailable|locked|full|read_only)$/.test(error.code);
}

export function messageOf(error: unknown): string {
  if (error instanceof Error) return error.message || error.name;
  if (typeof error !== "object" || error === null) return String(error);
  return "message" in error ? String(error.message) : "a value that is not an Error was thrown";
}
