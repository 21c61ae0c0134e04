import { on, once } from "node:events";
import { onTestFinished } from "vitest";
import { type ClientOptions, WebSocket } from "ws";
import { defineFlow, type Hub, type HubOptions } from "../../src/index.js";
import { createServer, type Role, type ServerOptions } from "../../src/server/index.js";
import { openHub } from "../support/hubs.js";

export const ADMIN_TOKEN = "an-admin-token-for-tests";
export const REFUND = { message: "Refund this order?", outcomes: ["approved", "rejected"] };

/** A flow with one gate, for whoever the input `to` names. */
export const memo = defineFlow("memo")
  .start("draft", (step) => step.askAndWait({ ...REFUND, content: step.state.text, to: step.state.to as string }))
  .listen("publish", "draft", ({ state }) => `published ${state.text}`);

export function callerAt(url: string, headers: Record<string, string>) {
  const send = async (method: string, path: string, body?: unknown, more: Record<string, string> = {}) => {
    const isRaw = body === undefined || typeof body === "string" || body instanceof Uint8Array;
    const sent = isRaw || body instanceof FormData ? body : JSON.stringify(body);
    const response = await fetch(url + path, {
      method,
      body: sent,
      redirect: "manual",
      headers: { ...headers, ...more },
    });
    const text = await response.text();
    const isJson = text !== "" && /json$/.test(response.headers.get("content-type") ?? "");
    return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
  };
  return {
    headers,
    token: headers.authorization?.replace("Bearer ", "") ?? "",
    send,
    get: (path: string) => send("GET", path),
    post: (path: string, body?: unknown) => send("POST", path, body),
    events: (more: Record<string, string> = {}) => openEvents(`${url}/v1/events`, { ...headers, ...more }),
  };
}

/** A server on a free port, closed when the test ends. */
export async function serveHub(hub: Hub, options: ServerOptions = {}) {
  const server = createServer(hub, { adminToken: ADMIN_TOKEN, ...options });
  onTestFinished(() => server.close());
  const url = await server.listen({ port: 0 });
  const withToken = (token: string) => callerAt(url, { authorization: `Bearer ${token}` });
  const as = async (name: string, role: Role) => withToken((await server.tokens.create({ for: name, role })).token);
  return { server, url, as, withToken, admin: withToken(ADMIN_TOKEN), stranger: callerAt(url, {}) };
}

export async function startServer(hubOptions: HubOptions = {}, options: ServerOptions = {}) {
  const hub = await openHub({ flows: [memo], ...hubOptions });
  return { hub, ...(await serveHub(hub, options)) };
}

async function openEvents(url: string, headers: Record<string, string>) {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const response = await fetch(url, { headers, signal: stop.signal });
  const reader = (response.body as ReadableStream).pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  /** The next event, or null when the stream has ended. */
  const next = async () => {
    for (;;) {
      const match = /^data: (.*)\n\n/m.exec(text);
      if (match) {
        text = text.slice(match.index + match[0].length);
        return JSON.parse(match[1]);
      }
      const { value, done } = await reader.read();
      if (done) return null;
      text += value;
    }
  };
  /** The events up to and including the first that passes the test, or to the end of the stream. */
  const until = async (test: (event: { type: string; questionId: string | null }) => boolean) => {
    const events = [];
    for (let event = await next(); event; event = await next()) {
      events.push(event);
      if (test(event)) break;
    }
    return events;
  };
  return { status: response.status, next, until, close: () => stop.abort() };
}

/** A ChatDev client that has read its first frame. */
export async function openSocket(
  url: string,
  headers: Record<string, string>,
  query = "",
  options: ClientOptions = {},
) {
  const socket = new WebSocket(`${url.replace("http", "ws")}/ws${query}`, { headers, ...options });
  onTestFinished(() => socket.terminate());
  const messages = on(socket, "message", { close: ["close"] });
  const closed = once(socket, "close").then(
    ([code]) => code,
    () => null,
  );
  const frames: Array<{ type: string; data: Record<string, unknown> }> = [];
  /** The data of the next frame of this type. Those before it are passed over, and kept in `frames`. */
  const next = async (type: string) => {
    for (;;) {
      const { value, done } = await messages.next();
      if (done) throw new Error(`The socket closed before "${type}", after ${JSON.stringify(frames)}`);
      const frame = JSON.parse(String(value[0]));
      frames.push(frame);
      if (frame.type === type) return frame.data;
    }
  };
  const send = (type: string, data?: object) => socket.send(JSON.stringify({ type, data }));
  return { socket, frames, next, send, closed, sessionId: (await next("connection")).session_id };
}

export function uploadOf(name: string) {
  const form = new FormData();
  form.set("file", new File(["hello"], name, { type: "text/plain" }));
  return form;
}
