import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  LOG_LEVEL_META_KEY,
  PROTOCOL_VERSION_META_KEY,
  type RequestId,
} from "@modelcontextprotocol/server";
import { isRecord } from "../../base/options.js";

// The gateway handles messages as plain JSON, since the SDK's typed clients and servers drop what they do not know.
// As in the SDK, "legacy" is MCP up to 2025-11-25, with a handshake, and "modern" is MCP from 2026-07-28.

export const LEGACY_VERSION = "2025-11-25";
export const MODERN_VERSION = "2026-07-28";
const ENVELOPE = [PROTOCOL_VERSION_META_KEY, CLIENT_CAPABILITIES_META_KEY, CLIENT_INFO_META_KEY, LOG_LEVEL_META_KEY];

export type Fields = Record<string, unknown>;

/** A request or a notification, without its JSON-RPC wrapping. */
export interface Message {
  method: string;
  params?: Fields | undefined;
  /** For a server that is reached over HTTP. */
  headers?: Record<string, string>;
}

export type Reply = { result: Fields } | { error: { code: number; message: string; data?: unknown } };

/** The other end of a connection. */
export interface Peer {
  notify(message: Message): void;
  request(message: Message, signal?: AbortSignal): Promise<Reply>;
}

/** A request in hand. What is sent through it goes to the sender, as part of that request. */
export interface Exchange extends Peer {
  readonly id: RequestId;
  /** Aborts when the sender cancels or leaves. */
  readonly signal: AbortSignal;
}

export type Handler = (message: Message, exchange: Exchange) => Promise<Reply>;

export const NO_SUCH_METHOD = errorReply(-32601, "Method not found");

export function errorReply(code: number, message: string): Reply {
  return { error: { code, message } };
}

export function invalidParams(message: string): Reply {
  return errorReply(-32602, message);
}

/** For a request of the gateway's own, which no client is listening to. */
export function unattended(signal: AbortSignal = new AbortController().signal): Exchange {
  return { id: 0, signal, notify: () => {}, request: async () => NO_SUCH_METHOD };
}

export function fieldsOf(value: unknown): Fields {
  return isRecord(value) ? value : {};
}

export function resultOf(reply: Reply): Fields {
  return "result" in reply ? reply.result : {};
}

export function metaOf({ params }: Message): Fields {
  return fieldsOf(params?._meta);
}

export function withMeta(message: Message, meta: Fields): Message {
  return { ...message, params: { ...message.params, _meta: { ...metaOf(message), ...meta } } };
}

export function without(fields: Fields | undefined, ...keys: string[]): Fields {
  return Object.fromEntries(Object.entries(fields ?? {}).filter(([key]) => !keys.includes(key)));
}

export function isModern(message: Message): boolean {
  return PROTOCOL_VERSION_META_KEY in metaOf(message);
}

export function capabilitiesOf(message: Message): Fields {
  return fieldsOf(metaOf(message)[CLIENT_CAPABILITIES_META_KEY]);
}

/** A request in the generation, and with the capabilities, of the client that sent `like`. */
export function requestLike(like: Message, method: string, params: Fields): Message {
  if (!isModern(like)) return { method, params };
  const envelope = Object.entries(metaOf(like)).filter(([key]) => ENVELOPE.includes(key));
  return withMeta({ method, params }, Object.fromEntries(envelope));
}

export function withoutEnvelope(message: Message): Message {
  const _meta = without(metaOf(message), ...ENVELOPE);
  return {
    ...message,
    params: { ...without(message.params, "_meta"), ...(Object.keys(_meta).length > 0 && { _meta }) },
  };
}

/** A result of the gateway's own, in the generation of its request. */
export function replyTo(request: Message, result: Fields): Reply {
  return { result: isModern(request) ? { resultType: "complete", ...result } : result };
}

/** A tool's error and not the protocol's, so that the model reads it. */
export function toolError(request: Message, text: string): Reply {
  return replyTo(request, { isError: true, content: [{ type: "text", text }] });
}

export class ConnectionClosed extends Error {
  override readonly message = "The connection was closed.";
}
