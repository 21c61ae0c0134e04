import { setTimeout as delay } from "node:timers/promises";
import { HandraiseError, messageOf } from "../base/errors.js";
import { parseRetryAfter } from "../base/retry-after.js";
import { untilAborted } from "../base/waiting.js";
import type { Secrets } from "./secrets.js";
import type { ModelSettings } from "./types.js";

export type Sleep = (ms: number, signal?: AbortSignal) => Promise<unknown>;

export interface AttemptPolicy {
  model: string;
  settings: Pick<ModelSettings, "retry" | "timeoutSeconds">;
  secrets: Secrets;
  signal: AbortSignal | undefined;
  sleep: Sleep | undefined;
}

interface Failure {
  reason: string;
  status?: number;
  retryable: boolean;
  retryAfterMs?: number;
}

const DEFAULT_TIMEOUT_SECONDS = 120;
const LONGEST_RETRY_AFTER_MS = 120_000;
const LONGEST_REASON = 500;
const TRANSIENT_STATUSES = new Set([408, 409, 425, 429]);

const realSleep: Sleep = (ms, signal) => delay(ms, undefined, { signal });

/** Calls a provider under a timeout, and retries transient failures. */
export async function withAttempts<T>(
  policy: AttemptPolicy,
  call: (signal: AbortSignal) => PromiseLike<T>,
): Promise<T> {
  const { maxAttempts = 3, minWaitSeconds = 0.5, maxWaitSeconds = 8 } = policy.settings.retry ?? {};
  const timeoutSeconds = policy.settings.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS;
  for (let attempt = 1; ; attempt++) {
    policy.signal?.throwIfAborted();
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), timeoutSeconds * 1000);
    const signal = policy.signal ? AbortSignal.any([policy.signal, timeout.signal]) : timeout.signal;
    let failure: Failure;
    try {
      return await untilAborted(call(signal), signal);
    } catch (error) {
      policy.signal?.throwIfAborted();
      const late: Failure = { reason: `no answer within ${timeoutSeconds} s`, retryable: true };
      failure = timeout.signal.aborted ? late : describeFailure(error);
    } finally {
      clearTimeout(timer);
    }
    const tooLong = (failure.retryAfterMs ?? 0) > LONGEST_RETRY_AFTER_MS;
    if (!failure.retryable || tooLong || attempt >= maxAttempts) throw modelFailed(policy, failure, attempt);
    const ceiling = Math.max(minWaitSeconds, Math.min(maxWaitSeconds, minWaitSeconds * 2 ** attempt));
    const backoffMs = 1000 * (minWaitSeconds + Math.random() * (ceiling - minWaitSeconds));
    await (policy.sleep ?? realSleep)(failure.retryAfterMs ?? backoffMs, policy.signal);
  }
}

function describeFailure(error: unknown): Failure {
  const { statusCode, isRetryable, responseHeaders } = (error ?? {}) as {
    statusCode?: number;
    isRetryable?: boolean;
    responseHeaders?: Record<string, string>;
  };
  const reason = messageOf(error);
  if (statusCode === undefined) return { reason, retryable: isRetryable === true };
  // A success that could not be read was cut short on the way, or came from a proxy.
  const retryable = TRANSIENT_STATUSES.has(statusCode) || statusCode >= 500 || statusCode < 300;
  return { reason, status: statusCode, retryable, retryAfterMs: retryAfter(responseHeaders ?? {}) };
}

function retryAfter(headers: Record<string, string>): number | undefined {
  const ms = Number.parseFloat(headers["retry-after-ms"] ?? "");
  return ms >= 0 ? ms : parseRetryAfter(headers["retry-after"]);
}

/** Carries no `cause`: the provider's error holds the request, and may hold the key. */
function modelFailed({ model, secrets }: AttemptPolicy, failure: Failure, attempts: number): HandraiseError {
  const { status, retryAfterMs } = failure;
  const reason = secrets
    .scrub(failure.reason)
    .replace(/\s+/g, " ")
    .slice(0, LONGEST_REASON)
    .replace(/[. ]+$/, "");
  const tries = attempts > 1 ? ` after ${attempts} attempts` : "";
  const http = status === undefined ? "" : ` (HTTP ${status})`;
  return new HandraiseError("model_failed", `The model ${model} failed${tries}${http}: ${reason}. ${advice(failure)}`, {
    details: { model, status, attempts, retryAfterMs, unreachable: status === undefined && failure.retryable },
  });
}

function advice({ status, retryable, retryAfterMs }: Failure): string {
  if (status === 401 || status === 403) return "Check its key.";
  if (status === 404) return "Check its name and base URL.";
  if (retryAfterMs) return `It asks to be tried again in ${Math.ceil(retryAfterMs / 1000)} s.`;
  return retryable ? "Check that it is reachable, then try again." : "Check its settings, then try again.";
}
