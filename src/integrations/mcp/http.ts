import {
  createMcpHandler,
  isLegacyRequest,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import type { McpHub } from "./hub.js";
import { serverWith } from "./server.js";
import { toolsFor } from "./tools.js";

/** Each request has a server of its own and no session, so any process can take the next one. */
export async function respondToMcp(hub: McpHub, request: Request, parsedBody: unknown): Promise<Response> {
  const server = serverWith(toolsFor(hub));
  if (!(await isLegacyRequest(request, parsedBody))) {
    // The tools never change, and a stream of changes would outlast the request that counts against its caller.
    return createMcpHandler(() => server, { legacy: "reject", maxSubscriptions: 0 }).fetch(request, { parsedBody });
  }
  // The handler's own way with older clients is a stream, where released programs expect JSON.
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  try {
    return await transport.handleRequest(request, { parsedBody });
  } finally {
    await server.close();
  }
}
