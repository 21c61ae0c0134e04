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
      const { StdioServerTransport } = await import("@modelcontextprotocol/sdk/server/stdio.js");
      const { createMcpServer } = await import("../../integrations/mcp/index.js");
      // `HubApi` does not declare `lessons`, but a hub and a client both have it.
      const hub = (await cli.connect()) as Awaited<ReturnType<CliContext["connect"]>> & McpHub;
      const server = createMcpServer(hub, { ask: { ...ask, to: to?.length === 1 ? to[0] : to }, maxWait });
      cli.onClose(() => server.close());
      server.server.onerror = (error): void => cli.out.say(`An MCP message was dropped: ${error.message}`);
      const closed = new Promise<void>((resolve) => {
        server.server.onclose = resolve;
      });
      await server.connect(new StdioServerTransport());
      await Promise.race([finished(process.stdin, { writable: false }), closed]);
    });
}
