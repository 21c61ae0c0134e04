import { setTimeout as delay } from "node:timers/promises";
import { HandraiseError, messageOf } from "../base/errors.js";
import { parseRetryAfter } from "../base/retry-after.js";

const TIMEOUT_SECONDS = 60;
const MOST_BYTES = 2 * 1024 * 1024;
const MOST_TRIES = 3;
const USUAL_PAUSE_MS = 5000;

export interface ServiceRequest {
  /** As errors name it. */
  service: string;
  /** What to check when the service refuses the key. */
  keyName: string;
  url: string;
  headers: Record<string, string>;
  /** Makes it a POST. */
  json?: unknown;
  signal: AbortSignal;
}

/**
 * Calls an outside service within limits of time and size, and gives the body. A service that is not there, or that
 * refuses the key, throws a `HandraiseError`: no model can mend that, so the run fails and can be retried.
 */
export async function callService(request: ServiceRequest): Promise<string> {
  const { service, signal } = request;
  for (let tries = 1; ; tries++) {
    const { status, headers, text } = await send(request);
    if (status < 300) return text;
    if (status === 401 || status === 402 || status === 403) {
      const advice = `Check ${request.keyName} and its credit, then retry the run.`;
      throw new HandraiseError("tool_failed", `${service} refused the request, with HTTP ${status}. ${advice}`);
    }
    if (status !== 429 || tries === MOST_TRIES)
      throw new Error(`${service} answered HTTP ${status}. ${text.slice(0, 300)}`);
    const asked = parseRetryAfter(headers.get("retry-after")) ?? USUAL_PAUSE_MS;
    await delay(Math.min(asked, TIMEOUT_SECONDS * 1000), undefined, { signal });
  }
}

async function send(request: ServiceRequest): Promise<{ status: number; headers: Headers; text: string }> {
  const { service, url, headers, json, signal } = request;
  const timeout = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  try {
    const response = await fetch(url, {
      ...(json === undefined
        ? { headers }
        : { method: "POST", headers: { ...headers, "content-type": "application/json" }, body: JSON.stringify(json) }),
      // A redirect could carry the key, or the request, to any address.
      redirect: "manual",
      signal: AbortSignal.any([signal, timeout]),
    });
    const chunks: Uint8Array[] = [];
    let length = 0;
    for await (const chunk of response.body ?? []) {
      chunks.push(chunk);
      length += chunk.length;
      if (length >= MOST_BYTES) break;
    }
    return { status: response.status, headers: response.headers, text: Buffer.concat(chunks).toString() };
  } catch (error) {
    signal.throwIfAborted();
    if (timeout.aborted) throw new Error(`${service} did not answer within ${TIMEOUT_SECONDS} seconds.`);
    // The error's own message may quote a header, and so the key.
    const { cause } = error as Error;
    const why = cause ? messageOf(cause) : `its address or ${request.keyName} is malformed`;
    throw new HandraiseError("tool_failed", `${service} could not be reached: ${why}. Retry the run when it can.`);
  }
}

export function endpoint(base: string, path: string): string {
  return `${base.replace(/\/$/, "")}/${path}`;
}
