import { STATUS_CODES } from "node:http";
import { type ErrorCode, isHandraiseError } from "../../base/errors.js";
import { toPlainJson } from "../../base/values.js";

/** RFC 9457, with the error's `code` and details as further members. */
export interface Problem {
  type: "about:blank";
  title: string;
  status: number;
  detail: string;
  code: ErrorCode;
  [detail: string]: unknown;
}

const CODES_BY_STATUS: Record<number, readonly ErrorCode[]> = {
  400: ["ambiguous_id", "invalid_answer", "invalid_flow", "invalid_input", "invalid_question"],
  401: ["unauthenticated"],
  403: ["forbidden", "code_not_allowed"],
  404: ["not_found"],
  409: [
    "already_settled",
    "claimed",
    "flow_unavailable",
    "key_conflict",
    "out_of_date",
    "state_conflict",
    "wrong_status",
  ],
  413: ["too_large"],
  422: ["expression_failed", "unstorable_value", "unsupported"],
  429: ["rate_limited"],
  502: ["delivery_failed", "model_failed"],
  503: ["aborted", "closed", "store_full", "store_locked", "store_read_only", "store_unavailable", "timeout"],
};

/** A fault of the server's is not described, because its message may name paths and addresses. The log has it. */
export function toProblem(error: unknown): Problem {
  const { code = "internal", message = "", details = {} } = isHandraiseError(error) ? error : {};
  const status = Number(Object.entries(CODES_BY_STATUS).find(([, codes]) => codes.includes(code))?.[0] ?? 500);
  const common = { type: "about:blank", title: STATUS_CODES[status] ?? "Error", status, code } as const;
  if (status < 500) return { ...details, ...common, detail: message };
  const cause = status === 503 ? "The server cannot do this just now" : "The server failed";
  return { ...common, detail: `${cause} (${code}). Try again; its log says why.` };
}

export function problemResponse(problem: Problem, extra: Record<string, string> = {}): Response {
  const headers: Record<string, string> = { ...extra, "content-type": "application/problem+json" };
  if (problem.status === 401) headers["www-authenticate"] = 'Bearer realm="handraise"';
  if (problem.status === 429 || problem.status === 503) headers["retry-after"] = String(problem.retryAfter ?? 1);
  return new Response(JSON.stringify(toPlainJson(problem)), { status: problem.status, headers });
}
