import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport, StreamableHTTPError } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { endsWithin } from "../base/clock.js";
import { HandraiseError, messageOf } from "../base/errors.js";
import { oneLine } from "../base/printable.js";
import { Secrets } from "../models/secrets.js";
import type { ToolSpec } from "../models/types.js";
import type { McpServerOptions } from "./mcp-options.js";
import type { Arguments } from "./tools.js";

const DEFAULT_STARTUP_SECONDS = 30;
const DEFAULT_CALL_SECONDS = 300;
const MOST_PAGES = 100;
const STDERR_KEPT = 4000;

/** One session with an MCP server, begun on first use. */
export class McpConnection {
  private readonly secrets = new Secrets(process.env);
  private client: Client | undefined;
  private transport: Transport | undefined;
  private connecting: Promise<Client> | undefined;
  private stderr = "";

  constructor(
    private readonly options: McpServerOptions,
    private readonly label: string,
    private readonly signal: AbortSignal,
  ) {}

  async listTools(): Promise<ToolSpec[]> {
    const client = await this.connected();
    const tools: ToolSpec[] = [];
    let cursor: string | undefined;
    for (let page = 0; page === 0 || (cursor && page < MOST_PAGES); page++) {
      const listed = await client.listTools({ cursor }, this.startup()).catch((error: unknown) => {
        throw this.unavailable(error);
      });
      for (const { name, description, inputSchema } of listed.tools) {
        tools.push({ name, description, parameters: inputSchema });
      }
      cursor = listed.nextCursor;
    }
    return tools;
  }

  /** A server that cannot be reached fails the step, which keeps an approval for the retry. */
  async call(name: string, args: Arguments): Promise<string> {
    const client = await this.connected();
    const timeout = (this.options.timeoutSeconds ?? DEFAULT_CALL_SECONDS) * 1000;
    const result = await client
      .callTool({ name, arguments: args }, undefined, { timeout, signal: AbortSignal.any([this.signal]) })
      .catch((error: unknown) => {
        throw new Error(`${this.secrets.scrub(messageOf(error))}. It is not known whether the call took effect.`);
      });
    const text = textOf(result as CallToolResult);
    if (result.isError) throw new Error(this.secrets.scrub(text));
    return text;
  }

  async close(): Promise<void> {
    if (this.transport instanceof StreamableHTTPClientTransport) {
      await endsWithin(
        this.transport.terminateSession().catch(() => {}),
        2000,
      );
    }
    await this.client?.close();
  }

  private connected(): Promise<Client> {
    this.connecting ??= this.connect().catch((error: unknown) => {
      throw this.unavailable(error);
    });
    return this.connecting;
  }

  private async connect(): Promise<Client> {
    const { url: address, headers } = this.options;
    if (address === undefined) return this.connectOver(this.spawn());
    const url = new URL(this.secrets.expand(address));
    const requestInit = { headers: this.secrets.expandAll(headers) };
    try {
      return await this.connectOver(new StreamableHTTPClientTransport(url, { requestInit }));
    } catch (error) {
      const isOlderServer = error instanceof StreamableHTTPError && [400, 404, 405].includes(error.code ?? 0);
      if (!isOlderServer) throw error;
      return this.connectOver(new SSEClientTransport(url, { requestInit }));
    }
  }

  private async connectOver(transport: Transport): Promise<Client> {
    this.transport = transport;
    this.client = new Client({ name: "handraise", version: "1" });
    const options = this.startup();
    // The SDK's own timeout covers the handshake, and not the wait for a stream to open.
    if (await endsWithin(this.client.connect(transport, options), options.timeout)) return this.client;
    throw new Error(`it did not start within ${options.timeout / 1000} s`);
  }

  private spawn(): Transport {
    const { command = "", args = [], cwd, env, inheritEnv } = this.options;
    const transport = new StdioClientTransport({
      command: this.secrets.expand(command),
      args: args.map((argument) => this.secrets.expand(argument)),
      cwd,
      env: { ...(inheritEnv ? (process.env as Record<string, string>) : {}), ...this.secrets.expandAll(env) },
      stderr: "pipe",
    });
    transport.stderr?.on("data", (chunk: Buffer) => {
      this.stderr = (this.stderr + chunk.toString()).slice(-STDERR_KEPT);
    });
    return transport;
  }

  private startup(): { timeout: number; signal: AbortSignal } {
    const timeout = (this.options.startupTimeoutSeconds ?? DEFAULT_STARTUP_SECONDS) * 1000;
    // The SDK never removes its listener, so each request gets a signal of its own.
    return { timeout, signal: AbortSignal.any([this.signal]) };
  }

  private unavailable(error: unknown): HandraiseError {
    const reason = oneLine(this.secrets.scrub(messageOf(error)), 300);
    const printed = oneLine(this.secrets.scrub(this.stderr).slice(-500), 500);
    const message = `${this.label} is not available: ${reason}.${printed && ` It printed: ${printed}`}`;
    return new HandraiseError("tool_failed", `${message} Check its settings, then retry the run.`);
  }
}

function textOf({ content = [], structuredContent }: CallToolResult): string {
  const parts = content.map((part) => {
    if (part.type === "text") return part.text;
    if (part.type === "resource") return "text" in part.resource ? part.resource.text : `[file: ${part.resource.uri}]`;
    return part.type === "resource_link" ? `[link: ${part.uri}]` : `[${part.type}: ${part.mimeType}]`;
  });
  if (parts.length > 0) return parts.join("\n");
  return structuredContent ? JSON.stringify(structuredContent) : "Done.";
}
