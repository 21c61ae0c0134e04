import { once } from "node:events";
import { finished } from "node:stream/promises";
import type { Command } from "commander";
import type { McpHub } from "../../integrations/mcp/hub.js";
import { commaList, wholeNumber } from "../arguments.js";
import type { CliContext } from "../context.js";

interface Flags {
  to?: string[];
  quorum?: number;
  kind?: string;
  deadline?: string;
  maxWait: string;
}

export default function define(command: Command, cli: CliContext): void {
  command
    .description("serve the tools that ask people to an MCP client, over standard input and output")
    .option("--to <names>", "the people or groups who may answer, or `best`, whatever the model says", commaList)
    .option("--quorum <n>", "how many people must agree", wholeNumber)
    .option("--kind <kind>", "the kind of every question")
    .option("--deadline <duration>", "when every question expires, such as 4h")
    .option("--max-wait <duration>", "the longest that one call waits; keep it under the client's timeout", "50s")
    .action(async ({ to, maxWait, ...ask }: Flags) => {
      const { serveStdio } = await import("@modelcontextprotocol/server/stdio");
      // The second SDK's transport drops a line that is not JSON without a word.
      const { StdioServerTransport } = await import("@modelcontextprotocol/sdk/server/stdio.js");
      const { serverWith } = await import("../../integrations/mcp/server.js");
      const { toolsFor } = await import("../../integrations/mcp/tools.js");
      // `HubApi` does not declare `lessons`, but a hub and a client both have it.
      const hub = (await cli.connect()) as Awaited<ReturnType<CliContext["connect"]>> & McpHub;
      const tools = toolsFor(hub, { ask: { ...ask, to: to?.length === 1 ? to[0] : to }, maxWait });
      const onerror = (error: Error): void => cli.out.say(`An MCP message was dropped: ${error.message}`);
      const server = serveStdio(() => serverWith(tools), { transport: new StdioServerTransport(), onerror });
      cli.onClose(() => server.close());
      // The transport pauses the input when it gives up on it, as at a message that is too large.
      await Promise.race([finished(process.stdin, { writable: false }), once(process.stdin, "pause")]);
    });
}
