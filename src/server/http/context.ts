import type { ByteBudget } from "../../base/byte-budget.js";
import type { Logger } from "../../base/logger.js";
import type { HubParts } from "../../hub/parts.js";
import type { Hub } from "../../hub/types.js";
import type { Program } from "../../runs/program.js";
import type { Credentials } from "../access/credentials.js";
import type { Gatekeeper } from "../access/gatekeeper.js";
import type { HeldRequests } from "../access/held-requests.js";
import type { Feed } from "../events/feed.js";
import type { Upstreams } from "../upstreams.js";

/** What every route of one server shares. */
export interface ServerContext {
  readonly hub: Hub;
  readonly parts: HubParts;
  readonly credentials: Credentials;
  readonly gatekeeper: Gatekeeper;
  readonly held: HeldRequests;
  /** A large body that has no room yet waits, unread, in its connection. */
  readonly bodies: ByteBudget;
  readonly feed: Feed;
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

/** The server's address as the sender of this request reaches it. */
export function baseUrlOf({ publicUrl, basePath }: ServerContext, request: Request): string {
  if (publicUrl) return publicUrl;
  const url = new URL(request.url);
  const isSecure = url.protocol === "https:" || request.headers.get("x-forwarded-proto") === "https";
  return `${isSecure ? "https" : "http"}://${url.host}${basePath}`;
}
