import {
  type JSONRPCMessage,
  type RequestId,
  SUBSCRIPTION_ID_META_KEY,
  type Transport,
} from "@modelcontextprotocol/server";
import { deferred } from "../../base/deferred.js";
import { messageOf } from "../../base/errors.js";
import {
  ConnectionClosed,
  type Exchange,
  errorReply,
  type Handler,
  isModern,
  type Message,
  metaOf,
  type Peer,
  type Reply,
  unattended,
  withMeta,
} from "./protocol.js";

export interface Receiver {
  request: Handler;
  notify(message: Message): void;
  closed?(): void;
  error?(error: Error): void;
}

interface Sent {
  method: string;
  exchange: Exchange;
  /** The progress token as it was sent on, and as its sender gave it. */
  tokens?: { sent: unknown; given: unknown };
  settle(reply: Reply): void;
  fail(error: unknown): void;
}

/** The requests during which a server may ask its client something. */
const INTERACTIVE = ["tools/call", "prompts/get", "resources/read"];

/** JSON-RPC in both directions over a transport. Requests get new ids, since several senders may share it. */
export class Connection implements Peer {
  private readonly sent = new Map<RequestId, Sent>();
  private readonly received = new Map<RequestId, AbortController>();
  private readonly answering = new Set<Promise<unknown>>();
  private lastId = 0;
  private isClosed = false;
  /** Over HTTP, a request could otherwise overtake the notification before it. */
  private notified: Promise<unknown> = Promise.resolve();

  constructor(
    readonly transport: Transport,
    private readonly receiver: Receiver,
  ) {
    transport.onmessage = (message): void => this.receive(message);
    transport.onerror = (error): void => receiver.error?.(error);
    transport.onclose = (): void => {
      if (this.isClosed) return;
      this.isClosed = true;
      for (const { fail } of [...this.sent.values()]) fail(new ConnectionClosed());
      for (const request of this.received.values()) request.abort(new ConnectionClosed());
      receiver.closed?.();
    };
  }

  get isOpen(): boolean {
    return !this.isClosed;
  }

  get isIdle(): boolean {
    return this.received.size === 0;
  }

  /** Standard input and output do not say which request a message belongs to. The newest is the likeliest. */
  get likeliest(): Exchange | undefined {
    return [...this.sent.values()].findLast(({ method }) => INTERACTIVE.includes(method))?.exchange;
  }

  /** Resolves once every request in hand has been answered. */
  async drained(): Promise<void> {
    await Promise.allSettled(this.answering);
  }

  notify({ method, params }: Message, relatedRequestId?: RequestId): void {
    const message = { jsonrpc: "2.0", method, ...(params && { params }) } as const;
    if (!this.isClosed) this.notified = this.transport.send(message, { relatedRequestId }).catch(() => {});
  }

  request(message: Message, signal?: AbortSignal, relatedRequestId?: RequestId): Promise<Reply> {
    return this.forward(message, unattended(signal), relatedRequestId);
  }

  /** Sends a request on. Its progress goes back through `exchange`. It rejects if no reply can come. */
  async forward(message: Message, exchange: Exchange, relatedRequestId?: RequestId): Promise<Reply> {
    if (this.transport.hasPerRequestStream) await this.notified;
    const { signal } = exchange;
    if (this.isClosed) throw new ConnectionClosed();
    signal.throwIfAborted();
    const id = ++this.lastId;
    const given = metaOf(message).progressToken;
    const tokens = given === undefined ? undefined : { given, sent: this.withToken(given) ? `handraise-${id}` : given };
    const { method, params, headers } = tokens ? withMeta(message, { progressToken: tokens.sent }) : message;
    const { promise, resolve, reject } = deferred<Reply>();
    this.sent.set(id, { method, exchange, tokens, settle: resolve, fail: reject });
    const endsWithStream = this.transport.hasPerRequestStream && isModern(message);
    const cancel = (): void => {
      const reason = typeof signal.reason === "string" ? { reason: signal.reason } : {};
      if (!endsWithStream) this.notify({ method: "notifications/cancelled", params: { requestId: id, ...reason } });
      reject(new Error("The request was cancelled."));
    };
    signal.addEventListener("abort", cancel);
    const onRequestStreamEnd = (): void => reject(new Error("The server ended its response without a result."));
    const options = { relatedRequestId, headers, onRequestStreamEnd, ...(endsWithStream && { requestSignal: signal }) };
    this.transport.send({ jsonrpc: "2.0", id, method, ...(params && { params }) }, options).catch(reject);
    try {
      return await promise;
    } finally {
      signal.removeEventListener("abort", cancel);
      this.sent.delete(id);
    }
  }

  private withToken(token: unknown): Sent | undefined {
    return [...this.sent.values()].find(({ tokens }) => tokens !== undefined && tokens.sent === token);
  }

  private receive(message: JSONRPCMessage): void {
    if (!("method" in message)) {
      const reply = "error" in message ? { error: message.error } : { result: message.result };
      this.sent.get(Number(message.id))?.settle(reply);
    } else if ("id" in message) {
      const answered = this.answer(message.id, { method: message.method, params: message.params });
      this.answering.add(answered);
      void answered.then(() => this.answering.delete(answered));
    } else this.take({ method: message.method, params: message.params });
  }

  private async answer(id: RequestId, message: Message): Promise<void> {
    const over = new AbortController();
    this.received.set(id, over);
    const exchange: Exchange = {
      id,
      signal: over.signal,
      notify: (notification) => this.notify(notification, id),
      request: (request, signal) => this.request(request, signal, id),
    };
    const reply = await this.receiver.request(message, exchange).catch((error) => errorReply(-32603, messageOf(error)));
    if (this.received.get(id) === over) this.received.delete(id);
    if (!over.signal.aborted) await this.transport.send({ jsonrpc: "2.0", id, ...reply }).catch(() => {});
  }

  private take(notification: Message): void {
    const { method, params = {} } = notification;
    const subscription = this.sent.get(metaOf(notification)[SUBSCRIPTION_ID_META_KEY] as RequestId)?.exchange;
    const progressing = method === "notifications/progress" ? this.withToken(params.progressToken) : undefined;
    if (method === "notifications/cancelled") this.received.get(params.requestId as RequestId)?.abort(params.reason);
    else if (subscription) subscription.notify(withMeta(notification, { [SUBSCRIPTION_ID_META_KEY]: subscription.id }));
    else if (!progressing) this.receiver.notify(notification);
    else progressing.exchange.notify({ method, params: { ...params, progressToken: progressing.tokens?.given } });
  }
}
