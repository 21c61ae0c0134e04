import type { Transport } from "@modelcontextprotocol/server";
import { endsWithin } from "../../base/clock.js";
import { deferred } from "../../base/deferred.js";
import { Connection } from "./connection.js";
import { type Gate, resemblesCall } from "./gate.js";
import { NO_SUCH_METHOD, type Peer } from "./protocol.js";
import { Upstream } from "./upstream.js";

/** One connection to the server, and the client that it belongs to. */
export class Session {
  readonly upstream: Upstream;
  /** Resolves with who ended it, once all is closed and recorded. */
  readonly closed: Promise<"client" | "server">;
  lastUsed = Date.now();
  private readonly ending = deferred<"client" | "server">();
  private readonly clients = new Set<Connection>();
  /** A modern client over HTTP has no lasting connection, and so nothing can be sent to it unasked. */
  private lasting: Connection | undefined;

  constructor(
    private readonly gate: Gate,
    private readonly warn: (message: string) => void,
  ) {
    const client: Peer = {
      notify: (message) => this.lasting?.notify(message),
      request: async (message, signal) => (await this.lasting?.request(message, signal)) ?? NO_SUCH_METHOD,
    };
    this.upstream = new Upstream(gate.settings, client, { ended: () => this.ending.resolve("server"), warn });
    this.closed = this.ending.promise.then((by) => this.shutDown().then(() => by));
  }

  get isIdle(): boolean {
    return [...this.clients].every(({ isIdle }) => isIdle);
  }

  /** `lasting`: the session ends with this transport. Otherwise it carries one request. */
  async serve(transport: Transport, { lasting }: { lasting: boolean }): Promise<void> {
    const client: Connection = new Connection(transport, {
      request: (message, exchange) => this.gate.handle(message, exchange, this.upstream.request),
      // A call without an id expects no reply, but some servers would still run it.
      notify: (message) => resemblesCall(message.method) || this.upstream.notify(message).catch(() => {}),
      closed: () => (lasting ? this.close() : client.drained().then(() => this.clients.delete(client))),
      error: ({ message }) => this.warn(`An MCP message was dropped: ${message}`),
    });
    this.clients.add(client);
    if (lasting) this.lasting = client;
    await transport.start();
  }

  close(): Promise<unknown> {
    this.ending.resolve("client");
    return this.closed;
  }

  /** Calls in flight fail once the server is gone, and their clients get a moment to hear that. */
  private async shutDown(): Promise<void> {
    await this.upstream.close();
    const clients = [...this.clients];
    const drained = Promise.all(clients.map((client) => client.drained()));
    await endsWithin(drained, 1000);
    await Promise.all(clients.map(({ transport }) => transport.close()));
    await drained;
  }
}
