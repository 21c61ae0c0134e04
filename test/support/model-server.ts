import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export interface SeenRequest {
  path: string;
  headers: IncomingHttpHeaders;
  body: Record<string, unknown>;
  /** The messages, with the text parts of each joined. */
  messages: { role: string; content: string }[];
  /** The text of all messages. */
  text: string;
  /** The names of the tools on offer. */
  tools: string[];
  /** The JSON Schema asked for, if any. */
  schema: { properties?: Record<string, unknown> } | undefined;
}

export type StandInReply =
  | string
  | { json: unknown }
  | { text?: string; calls?: { name: string; args: unknown; id?: string }[]; finish?: string }
  | { status: number; message?: string; headers?: Record<string, string> }
  | { raw: unknown }
  | { hang: true };

export type Responder = (request: SeenRequest) => StandInReply | Promise<StandInReply>;

/**
 * An OpenAI-compatible server on the loopback address, closed when the test ends. A list of replies is served in
 * order, and then HTTP 400; a function answers every request. Each reply counts 10 tokens in and 5 out.
 * `/embeddings` gives vectors of hashed words.
 */
export async function startModelServer(script: (StandInReply | Responder)[] | Responder = []) {
  const requests: SeenRequest[] = [];
  const queue = Array.isArray(script) ? [...script] : [];
  const server = createServer(async (request, response) => {
    const seen = describe(request.url ?? "", request.headers, (await json(request)) as Record<string, unknown>);
    requests.push(seen);
    if (seen.path.endsWith("/embeddings")) {
      const data = (seen.body.input as string[]).map((text, index) => ({ index, embedding: hashedWords(text) }));
      return send(response, 200, { data });
    }
    const next = Array.isArray(script) ? queue.shift() : script;
    const reply = typeof next === "function" ? await next(seen) : next;
    respond(response, reply ?? { status: 400, message: "the stand-in has no reply left" }, requests.length);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const close = async () => {
    server.closeAllConnections();
    await new Promise((resolve) => server.close(resolve));
  };
  onTestFinished(close);
  return {
    url,
    requests,
    close,
    /** A model reference to this server that retries without waiting. */
    model: { model: "openai/stand-in", baseUrl: url, retry: { minWaitSeconds: 0, maxWaitSeconds: 0 } },
    /** Sends `openai/...` and bare model names here, in a child process. */
    env: { OPENAI_BASE_URL: url, OPENAI_API_KEY: "stand-in-key" },
    /** Adds replies to the list. */
    push: (...replies: (StandInReply | Responder)[]) => queue.push(...replies),
  };
}

function describe(path: string, headers: IncomingHttpHeaders, body: Record<string, unknown>): SeenRequest {
  const sent = (body.messages ?? []) as { role: string; content: string | { text?: string }[] | null }[];
  const messages = sent.map(({ role, content }) => ({
    role,
    content: Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : (content ?? ""),
  }));
  const tools = ((body.tools ?? []) as { function?: { name: string } }[]).map((tool) => tool.function?.name ?? "");
  const format = body.response_format as { json_schema?: { schema: SeenRequest["schema"] } } | undefined;
  const text = messages.map((message) => message.content).join("\n");
  return { path, headers, body, messages, text, tools, schema: format?.json_schema?.schema };
}

function respond(response: ServerResponse, given: StandInReply, serial: number): void {
  const reply = typeof given === "string" ? { text: given } : given;
  if ("hang" in reply) return;
  if ("raw" in reply) send(response, 200, reply.raw);
  else if ("status" in reply)
    send(response, reply.status, { error: { message: reply.message ?? "failed" } }, reply.headers);
  else send(response, 200, completion("json" in reply ? { text: JSON.stringify(reply.json) } : reply, serial));
}

function completion(reply: Extract<StandInReply, { text?: string }>, serial: number) {
  const calls = reply.calls?.map(({ name, args, id }, index) => ({
    id: id ?? `call_${serial}_${index}`,
    type: "function",
    function: { name, arguments: typeof args === "string" ? args : JSON.stringify(args) },
  }));
  const message = { role: "assistant", content: reply.text ?? null, tool_calls: calls };
  return {
    id: `chatcmpl-${serial}`,
    object: "chat.completion",
    choices: [{ index: 0, message, finish_reason: reply.finish ?? (calls ? "tool_calls" : "stop") }],
    usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 },
  };
}

function send(response: ServerResponse, status: number, body: unknown, headers = {}): void {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

function hashedWords(text: string): number[] {
  const vector = new Array<number>(128).fill(0);
  for (const word of text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []) {
    vector[[...word].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 128, 7)]++;
  }
  return vector;
}
