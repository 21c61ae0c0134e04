import { once, setMaxListeners } from "node:events";
import { createServer as createHttpServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import { getRequestListener } from "@hono/node-server";
import { ByteBudget } from "../base/byte-budget.js";
import { endsWithin } from "../base/clock.js";
import { HandraiseError, messageOf } from "../base/errors.js";
import { MOST } from "../base/fixed-limits.js";
import { programOf } from "../flows/flow.js";
import { partsOf } from "../hub/parts.js";
import { checkTenant } from "../hub/tenant-cache.js";
import type { Hub } from "../hub/types.js";
import type { Credential, CredentialInput, Credentials } from "./access/credentials.js";
import { Gatekeeper } from "./access/gatekeeper.js";
import { HeldRequests } from "./access/held-requests.js";
import { createApp } from "./app.js";
import { Sockets } from "./chatdev/sockets.js";
import type { ServerContext } from "./http/context.js";
import { unusedConnectionCloser } from "./http/unused-connections.js";
import { WebSocketsOnly } from "./http/websockets-only.js";
import { resolveOptions, type ServerOptions, type Settings } from "./options.js";
import { Tenancy } from "./tenancy.js";
import { Upstreams } from "./upstreams.js";

const DEFAULT_PORT = 8000;
const FINISH_REQUESTS_MS = 10_000;

type OfTenant = { tenant?: string };

export interface Server {
  /** For a host that speaks `Request` and `Response`, such as Hono or Next.js. */
  fetch(request: Request): Promise<Response>;
  /** For `node:http`, Express and the like. Mount it before any body parser. */
  handle(request: IncomingMessage, response: ServerResponse): void;
  /** For your server's `upgrade` event. It takes the WebSocket at `/ws`, and gives false for any other. */
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): boolean;
  /** Listens by itself, by default on 127.0.0.1:8000, and gives its address. Port 0 picks a free one. */
  listen(options?: { port?: number; host?: string }): Promise<string>;
  readonly tokens: {
    /** Here and below, `tenant` says whose credentials are meant. Default: the tenant of the server's hub. */
    create(request: CredentialInput & OfTenant): Promise<Credential & { token: string }>;
    /** A link that signs one browser in. It needs `publicUrl`, or a server that listens. */
    link(request: CredentialInput & OfTenant): Promise<Credential & { url: string }>;
    list(options?: OfTenant): Promise<Credential[]>;
    revoke(id: string, options?: OfTenant): Promise<Credential>;
  };
  /** Ends streams and long polls, and lets requests in hand finish. The hub stays open. */
  close(): Promise<void>;
}

/**
 * The API and the inbox of a hub. Every route that shows or changes anything needs a credential.
 *
 * @example
 * const server = createServer(await open({ store: "reviews.db" }));
 * await server.listen({ port: 8000 });
 * console.log((await server.tokens.link({ for: "admin", role: "admin" })).url);
 */
export function createServer(hub: Hub, options: ServerOptions = {}): Server {
  const settings = resolveOptions(options);
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const context = contextOf(hub, settings, closing.signal);
  const credentialsOf = (tenant: string | undefined): Credentials =>
    context.tenancy.of(tenant === undefined ? undefined : checkTenant(tenant)).credentials;
  const sockets = new Sockets(context);
  const app = createApp(context, settings, sockets);
  const inHand = new Set<Promise<Response>>();
  const respond = (request: Request, address = "unknown"): Promise<Response> => {
    const response = Promise.resolve(app.fetch(request, { address })).finally(() => inHand.delete(response));
    inHand.add(response);
    return response;
  };
  const handle = getRequestListener((request, { incoming }) => respond(request, incoming.socket.remoteAddress), {
    overrideGlobalObjects: false,
  });
  const upgrade: Server["upgrade"] = (request, socket, head) => {
    const isOurs = pathOf(request) === `${settings.basePath}/ws`;
    if (isOurs) void sockets.accept(request, socket, head);
    return isOurs;
  };
  const http = createHttpServer({ keepAliveTimeout: 65_000, IncomingMessage: WebSocketsOnly }, handle);
  http.on("upgrade", (request, socket, head) => {
    // A proxy may have taken the base path off.
    if (pathOf(request) === "/ws") void sockets.accept(request, socket, head);
    else if (!upgrade(request, socket, head)) socket.destroy();
  });
  const closeUnused = unusedConnectionCloser(http);
  let address = settings.publicUrl;

  return {
    fetch: (request) => respond(request),
    handle: (request, response) => void handle(request, response),
    upgrade,
    async listen({ port = DEFAULT_PORT, host = "127.0.0.1" } = {}) {
      try {
        await once(http.listen({ port, host, backlog: 4096 }), "listening");
      } catch (error) {
        const isTaken = (error as NodeJS.ErrnoException).code === "EADDRINUSE";
        const cause = isTaken ? "another program has that port" : messageOf(error);
        const message = `Cannot listen on ${host}:${port}: ${cause}. Choose another port, or 0 for any free one.`;
        throw new HandraiseError("invalid_config", message, { cause: error });
      }
      const url = urlOf(http.address() as AddressInfo) + settings.basePath;
      address ??= url;
      return url;
    },
    tokens: {
      create: async ({ tenant, ...request }) => credentialsOf(tenant).createToken(request),
      async link({ tenant, ...request }) {
        if (address) return credentialsOf(tenant).createLink(request, address);
        throw new HandraiseError(
          "invalid_config",
          "A link needs the server's address. Set publicUrl, or listen first.",
        );
      },
      list: async ({ tenant } = {}) => credentialsOf(tenant).list(),
      revoke: async (id, { tenant } = {}) => credentialsOf(tenant).revoke(id),
    },
    async close() {
      closing.abort();
      const closed = Promise.allSettled([
        ...inHand,
        context.upstreams.close(),
        http.listening && once(http.close(), "close"),
      ]);
      // A connection becomes idle only once its last response has gone.
      const sweep = setInterval(closeUnused, 20);
      if (!(await endsWithin(closed, FINISH_REQUESTS_MS))) http.closeAllConnections();
      clearInterval(sweep);
    },
  };
}

function contextOf(hub: Hub, settings: Settings, closing: AbortSignal): ServerContext {
  const parts = partsOf(hub);
  const { foundation } = parts;
  const { adminToken, authenticate, rateLimit, basePath, publicUrl } = settings;
  const programs = settings.flows?.map(programOf) ?? parts.programs.list();
  for (const program of programs) parts.programs.add(program);
  const tenancy = new Tenancy(hub, closing);
  const origins = publicUrl ? [...settings.origins, new URL(publicUrl).origin] : settings.origins;
  return {
    ...tenancy.home,
    tenancy,
    gatekeeper: new Gatekeeper(tenancy, { adminToken, authenticate, rateLimit, origins }),
    held: new HeldRequests(),
    bodies: new ByteBudget(MOST.bodyBytesOfCaller, MOST.bodyBytes),
    upstreams: new Upstreams(settings.upstreams ?? {}, parts, settings.logger ?? foundation.log),
    flows: new Map(programs.map((program) => [program.name, program])),
    log: settings.logger ?? foundation.log,
    basePath,
    publicUrl,
    closing,
  };
}

function pathOf({ url = "" }: IncomingMessage): string | undefined {
  return url.split("?")[0];
}

/** An address that a browser on this machine can open. */
function urlOf({ address, family, port }: AddressInfo): string {
  if (address === "0.0.0.0" || address === "::") return `http://127.0.0.1:${port}`;
  return `http://${family === "IPv6" ? `[${address}]` : address}:${port}`;
}
