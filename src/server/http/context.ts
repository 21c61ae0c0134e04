import type { ByteBudget } from "../../base/byte-budget.js";
import type { Logger } from "../../base/logger.js";
import type { Program } from "../../runs/program.js";
import type { Identity } from "../access/caller.js";
import type { Gatekeeper } from "../access/gatekeeper.js";
import type { HeldRequests } from "../access/held-requests.js";
import type { Tenancy, TenantContext } from "../tenancy.js";
import type { Upstreams } from "../upstreams.js";

/** What every route of one server shares. Its `TenantContext` is the server's own tenant's until `admitted` replaces it. */
export interface ServerContext extends TenantContext {
  readonly tenancy: Tenancy;
  readonly gatekeeper: Gatekeeper;
  readonly held: HeldRequests;
  /** A large body that has no room yet waits, unread, in its connection. */
  readonly bodies: ByteBudget;
  readonly upstreams: Upstreams;
  /** The only flows that callers may start. */
  readonly flows: ReadonlyMap<string, Program>;
  readonly log: Logger;
  /** Empty, or like `/reviews`. */
  readonly basePath: string;
  readonly publicUrl: string | undefined;
  /** Aborts when the server begins to close. */
  readonly closing: AbortSignal;
}

/** The context for all that is done on a caller's behalf. */
export function admitted(context: ServerContext, { tenant }: Identity): ServerContext {
  return { ...context, ...context.tenancy.of(tenant) };
}

/** The server's address as the sender of this request reaches it. */
export function baseUrlOf({ publicUrl, basePath }: ServerContext, request: Request): string {
  if (publicUrl) return publicUrl;
  const url = new URL(request.url);
  const isSecure = url.protocol === "https:" || request.headers.get("x-forwarded-proto") === "https";
  return `${isSecure ? "https" : "http"}://${url.host}${basePath}`;
}
