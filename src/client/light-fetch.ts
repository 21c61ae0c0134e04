import { once } from "node:events";
import type { IncomingMessage } from "node:http";

/**
 * As much of `fetch` as the client uses, for a process that makes one request and ends. Node's own takes longer to load
 * than Node takes to start.
 */
export async function lightFetch(url: URL, { method, headers, body, signal }: RequestInit): Promise<Response> {
  const { request } = process.getBuiltinModule(
    url.protocol === "https:" ? "node:https" : "node:http",
  ) as typeof import("node:http");
  const sent = request(url, { method, headers: headers as Record<string, string>, signal: signal ?? undefined });
  const [response] = (await once(sent.end(body), "response")) as [IncomingMessage];
  // From here a failure shows as the response's.
  sent.on("error", () => {});
  const chunks: Buffer[] = [];
  await once(
    response.on("data", (chunk: Buffer) => chunks.push(chunk)),
    "end",
  );
  const status = response.statusCode ?? 0;
  const arrayBuffer = async (): Promise<ArrayBuffer> => new Uint8Array(Buffer.concat(chunks)).buffer;
  return { ok: status >= 200 && status < 300, status, arrayBuffer } as Response;
}
