import { timingSafeEqual } from "node:crypto";
import { sha256 } from "../../base/hash.js";
import { parseRetryAfter } from "../../base/retry-after.js";

/** The body's exact bytes, or undefined as soon as they pass the limit. */
export async function readBody(request: Request, mostBytes: number): Promise<Buffer | undefined> {
  if (Number(request.headers.get("content-length")) > mostBytes) return undefined;
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of request.body ?? []) {
    size += chunk.length;
    if (size > mostBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** What follows `/channels/NAME/`, under any base path. Undefined where the request is not for this channel. */
export function routeOf(request: Request, channel: string): string | undefined {
  const { pathname } = new URL(request.url);
  const prefix = `/channels/${encodeURIComponent(channel)}/`;
  const start = `${pathname}/`.indexOf(prefix);
  return start < 0 ? undefined : pathname.slice(start + prefix.length);
}

export function textResponse(status: number, message: string, headers: Record<string, string> = {}): Response {
  return new Response(`${message}\n`, { status, headers: { "content-type": "text/plain; charset=utf-8", ...headers } });
}

/** Takes the same time wherever the two differ. */
export function isSameSecret(given: string, expected: string): boolean {
  const digest = (text: string): Buffer => Buffer.from(sha256(text));
  return timingSafeEqual(digest(given), digest(expected));
}

/** `fetch` says only "fetch failed", and keeps the reason in its cause. */
export function networkReason(error: unknown): string {
  const { name, message, code, cause } = error as NodeJS.ErrnoException;
  if (name === "TimeoutError") return "it took too long to respond";
  return cause instanceof Error ? networkReason(cause) : (code ?? message);
}

/** In milliseconds, and 0 where the service names no wait. */
export function retryAfterOf({ headers }: Pick<Response, "headers">): number {
  return parseRetryAfter(headers.get("retry-after")) ?? 0;
}
