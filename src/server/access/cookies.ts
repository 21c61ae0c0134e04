import { serialize } from "hono/utils/cookie";
import { DAY_MS } from "../../base/duration.js";
import { baseUrlOf } from "../http/context.js";
import type { OpenCall } from "../http/route.js";

/** No browser keeps a cookie for longer. */
const LONGEST_MS = 400 * DAY_MS;

/** A `set-cookie` value that no script can read. `path` is within the server's base path. */
export function cookie(
  call: OpenCall,
  name: string,
  value: string,
  lastsMs: number,
  { path = "", sameSite = "Lax" }: { path?: string; sameSite?: "Lax" | "Strict" } = {},
): string {
  const secure = baseUrlOf(call, call.request).startsWith("https:");
  const maxAge = Math.min(lastsMs, LONGEST_MS) / 1000;
  return serialize(name, value, { httpOnly: true, sameSite, secure, maxAge, path: call.basePath + path || "/" });
}
