import { randomUUID } from "node:crypto";
import {
  classifyInboundRequest,
  isInitializeRequest,
  isJsonContentType,
  PerRequestHTTPServerTransport,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { MINUTE_MS } from "../../base/duration.js";
import { digestOf } from "../asking.js";
import type { Gate } from "./gate.js";
import { capabilitiesOf, fieldsOf } from "./protocol.js";
import { Session } from "./session.js";

/** Each may be a process. Past this, the one that has been idle longest makes room. */
const MOST_SESSIONS = 32;
const IDLE_MS = 60 * MINUTE_MS;

/** One caller's way to one server, over Streamable HTTP. No connection to the server is shared between callers. */
export class HttpGateway {
  /** By session id for legacy clients, and by the capabilities that they declare for modern ones. */
  private readonly sessions = new Map<
    string,
    { session: Session; transport?: WebStandardStreamableHTTPServerTransport }
  >();
  private readonly sweeping = setInterval(() => this.closeIdle(), MINUTE_MS).unref();

  constructor(
    private readonly gate: Gate,
    private readonly warn: (message: string) => void,
  ) {}

  /** `body` is the parsed JSON of a POST. */
  async respond(request: Request, body: unknown): Promise<Response> {
    const header = (name: string): string | undefined => request.headers.get(name) ?? undefined;
    const id = fieldsOf(body).id ?? null;
    if (request.method === "POST" && !isJsonContentType(request.headers.get("content-type"))) {
      return refusal(415, id, { code: -32000, message: "The Content-Type must be application/json." });
    }
    const route = classifyInboundRequest({
      httpMethod: request.method,
      protocolVersionHeader: header("mcp-protocol-version"),
      mcpMethodHeader: header("mcp-method"),
      mcpNameHeader: header("mcp-name"),
      body,
    });
    if (route.kind === "reject")
      return refusal(route.httpStatus, id, { code: route.code, message: route.message, data: route.data });
    const full = (): Response =>
      refusal(429, id, { code: -32000, message: `All ${MOST_SESSIONS} sessions are in use.` });
    if (route.kind === "modern") {
      const key = `modern ${digestOf(capabilitiesOf(route.message))}`;
      const session = this.sessions.get(key)?.session ?? this.open(key);
      if (!session) return full();
      session.lastUsed = Date.now();
      const transport = new PerRequestHTTPServerTransport({ classification: route.classification });
      await session.serve(transport, { lasting: false });
      // It rejects only when the client has gone.
      const response = await transport.handleMessage(route.message, { request }).catch(() => undefined);
      if (route.messageKind !== "request") await transport.close();
      return response ?? new Response(null, { status: 499 });
    }
    const sessionId = header("mcp-session-id");
    if (!isInitializeRequest(body)) {
      const { session, transport } = this.sessions.get(sessionId ?? "") ?? {};
      if (session) session.lastUsed = Date.now();
      if (transport) return transport.handleRequest(request, { parsedBody: body });
      return refusal(sessionId ? 404 : 400, id, {
        code: -32001,
        message: "There is no such session. Initialize anew.",
      });
    }
    const key = randomUUID();
    const transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: () => key });
    const session = this.open(key, transport);
    if (!session) return full();
    await session.serve(transport, { lasting: true });
    const response = await transport.handleRequest(request, { parsedBody: body });
    if (!response.ok) void session.close();
    return response;
  }

  async close(): Promise<void> {
    clearInterval(this.sweeping);
    await Promise.all([...this.sessions.values()].map(({ session }) => session.close()));
    await this.gate.close();
  }

  private open(key: string, transport?: WebStandardStreamableHTTPServerTransport): Session | undefined {
    if (this.sessions.size >= MOST_SESSIONS) {
      const idle = [...this.sessions].filter(([, { session }]) => session.isIdle);
      const [oldest] = idle.sort(([, a], [, b]) => a.session.lastUsed - b.session.lastUsed);
      if (!oldest) return undefined;
      this.sessions.delete(oldest[0]);
      void oldest[1].session.close();
    }
    const session = new Session(this.gate, this.warn);
    this.sessions.set(key, { session, transport });
    void session.closed.then(() => this.sessions.get(key)?.session === session && this.sessions.delete(key));
    return session;
  }

  private closeIdle(): void {
    for (const { session } of this.sessions.values()) {
      if (session.isIdle && Date.now() - session.lastUsed > IDLE_MS) void session.close();
    }
  }
}

export function refusal(
  status: number,
  id: unknown,
  error: { code: number; message: string; data?: unknown },
): Response {
  return Response.json({ jsonrpc: "2.0", id, error }, { status });
}
