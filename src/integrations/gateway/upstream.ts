import { messageOf } from "../../base/errors.js";
import { Connection } from "./connection.js";
import { handshakeFor, LegacyServer } from "./legacy-server.js";
import { ModernServer } from "./modern-server.js";
import type { GatewaySettings } from "./options.js";
import {
  type Exchange,
  isModern,
  type Message,
  type Peer,
  type Reply,
  requestLike,
  resultOf,
  unattended,
} from "./protocol.js";
import { closeTransport, transportTo } from "./target.js";

/** Some legacy servers never answer a request that they do not know. */
const PROBE_MS = 10_000;

export interface UpstreamEvents {
  /** The server's process or session ended. */
  ended(): void;
  warn(message: string): void;
}

/** One client's connection to the server. It translates only where the two share no generation of MCP. */
export class Upstream {
  private connection: Connection | undefined;
  private translator: LegacyServer | ModernServer | undefined;
  /** Settles once the generation is known. All later messages wait for it, and so keep their order. */
  private opening: Promise<unknown> | undefined;
  private isProbing = false;
  private isClosed = false;

  constructor(
    private readonly settings: GatewaySettings,
    private readonly client: Peer,
    private readonly events: UpstreamEvents,
  ) {}

  async start(): Promise<Connection> {
    if (this.isClosed) throw new Error("The gateway is closing.");
    if (this.connection?.isOpen) return this.connection;
    const connection: Connection = new Connection(transportTo(this.settings), {
      request: async (message, { signal }) =>
        message.method === "ping" && this.translator
          ? { result: {} }
          : (connection.likeliest ?? this.client).request(message, signal),
      notify: (message) => {
        const related = /^notifications\/(message|elicitation\/)/.test(message.method) && connection.likeliest;
        if (related) related.notify(message);
        else if (this.translator instanceof LegacyServer) this.translator.broadcast(message);
        else this.client.notify(message);
      },
      closed: () => this.isProbing || this.isClosed || this.events.ended(),
      error: (error) => this.isProbing || this.isClosed || this.events.warn(this.describe(error)),
    });
    this.connection = connection;
    await connection.transport.start();
    return connection;
  }

  readonly request = async (message: Message, exchange: Exchange): Promise<Reply> => {
    try {
      if (message.method === "initialize") return await this.open(this.shakeHands(message, exchange));
      if (isModern(message) && !this.opening) void this.open(this.discover(message)).catch(() => {});
      await this.opening;
      if (this.translator) return await this.translator.request(message, exchange);
      return await (this.connection ?? (await this.start())).forward(message, exchange);
    } catch (error) {
      // The server has forgotten the session. Only the client can begin another, so it must see ours end too.
      if ((error as { status?: unknown }).status === 404 && this.connection?.transport.sessionId) this.events.ended();
      throw new Error(this.describe(error), { cause: error });
    }
  };

  async notify(message: Message): Promise<void> {
    await this.opening;
    if (!this.translator) this.connection?.notify(message);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    if (this.connection) await closeTransport(this.connection.transport);
  }

  /** A failure is forgotten, so that the next request tries again. */
  private open<T>(work: Promise<T>): Promise<T> {
    this.opening = work;
    work.catch(() => {
      this.opening = undefined;
    });
    return work;
  }

  private async shakeHands(handshake: Message, exchange: Exchange): Promise<Reply> {
    const connection = await this.start();
    if (this.translator instanceof LegacyServer) {
      // The client probed as a modern one and then fell back. The server has had its handshake already.
      const { greeting } = this.translator;
      this.translator = undefined;
      return { result: greeting };
    }
    const attempt = connection.forward(handshake, exchange);
    const reply = await attempt.catch(() => undefined);
    if (reply && "result" in reply) {
      connection.transport.setProtocolVersion?.(String(reply.result.protocolVersion));
      return reply;
    }
    const modern = new ModernServer(connection, this.client, handshake.params ?? {});
    const greeting = await modern.greet().catch(() => undefined);
    if (greeting) this.translator = modern;
    return greeting ?? attempt;
  }

  private async discover(first: Message): Promise<void> {
    this.isProbing = true;
    const probe = requestLike(first, "server/discover", {});
    const found = await this.start()
      .then((connection) => connection.request(probe, AbortSignal.timeout(PROBE_MS)))
      .catch(() => undefined);
    this.isProbing = false;
    if (found && resultOf(found).supportedVersions) return;
    // Some legacy servers exit at such a request, and are started again here.
    const connection = await this.start();
    const greeting = resultOf(await connection.forward(handshakeFor(first), unattended()));
    if (!greeting.protocolVersion) return;
    connection.transport.setProtocolVersion?.(String(greeting.protocolVersion));
    this.translator = new LegacyServer(connection, greeting);
    connection.notify({ method: "notifications/initialized" });
  }

  /** An error page may repeat the credentials that it was sent, so only its status is passed on. */
  private describe(error: unknown): string {
    const { status, cause } = error as { status?: unknown; cause?: unknown };
    const why = typeof status === "number" ? `It answered with HTTP status ${status}.` : messageOf(cause ?? error);
    return `The MCP server "${this.settings.name}" failed: ${why}`;
  }
}
