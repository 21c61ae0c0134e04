import { isRecord } from "../../base/options.js";
import { parseJson } from "../../base/parse-json.js";
import { deliveryError } from "../../delivery/delivery-error.js";
import { networkReason } from "./http.js";

export interface ServiceResponse<Body> {
  ok: boolean;
  status: number;
  headers: Headers;
  /** Empty where the response is not JSON, as with a proxy's error page. */
  body: Partial<Body>;
}

interface ServiceRequest {
  method?: string;
  headers?: Record<string, string>;
  body?: object | URLSearchParams;
  timeoutMs?: number;
  signal?: AbortSignal;
}

const TIMEOUT_MS = 15_000;

/** One request to a JSON API. An error never names the address, which may hold a token, and no redirect is followed. */
export async function callService<Body>(
  service: string,
  url: string,
  { method, headers, body, timeoutMs = TIMEOUT_MS, signal }: ServiceRequest = {},
): Promise<ServiceResponse<Body>> {
  const isJson = body !== undefined && !(body instanceof URLSearchParams);
  const timeout = AbortSignal.timeout(timeoutMs);
  try {
    const response = await fetch(url, {
      method: method ?? (body ? "POST" : "GET"),
      headers: { ...(isJson && { "content-type": "application/json" }), ...headers },
      body: isJson ? JSON.stringify(body) : body,
      redirect: "manual",
      signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
    });
    const { ok, status } = response;
    return { ok, status, headers: response.headers, body: parsePayload<Body>(await response.text()) ?? {} };
  } catch (error) {
    throw deliveryError(`${service} could not be reached: ${networkReason(timeout.aborted ? timeout.reason : error)}.`);
  }
}

/** What a service sent, with every field in doubt. Undefined unless the text is a JSON object or list. */
export function parsePayload<Value>(text: string): Partial<Value> | undefined {
  const value = parseJson(text);
  return isRecord(value) || Array.isArray(value) ? (value as Partial<Value>) : undefined;
}

export function withoutEndSlash(url: string): string {
  return url.replace(/\/+$/, "");
}
