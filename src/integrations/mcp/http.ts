import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import type { McpHub } from "./hub.js";
import { createMcpServer } from "./index.js";

/** Each request has a server of its own and no session, so any process can take the next one. */
export async function respondToMcp(hub: McpHub, request: Request, parsedBody: unknown): Promise<Response> {
  const server = createMcpServer(hub);
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  try {
    return await transport.handleRequest(request, { parsedBody });
  } finally {
    await server.close();
  }
}
