import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import {
  hostHeaderValidationResponse,
  localhostAllowedHostnames,
  localhostAllowedOrigins,
  originValidationResponse,
  readRequestBody,
} from "@modelcontextprotocol/server";
import { HandraiseError, messageOf } from "../../base/errors.js";
import { parseExactJson } from "../../base/exact-json.js";
import type { Gate } from "./gate.js";
import { HttpGateway, refusal } from "./http-gateway.js";

const LARGEST_BODY_BYTES = 32 * 1024 * 1024;

/** It asks for no credential, so it takes only programs on this machine, and no web page of another site. */
export async function listenOnLoopback(
  gate: Gate,
  port: number,
  warn: (message: string) => void,
): Promise<{ url: string; close(): Promise<void> }> {
  const gateway = new HttpGateway(gate, warn);
  const respond = async (request: Request): Promise<Response> => {
    const foreign =
      hostHeaderValidationResponse(request, localhostAllowedHostnames()) ??
      originValidationResponse(request, localhostAllowedOrigins());
    if (foreign) return foreign;
    if (new URL(request.url).pathname !== "/mcp") return refusal(404, null, { code: -32000, message: "Use /mcp." });
    if (request.method !== "POST") return gateway.respond(request, undefined);
    const read = await readRequestBody(request, LARGEST_BODY_BYTES);
    if (read.tooLarge) return refusal(413, null, { code: -32000, message: "The request is over the limit of 32 MB." });
    let body: unknown;
    try {
      body = parseExactJson(read.text);
    } catch (error) {
      return refusal(400, null, { code: -32700, message: messageOf(error) });
    }
    return gateway.respond(request, body);
  };
  const http = createServer(getRequestListener(respond, { overrideGlobalObjects: false }));
  await once(http.listen(port, "127.0.0.1"), "listening").catch((error) => {
    throw new HandraiseError("invalid_config", `Cannot listen on port ${port}: ${messageOf(error)}. Choose another.`);
  });
  return {
    url: `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`,
    async close() {
      http.close();
      await gateway.close();
      http.closeAllConnections();
    },
  };
}
