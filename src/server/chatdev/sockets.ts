import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { type WebSocket, WebSocketServer } from "ws";
import { HandraiseError, isHandraiseError } from "../../base/errors.js";
import type { Session } from "../../formats/chatdev/session-table.js";
import { Visibility } from "../access/visibility.js";
import type { Notice } from "../events/audience.js";
import { HEARTBEAT_MS, mayShutOut } from "../events/event-stream.js";
import { mostBytes } from "../http/body.js";
import { admitted, type ServerContext } from "../http/context.js";
import { explain } from "../http/dispatch.js";
import { EVERYONE } from "../http/route.js";
import { Conversation, type Peer, POLICY_VIOLATION } from "./conversation.js";
import { ATTACHED } from "./sessions.js";

const GOING_AWAY = 1001;
/** What a bare `close()` gives. A closed tab gives `GOING_AWAY`, and a lost connection 1006. */
const NO_STATUS = 1005;
const INTERNAL_ERROR = 1011;
const CLOSE_WAIT_MS = 1000;

/** The WebSockets of ChatDev's clients. */
export class Sockets {
  private readonly server: WebSocketServer;
  private readonly conversations = new Set<Conversation>();

  constructor(private readonly context: ServerContext) {
    const { foundation } = context.parts;
    this.server = new WebSocketServer({ noServer: true, maxPayload: mostBytes("text", foundation.limits) });
    context.closing.addEventListener("abort", () => {
      for (const socket of this.server.clients) {
        socket.close(GOING_AWAY, "The server is stopping. Reattach with ?session_id=.");
        setTimeout(() => socket.terminate(), CLOSE_WAIT_MS).unref();
      }
    });
  }

  /** Those of this session that are open on this server. */
  of(sessionId: string): Conversation[] {
    return [...this.conversations].filter(({ session }) => session.id === sessionId);
  }

  async accept(upgrade: IncomingMessage, stream: Duplex, head: Buffer): Promise<void> {
    let { context } = this;
    stream.on("error", () => stream.destroy());
    const gone = new AbortController();
    stream.once("close", () => gone.abort());
    try {
      const request = toRequest(upgrade);
      const incoming = { request, address: upgrade.socket.remoteAddress ?? "unknown", tokenInQuery: true };
      context.gatekeeper.checkOrigin(request);
      const caller = await context.gatekeeper.admit(incoming, EVERYONE);
      context = admitted(context, caller);
      const { sessions } = context;
      const visibility = new Visibility(context.parts, caller);
      context.held.hold(visibility.caller, gone.signal);
      const after = await context.parts.foundation.audit.lastSeq();
      const id = new URL(request.url).searchParams.get("session_id");
      // ChatDev's front end is a browser, which names its origin, and it never reattaches.
      const isPage = request.headers.has("origin") && !id;
      const session = await (id ? sessions.load(id, visibility.caller) : sessions.create(visibility.caller)).catch(
        (error: unknown) => {
          if (!isHandraiseError(error, "invalid_input")) throw error;
        },
      );
      if (context.closing.aborted) throw new HandraiseError("closed", "The server is stopping.");
      this.server.handleUpgrade(upgrade, stream, head, (socket) => {
        // The library closes a socket that breaks the protocol or the size limit, and says why in the close frame.
        socket.on("error", () => {});
        if (session) this.converse(socket, { context, visibility, incoming, isPage }, session, after);
        else refuseSession(socket);
      });
    } catch (error) {
      const problem = await explain(context, error);
      const body = JSON.stringify(problem);
      const headers = ["Connection: close", "Content-Type: application/problem+json"];
      const lines = [
        `HTTP/1.1 ${problem.status} ${problem.title}`,
        ...headers,
        `Content-Length: ${Buffer.byteLength(body)}`,
      ];
      stream.end(`${lines.join("\r\n")}\r\n\r\n${body}`, () => stream.destroy());
    }
  }

  private converse(socket: WebSocket, peer: Peer, session: Session, after: number): void {
    const { hub, feed } = peer.context;
    const conversation = new Conversation(socket, peer, session);
    const isOurs = (runId: string | null): boolean => runId !== null && runId === conversation.session.run_id;
    const hear = (notices: readonly Notice[]): void => {
      if (mayShutOut(notices, peer.visibility.caller)) conversation.recheck();
      const concernsUs = ({ rootId, event }: Notice): boolean =>
        isOurs(rootId) || (event.type === ATTACHED && event.data.session === session.id);
      if (notices.some(concernsUs)) conversation.sync();
    };
    const closed = new AbortController();
    const stops = (["step.started", "step.completed"] as const).map((event) =>
      hub.on(event, ({ runId }) => isOurs(runId) && conversation.sync()),
    );
    const heartbeat = setInterval(() => {
      socket.ping();
      conversation.recheck();
      conversation.sync();
    }, HEARTBEAT_MS).unref();
    this.conversations.add(conversation);
    socket.on("message", (bytes: Buffer) => conversation.receive(bytes));
    socket.on("close", (code) => {
      // The Cancel button of ChatDev's front end sends nothing else.
      if (peer.isPage && code === NO_STATUS) conversation.cancel();
      this.conversations.delete(conversation);
      clearInterval(heartbeat);
      for (const stop of stops) stop();
      closed.abort();
    });
    conversation.send("connection", { session_id: session.id, status: "connected" });
    conversation.sync();
    feed.follow(after, hear, closed.signal).catch(() => socket.close(INTERNAL_ERROR));
  }
}

/** In a frame, because a browser cannot read why a handshake was refused. */
function refuseSession(socket: WebSocket): void {
  const data = { message: "Unknown session. Open /ws without session_id to begin a new one.", code: "not_found" };
  socket.send(JSON.stringify({ type: "error", data }));
  socket.close(POLICY_VIOLATION);
}

function toRequest({ url, headers }: IncomingMessage): Request {
  const address = `http://${headers.host}${url}`;
  if (!URL.canParse(address)) throw new HandraiseError("invalid_input", "The Host header is not a host.");
  return new Request(address, { headers: Object.entries(headers).map(([name, value]) => [name, String(value)]) });
}
