import type { Command } from "commander";
import { HandraiseError, messageOf } from "../../base/errors.js";
import type { Gate } from "../../integrations/gateway/gate.js";
import { checkUpstream } from "../../integrations/gateway/options.js";
import { commaList, port, repeated } from "../arguments.js";
import type { CliContext } from "../context.js";
import { EXIT } from "../exit-codes.js";
import { firstStopSignal } from "../service.js";

interface Flags {
  name: string;
  url?: string;
  header?: string[];
  port?: number;
  trusted?: boolean;
  maxWait: string;
  useWithin: string;
  to?: string[];
  requester?: string;
  deadline?: string;
}

export default function define(command: Command, cli: CliContext): void {
  command
    .description("be another MCP server, with each tool call put to the rules, and to people where none allows it")
    .argument("[command...]", "the program that is the server, after --")
    .requiredOption("--name <name>", "names the server; a question's kind is NAME/TOOL")
    .option("--url <url>", "the server's address, in place of a command")
    .option("--header <line>", "a header for --url, such as 'Authorization: Bearer ${KEY}' (repeatable)", repeated)
    .option("--port <n>", "serve HTTP on 127.0.0.1, and not standard input and output; 0 picks a free port", port)
    .option("--trusted", "let rules go by the server's read-only hints, as metadata.readOnly")
    .option("--max-wait <duration>", "the longest that one call is held; keep it under the client's timeout", "50s")
    .option("--use-within <duration>", "how soon an approval must be used", "10m")
    .option("--to <names>", "the people or groups who may answer, where no rule says", commaList)
    .option("--requester <person>", "the person on whose behalf the agent works")
    .option("--deadline <duration>", "when an unanswered question expires (default: 1d)")
    .action(async ([program, ...args]: string[], flags: Flags) => {
      const { name, url, trusted, maxWait, useWithin, to, requester, deadline } = flags;
      // With the store's address or a token, the server could answer for people.
      const inherited = Object.entries(process.env).filter(([variable]) => !variable.startsWith("HANDRAISE_"));
      const settings = checkUpstream(name, {
        ...{ command: program, args, env: Object.fromEntries(inherited) as Record<string, string> },
        ...{ url, headers: await headersOf(flags.header ?? []), trusted, maxWait, useWithin },
        ask: { to: to?.length === 1 ? to[0] : to, requester, deadline },
      });
      const { Gate } = await import("../../integrations/gateway/gate.js");
      const gate = new Gate(await cli.connect(), settings);
      await (flags.port === undefined ? overStdio(cli, gate) : overHttp(cli, gate, flags.port));
    });
}

async function headersOf(lines: readonly string[]): Promise<Record<string, string> | undefined> {
  if (lines.length === 0) return undefined;
  const { fillReferences } = await import("../../config/read-settings.js");
  const refuse = (message: string): never => {
    throw new HandraiseError("invalid_config", `--header: ${message}`);
  };
  return Object.fromEntries(
    lines.map((line) => {
      const [, name, value = ""] = /^([^:]+):(.*)$/s.exec(line) ?? refuse('Write it as "Name: value".');
      return [name, fillReferences(value.trim(), process.env, refuse)];
    }),
  );
}

async function overStdio(cli: CliContext, gate: Gate): Promise<void> {
  const { StdioServerTransport } = await import("@modelcontextprotocol/server/stdio");
  const { Session } = await import("../../integrations/gateway/session.js");
  const { LARGEST_MESSAGE_BYTES: maxBufferSize } = await import("../../integrations/gateway/target.js");
  const session = new Session(gate, (message) => cli.out.say(message));
  cli.onClose(() => session.close().then(() => gate.close()));
  await session.upstream.start().catch((error) => {
    throw new HandraiseError("invalid_config", `Cannot start the MCP server: ${messageOf(error)}. Check the command.`);
  });
  await session.serve(new StdioServerTransport(undefined, undefined, { maxBufferSize }), { lasting: true });
  if ((await Promise.race([session.closed, firstStopSignal()])) !== "server") return;
  cli.out.say(`The MCP server "${gate.settings.name}" has ended.`);
  cli.exitCode = EXIT.failed;
}

async function overHttp(cli: CliContext, gate: Gate, on: number): Promise<void> {
  const { listenOnLoopback } = await import("../../integrations/gateway/listen.js");
  const stopped = firstStopSignal();
  const { url, close } = await listenOnLoopback(gate, on, (message) => cli.out.say(message));
  cli.onClose(close);
  cli.out.print({ url }, () => `listening on ${url}`);
  await stopped;
}
