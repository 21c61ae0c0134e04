import { randomUUID } from "node:crypto";
import { once } from "node:events";
import {
  CLIENT_INFO_META_KEY,
  LOG_LEVEL_META_KEY,
  SERVER_INFO_META_KEY,
  SUBSCRIPTION_ID_META_KEY,
} from "@modelcontextprotocol/server";
import { type Deferred, deferred } from "../../base/deferred.js";
import { MINUTE_MS } from "../../base/duration.js";
import { packageVersion } from "../../base/version.js";
import type { Connection } from "./connection.js";
import {
  capabilitiesOf,
  type Exchange,
  errorReply,
  type Fields,
  fieldsOf,
  invalidParams,
  isModern,
  LEGACY_VERSION,
  type Message,
  MODERN_VERSION,
  metaOf,
  type Reply,
  withMeta,
  without,
  withoutEnvelope,
} from "./protocol.js";

const CACHEABLE = /^(server\/discover|resources\/read|.+\/list)$/;
const LISTS = ["tools", "prompts", "resources"];
const LONGEST_PAUSE_MS = 10 * MINUTE_MS;

/** The handshake on behalf of a modern client, from the envelope of its first request. */
export function handshakeFor(first: Message): Message {
  const clientInfo = metaOf(first)[CLIENT_INFO_META_KEY] ?? { name: "handraise", version: packageVersion() };
  const capabilities = without(capabilitiesOf(first), "extensions");
  return { method: "initialize", params: { protocolVersion: LEGACY_VERSION, capabilities, clientInfo } };
}

/** Presents a server that needs a handshake to a modern client. */
export class LegacyServer {
  private readonly listeners = new Map<Exchange, Fields>();
  private readonly paused = new Map<unknown, OpenRequest>();
  private logLevel: unknown;

  constructor(
    private readonly connection: Connection,
    /** The server's reply to the handshake. */
    readonly greeting: Fields,
  ) {}

  async request(message: Message, exchange: Exchange): Promise<Reply> {
    if (!isModern(message)) return this.connection.forward(message, exchange);
    const reply = await this.translate(message, exchange);
    if ("error" in reply) return reply;
    const isCacheable = CACHEABLE.test(message.method) && reply.result.resultType === undefined;
    const _meta = { [SERVER_INFO_META_KEY]: this.greeting.serverInfo, ...fieldsOf(reply.result._meta) };
    const caching = isCacheable && { ttlMs: 0, cacheScope: "private" };
    return { result: { resultType: "complete", ...caching, ...reply.result, _meta } };
  }

  /** A modern client hears of changes only where it listens for them. */
  broadcast(notification: Message): void {
    const list = /^notifications\/(\w+)\/list_changed$/.exec(notification.method)?.[1];
    const uri = notification.method === "notifications/resources/updated" ? notification.params?.uri : undefined;
    for (const [listener, filter] of this.listeners) {
      const isWanted = list ? filter[`${list}ListChanged`] : urisIn(filter).includes(uri);
      if (isWanted) listener.notify(withMeta(notification, { [SUBSCRIPTION_ID_META_KEY]: listener.id }));
    }
  }

  private async translate(message: Message, exchange: Exchange): Promise<Reply> {
    const { method, params = {} } = message;
    if (method === "subscriptions/listen") return this.listen(fieldsOf(params.notifications), exchange);
    if (method === "server/discover") {
      const capabilities = without(fieldsOf(this.greeting.capabilities), "tasks");
      return {
        result: { supportedVersions: [MODERN_VERSION], capabilities, instructions: this.greeting.instructions },
      };
    }
    const level = metaOf(message)[LOG_LEVEL_META_KEY];
    if (level !== undefined && level !== this.logLevel && fieldsOf(this.greeting.capabilities).logging) {
      this.logLevel = level;
      await this.connection.request({ method: "logging/setLevel", params: { level } });
    }
    const isNew = params.requestState === undefined;
    const request = isNew ? new OpenRequest(this.connection, message, exchange) : this.paused.get(params.requestState);
    if (!request) return invalidParams("That requestState is unknown, or has been used.");
    this.paused.delete(params.requestState);
    const next = await request.advance(exchange, fieldsOf(params.inputResponses));
    if (!("inputRequests" in next)) return next;
    const requestState = randomUUID();
    this.paused.set(requestState, request);
    setTimeout(() => this.paused.delete(requestState) && request.cancel(), LONGEST_PAUSE_MS).unref();
    return { result: { resultType: "input_required", ...next, requestState } };
  }

  private async listen(wanted: Fields, exchange: Exchange): Promise<Reply> {
    const offers = (area: string): Fields => fieldsOf(fieldsOf(this.greeting.capabilities)[area]);
    const lists = LISTS.filter((list) => wanted[`${list}ListChanged`] && offers(list).listChanged);
    const uris = offers("resources").subscribe ? urisIn(wanted) : [];
    const filter: Fields = Object.fromEntries(lists.map((list) => [`${list}ListChanged`, true]));
    if (uris.length > 0) filter.resourceSubscriptions = uris;
    for (const uri of uris) await this.connection.request({ method: "resources/subscribe", params: { uri } });
    const _meta = { [SUBSCRIPTION_ID_META_KEY]: exchange.id };
    exchange.notify({ method: "notifications/subscriptions/acknowledged", params: { notifications: filter, _meta } });
    this.listeners.set(exchange, filter);
    if (!exchange.signal.aborted) await once(exchange.signal, "abort");
    this.listeners.delete(exchange);
    const stillWanted = [...this.listeners.values()].flatMap(urisIn);
    for (const uri of uris.filter((one) => !stillWanted.includes(one))) {
      await this.connection.request({ method: "resources/unsubscribe", params: { uri } });
    }
    return { result: { _meta } };
  }
}

function urisIn({ resourceSubscriptions }: Fields): unknown[] {
  return Array.isArray(resourceSubscriptions) ? resourceSubscriptions : [];
}

/** One request to a legacy server, which a modern client makes again after each thing that the server asks of it. */
class OpenRequest {
  private readonly asked = new Map<string, { message: Message; answer: Deferred<Reply> }>();
  private readonly over = new AbortController();
  private readonly reply: Promise<Reply>;
  private nextAsked = deferred<undefined>();
  private count = 0;

  constructor(
    connection: Connection,
    message: Message,
    private exchange: Exchange,
  ) {
    this.reply = connection.forward(withoutEnvelope(message), {
      id: exchange.id,
      signal: this.over.signal,
      notify: (notification) => this.exchange.notify(notification),
      request: (request) => this.ask(request),
    });
  }

  readonly cancel = (): void => this.over.abort();

  async advance(exchange: Exchange, responses: Fields): Promise<Reply | { inputRequests: Fields }> {
    this.exchange = exchange;
    for (const [key, response] of Object.entries(responses)) {
      this.asked.get(key)?.answer.resolve({ result: fieldsOf(response) });
      this.asked.delete(key);
    }
    if (this.asked.size === 0) this.nextAsked = deferred();
    exchange.signal.addEventListener("abort", this.cancel);
    try {
      const reply = await Promise.race([this.reply, this.nextAsked.promise]);
      return (
        reply ?? { inputRequests: Object.fromEntries([...this.asked].map(([key, { message }]) => [key, message])) }
      );
    } finally {
      exchange.signal.removeEventListener("abort", this.cancel);
    }
  }

  private ask(message: Message): Promise<Reply> {
    const answer = deferred<Reply>();
    this.asked.set(`input-${++this.count}`, { message, answer });
    this.over.signal.addEventListener("abort", () => answer.resolve(errorReply(-32603, "The client has left.")));
    this.nextAsked.resolve(undefined);
    return answer.promise;
  }
}
