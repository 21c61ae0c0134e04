import { fileURLToPath } from "node:url";
import { HandraiseError } from "../base/errors.js";
import type { Logger } from "../base/logger.js";
import { refuseUnknownKeys } from "../base/options.js";
import { parseWebAddress } from "../base/web-address.js";
import { checkOidc, type OidcOptions } from "../config/oidc.js";
import type { Flow } from "../flows/flow.js";
import type { UpstreamOptions } from "../integrations/gateway/options.js";
import type { Authenticate } from "./access/gatekeeper.js";

export interface ServerOptions {
  /** The flows that callers may start. Default: those that the hub has when the server is created. */
  flows?: ReadonlyArray<Flow<unknown>>;
  /** A token for the admin named `admin`. It is not stored. Default: `HANDRAISE_ADMIN_TOKEN`. */
  adminToken?: string;
  /** Your own login. It is asked about each request that has no valid token or session; null refuses it. It may name a `tenant`. */
  authenticate?: Authenticate;
  /** Single sign-on, by OpenID Connect. */
  oidc?: OidcOptions;
  /** The path that the server is mounted under, such as `/reviews`. Default: that of `publicUrl`. */
  basePath?: string;
  /** The server's address as people reach it, for sign-in links and the check of origins. */
  publicUrl?: string;
  /** Other sites whose pages may call the API, such as `https://app.example.com`. */
  origins?: readonly string[];
  /** Requests a minute for each reviewer and agent. Default 6,000. */
  rateLimit?: number | false;
  /** MCP servers to offer at `/mcp/NAME`, with each tool call put to the rules and to people. */
  upstreams?: Record<string, UpstreamOptions>;
  /** Serves `/metrics` without a credential. */
  openMetrics?: boolean;
  /** Lets a reviewer start a ChatDev workflow that runs code, and so run any code on this machine. */
  reviewersRunCode?: boolean;
  /** `false` serves the API alone. A folder serves your own pages in the inbox's place. */
  inbox?: string | false;
  /** Gets a line for each request at `info`. Default: the hub's. */
  logger?: Logger;
}

export type Settings = ServerOptions &
  Required<Pick<ServerOptions, "basePath" | "origins" | "rateLimit" | "openMetrics" | "reviewersRunCode" | "inbox">>;

const OPTIONS: ReadonlyArray<keyof ServerOptions> = [
  "flows",
  "adminToken",
  "authenticate",
  "oidc",
  "basePath",
  "publicUrl",
  "origins",
  "rateLimit",
  "upstreams",
  "openMetrics",
  "reviewersRunCode",
  "inbox",
  "logger",
];

export function resolveOptions(options: ServerOptions): Settings {
  refuseUnknownKeys(options, OPTIONS, "createServer()", "invalid_config");
  const { rateLimit = 6000, origins = [], authenticate } = options;
  if (rateLimit !== false && !(Number.isInteger(rateLimit) && rateLimit > 0)) {
    throw invalid("rateLimit must be a whole number of requests a minute, or false.");
  }
  if (authenticate !== undefined && typeof authenticate !== "function")
    throw invalid("authenticate must be a function.");
  if (options.oidc !== undefined) checkOidc(options.oidc);
  if (!Array.isArray(origins)) throw invalid('origins must be a list, such as ["https://app.example.com"].');
  const address = options.publicUrl === undefined ? undefined : webAddress(options.publicUrl, "publicUrl");
  const basePath = (options.basePath ?? address?.pathname ?? "").replace(/\/+$/, "");
  if (!/^(\/[\w~%-][\w.~%-]*)*$/.test(basePath)) throw invalid('basePath must be a plain path, such as "/reviews".');
  return {
    ...options,
    adminToken: (options.adminToken ?? process.env.HANDRAISE_ADMIN_TOKEN)?.trim(),
    basePath,
    publicUrl: address && address.origin + (address.pathname.replace(/\/+$/, "") || basePath),
    origins: origins.map((origin) => webAddress(origin, "An origin").origin),
    rateLimit,
    openMetrics: options.openMetrics === true,
    reviewersRunCode: options.reviewersRunCode === true,
    inbox: options.inbox ?? fileURLToPath(new URL("../../dist/web", import.meta.url)),
  };
}

export function webAddress(given: string, what: string): URL {
  const url = parseWebAddress(given);
  if (url) return url;
  throw invalid(`${what} must be a web address, such as https://reviews.example.com.`);
}

function invalid(message: string): HandraiseError {
  return new HandraiseError("invalid_config", message);
}
