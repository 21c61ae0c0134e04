import { McpServer } from "@modelcontextprotocol/server";
import { packageVersion } from "../../base/version.js";
import type { McpTool } from "./tools.js";

const version = packageVersion();

/** A server for either generation of MCP. `createMcpServer` stays on the first SDK, whose class it returns. */
export function serverWith(tools: readonly McpTool[]): McpServer {
  const server = new McpServer({ name: "handraise", version }, { capabilities: { tools: { listChanged: false } } });
  for (const { name, config, run } of tools) {
    server.registerTool(name, config, (given, { mcpReq }) => run(given, mcpReq.signal));
  }
  return server;
}
