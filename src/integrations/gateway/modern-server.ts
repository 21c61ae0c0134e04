import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  LOG_LEVEL_META_KEY,
  PROTOCOL_VERSION_META_KEY,
  SERVER_INFO_META_KEY,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/server";
import type { Connection } from "./connection.js";
import {
  type Exchange,
  errorReply,
  type Fields,
  fieldsOf,
  LEGACY_VERSION,
  type Message,
  MODERN_VERSION,
  type Peer,
  type Reply,
  resultOf,
  unattended,
  withMeta,
  without,
} from "./protocol.js";

const MOST_ROUNDS = 50;

/** Presents a server that takes no handshake to a legacy client. */
export class ModernServer {
  private readonly envelope: Fields;
  private readonly uris = new Set<unknown>();
  private listening = new AbortController();

  constructor(
    private readonly connection: Connection,
    private readonly client: Peer,
    private readonly handshake: Fields,
  ) {
    this.envelope = {
      [PROTOCOL_VERSION_META_KEY]: MODERN_VERSION,
      [CLIENT_CAPABILITIES_META_KEY]: without(fieldsOf(handshake.capabilities), "tasks", "extensions"),
      [CLIENT_INFO_META_KEY]: handshake.clientInfo,
    };
  }

  /** The reply to the client's handshake, or undefined if the server is not modern after all. */
  async greet(): Promise<Reply | undefined> {
    const found = resultOf(await this.connection.request(withMeta({ method: "server/discover" }, this.envelope)));
    if (!found.supportedVersions) return undefined;
    const asked = this.handshake.protocolVersion;
    const protocolVersion = SUPPORTED_PROTOCOL_VERSIONS.find((version) => version === asked) ?? LEGACY_VERSION;
    const serverInfo = fieldsOf(found._meta)[SERVER_INFO_META_KEY] ?? { name: "unnamed", version: "0" };
    this.listen();
    const capabilities = without(fieldsOf(found.capabilities), "extensions");
    return { result: { protocolVersion, capabilities, serverInfo, instructions: found.instructions } };
  }

  async request(message: Message, exchange: Exchange): Promise<Reply> {
    const { method, params = {} } = message;
    if (method === "logging/setLevel") this.envelope[LOG_LEVEL_META_KEY] = params.level;
    else if (method === "resources/subscribe" || method === "resources/unsubscribe") {
      if (method === "resources/subscribe") this.uris.add(params.uri);
      else this.uris.delete(params.uri);
      await this.listen();
    } else if (method !== "ping") return this.complete(withMeta(message, this.envelope), exchange);
    return { result: {} };
  }

  /** Puts what the server needs to the client, and calls again, until there is a result. */
  private async complete(first: Message, exchange: Exchange): Promise<Reply> {
    for (let round = 0, message = first; round < MOST_ROUNDS; round++) {
      const reply = await this.connection.forward(message, exchange);
      if ("error" in reply) return reply;
      const { resultType, inputRequests, requestState } = reply.result;
      if (resultType !== "input_required") return { result: without(reply.result, "resultType") };
      const inputResponses: Fields = {};
      for (const [key, request] of Object.entries(fieldsOf(inputRequests))) {
        const response = await exchange.request(request as Message, exchange.signal);
        if ("error" in response) return response;
        inputResponses[key] = response.result;
      }
      message = { ...first, params: { ...first.params, inputResponses, requestState } };
    }
    return errorReply(-32603, `The server still needed input after ${MOST_ROUNDS} rounds.`);
  }

  /** A legacy client expects to hear of changes without asking. Resolves once the server has begun, or refused. */
  private listen(): Promise<unknown> {
    const earlier = this.listening;
    this.listening = new AbortController();
    const lists = { toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true };
    const params = { notifications: { ...lists, resourceSubscriptions: [...this.uris] } };
    return new Promise((begun) => {
      const notify = (message: Message): void =>
        message.method === "notifications/subscriptions/acknowledged" ? begun(undefined) : this.client.notify(message);
      const request = withMeta({ method: "subscriptions/listen", params }, this.envelope);
      this.connection.forward(request, { ...unattended(this.listening.signal), notify }).then(begun, begun);
    }).then(() => earlier.abort());
  }
}
