import { didYouMean } from "../base/suggest.js";
import type { McpConnection } from "./mcp-connection.js";
import { checkMcpOptions, type McpServerOptions } from "./mcp-options.js";
import { invalidAgent, type Tool, type ToolContext, type ToolSource } from "./tools.js";

/** The tools of an MCP server, over stdio or HTTP. Nothing stays connected while the step waits. */
export function mcpServer(options: McpServerOptions): ToolSource {
  checkMcpOptions(options);
  return { open: (step, name) => openServer(step, name, options) };
}

async function openServer(step: ToolContext, name: string, options: McpServerOptions): Promise<Tool[]> {
  const { only, prefix, approval, approvals = {} } = options;
  const label = labelOf(options);
  let connection: Promise<McpConnection> | undefined;
  const connect = (): Promise<McpConnection> => {
    connection ??= import("./mcp-connection.js").then(
      (module) => new module.McpConnection(options, label, step.signal),
    );
    return connection;
  };
  step.onLeave(async () => (await connection)?.close());
  const listed = await step.once(name, async () => {
    const tools = await (await connect()).listTools();
    const names = tools.map((tool) => tool.name);
    // A misspelt name under `approvals` would leave the real tool unguarded.
    const unknown = [...(only ?? []), ...Object.keys(approvals)].find((wanted) => !names.includes(wanted));
    if (unknown === undefined) return tools;
    throw invalidAgent(
      `${label} has no tool "${unknown}".${didYouMean(unknown, names) || ` It has: ${names.join(", ")}.`}`,
    );
  });
  return listed
    .filter((tool) => only?.includes(tool.name) ?? true)
    .map((tool) => ({
      ...tool,
      name: (prefix ? `${prefix}_${tool.name}` : tool.name).replace(/[^\w-]/g, "_").slice(0, 64),
      approval: (Object.hasOwn(approvals, tool.name) ? approvals[tool.name] : undefined) ?? approval,
      execute: async (args) => (await connect()).call(tool.name, args),
    }));
}

/** A URL's path and query may hold a key. */
function labelOf({ command, url = "" }: McpServerOptions): string {
  if (command !== undefined) return `The MCP server "${command}"`;
  return URL.canParse(url) ? `The MCP server at ${new URL(url).host}` : "The MCP server";
}
