import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { packageVersion } from "../../base/version.js";
import type { McpHub } from "./hub.js";
import { type McpOptions, toolsFor } from "./tools.js";

/**
 * An MCP server whose tools ask people. Connect it to any of the SDK's transports.
 *
 * @example
 * await createMcpServer(hub, { ask: { to: "support" } }).connect(new StdioServerTransport());
 */
export function createMcpServer(hub: McpHub, options: McpOptions = {}): McpServer {
  const server = new McpServer({ name: "handraise", version: packageVersion() });
  for (const { name, config, run } of toolsFor(hub, options)) {
    server.registerTool(name, config, (given, { signal }) => run(given, signal));
  }
  return server;
}
